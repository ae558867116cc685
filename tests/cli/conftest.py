"""Fixtures of the end-to-end tests.

VOXCONE names the program (build/voxcone), VOXCONE_BACKEND the back end (cpu), and
VOXCONE_TEST_DATA the folder of measured scans, whose tests are skipped without it.
VOXCONE_TEST_EVERY=N runs only every Nth case of each test, from the first. Tests marked `geometry`
keep all their cases: each puts the kernels' indices in other places, which a sanitizer must see.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("measure", "program", "reference")

from program import BACKEND, SIMULATOR, Program  # noqa: E402
from samples import SMALL, counts, describe, views_of, write_series  # noqa: E402


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    every, seen = int(os.environ.get("VOXCONE_TEST_EVERY", 1)), Counter()
    kept, dropped = [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        thinned = seen[test] % every and not item.get_closest_marker("geometry")
        (dropped if thinned else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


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


@pytest.fixture
def simulator(monkeypatch: pytest.MonkeyPatch) -> None:
    """Makes the simulated driver the one that `backend cuda` finds."""
    if not (SIMULATOR / "libcuda.so.1").exists():
        pytest.skip("the simulated driver was not built")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(SIMULATOR), prepend=":")


@pytest.fixture
def gpu(request: pytest.FixtureRequest) -> str:
    """The back end of the tests if that is a GPU, and otherwise the simulated one."""
    if BACKEND != "cpu":
        return BACKEND
    request.getfixturevalue("simulator")
    return "cuda"
