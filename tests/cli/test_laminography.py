"""An axis that leans far, and flat samples that are wider than the view."""

from dataclasses import replace

import numpy as np
import pytest

from measure import difference
from program import Program
from projector import Ellipsoid, Geometry, frame, turn
from samples import counts, views_of

MU = 0.05
CONE = Geometry(columns=40, rows=32, angles=turn(60), pitch=(2.0, 2.0), lean=60)
PARALLEL = replace(CONE, parallel=True, pitch=(1.0, 1.0))
BALL = Ellipsoid(MU, (3, -2, 1), (8, 8, 8))
BEAD = Ellipsoid(MU, (4, 3, 0), (3, 3, 3))
PLATE = Ellipsoid(MU, (0, 0, 0), (1e4, 1e4, 4))


@pytest.mark.parametrize("lean", [30, -30, 45, -45, 60, -60, 75, -75])
@pytest.mark.parametrize("beam", [CONE, PARALLEL], ids=["cone", "parallel"])
def test_a_ball_keeps_the_cosine(voxcone: Program, beam: Geometry, lean: float) -> None:
    geometry = replace(beam, lean=lean, column_shift=1.3)
    for precision in ("fast", "exact"):
        for reconstruct in (voxcone.volume_of, voxcone.volume_of_vectors):
            found = reconstruct(views_of(geometry, (BALL,)), geometry, precision=precision)
            assert found.mean(BALL.centre, 5) / MU == pytest.approx(np.cos(np.radians(lean)), 0.03)
            assert found.data.shape == (32, 40, 40)
            assert found.report["axis-lean"] == pytest.approx(lean)
            assert not found.warnings


@pytest.mark.parametrize("beam", [CONE, PARALLEL], ids=["cone", "parallel"])
def test_a_stage_that_runs_out_is_still_a_circle(voxcone: Program, beam: Geometry) -> None:
    """At this lean, 4 mm along the axis is one row."""
    geometry = replace(beam, lean=75, lifts=tuple(np.random.default_rng(0).uniform(-4, 4, 60)))
    found = voxcone.volume_of_vectors(views_of(geometry, (BALL,)), geometry)
    assert found.mean(BALL.centre, 5) / MU == pytest.approx(np.cos(np.radians(75)), 0.03)
    assert not found.warnings


def test_steeper_leans_are_refused(voxcone: Program) -> None:
    for beam in (CONE, PARALLEL):
        voxcone.volume_of_vectors(views_of(beam, (BALL,)), beam)
        np.savetxt(voxcone.folder / "vectors.txt", replace(beam, lean=80).vectors())
        given = {"input_kind": "attenuation", "beam": beam.options().get("beam")}
        voxcone.refuses("views.npy", "vectors.txt", "75", vectors="vectors.txt", **given)
    voxcone.refuses("views.npy", "axis-lean", "75", **replace(CONE, lean=76).options())


def seen_radius(geometry: Geometry, heights: tuple[float, ...], rows: bool = True) -> float:
    """The least radius at which a point at one of those heights is off the detector."""
    radii, ring = np.arange(0, 30, 0.01), np.exp(1j * np.radians(np.arange(360)))[:, None]
    off = np.zeros(radii.shape, bool)
    for z in heights:
        points = np.broadcast_arrays((ring * radii).real, (ring * radii).imag, z)
        a, depth, b = np.tensordot(frame(0, geometry.lean), points, 1)
        if geometry.curved:
            a, b = np.arctan2(a, geometry.sod + depth), b / np.hypot(a, geometry.sod + depth)
        elif not geometry.parallel:
            a, b = np.array([a, b]) / (geometry.sod + depth)
        scale = (1 if geometry.parallel else geometry.sdd) / geometry.pitch[0]
        off |= (np.abs(a * scale + geometry.column_shift) > geometry.columns / 2).any(axis=0)
        off |= (np.abs(b * scale - geometry.row_shift) > geometry.rows / 2).any(axis=0) & rows
    return float(radii[off.argmax()])


NEAR = replace(CONE, sod=60, sdd=120)


