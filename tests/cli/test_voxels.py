"""`simulate` from voxels, against the tests' own exact projector."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

from measure import difference
from phantoms import PHANTOM
from program import BACKEND, Program
from projector import Array, turn
from samples import BASE, SMALL, views_of
from test_simulate import WHITE, read_views, simulate


def integrals(views: Array) -> Array:
    return np.asarray(-np.log(views / WHITE))


@pytest.mark.parametrize("tilt", [0, 4])
def test_the_base_case_is_within_two_percent(voxcone: Program, tilt: float) -> None:
    geometry = replace(BASE, angles=turn(18), tilt=tilt, column_shift=tilt / 3, row_shift=-tilt)
    box = {"size": 256, "voxel_size": 0.1875}
    views = simulate(voxcone, "made", geometry, PHANTOM, projector="voxels", backend=BACKEND, **box)
    assert views.max() <= 4095
    assert 1e-5 < difference(integrals(views), views_of(geometry)) < 0.008


def test_a_volume_file_gives_what_its_phantom_gave(voxcone: Program) -> None:
    box = {"size": "40,36,30", "voxel_size": "1.2,1.2,1.5", "backend": BACKEND}
    expected = simulate(voxcone, "first", SMALL, projector="voxels", **box)
    options = {**SMALL.options(), "views": 24, "columns": 32, "rows": 20, "backend": BACKEND}
    outcome = voxcone.run("simulate", "-o", "again", volume="first/truth.tif", **options)
    assert not outcome.succeeded().warnings
    assert outcome.report["voxel-size"] == pytest.approx([1.2, 1.2, 1.5])
    assert np.abs(read_views(voxcone.folder / "again") - expected.astype(int)).max() <= 1
    assert np.array_equal(
        tifffile.imread(voxcone.folder / "again/truth.tif"),
        tifffile.imread(voxcone.folder / "first/truth.tif"),
    )


def test_a_bare_volume_comes_back_from_its_scan(voxcone: Program) -> None:
    volume = np.zeros((16, 40, 48), np.float32)
    volume[4:12, 8:20, 26:38] = 0.05
    np.save(voxcone.folder / "block.npy", volume)
    outcome = voxcone.run("simulate", "-o", "made", volume="block.npy", views=90, backend=BACKEND)
    assert "voxel-size-assumed" in outcome.succeeded().warnings
    found = voxcone.volume("made").data
    assert found.shape == volume.shape
    assert found[6:10, 10:18, 28:36].mean() == pytest.approx(0.05, rel=0.005)
    assert abs(found[6:10, 24:32, 10:18].mean()) < 2e-4


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        (np.nan, {}, "must be finite"),
        (0, {"size": 9}, "has 6 x 5 x 4 voxels"),
        (0, {"projector": "exact"}, "no exact projections"),
        (0, {"phantom": "block.npy"}, "only one of them"),
    ],
)
def test_bad_volumes(
    voxcone: Program, value: float, options: dict[str, object], cause: str
) -> None:
    np.save(voxcone.folder / "block.npy", np.full((4, 5, 6), value, np.float32))
    before = voxcone.files()
    voxcone.run("simulate", "-o", "made", volume="block.npy", **options).failed(cause)
    assert voxcone.files() == before


def test_a_volume_in_the_wrong_unit(voxcone: Program) -> None:
    np.save(voxcone.folder / "block.npy", np.full((4, 5, 6), 1000, np.uint16))
    outcome = voxcone.run("simulate", "-o", "made", volume="block.npy", views=4)
    assert "opaque" in outcome.succeeded().warnings


def test_the_detector_takes_in_the_corners(voxcone: Program) -> None:
    np.save(voxcone.folder / "cube.npy", np.full((16, 16, 16), 0.02, np.float32))
    options = {"volume": "cube.npy", "voxel_size": 1, "views": 8}
    assert not voxcone.run("simulate", "-o", "made", **options).succeeded().warnings
    views = read_views(voxcone.folder / "made")
    assert min(views[:, [0, -1]].min(), views[:, :, [0, -1]].min()) > 0.97 * WHITE
    voxcone.run("simulate", "-o", "near", sod=5, sdd=10, **options).failed("source at or in")
    np.save(voxcone.folder / "cube.npy", np.full((16, 16, 16), -0.02, np.float32))
    assert "saturated" in voxcone.run("simulate", "-o", "bright", **options).succeeded().warnings
