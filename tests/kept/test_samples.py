"""Files of earlier releases still open, and mean what they did. They are never made again.

All are of one scan: views.npy holds exact projections of the base phantom, as counts.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import tifffile

from measure import ARITHMETIC, Volume, difference
from program import Program
from projector import Array, Geometry, turn
from reference import reference
from samples import write_series
from volume_readers import READERS

STORED = Path(__file__).with_name("stored")
GEOMETRY = Geometry(24, 10, turn(24, -360, 10), pitch=(4.0, 5.0), column_shift=0.75)
WHITE = 4000
GRID = {"size": (12, 10, 6), "voxel_size": 2.5}
CHANGED = 1_700_000_000_123_456_789  # ns: the inputs' time, which the records hold and git loses


@pytest.fixture(params=["0.1", "0.2"])
def voxcone(tmp_path: Path, request: pytest.FixtureRequest) -> Program:
    return Program(shutil.copytree(STORED / request.param, tmp_path / "stored"))


def check(found: Array, counts: Array, slices: slice = np.s_[:]) -> None:
    like = Volume(found, {"voxel-size": GRID["voxel_size"], "offset": (0, 0, 0)}, {})
    expected = reference(-np.log(counts / WHITE), GEOMETRY, like).data
    assert found.shape == GRID["size"][::-1]
    assert difference(found[slices], expected[slices]) < ARITHMETIC["exact"]


@pytest.mark.parametrize("name", ["by-hand.ini", "by-simulate.ini", "by-write-ini.ini"])
def test_a_scan_ini(voxcone: Program, name: str) -> None:
    counts = np.load(voxcone.folder / "views.npy")
    write_series(voxcone.folder, counts)
    volume = voxcone.volume(name, precision="exact", strict=True, **GRID)
    check(volume.data, counts)


def resume_changed(
    voxcone: Program, output: str, read: Callable[[Path], Array], **options: object
) -> None:
    """The views are changed behind the record's back, so each slice shows which run made it."""
    views = voxcone.folder / "views.npy"
    before = np.load(views)
    after = np.rint(before / WHITE * before).astype(before.dtype)  # twice the attenuation
    np.save(views, after)
    for name in ("views.npy", "angles.txt"):
        os.utime(voxcone.folder / name, ns=(CHANGED, CHANGED))
    path = f"interrupted/{output}"
    outcome = voxcone.reconstruct(
        "by-hand.ini", path, resume=True, precision="exact", **GRID, **options
    )
    assert outcome.succeeded().report["resumed-slices"] == 3
    volume = read(voxcone.folder / path)
    check(volume, before, slice(0, 3))
    check(volume, after, slice(3, 6))


@pytest.mark.parametrize("output", ["out.npy", *READERS])
def test_a_record_resumes(voxcone: Program, output: str) -> None:
    reader = READERS.get(output)
    resume_changed(voxcone, output, lambda path: reader(path).data if reader else np.load(path))


def read_back(voxcone: Program, name: str) -> None:
    options = {"volume": f"volumes/{name}", "voxel_size": GRID["voxel_size"], "backend": "cpu"}
    voxcone.run("simulate", "-o", "again", views=2, columns=8, **options).succeeded()
    check(
        tifffile.imread(voxcone.folder / "again/truth.tif"), np.load(voxcone.folder / "views.npy")
    )


@pytest.mark.parametrize("name", ["out.npy", "out.tif", "out.mha", "out.h5", "out/"])
def test_a_volume_is_read_back(voxcone: Program, name: str) -> None:
    read_back(voxcone, name)