@pytest.mark.parametrize(
    "geometry",
    [
        replace(NEAR, lean=75, row_shift=2),
        replace(NEAR, lean=-30, column_shift=-3),
        replace(NEAR, curved=True),
        replace(PARALLEL, lean=-60),
    ],
    ids=["steep", "narrow", "curved", "parallel"],
)
def test_the_box_fits_a_plate(voxcone: Program, geometry: Geometry) -> None:
    views = views_of(geometry, (PLATE, BEAD))
    whole = voxcone.volume_of(views, geometry)
    assert whole.report["fov-radius"] == pytest.approx(seen_radius(geometry, (0,), False), abs=0.02)
    plate = voxcone.volume_of(views, geometry, thickness=5.5, offset=(0, 0, 1))
    radius = plate.report["fov-radius"]
    assert radius == pytest.approx(seen_radius(geometry, (-1.75, 3.75)), abs=0.02)
    assert plate.data.shape == (6, np.ceil(2 * radius), np.ceil(2 * radius))
    assert plate.report["complete-slices"] == [0, 6]
    assert np.array_equal(plate.data.any(axis=0), plate.radius() <= radius)
    scan = {**geometry.options(), "arc": 360, "input_kind": "attenuation"}
    voxcone.refuses("views.npy", "thickness 200", thickness=200, **scan)


def test_an_offset_detector_sees_more_of_a_plate(voxcone: Program) -> None:
    for shift in (-12, 12):
        geometry = replace(PARALLEL, lean=30, column_shift=shift, rows=48)
        found = voxcone.volume_of(views_of(geometry, (BEAD,)), geometry, thickness=4)
        assert found.data.shape == (4, 64, 64)


@pytest.mark.geometry
@pytest.mark.parametrize("lean", [75, -50])
def test_crops_agree_and_the_source_may_be_in_the_box(
    voxcone: Program, precision: str, lean: float
) -> None:
    geometry = replace(CONE, lean=lean, sod=30, sdd=60, tilt=1)
    views = views_of(geometry, (BALL,))
    options = {"size": (40, 40, 80), "mask": "none", "precision": precision}
    whole = voxcone.volume_of(views, geometry, **options)
    crop = voxcone.volume_of(views, geometry, roi="22:30,5:25,38:47", **options)
    assert difference(crop.data, whole.data[38:47, 5:25, 22:30]) < 5e-3


@pytest.mark.parametrize("lean", [30, -60])
def test_a_wide_plate_draws_no_warning(voxcone: Program, lean: float) -> None:
    geometry = replace(CONE, lean=lean)
    hole, dome = Ellipsoid(-MU, (0, 0, 0), (9, 9, 4)), PLATE._replace(radii=(45, 40, 4))
    for board in ((PLATE, BEAD), (PLATE, hole), (dome, BEAD)):
        views = counts(views_of(geometry, board), 20000)
        known = voxcone.volume_of(views, geometry, white_level=20000, thickness=8)
        assert not known.warnings
        assert not voxcone.volume_of(views, geometry, thickness=8).warnings
    assert (
        "truncated"
        in voxcone.volume_of(views, replace(geometry, lean=10), white_level=20000).warnings
    )
    views = counts(views_of(geometry, (BALL,)), 20000)
    assert "air-mismatch" in voxcone.volume_of(views, geometry, white_level=16000).warnings


@pytest.mark.parametrize(("beam", "method"), [(CONE, "tv"), (replace(PARALLEL, lean=-35), "cgls")])
def test_a_thickness_gives_a_plate_its_value(voxcone: Program, beam: Geometry, method: str) -> None:
    geometry = replace(beam, angles=turn(24))
    views = views_of(geometry, (PLATE, BEAD))
    found = voxcone.volume_of(views, geometry, method=method, iterations=30, thickness=8)
    assert found.mean((-6, -5, 0), 4) == pytest.approx(MU, rel=0.02)
    assert 0.75 < found.mean(BEAD.centre, 1.5) / MU - 1 < 1.05


def test_a_plate_of_unknown_thickness_is_spread_over_the_box(voxcone: Program) -> None:
    """It is 8 mm thick, and the box is 32."""
    geometry = replace(CONE, columns=20, rows=16, pitch=(4.0, 4.0), angles=turn(24), lean=75)
    found = voxcone.volume_of(views_of(geometry, (PLATE,)), geometry, method="cgls", iterations=20)
    assert found.data[:, found.radius() < 15].mean(axis=0) == pytest.approx(MU / 4, rel=0.02)
    assert found.report["solved-size"][2] == 16
