"""The iterative methods, against the phantom."""

from dataclasses import replace

import numpy as np
import pytest

from measure import difference
from phantoms import MU, PHANTOM
from program import BACKEND, Program
from projector import Ellipsoid, Geometry, sample, turn
from samples import SMALL, views_of

FEW = Geometry(angles=turn(20))


def test_tv_beats_fdk_from_few_views(voxcone: Program) -> None:
    fdk = voxcone.volume_of(views_of(FEW), FEW)
    tv = voxcone.volume_of(views_of(FEW), FEW, method="tv", iterations=30)
    truth = sample(PHANTOM, fdk.axes)
    assert difference(tv.data, truth) < 0.6 * difference(fdk.data, truth)
    assert tv.data.min() >= 0


def test_cgls_never_rises(voxcone: Program) -> None:
    tiny = Geometry(columns=6, rows=2, angles=turn(24), pitch=(16.0, 16.0))
    found = voxcone.volume_of(views_of(tiny), tiny, method="cgls", iterations=1920)
    curve = found.report["residuals"]
    assert len(curve) == 65
    assert (np.diff(curve) <= 0).all()
    assert curve[-1] == curve[-2] < curve[0]


@pytest.mark.parametrize("method", ["sirt", "cgls", "tv"])
def test_units_and_crops_change_nothing(voxcone: Program, method: str) -> None:
    options = {"method": method, "iterations": 4, "start_from": "zero", "center": 15.5, "tilt": 0}
    whole = voxcone.volume_of(views_of(SMALL), SMALL, **options)
    assert whole.report["residual"] < 0.15 * whole.report["first-residual"]
    crop = voxcone.volume_of(views_of(SMALL), SMALL, roi="3:20,5:30,2:9", threads=3, **options)
    rounding = 0 if BACKEND == "cpu" else 1e-5  # a GPU adds a thin volume's rays in any order
    assert difference(crop.data, whole.data[2:9, 5:30, 3:20]) <= rounding
    small = {"sod": 0.2, "sdd": 0.4, "pixel_size": 0.003}
    scaled = voxcone.volume_of(views_of(SMALL) * 1e-4, SMALL, **small, **options)
    assert difference(scaled.data * 10, whole.data) < 2e-5


def test_refusals(voxcone: Program) -> None:
    np.save(voxcone.folder / "views.npy", views_of(SMALL).astype(np.float32))
    scan = {**SMALL.options(), "arc": 360, "input_kind": "attenuation"}
    voxcone.refuses("views.npy", "needs", "M of memory", method="tv", memory="2M", **scan)
    voxcone.refuses("views.npy", "dot", method="sirt", dot="run.dot", **scan)
    voxcone.refuses("views.npy", "iterations", iterations=5, **scan)
    voxcone.refuses(".", "whole scan", method="tv", watch=True, expect_views=8, **scan)


@pytest.mark.parametrize("height", [0, 14, -14])
def test_only_an_end_that_the_sample_crosses_is_extended(voxcone: Program, height: float) -> None:
    """The box is 30 mm high. Its last slices are not in every view, so the core ends before."""
    ball = (Ellipsoid(MU, (6, 0, height), (14, 14, 14 if height else 12)),)
    options = {"method": "cgls", "iterations": 15, "start_from": "fdk", "center": 15.5, "tilt": 0}
    found = voxcone.volume_of(views_of(SMALL, ball), SMALL, **options)
    assert found.report["solved-size"][2] == (22 if height else 20)
    assert found.report["residual"] < 0.03
    core = sample((Ellipsoid(1, (6, 0, 0.65 * height), (6, 6, 4)),), found.axes) == 1
    assert np.abs(found.data[core].mean() / MU - 1) < 0.006


@pytest.mark.parametrize("method", ["sirt", "cgls"])
def test_defaults_stop_before_they_fit_the_noise(voxcone: Program, method: str) -> None:
    views = views_of(SMALL) + np.random.default_rng(0).normal(0, 0.03, views_of(SMALL).shape)
    fdk = voxcone.volume_of(views, SMALL, center=15.5, tilt=0)
    found = voxcone.volume_of(views, SMALL, method=method, center=15.5, tilt=0)
    truth = sample(PHANTOM, fdk.axes)
    assert difference(found.data, truth) < difference(fdk.data, truth)


@pytest.mark.parametrize("method", ["sirt", "cgls", "tv"])
def test_defaults_are_about_as_good_as_fdk_on_exact_views(voxcone: Program, method: str) -> None:
    """Each pixel is the mean of four rays, and each voxel that of 4 x 4 points."""
    fan = Geometry(columns=48, rows=1, angles=turn(72), pitch=(2.0, 2.0))
    fine = Geometry(columns=192, rows=1, angles=fan.angles, pitch=(0.5, 0.5))
    rods = (Ellipsoid(MU, (0, 0, 0), (20, 17, 1e4)), Ellipsoid(MU, (8, 3, 0), (3, 3, 1e4)))
    views = views_of(fine, rods).reshape(72, 1, 48, 4).mean(axis=-1)
    points = (np.arange(192) - 95.5) / 4
    truth = sample(rods, (points, points, np.zeros(1))).reshape(1, 48, 4, 48, 4).mean(axis=(2, 4))
    fdk = voxcone.volume_of(views, fan, center=23.5, tilt=0)
    found = voxcone.volume_of(views, fan, method=method, center=23.5, tilt=0)
    assert difference(found.data, truth) < 1.2 * difference(fdk.data, truth)


HELIX = Geometry(columns=48, rows=20, angles=turn(90, 1080), pitch=(2.0, 2.0), feed=16)
LIFTS = (-16.0,) * 30 + (0.0,) * 30 + (16.0,) * 30


@pytest.mark.parametrize(
    ("geometry", "method"),
    [
        (HELIX, "tv"),
        (replace(HELIX, feed=-14, curved=True, sod=60, sdd=120), "sirt"),
        (replace(HELIX, parallel=True, pitch=(1.0, 1.0), tilt=2), "cgls"),
        (replace(HELIX, feed=0, lifts=LIFTS), "sirt"),
    ],
    ids=["helix", "curved", "parallel", "stack"],
)
def test_a_long_sample(voxcone: Program, geometry: Geometry, method: str) -> None:
    """Each ball is seen by few of the views, and the rod goes on past both ends."""
    balls = (Ellipsoid(MU, (6, 3, 13), (7, 7, 7)), Ellipsoid(MU, (-4, -5, -14), (7, 7, 7)))
    views = views_of(geometry, (Ellipsoid(MU, (0, 0, 0), (20, 18, 1e3)), *balls))
    count = 60 if method == "tv" else 24
    found = voxcone.volume_of_vectors(views, geometry, method=method, iterations=count)
    assert not found.warnings
    for ball in balls:
        assert found.mean(ball.centre, 4.5) == pytest.approx(2 * MU, rel=0.015)
    for z in (-18, -9, 0, 9, 18):
        assert found.mean((-8, 9, z), 5) == pytest.approx(MU, rel=0.01)
