"""What a release promises: see docs/installing.md. These tests need tests/cli on PYTHONPATH."""

import pytest

pytest.register_assert_rewrite("program", "reference")
