"""Geometry view by view, and a shifted or leaning axis, against a projector that takes any pose."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from measure import Volume, blur, difference
from phantoms import PHANTOM
from program import Program, write_ini
from projector import Array, Geometry, frame, turn
from samples import BASE, views_of
from test_simulate import WHITE, read_views, simulate

pytestmark = pytest.mark.geometry

ROWS, COLUMNS = 64, 104
BOX = {"size": (84, 84, 44), "voxel_size": 0.5}


def circle(angles: tuple[float, ...] = turn(180), shift: float = 0, lean: float = 0) -> Array:
    """[view][source, middle, column step, row step][x, y, z], from the documented conventions."""
    bench = np.array([[-shift, -200, 0], [-shift, 200, 0], [1, 0, 0], [0, 0, -1]])
    # Seen from a sample whose top leans toward the source, the source has risen.
    bench = Rotation.from_euler("x", -lean, degrees=True).apply(bench)
    return np.stack([bench @ frame(angle) for angle in angles])


def project(vectors: Array, rows: int = ROWS, columns: int = COLUMNS) -> Array:
    down, right = np.mgrid[:rows, :columns] - np.array([rows - 1, columns - 1])[:, None, None] / 2
    views = np.zeros((len(vectors), rows, columns))
    for view, (source, middle, column, row) in zip(views, vectors, strict=True):
        rays = middle - source + right[..., None] * column + down[..., None] * row
        rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
        for part in PHANTOM:
            start, step = part.to_unit_ball() @ (source - part.centre), rays @ part.to_unit_ball().T
            a, b = np.sum(step * step, axis=-1), step @ start
            view += 2 * part.value * np.sqrt(np.maximum(b * b - a * (start @ start - 1), 0)) / a
    return views.astype(np.float32)


def reconstruct(voxcone: Program, views: Array, vectors: Array | None, **options: object) -> Volume:
    np.save(voxcone.folder / "views.npy", np.ascontiguousarray(views, np.float32))
    settings = {"projections": "views.npy", "input_kind": "attenuation"}
    if vectors is not None:
        np.savetxt(voxcone.folder / "vectors.txt", vectors.reshape(-1, 12), "%.6f")
        settings["vectors"] = "vectors.txt"
    return voxcone.volume(write_ini(voxcone.folder / "scan.ini", **settings), **options)


def jitter(vectors: Array) -> Array:
    """The detector jumps by a few pixels in its own plane."""
    jumps = np.random.default_rng(1).uniform(-3, 3, (len(vectors), 1, 2))
    vectors[:, 1] += (jumps @ vectors[:, 2:])[:, 0]
    return vectors


def wobble(vectors: Array) -> Array:
    """The stage tips by a degree or two, and runs out by about a pixel."""
    random = np.random.default_rng(2)
    for view in vectors:
        view[:] = Rotation.from_rotvec([*random.normal(0, 0.025, 2), 0]).apply(view)
        view[:2] += random.normal(0, 0.6, 3) * (0.1, 0.1, 1)
    return vectors


def askew(vectors: Array) -> Array:
    """The detector is turned about all three of its axes."""
    for view, angle in zip(vectors, turn(len(vectors)), strict=True):
        axes = frame(angle)
        view[2:] = (
            Rotation.from_euler("xyz", [6, 1.5, 12], degrees=True).apply(view[2:] @ axes.T) @ axes
        )
    return vectors


@pytest.mark.parametrize("spoil", [jitter, wobble, askew])
def test_each_view_is_honoured(
    voxcone: Program, precision: str, spoil: Callable[[Array], Array]
) -> None:
    vectors = spoil(circle())
    views = project(vectors)
    volume = reconstruct(voxcone, views, vectors, precision=precision, **BOX)
    volume.check()
    assert not volume.warnings
    ignored = reconstruct(voxcone, views, circle(), precision=precision, **BOX)
    assert difference(ignored.data, volume.data) > 0.04


def test_a_short_scan_with_a_turned_detector(voxcone: Program) -> None:
    vectors = jitter(askew(circle()))[:115][::-1]
    reconstruct(voxcone, project(vectors), vectors, **BOX).check()


@pytest.mark.parametrize("arc", [360, -220])
@pytest.mark.parametrize(("shift", "lean"), [(2.5, 0), (0, 3), (-2, -2)])
def test_shift_and_lean(voxcone: Program, shift: float, lean: float, arc: float) -> None:
    views = project(circle(turn(150, arc), shift, lean))
    bench = {"sod": 200, "sdd": 400, "pixel_size": 1, "axis_shift": shift, "axis_lean": lean}
    for precision in ("fast", "exact"):
        options = {**bench, "arc": arc, "precision": precision, **BOX}
        reconstruct(voxcone, views, None, **options).check_beads()
        # FDK is exact in the source's plane, which the lean has lifted.
        options.update(size=(84, 84, 1), offset=(0, 0, 200 * np.sin(np.radians(lean))))
        plane = reconstruct(voxcone, views, None, **options)
        Volume(plane.data, {**plane.report, "offset": (0, 0, 0)}, plane.warnings).check_values()


def test_simulate_shifts_and_leans_alike(voxcone: Program) -> None:
    views = simulate(voxcone, "made", BASE, PHANTOM, axis_shift=2, axis_lean=-4)
    expected = WHITE * np.exp(-project(circle(BASE.angles, 2, -4), BASE.rows, BASE.columns))
    assert np.abs(views - expected).max() < 0.51
    assert np.array_equal(views, read_views(voxcone.folder / "made"))
    voxcone.volume("made").check_beads()


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_plain_vectors_give_the_plain_scan(
    voxcone: Program, signs: tuple[int, int], transposed: bool
) -> None:
    """ASTRA's own rows run upward, and a detector may be mounted any way round."""
    views, vectors = views_of(BASE)[:, :: signs[1], :: signs[0]], circle()
    vectors[:, 2:] *= np.array(signs)[:, None]
    if transposed:
        views, vectors = views.transpose(0, 2, 1), vectors[:, [0, 1, 3, 2]]
    volume = reconstruct(voxcone, views, vectors, bin=2)
    assert (volume.report["sod"], volume.report["tilt"]) == (pytest.approx(200), 0)
    assert difference(volume.data, voxcone.volume_of(views_of(BASE), BASE, bin=2).data) < 2e-4


