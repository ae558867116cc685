"""Corrections and the mending of bad readings must not damage the sample."""

from dataclasses import replace

import numpy as np
import pytest

from measure import ARITHMETIC, difference
from program import Program, flags
from projector import Array, Ellipsoid, Geometry, Phantom, project, turn
from samples import SMALL, views_of

TALL = 1e4
FAN = Geometry(rows=5, angles=turn(72), column_shift=0.8)  # voxels of 0.5 mm
OFFSET = replace(FAN, columns=64, column_shift=-17.2)
METHODS = ("mean", "sort")


def rod(value: float, radius: float, x: float = 0, y: float = 0) -> Ellipsoid:
    return Ellipsoid(value, (x, y, 0), (radius, radius, TALL))


def tubes(radii: Array, thickness: float, value: float) -> Phantom:
    return tuple(rod(side * value, r + side * thickness / 2) for r in radii for side in (1, -1))


def noisy(views: Array, sigma: float = 0.005) -> Array:
    return np.asarray(views + np.random.default_rng(1).normal(0, sigma, views.shape))


@pytest.mark.parametrize(
    "geometry",
    [FAN, OFFSET, replace(FAN, angles=turn(72, 180), parallel=True, pitch=(0.5, 0.5))],
    ids=["full", "offset", "half-turn"],
)
@pytest.mark.parametrize(
    ("radii", "thickness"),
    [
        (np.arange(3, 22, 2.3), 0.9),
        (np.arange(4, 22, 4.1), 0.4),
        (np.array([1.5, 6, 8.2, 15, 17.1, 21]), 1.2),
    ],
    ids=["crowded", "thin", "uneven"],
)
def test_centred_walls_stay(
    voxcone: Program, geometry: Geometry, radii: Array, thickness: float
) -> None:
    views = noisy(project(tubes(radii, thickness, 0.05), geometry))
    plain = voxcone.volume_of(views, geometry)
    walls = [np.abs(plain.radius() - r) < 0.3 for r in radii]
    for method in METHODS:
        found = voxcone.volume_of(views, geometry, rings=method).data
        change = max(abs(found[:, w].mean() / plain.data[:, w].mean() - 1) for w in walls)
        print(method, change)
        assert change < 0.03, method


@pytest.mark.parametrize("arc", [180, 360])
def test_the_rim_of_a_rod_just_off_the_axis_stays(voxcone: Program, arc: int) -> None:
    geometry = Geometry(512, 2, turn(arc, arc), pitch=(0.125, 0.125), parallel=True)
    views = noisy(project((rod(0.02, 28, 1, -2),), geometry))
    views += np.random.default_rng(2).normal(0, 0.01, geometry.columns)
    volume = voxcone.volume_of(views, geometry, rings="sort", filter="hann")
    rim = np.abs(volume.radius(1, -2) - 27.4) < 0.3
    error = np.sqrt(np.mean(np.square(volume.data.mean(axis=0)[rim] / 0.02 - 1)))
    assert error < 0.08


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("geometry", [FAN, OFFSET], ids=["full", "offset"])
def test_stripes_between_walls_go(voxcone: Program, geometry: Geometry, method: str) -> None:
    views = noisy(project(tubes(np.array([5, 12.5, 20]), 1, 0.05), geometry), 0.002)
    faulty = views.copy()
    axis = round(geometry.center)
    faulty[..., axis + 16] += 0.08
    faulty[..., axis + 31 : axis + 33] -= 0.06
    truth = voxcone.volume_of(views, geometry).data
    before, after = (
        difference(voxcone.volume_of(faulty, geometry, rings=rings).data, truth)
        for rings in ("none", method)
    )
    print(method, after / before)
    assert after < 0.3 * before


def test_a_faulty_pixel_on_a_wall_goes(voxcone: Program) -> None:
    views = noisy(project(tubes(np.arange(4, 22, 3), 1, 0.05), OFFSET), 0.002)
    faulty = views.copy()
    faulty[:, 2, [34, 40, 47]] += 0.3
    truth = voxcone.volume_of(views, OFFSET).data
    before = difference(voxcone.volume_of(faulty, OFFSET).data, truth)
    assert difference(voxcone.volume_of(faulty, OFFSET, rings="mean").data, truth) < 0.1 * before


