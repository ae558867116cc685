"""From stored pixels to line integrals: types, white levels, flats, darks and bad pixels."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

from measure import ROUNDING, difference
from phantoms import MU
from program import Program
from projector import Array, Ellipsoid
from samples import BASE, SMALL, WHITE, counts, views_of, write_series

THIN = replace(BASE, rows=8)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [("uint8", 250), ("uint16", 4095), ("uint16", 65535), ("float32", 1), ("float32", 1e6)],
)
def test_pixel_types(voxcone: Program, precision: str, dtype: str, white: float) -> None:
    views = counts(views_of(BASE), white, dtype)
    volume = voxcone.volume_of(views, BASE, white_level=white, precision=precision)
    volume.check()
    assert not volume.warnings


@pytest.mark.parametrize("scale", [1e-6, 1e3])
def test_attenuation_of_any_magnitude(voxcone: Program, precision: str, scale: float) -> None:
    volume = voxcone.volume_of(views_of(THIN) * scale, THIN, precision=precision)
    replace(volume, data=volume.data / scale).check_values()


@pytest.mark.parametrize(("dtype", "white"), [("uint8", 240), ("uint16", 3900)])
def test_white_level_is_measured_in_the_air(voxcone: Program, dtype: str, white: int) -> None:
    exact = white * np.exp(-views_of(THIN))
    noisy = np.rint(np.random.default_rng(1).normal(exact, 0.005 * white)).astype(dtype)
    volume = voxcone.volume_of(noisy, THIN)
    assert volume.report["white-level"] == pytest.approx(white, rel=0.001)
    assert not volume.warnings
    volume.check_values()


def test_white_level_without_air_warns(voxcone: Program) -> None:
    views = counts(views_of(THIN, (Ellipsoid(MU, (1, 2, 0), (30, 34, 1000)),)))
    assert "no-air" in voxcone.volume_of(views, THIN).warnings


def test_float_views_must_say_what_they_are(voxcone: Program) -> None:
    np.save(voxcone.folder / "views.npy", counts(views_of(SMALL), 1, "float32"))
    voxcone.refuses("views.npy", "input-kind", arc=360, **SMALL.options())


def detector() -> tuple[Array, Array]:
    """A gain and a dark level that differ from pixel to pixel."""
    random = np.random.default_rng(1)
    shape = (THIN.rows, THIN.columns)
    return np.rint(random.uniform(20000, 50000, shape)), np.rint(random.uniform(2000, 6000, shape))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize("form", ["image", "pattern", "stack"])
def test_flat_and_dark(voxcone: Program, precision: str, form: str, dtype: str) -> None:
    gain, dark = detector()
    options = {}
    for name, image in (("flat", gain + dark), ("dark", dark)):
        several = np.stack([image - 1500, image - 400, image + 1900]).astype(dtype)
        if form == "pattern":
            write_series(voxcone.folder, several, name + "{}.tif")
        else:
            pages = several if form == "stack" else image.astype(dtype)
            tifffile.imwrite(voxcone.folder / f"{name}.tif", pages, photometric="minisblack")
        options[name] = f"{name}*.tif" if form == "pattern" else f"{name}.tif"
    views = counts(views_of(THIN), gain, dtype) + dark.astype(dtype)
    volume = voxcone.volume_of(views, THIN, precision=precision, **options)
    ideal = voxcone.volume_of(views_of(THIN), THIN, precision=precision)
    volume.check_values()
    assert difference(volume.data, ideal.data) < 0.001  # room for the rounding of counts


def test_flat_alone(voxcone: Program) -> None:
    gain, _ = detector()
    tifffile.imwrite(voxcone.folder / "flat.tif", gain.astype(np.uint16))
    voxcone.volume_of(counts(views_of(THIN), gain), THIN, flat="flat.tif").check_values()


def test_dark_with_a_white_level(voxcone: Program) -> None:
    tifffile.imwrite(voxcone.folder / "dark.tif", np.full((8, 96), 5000, np.uint16))
    views = counts(views_of(THIN), 40000) + np.uint16(5000)
    for white in (45000, "auto"):
        voxcone.volume_of(views, THIN, dark="dark.tif", white_level=white).check_values()


SPOTS = ([3, 50, 50, 120, 179], [4, 3, 4, 0, 7], [40, 0, 61, 95, 17])


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("uint16", 0),
        ("uint16", 1000),
        ("float32", 0),
        ("float32", -5),
        ("float32", np.nan),
        ("float32", np.inf),
        ("float32", -np.inf),
    ],
)
def test_bad_counts(voxcone: Program, precision: str, dtype: str, value: float) -> None:
    gain, dark = detector()
    np.save(voxcone.folder / "flat.npy", (gain + dark).astype(dtype))
    np.save(voxcone.folder / "dark.npy", dark.astype(dtype))
    views = counts(views_of(THIN), gain, dtype) + dark.astype(dtype)
    views[SPOTS] = value
    volume = voxcone.volume_of(views, THIN, flat="flat.npy", dark="dark.npy", precision=precision)
    assert volume.report["bad-pixels"] == 5
    assert "bad-pixels" in volume.warnings
    volume.check_values()


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_bad_attenuation(voxcone: Program, precision: str, value: float) -> None:
    views = views_of(THIN).copy()
    views[SPOTS] = value
    volume = voxcone.volume_of(views, THIN, precision=precision)
    assert volume.report["bad-pixels"] == 5
    volume.check_values()


@pytest.mark.parametrize("fault", ["flat-equals-dark", "nan-in-flat", "nan-in-dark"])
def test_dead_detector_pixel(voxcone: Program, precision: str, fault: str) -> None:
    gain, dark = detector()
    views, flat = counts(views_of(THIN), gain) + dark.astype(np.uint16), gain + dark
    image = dark if fault == "nan-in-dark" else flat
    image[0, 30] = dark[0, 30] if fault == "flat-equals-dark" else np.nan
    np.save(voxcone.folder / "flat.npy", flat.astype(np.float32))
    np.save(voxcone.folder / "dark.npy", dark.astype(np.float32))
    volume = voxcone.volume_of(views, THIN, flat="flat.npy", dark="dark.npy", precision=precision)
    assert volume.report["bad-pixels"] == len(views), "it is bad in every view"
    assert "bad-pixels" in volume.warnings
    volume.check_values()


def test_counts_and_their_logarithm_give_the_same_volume(voxcone: Program) -> None:
    views = counts(views_of(THIN))
    direct = voxcone.volume_of(views, THIN, white_level=WHITE, precision="exact")
    logged = voxcone.volume_of(np.log(WHITE / views.astype(np.float64)), THIN, precision="exact")
    assert direct.report["bad-pixels"] == 0
    assert difference(direct.data, logged.data) < ROUNDING
