"""`method mbir` with nothing set, against the phantom."""

import os
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from measure import Volume, difference
from phantoms import BODY, MU, PHANTOM
from program import BACKEND, Program
from projector import Array, Ellipsoid, Geometry, Phantom, sample, turn
from samples import SMALL, measured, views_of

unsanitized = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="too slow under ASan")
MBIR = {"method": "mbir", "threads": 1}


def noisy(views: Array, photons: float) -> Array:
    found = np.random.default_rng(0).poisson(photons * np.exp(-views))
    return np.asarray(-np.log(np.maximum(found, 1) / photons))


def error(found: Volume, phantom: Phantom = PHANTOM, gain: float = 1) -> float:
    """Against the mean of eight points in each voxel, without the ends that few views see."""
    sides = zip(found.axes, found.voxel, strict=True)
    points = sample(phantom, [(at[:, None] + [-step / 4, step / 4]).ravel() for at, step in sides])
    slices, rows, columns = found.data.shape
    truth = gain * points.reshape(slices, 2, rows, 2, columns, 2).mean(axis=(1, 3, 5))
    kept = slice(slices // 6, slices - slices // 6)
    return difference(found.data[kept], truth[kept])


def test_the_default_is_near_the_best_tv(voxcone: Program) -> None:
    views = noisy(views_of(SMALL), 30000)
    found = voxcone.volume_of(views, SMALL, **MBIR)
    errors = [
        error(voxcone.volume_of(views, SMALL, method="tv", tv_weight=weight, threads=1))
        for weight in (0.25, 0.5, 1)
    ]
    assert errors[1] == min(errors)
    assert error(found) < 1.15 * errors[1]
    assert found.data.min() >= 0 and not found.warnings
    report = found.report
    assert report["converged"] and report["iterations-used"] == len(report["changes"]) < 33
    assert report["change"] == report["changes"][-1] < 0.004 <= min(report["changes"][:-1])


def test_a_lone_slice_is_near_the_best_tv(voxcone: Program) -> None:
    fan = Geometry(columns=96, rows=1, angles=turn(24))
    views = noisy(views_of(fan), 300)
    errors = [
        error(voxcone.volume_of(views, fan, method="tv", tv_weight=weight, threads=1))
        for weight in (4, 8, 16)
    ]
    assert errors[1] == min(errors)
    assert error(voxcone.volume_of(views, fan, **MBIR)) < 1.15 * errors[1]


HELIX = replace(SMALL, rows=12, angles=turn(60, 1080), feed=14)
TRAJECTORIES = {
    "short": replace(SMALL, angles=turn(20, 200)),
    "limited": replace(SMALL, angles=turn(16, 120)),
    "six views": replace(SMALL, angles=turn(6)),
    "unordered": replace(SMALL, angles=tuple(np.arange(24) * 137.5078 % 360)),
    "parallel": replace(SMALL, parallel=True, pitch=(1.5, 1.5), angles=turn(16, 180)),
    "offset": replace(SMALL, columns=22, column_shift=-5),
    "tilted": replace(SMALL, tilt=3),
    "curved": replace(SMALL, curved=True, sod=60, sdd=120),
    "fan": replace(SMALL, rows=1),
    "helix": HELIX,
}


@pytest.mark.parametrize("name", TRAJECTORIES)
def test_trajectories(voxcone: Program, name: str) -> None:
    geometry = TRAJECTORIES[name]
    views = noisy(views_of(geometry), 1000)
    found = voxcone.volume_of(views, geometry, **MBIR)
    assert found.report["converged"]
    assert error(found) < 0.75 * error(voxcone.volume_of(views, geometry, filter="hann"))
    assert found.mean((2, 1, 0), 4) == pytest.approx(MU, rel=0.04)


def test_views_that_are_turned_upright_lose_nothing(voxcone: Program) -> None:
    """`exact` follows the tilted rays themselves."""
    geometry = Geometry(
        48, 36, turn(30), pitch=(2.0, 2.0), column_shift=1.3, row_shift=-1, tilt=2.5
    )
    views = noisy(views_of(geometry), 10000)
    fast, exact = (
        voxcone.volume_of(views, geometry, precision=name, **MBIR) for name in ("fast", "exact")
    )
    assert 0.005 < difference(fast.data, exact.data) < 0.04
    assert error(fast) < 1.03 * error(exact)
    assert fast.report["ray-noise"] == exact.report["ray-noise"]
    assert fast.report["residual"] == pytest.approx(exact.report["residual"], rel=0.2)
    assert fast.edge_width(BODY, 3) < 1.15 * exact.edge_width(BODY, 3)
    slabs = voxcone.volume_of(views, geometry, slab_slices=12, **MBIR)
    assert difference(slabs.data, fast.data) < 0.01


def test_laminography(voxcone: Program) -> None:
    """FDK gives the ball cos 30° of its value."""
    geometry, ball = replace(SMALL, lean=30), (Ellipsoid(MU, (2, 1, 0), (9, 9, 9)),)
    found = voxcone.volume_of(noisy(views_of(geometry, ball), 10000), geometry, **MBIR)
    assert found.mean((2, 1, 0), 5) == pytest.approx(MU, rel=0.04)


def test_the_noise_is_measured(voxcone: Program) -> None:
    views = views_of(SMALL) + np.random.default_rng(0).normal(0, 0.05, views_of(SMALL).shape)
    report = voxcone.volume_of(views, SMALL, iterations=1, **MBIR).report
    assert report["ray-noise"] == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize("air", ["clipped", "clipped higher", "masked"])
def test_air_without_noise_does_not_hide_that_of_the_sample(voxcone: Program, air: str) -> None:
    exact = views_of(SMALL)
    views = exact + np.random.default_rng(0).normal(0, 0.05, exact.shape)
    least = 0.06 if air == "clipped higher" else 0
    views = views * (exact > 0) if air == "masked" else np.maximum(views, least)
    report = voxcone.volume_of(views, SMALL, iterations=1, **MBIR).report
    assert report["ray-noise"] == pytest.approx(0.05, rel=0.1)


def test_starved_rays_do_not_pass_for_quiet_ones(voxcone: Program) -> None:
    views = noisy(15 * views_of(SMALL), 1000)
    report = voxcone.volume_of(views, SMALL, iterations=1, **MBIR).report
    assert report["ray-noise"] > 1000**-0.5


def test_counts_units_and_threads_change_nothing(voxcone: Program) -> None:
    counts = np.random.default_rng(0).poisson(2000 * np.exp(-views_of(SMALL))).astype(np.uint16)
    lines = -np.log(counts / 2000)
    found = voxcone.volume_of(lines, SMALL, **MBIR).data
    assert difference(voxcone.volume_of(counts, SMALL, white_level=2000, **MBIR).data, found) < 1e-3
    small = voxcone.volume_of(lines, SMALL, sod=0.2, sdd=0.4, pixel_size=0.003, **MBIR)
    assert difference(small.data / 1000, found) < 1e-3
    shared = voxcone.volume_of(lines, SMALL, method="mbir", threads=3)
    assert difference(shared.data, found) <= (0 if BACKEND == "cpu" else 1e-4)


def test_the_weight_smooths(voxcone: Program) -> None:
    views = noisy(views_of(SMALL), 1000)
    volumes = [voxcone.volume_of(views, SMALL, mbir_weight=w, **MBIR) for w in (0.2, 1, 5)]
    variations = [np.abs(np.diff(found.data)).sum() for found in volumes]
    assert variations[0] > 1.2 * variations[1] > 1.2 * variations[2]
    assert error(volumes[1]) < min(error(volumes[0]), error(volumes[2]))


@pytest.mark.parametrize("value", [0.0, -0.1])
def test_a_scan_of_nothing(voxcone: Program, value: float) -> None:
    found = voxcone.volume_of(np.full(views_of(SMALL).shape, value), SMALL, **MBIR)
    assert not found.data.any() and found.report["converged"]


@pytest.mark.parametrize(("views", "rows", "columns"), [(2, 20, 32), (3, 1, 2), (5, 2, 3)])
def test_the_least_scans(voxcone: Program, views: int, rows: int, columns: int) -> None:
    geometry = Geometry(columns, rows, turn(views), pitch=(96 / columns, 3.0))
    found = voxcone.volume_of(views_of(geometry), geometry, **MBIR)
    assert found.report["residual"] < 0.2 and 0 < found.data.max() < 10 * MU


def test_only_the_default_limit_warns(voxcone: Program) -> None:
    fan = TRAJECTORIES["fan"]
    views = noisy(views_of(fan), 1000)
    stopped = voxcone.volume_of(views, fan, iterations=2, **MBIR)
    assert stopped.report["iterations-used"] == 2
    assert not stopped.report["converged"] and not stopped.warnings
    endless = voxcone.volume_of(views, fan, tolerance=1e-12, **MBIR)
    assert "100 iterations" in endless.warnings["not-converged"]


def test_options_of_other_methods(voxcone: Program, scan: object) -> None:
    voxcone.refuses(scan, "mbir-weight", "method mbir", method="tv", mbir_weight=2)
    voxcone.refuses(scan, "tolerance", "method mbir", tolerance=0.1)
    voxcone.refuses(scan, "tv-weight", "method tv", method="mbir", tv_weight=2)


@unsanitized
def test_thirty_measured_views(voxcone: Program) -> None:
    """The acrylic's value is that of FDK from all the views."""
    scan = measured("fan-acrylic/scan.ini")
    acrylic = np.asarray(Image.open(measured("expected/fan-acrylic.png")).convert("L")) > 127
    value = np.median(voxcone.volume(scan).data[0][acrylic])
    found = voxcone.volume(scan, use_views="0:720:24", **MBIR).data[0]
    assert np.corrcoef((found > value / 2).ravel(), acrylic.ravel())[0, 1] >= 0.99