@pytest.mark.parametrize(("method", "binning"), [("mean", 1), ("sort", 1), ("mean", 2)])
def test_ring_width(voxcone: Program, method: str, binning: int) -> None:
    geometry = replace(FAN, columns=128, rows=4)
    views = noisy(project((rod(0.02, 29),), geometry), 0.002)
    faulty = views.copy()
    faulty[..., 80:94] += 0.05
    truth = voxcone.volume_of(views, geometry, bin=binning).data
    before = difference(voxcone.volume_of(faulty, geometry, bin=binning).data, truth)
    for width, least, most in ((None, 0.6, 1.1), (14, 0, 0.2)):
        found = voxcone.volume_of(faulty, geometry, bin=binning, rings=method, ring_width=width)
        assert least < difference(found.data, truth) / before < most, width
        assert found.report["ring-width"] == (width or 5 * binning)
        assert not found.warnings


def test_outlier_threshold(voxcone: Program) -> None:
    """Noiseless air has a sigma of 0.008, so these pixels stand out by 5 of them."""
    views = np.zeros_like(views_of(SMALL))
    views[:, 9, 12] = 0.04
    for sigmas, stays in ((None, False), (4.9, False), (5.1, True)):
        found = voxcone.volume_of(views, SMALL, outliers="yes", outlier_threshold=sigmas)
        assert found.data.any() == stays
        assert found.report["outlier-threshold"] == (sigmas or 2.5)


def test_an_option_without_its_correction_warns(voxcone: Program, scan: object) -> None:
    found = voxcone.volume(scan, ring_width=3, outlier_threshold=4)
    assert found.warnings.keys() == {"ring-width-unused", "outlier-threshold-unused"}
    voxcone.refuses(scan, "ring-width", rings="mean", ring_width=0)
    voxcone.refuses(scan, "outlier-threshold", outliers="yes", outlier_threshold=0)


CONE = Geometry(columns=64, rows=48, angles=turn(72), pitch=(0.8, 0.8))  # voxels of 0.4 mm


def hardened(light: Array, heavy: Array | float = 0) -> Array:
    """Paths in mm through a light alloy and through iron, seen by a beam of three energies."""
    bands = ((0.4, 0.25, 4.0), (0.35, 0.11, 1.3), (0.25, 0.07, 0.5))
    return np.asarray(-np.log(sum(share * np.exp(-a * light - b * heavy) for share, a, b in bands)))


def test_hardening_is_measured_off_the_middle_slice(voxcone: Program) -> None:
    views = hardened(project((Ellipsoid(1, (0, 0, 4.8), (10, 10, 4)),), CONE))
    cupping = []
    for hardening in (1, "auto"):
        found = voxcone.volume_of(views, CONE, beam_hardening=hardening)
        plane, radius = found.data[np.argmin(np.abs(found.axes[2] - 4.8))], found.radius()
        cupping.append(1 - plane[radius < 2].mean() / plane[np.abs(radius - 8) < 0.5].mean())
        assert not found.warnings
    print(cupping)
    assert cupping[0] > 0.08 and abs(cupping[1]) < 0.015
    given = flags(**CONE.options(), arc=360, input_kind="attenuation", beam_hardening="auto")
    said = voxcone.plain("reconstruct", "views.npy", "-o", "again.npy", *given).stderr
    printed = said.partition("Using beam-hardening ")[2].splitlines()[0]
    assert [float(term) for term in printed.split(",")] == found.report["beam-hardening"]


@pytest.mark.parametrize(("height", "radius"), [(5.8, 1.6), (-2.6, 1.0), (0.2, 2.0)])
def test_hardening_worsens_no_band(voxcone: Program, height: float, radius: float) -> None:
    balls = tuple(Ellipsoid(1, (x, 0.3 * x, height), (radius,) * 3) for x in (-4.5, 4.5))
    iron = project(balls, CONE)
    views = noisy(hardened(project((rod(1, 10),), CONE) - iron, iron))
    errors = []
    for hardening in (1, "auto"):
        found = voxcone.volume_of(views, CONE, beam_hardening=hardening)
        plane = found.data[np.argmin(np.abs(found.axes[2] - height))]
        rim = plane[np.abs(found.radius() - 8.5) < 0.5].mean()
        errors.append(abs(1 - plane[found.radius() < 1].mean() / rim))
    print(errors, found.report["beam-hardening"])
    assert errors[0] > 0.1 and errors[1] <= errors[0]
    assert ("hardening-declined" in found.warnings) == (found.report["beam-hardening"] == 1)