def test_a_detector_through_the_axis_and_a_raised_orbit(voxcone: Program) -> None:
    vectors = circle()
    vectors[:, 1:] *= np.array([0, 0.5, 0.5])[:, None]
    vectors[:, :2, 2] += 3
    volume = reconstruct(voxcone, project(vectors), vectors)
    assert volume.report["offset"] == pytest.approx([0, 0, 3])
    volume.check()


def test_a_flag_corrects_the_centre_of_every_view(voxcone: Program) -> None:
    true = circle()
    true[:, 1] -= 2 * true[:, 2]
    views = project(true)
    mended = reconstruct(voxcone, views, circle(), center=(COLUMNS - 1) / 2 + 2, **BOX)
    assert difference(blur(mended.data), blur(reconstruct(voxcone, views, true, **BOX).data)) < 2e-4


def test_bad_vectors_are_refused(voxcone: Program) -> None:
    vectors = circle(turn(8))
    reconstruct(voxcone, np.zeros((8, 4, 6)), vectors)
    voxcone.refuses("scan.ini", "contradicts", "sod", sod=100)
    voxcone.refuses("scan.ini", "contradicts", "center", vectors="vectors.txt", center="auto")
    flat, y_up = vectors.copy(), vectors[..., [0, 2, 1]]
    flat[5, 2] = 0
    for bad, cause in [(vectors[1:], "7 views"), (flat, "view 5"), (y_up, "z axis")]:
        np.savetxt(voxcone.folder / "vectors.txt", bad.reshape(-1, 12))
        voxcone.refuses("scan.ini", "vectors.txt", cause)


PARALLEL = Geometry(angles=turn(90, 180), pitch=(0.5, 0.5), parallel=True)


@pytest.mark.parametrize(
    "geometry",
    [
        replace(PARALLEL, column_shift=2.3, row_shift=-3.4, tilt=2),
        replace(PARALLEL, angles=turn(270, -1080), rows=24, feed=9),
    ],
    ids=["half-turn", "helix"],
)
def test_a_parallel_beam(voxcone: Program, precision: str, geometry: Geometry) -> None:
    volume = voxcone.volume_of_vectors(views_of(geometry), geometry, precision=precision)
    volume.check()
    assert (volume.report["length-unit"], volume.warnings) == ("mm", {})


def test_only_the_lines_of_parallel_rays_matter(voxcone: Program) -> None:
    """Rays get any length and sign, and the detector slides and turns along them."""
    views, vectors = views_of(PARALLEL), PARALLEL.vectors().reshape(-1, 4, 3)
    random = np.random.default_rng(3)
    vectors[:, 1:] += random.uniform(-1, 1, (len(views), 3, 1)) * [[90], [1], [1]] * vectors[:, :1]
    vectors[:, 0] *= random.choice([-3, -1, 0.5], (len(views), 1))
    found = reconstruct(voxcone, views, vectors, beam="parallel")
    assert difference(found.data, voxcone.volume_of(views, PARALLEL).data) < 2e-4

    np.savetxt(voxcone.folder / "vectors.txt", PARALLEL.vectors())
    voxcone.refuses("scan.ini", "vectors.txt", "`beam parallel`")
    vectors[7, 0] = 0
    np.savetxt(voxcone.folder / "vectors.txt", vectors.reshape(-1, 12))
    voxcone.refuses("scan.ini", "vectors.txt", "view 7", "no direction", beam="parallel")
