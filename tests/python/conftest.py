"""Fixtures of the package's tests. VOXCONE_LIBRARY names the library, unless it is installed."""

import pytest

import voxcone
from support import GEOMETRY, ball_views


@pytest.fixture(scope="session")
def views():
    views = ball_views()
    views.flags.writeable = False
    return views


@pytest.fixture(scope="session")
def volume(views):
    return voxcone.reconstruct(views, **GEOMETRY)


@pytest.fixture(scope="session")
def gpu():
    cuda = voxcone.devices()["cuda"]
    if not cuda.devices:
        pytest.skip(f"no CUDA device: {cuda.problem}")
