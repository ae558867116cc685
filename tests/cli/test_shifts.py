"""`shifts`, `rolls` and `angle-errors`: known moves. The truth is a still scan's volume."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from measure import blur, difference
from motions import bench, grainy, project_moved, wander
from program import Program
from projector import Geometry, project, turn
from samples import counts, write_series
from scanners import skyscan

GRAINS = grainy(grains=12)
CIRCLE = bench(64, 48, 90)
SCANS = {
    "cone": replace(CIRCLE, tilt=1.5),
    "parallel": bench(64, 48, parallel=True, angles=turn(60, 180)),
    "short": replace(CIRCLE, angles=turn(60, -215)),
    "offset": replace(CIRCLE, columns=46, column_shift=-9),
    "helix": replace(CIRCLE, rows=32, feed=18, angles=turn(180, 900), curved=True),
    "leaning": replace(CIRCLE, lean=25),
}
BOX = {"size": (44, 44, 16), "voxel_size": 1, "mask": "none"}


@cache
def moved(geometry: Geometry) -> tuple:
    shifts = wander(len(geometry.angles), 2, 0.8)
    return project_moved(GRAINS, geometry, shifts), shifts


def apart(volume, still) -> float:
    return difference(blur(volume.data), blur(still.data))


def test_the_views_that_move_are_those_of_the_plain_projector() -> None:
    for geometry in SCANS.values():
        few = replace(geometry, angles=geometry.angles[::20])
        views = project_moved(GRAINS, few, np.tile([1.5, -2], (len(few.angles), 1)), 0.5)
        shifted = replace(few, column_shift=few.column_shift + 1.5, row_shift=-2)
        assert np.allclose(views, project(GRAINS, replace(shifted, tilt=few.tilt + 0.5)))


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {"precision": precision}) for name in SCANS for precision in ("fast", "exact")]
    + [("cone", {"method": "cgls", "iterations": 12})],
    ids=str,
)
def test_shifts_are_undone(voxcone: Program, name: str, options: dict) -> None:
    geometry, options = SCANS[name], options | BOX
    views, shifts = moved(geometry)
    np.savetxt(voxcone.folder / "shifts.txt", shifts)
    still = voxcone.volume_of(project_moved(GRAINS, geometry, 0 * shifts), geometry, **options)
    mended = voxcone.volume_of(views, geometry, shifts="shifts.txt", **options)
    assert apart(mended, still) < 0.015
    assert apart(voxcone.volume_of(views, geometry, **options), still) > 0.04
    assert mended.warnings.keys() <= still.warnings.keys()


@pytest.mark.parametrize(
    "options",
    [
        {"bin": 2},
        {"skip_views": "3,40:42"},
        {"smooth": 0.6, "slab_slices": 5},
    ],
    ids=str,
)
def test_moves_are_the_poses_that_vectors_would_give(voxcone: Program, options: dict) -> None:
    shifts, random = moved(CIRCLE)[1], np.random.default_rng(1)
    rolls, errors = random.normal(0, 0.5, (2, len(shifts)))
    views = project_moved(GRAINS, CIRCLE, shifts, rolls, errors)
    vectors = [
        replace(CIRCLE, angles=(angle,), column_shift=right, row_shift=down, tilt=roll).vectors()[0]
        for angle, (right, down), roll in zip(CIRCLE.angles + errors, shifts, rolls, strict=True)
    ]
    tables = {"shifts": shifts, "rolls": rolls, "angle_errors": errors, "vectors": vectors}
    for name, table in tables.items():
        np.savetxt(voxcone.folder / name, table)
    options = {**options, **BOX, "precision": "exact"}
    found = voxcone.volume_of(views, CIRCLE, **{n: n for n in list(tables)[:3]}, **options)
    expected = voxcone.volume("views.npy", vectors="vectors", input_kind="attenuation", **options)
    assert difference(found.data, expected.data) < 1e-3


def test_shifts_count_after_rotate_and_flip(voxcone: Program) -> None:
    views, shifts = moved(CIRCLE)
    np.savetxt(voxcone.folder / "shifts.txt", shifts, delimiter=",", header="right,down")
    upright = voxcone.volume_of(views, CIRCLE, shifts="shifts.txt")
    stored = np.rot90(views[:, ::-1], axes=(1, 2))
    turned = voxcone.volume_of(stored, CIRCLE, shifts="shifts.txt", rotate=90, flip="rows")
    assert np.array_equal(turned.data, upright.data)


def test_tables_in_npy_files(voxcone: Program) -> None:
    views, shifts = moved(CIRCLE)
    np.savetxt(voxcone.folder / "shifts.txt", shifts)
    expected = voxcone.volume_of(views, CIRCLE, shifts="shifts.txt").data
    for order in "CF":
        np.save(voxcone.folder / "shifts.npy", np.array(shifts, order=order))
        assert np.array_equal(voxcone.volume_of(views, CIRCLE, shifts="shifts.npy").data, expected)
    options = {**CIRCLE.options(), "arc": 360, "input_kind": "attenuation"}
    voxcone.refuses("views.npy", "shifts.npy", "(N, 1)", rolls="shifts.npy", **options)


def test_the_axis_is_found_in_views_that_are_steadied(voxcone: Program) -> None:
    geometry = replace(CIRCLE, column_shift=1.7, tilt=-1.2)
    views, shifts = moved(geometry)
    np.savetxt(voxcone.folder / "shifts.txt", shifts)
    found = voxcone.volume_of(views, geometry, shifts="shifts.txt", center="auto", tilt="auto")
    assert found.report["center"] == pytest.approx(geometry.center, abs=0.05)
    assert found.report["tilt"] == pytest.approx(geometry.tilt, abs=0.15)
    assert not found.warnings


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("0 0\n" * 23, ("46 numbers", "24 views")),
        ("0 0 0\n" * 24, ("line 1", "two shifts")),
        ("0 0\n" * 23 + "1e9 0\n", ("view 23", "pixels")),
        ("0 0\n" * 23 + "nan 0\n", ("line 24",)),
    ],
    ids=["short", "wide", "far", "nan"],
)
def test_a_bad_table_is_refused(voxcone: Program, scan, text: str, causes: tuple) -> None:
    (voxcone.folder / "moves.txt").write_text(text)
    voxcone.refuses(scan, "moves.txt", *causes, shifts="moves.txt")


def write_skyscan(voxcone: Program, listed):
    """A scan that moves, beside a file of shifts."""
    folder = voxcone.folder / "scan"
    keys = {"Number Of Files": 90, "Number of Rows": 48, "Number of Columns": 64}
    keys |= {"Rotation Step (deg)": 4, "Image Pixel Size (um)": 1000, "Camera binning": "2x2"}
    log = skyscan(folder, **keys)
    write_series(folder, counts(moved(CIRCLE)[0]), "part{:08}.tif")
    lines = [f"{i}, {x:.2f}, {y:.2f}\r\n" for i, (x, y) in enumerate(listed)]
    (folder / "part_TS.csv").write_text("Shifts\r\nmethod 0\r\n, X1, Y1\r\n" + "".join(lines))
    return log


@pytest.mark.parametrize("signs", [(-1, 1), (1, -1)], ids=str)
def test_a_skyscans_shifts_get_their_signs_from_the_views(voxcone: Program, signs: tuple) -> None:
    shifts = moved(CIRCLE)[1]
    found = voxcone.volume(write_skyscan(voxcone, shifts * signs), align_width=32)
    assert np.allclose(found.report["view-shifts"], shifts, atol=0.0051)
    assert not found.warnings


def test_a_skyscans_shifts_that_the_views_lack_are_left_out(voxcone: Program) -> None:
    shifts = moved(CIRCLE)[1]
    log = write_skyscan(voxcone, np.c_[shifts[:, 0], np.random.default_rng(2).normal(size=90)])
    found = voxcone.volume(log, align_width=32)
    assert np.allclose(found.report["view-shifts"], shifts * (1, 0), atol=0.0051)
    assert "up and down" in found.warnings["shifts-unused"]
    assert "view-shifts" not in voxcone.volume(log, align="none").report
    assert "calibrate" in voxcone.run("info", log, write_ini="a.ini").warnings["shifts-unused"]