def test_hardening_declines_what_is_not_cupped(voxcone: Program) -> None:
    views = project((rod(0.1, 10),), CONE)
    found = voxcone.volume_of(views + 0.2 * views**2, CONE, beam_hardening="auto")
    assert "hardening-declined" in found.warnings
    assert found.report["beam-hardening"] == 1


def test_a_scan_without_hardening_draws_no_warning(voxcone: Program) -> None:
    views = noisy(project((rod(0.05, 9, 1), rod(0.3, 1, 4), rod(-0.02, 2, -3)), CONE), 0.02)
    found = voxcone.volume_of(views, CONE, beam_hardening="auto")
    assert not found.warnings
    assert difference(found.data, voxcone.volume_of(views, CONE).data) < 0.02


DENSE = Geometry(columns=64, rows=24, angles=turn(48))
BEAM, DARK = 3000, 100


def exposed(part: Ellipsoid, read_noise: float = 0) -> Array:
    """Counts above the dark level, of a light rod with a part that no photon passes."""
    generator = np.random.default_rng(2)
    photons = generator.poisson(BEAM * np.exp(-project((rod(0.02, 13), part), DENSE)))
    return np.asarray(np.rint(generator.normal(photons, read_noise)))


@pytest.mark.parametrize(
    ("part", "read_noise", "dtype", "options"),
    [
        (rod(5, 1.5, 6), 0, "uint16", {}),
        (rod(1, 4, 5), 0, "float32", {}),
        (Ellipsoid(3, (-5, 2, 0), (4, 4, 4)), 3, "uint16", {"smooth": 0.1}),
        (rod(3, 4, 5), 0, "uint16", {"bin": 2}),
        (rod(3, 3, 5), 0, "uint16", {"method": "cgls", "iterations": 3}),
    ],
    ids=["pin", "floats", "ball-in-the-chain", "binned", "iterative"],
)
def test_starved_rays_are_dense(
    voxcone: Program, part: Ellipsoid, read_noise: float, dtype: str, options: dict[str, object]
) -> None:
    """Against the same counts with a floor of one, which have no bad reading."""
    above = exposed(part, read_noise)
    np.save(voxcone.folder / "dark.npy", np.full(above.shape[1:], DARK, dtype))
    found, floored = (
        voxcone.volume_of(
            (counts + DARK).astype(dtype),
            DENSE,
            dark="dark.npy",
            white_level=BEAM + DARK,
            **options,
        )
        for counts in (above, np.maximum(above, 1))
    )
    print(difference(found.data, floored.data))
    assert found.report["bad-pixels"] > 1000
    assert difference(found.data, floored.data) < 0.02


def test_dead_pixels_beside_starved_rays_are_mended(voxcone: Program) -> None:
    """Against the mean of the good neighbours, in float64. The shadow stays in columns 19 to 44."""
    counts = np.maximum(exposed(Ellipsoid(4, (2, 0, 0), (3, 3, 3))), 0)
    dead = np.zeros(counts.shape[1:], bool)
    dead[:, [3, 12, 13, 63]] = dead[[2, 21, 22]] = dead[9:11, 50:53] = True
    padded = np.pad(
        np.where(dead, np.nan, counts), ((0, 0), (1, 1), (1, 1)), constant_values=np.nan
    )
    around = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    mended = np.maximum(counts, 1)
    mended[:, dead] = np.nanmean(around[:, dead], axis=(2, 3))
    expected = voxcone.volume_of(np.log(BEAM / mended), DENSE).data
    faulty = np.where(dead, 0, counts).astype(np.uint16)
    whole = voxcone.volume_of(faulty, DENSE, white_level=BEAM).data
    print(difference(whole, expected))
    assert np.abs(whole - expected)[[*range(5), *range(-5, 0)]].max() < 0.002
    assert difference(whole, expected) < 0.02
    cut = voxcone.volume_of(faulty, DENSE, white_level=BEAM, slab_slices=1).data
    assert difference(cut, whole) < ARITHMETIC["fast"] / 5
