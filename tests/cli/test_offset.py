"""Offset detectors, with a sample that is wider than the part that both sides see."""

from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from measure import Volume
from phantoms import MU
from program import Program
from projector import Ellipsoid, Geometry, turn
from samples import BASE, views_of

pytestmark = pytest.mark.geometry

THIN = Geometry(columns=200, rows=4, angles=turn(181), sod=120, sdd=240, pitch=(0.5, 0.5))


def rod(offset: float) -> Ellipsoid:
    """It fills most of THIN's field of view, and lies off the axis."""
    radius = 42 * (0.5 + abs(offset))
    return Ellipsoid(MU, (1, -0.5, 0), (radius, radius, 2000))


def check_flat(volume: Volume, body: Ellipsoid, *warnings: str) -> None:
    """Every voxel of the middle slice, but for the rim, where sparse views leave streaks."""
    inside = volume.radius(*body.centre[:2]) < 0.8 * body.radii[0]
    worst = float(np.abs(volume.source_plane()[inside] / MU - 1).max())
    assert worst < 0.02
    assert volume.report["fov-radius"] > body.radii[0]
    assert tuple(volume.warnings) == warnings


@pytest.mark.parametrize(
    ("offset", "precision"),
    [(0.101, "fast"), (-0.101, "exact"), (0.4512, "exact"), (-0.4512, "fast")],
)
def test_flat_profile(voxcone: Program, precision: str, offset: float) -> None:
    geometry = replace(THIN, column_shift=200 * offset)
    volume = voxcone.volume_of(views_of(geometry, (rod(offset),)), geometry, precision=precision)
    check_flat(volume, rod(offset))
    assert volume.data.shape[1:] == (np.ceil(200 + 400 * abs(offset)),) * 2


@pytest.mark.parametrize(
    ("offset", "changes", "options"),
    [
        (0.44, {"column_shift": -88.2, "tilt": 2, "row_shift": 0.3}, {}),
        (0.3, {"column_shift": -60.2, "tilt": 1}, {"precision": "exact"}),
        (0.35, {"column_shift": -70.2, "angles": turn(181, -360)}, {"bin": 2}),
        (0.45, {"column_shift": 90.2, "parallel": True, "pitch": (0.25, 0.25), "tilt": -1}, {}),
        (0.3, {"axis_shift": -15}, {}),
        (0.4, {"column_shift": 20.3, "axis_shift": 15, "tilt": 1}, {}),
    ],
    ids=["tilt", "exact", "bin", "parallel", "shift", "both"],
)
def test_with_other_geometry(
    voxcone: Program, offset: float, changes: dict[str, Any], options: dict[str, Any]
) -> None:
    geometry = replace(THIN, rows=20, **changes)
    views = views_of(geometry, (rod(offset),))
    volume = voxcone.volume_of(views, geometry, size=(301, 301, 1), **options)
    check_flat(volume, rod(offset), *["steep-tilt"] * ("precision" in options))


def test_vectors_of_a_wobbling_detector(voxcone: Program) -> None:
    shifts = -70 + np.random.default_rng(1).uniform(-3, 3, 181)
    views, lines = [], []
    for angle, shift in zip(THIN.angles, shifts, strict=True):
        views.append(views_of(replace(THIN, angles=(angle,), column_shift=shift), (rod(0.35),))[0])
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        source, column = 120 * np.array([sin, -cos, 0]), 0.5 * np.array([cos, sin, 0])
        lines.append([*source, *(-source - shift * column), *column, 0, 0, -0.5])
    np.save(voxcone.folder / "views.npy", np.array(views, np.float32))
    np.savetxt(voxcone.folder / "vectors.txt", lines)
    volume = voxcone.volume("views.npy", vectors="vectors.txt", input_kind="attenuation")
    check_flat(volume, rod(0.35))


def test_beads_keep_their_places(voxcone: Program, precision: str) -> None:
    geometry = replace(BASE, columns=64, column_shift=-18.3, tilt=0.5)
    voxcone.volume_of(views_of(geometry), geometry, precision=precision).check()


def test_up_to_a_tenth_nothing_widens(voxcone: Program) -> None:
    geometry = replace(THIN, column_shift=20, angles=turn(12))
    volume = voxcone.volume_of(views_of(geometry), geometry)
    assert volume.data.shape[1:] == (200, 200)
    assert volume.report["fov-radius"] < 20


@pytest.mark.parametrize("shift", [0.3, 60])
def test_a_short_scan_takes_no_offset_weights(voxcone: Program, shift: float) -> None:
    geometry = replace(THIN, sod=400, sdd=800, angles=turn(200, 200), column_shift=shift)
    body = Ellipsoid(MU, (0, 0, 0), (9, 9, 2000))
    volume = voxcone.volume_of(views_of(geometry, (body,)), geometry)
    assert volume.data.shape[1:] == (200, 200)
    assert list(volume.warnings) == ["offset-short-scan"] * (shift > 20)
    for x, y in ((-5, 0), (5, 0), (0, -5), (0, 5)):
        assert abs(volume.source_plane()[volume.radius(x, y) < 2].mean() / MU - 1) < 0.002


def test_an_axis_at_the_edge_is_warned_of(voxcone: Program) -> None:
    geometry = replace(THIN, rows=40, angles=turn(8), column_shift=94, tilt=10)
    assert "narrow-overlap" in voxcone.volume_of(views_of(geometry), geometry, size=8).warnings
