"""`simulate`, against the tests' own projector."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from measure import blur, difference
from phantoms import PHANTOM
from program import Program
from projector import Array, Ellipsoid, Geometry, Phantom, sample, turn
from samples import BASE, SMALL, views_of

WHITE = 4000
TURNED = (*PHANTOM, Ellipsoid(-0.01, (3, -2, -4), (9, 3, 5), 30))


def simulate(
    voxcone: Program, name: str, geometry: Geometry, phantom: Phantom = TURNED, **options: object
) -> Array:
    """Simulates into a folder of that name, and returns the views."""
    (voxcone.folder / "phantom.txt").write_text("".join(f"{part.line()}\n" for part in phantom))
    shape = {"views": len(geometry.angles), "columns": geometry.columns, "rows": geometry.rows}
    settings = {**geometry.options(), **shape, "phantom": "phantom.txt", **options}
    voxcone.run("simulate", "-o", name, **settings).succeeded()
    return read_views(voxcone.folder / name)


def read_views(folder: Path) -> Array:
    return np.stack([tifffile.imread(path) for path in sorted(folder.glob("view_*.tif"))])


@pytest.mark.parametrize(
    ("geometry", "options"),
    [
        (SMALL, {}),
        (replace(SMALL, column_shift=1.3, row_shift=-2.6, tilt=4, pitch=(3, 2)), {}),
        (replace(SMALL, angles=turn(24, -240, 30)), {"arc": -240, "start_angle": 30}),
        (replace(SMALL, angles=turn(25, -375)), {"endpoint": "yes", "direction": "reversed"}),
        (replace(SMALL, angles=turn(24, -720), feed=11), {"arc": -720}),
        (replace(SMALL, curved=True, sod=45, sdd=90, column_shift=2.4, row_shift=1.2, tilt=3), {}),
        (replace(SMALL, lean=-70, axis_shift=2), {}),
    ],
    ids=["upright", "real", "short", "endpoint", "helix", "curved", "leaning"],
)
def test_views_are_exact_12_bit_counts(
    voxcone: Program, geometry: Geometry, options: dict[str, object]
) -> None:
    views = simulate(voxcone, "made", geometry, TURNED, **options)
    assert views.dtype == np.uint16
    assert np.abs(views - WHITE * np.exp(-views_of(geometry, TURNED))).max() < 0.51


@pytest.mark.parametrize("projector", ["exact", "voxels"])
def test_a_helix_gets_a_long_head_and_its_scan_ini(voxcone: Program, projector: str) -> None:
    scan = {"columns": 40, "rows": 10, "arc": 1800, "views": 300, "feed": 4, "detector": "curved"}
    voxcone.run("simulate", "-o", "made", projector=projector, **scan).succeeded()
    volume, truth = voxcone.volume("made"), tifffile.imread(voxcone.folder / "made/truth.tif")
    assert (volume.report["feed"], volume.report["detector"]) == (4, "curved")
    assert truth.any(axis=(1, 2)).mean() > 0.8
    assert difference(blur(volume.data), blur(truth)) < 0.15


def test_scan_ini_reconstructs_the_phantom(voxcone: Program) -> None:
    geometry = replace(BASE, column_shift=2.3, row_shift=1.6, tilt=-2, angles=turn(150, -250))
    views = simulate(voxcone, "made", geometry, PHANTOM, arc=-250, rotate=90, flip="rows")
    assert views.shape == (150, 96, 64)
    volume = voxcone.volume("made/scan.ini")
    volume.check()
    assert not volume.warnings


def test_listed_angles_travel_with_the_scan(voxcone: Program) -> None:
    angles = tuple(np.random.default_rng(1).permutation(turn(120)))
    np.savetxt(voxcone.folder / "list.txt", angles)
    simulate(voxcone, "made", replace(BASE, angles=angles), PHANTOM, angles="list.txt")
    (voxcone.folder / "list.txt").unlink()
    (voxcone.folder / "made").rename(voxcone.folder / "moved")
    voxcone.volume("moved").check()


def test_true_volume_is_the_phantom_on_the_scans_voxels(voxcone: Program) -> None:
    simulate(voxcone, "made", SMALL, size=(30, 28, 16), offset=(1, -2, 0.5))
    truth = tifffile.imread(voxcone.folder / "made/truth.tif")
    volume = voxcone.volume("made")
    assert truth.shape == volume.data.shape == (16, 28, 30)
    fine = [(axis[:, None] + 1.5 * (np.arange(4) - 1.5) / 4).ravel() for axis in volume.axes]
    means = sample(TURNED, fine).reshape(16, 4, 28, 4, 30, 4).mean(axis=(1, 3, 5))
    assert difference(truth, means) < 0.03


def test_default_phantom_reconstructs_to_its_truth(voxcone: Program) -> None:
    voxcone.run("simulate", "-o", "made", columns=96, views=180).succeeded()
    views = read_views(voxcone.folder / "made")
    assert views.shape == (180, 96, 96)
    assert 0 < views.min() < views.max() == WHITE
    truth, volume = tifffile.imread(voxcone.folder / "made/truth.tif"), voxcone.volume("made")
    assert not volume.warnings
    assert difference(blur(volume.data)[47:49], blur(truth)[47:49]) < 0.08


def test_noise_is_seeded_and_as_strong_as_asked(voxcone: Program) -> None:
    geometry = replace(BASE, angles=turn(24))
    first = simulate(voxcone, "first", geometry, noise=0.005, seed=7, threads=1)
    assert np.array_equal(
        first, simulate(voxcone, "same", geometry, noise=0.005, seed=7, threads=3)
    )
    other = simulate(voxcone, "other", geometry, noise=0.005, seed=8)
    assert np.mean(first == other) < 0.1
    assert first.max() <= 4095

    exact = views_of(geometry, TURNED)
    noise = (np.log(WHITE / first.astype(np.float64)) - exact) * np.exp(-exact / 2)
    for part in (exact == 0, exact > 0.5):  # photon noise grows as the beam weakens
        assert noise[part].std() == pytest.approx(0.005, rel=0.05)
        assert abs(noise[part].mean()) < 0.0003
    assert abs(np.corrcoef(noise[0].ravel(), noise[1].ravel())[0, 1]) < 0.1


def test_only_force_replaces_a_simulation(voxcone: Program) -> None:
    simulate(voxcone, "made", SMALL)
    before = voxcone.files()
    voxcone.run("simulate", "-o", "made", columns=8).failed("force", codes=(1, 2))
    assert voxcone.files() == before
    assert len(simulate(voxcone, "made", replace(SMALL, angles=turn(12)), force=True)) == 12


@pytest.mark.parametrize("line", ["0.02 0 0 0 5 5 5", "0.02 0 0 0 5 0 5 0", "0.02 0 0 0 5 x 5 0"])
def test_bad_phantom(voxcone: Program, line: str) -> None:
    (voxcone.folder / "phantom.txt").write_text(f"{PHANTOM[0].line()}\n{line}\n")
    voxcone.run("simulate", "-o", "made", phantom="phantom.txt").failed("phantom.txt")
    assert not (voxcone.folder / "made").exists()


@pytest.mark.parametrize("projector", ["exact", "voxels"])
def test_the_device_is_named(voxcone, projector):
    options = {"columns": 16, "views": 8, "projector": projector, "backend": "cpu"}
    report = voxcone.run("simulate", "-o", "s", **options).succeeded().report
    assert report["device"] == voxcone.volume("s", backend="cpu", center=7.5).report["device"]
