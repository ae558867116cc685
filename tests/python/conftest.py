"""Fixtures of the package's tests. VOXCONE_LIBRARY names the library, unless it is installed."""

import signal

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


@pytest.fixture(autouse=True, scope="session")
def heed_ctrl_c():
    """A shell starts a background job with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
