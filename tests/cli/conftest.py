"""Fixtures of the end-to-end tests.

VOXCONE names the program (build/voxcone), VOXCONE_BACKEND the back end (cpu), and
VOXCONE_TEST_DATA the folder of measured scans, whose tests are skipped without it.
"""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("measure", "program", "reference")

from program import Program  # noqa: E402
from samples import SMALL, counts, describe, views_of, write_series  # noqa: E402


@pytest.fixture
def voxcone(tmp_path: Path) -> Program:
    """The program, in an empty folder."""
    return Program(tmp_path)


@pytest.fixture(params=["fast", "exact"])
def precision(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def scan(tmp_path: Path) -> Path:
    """A small scan that raises no warning: scan/scan.ini, beside a series of TIFF files."""
    write_series(tmp_path / "scan", counts(views_of(SMALL)))
    return describe(tmp_path / "scan/scan.ini", "view_*.tif")
