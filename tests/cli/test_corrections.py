"""Each correction against a known truth, and on data that need none."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

from measure import blur, difference
from phantoms import MU, PHANTOM
from program import Program
from projector import Array, Ellipsoid, Geometry, turn
from samples import SMALL, WHITE, counts, describe, measured, views_of, write_series

THIN = Geometry(rows=12, angles=turn(120), column_shift=1.3)
CYLINDER = (Ellipsoid(MU, (0, 0, 0), (19, 19, 1e4)),)
TUBE = (Ellipsoid(2 * MU, (0, 0, 0), (19, 19, 1e4)), Ellipsoid(-MU, (0, 0, 0), (17.5, 17.5, 1e4)))
SOLID = tuple(part._replace(centre=(*part.centre[:2], 0)) for part in PHANTOM)  # all in THIN's view


def made(voxcone: Program, views: Array, geometry: Geometry = THIN, **options: object) -> Array:
    if views.dtype == np.uint16 and "flat" not in options:
        options["white_level"] = WHITE
    return voxcone.volume_of(views, geometry, **options).data


def noise(views: Array, sigma: float = 0.005) -> Array:
    return np.asarray(views + np.random.default_rng(1).normal(0, sigma, views.shape))


@pytest.mark.parametrize("phantom", [SOLID, TUBE], ids=["beads", "tube"])
def test_clean_data_stay(voxcone: Program, phantom: tuple[Ellipsoid, ...]) -> None:
    views = views_of(THIN, phantom)
    plain = blur(made(voxcone, views))
    for name, value in [
        ("outliers", "on"),
        ("drift", "air"),
        ("rings", "mean"),
        ("rings", "sort"),
        ("beam_hardening", "auto"),
    ]:
        change = difference(blur(made(voxcone, views, **{name: value})), plain)
        print(name, value, change)
        assert change < 0.03, (name, value)


@pytest.mark.parametrize("phantom", [SOLID, TUBE], ids=["beads", "tube"])
def test_rings_of_gain_errors_go(voxcone: Program, phantom: tuple[Ellipsoid, ...]) -> None:
    views = noise(views_of(THIN, phantom), 0.002)
    faulty = views - np.log(np.random.default_rng(2).normal(1, 0.02, views.shape[1:]))
    truth = made(voxcone, views)
    before = difference(made(voxcone, faulty), truth)
    for method in ("mean", "sort"):
        left = difference(made(voxcone, faulty, rings=method), truth) / before
        print(method, left)
        assert left < 0.5, method


def test_sorting_removes_stripes_that_vary(voxcone: Program) -> None:
    views = views_of(THIN, (Ellipsoid(3 * MU, (8, 0, 0), (12, 12, 1e4)),))
    faulty = views.copy()
    faulty[:, :, [27, 36, 65]] *= 1.2  # a response that is not linear
    truth = made(voxcone, views)
    errors = [difference(made(voxcone, faulty, rings=r), truth) for r in ("off", "mean", "sort")]
    print(errors)
    assert errors[2] < 0.5 * min(errors[:2])


def test_mean_replaces_a_broken_column(voxcone: Program) -> None:
    views = views_of(THIN, (Ellipsoid(3 * MU, (8, 0, 0), (12, 12, 1e4)),))
    faulty = views.copy()
    faulty[:, :, 60] = 0.3  # stuck, so no constant mends it
    truth = made(voxcone, views)
    before = difference(made(voxcone, faulty), truth)
    left = difference(made(voxcone, faulty, rings="mean"), truth) / before
    print(left)
    assert left < 0.1


def test_a_wall_that_an_offset_detector_sees_once_stays(voxcone: Program) -> None:
    geometry = Geometry(columns=64, rows=12, angles=turn(120), column_shift=-17.2)
    views = views_of(geometry, TUBE)
    plain = blur(made(voxcone, views, geometry))
    for method in ("mean", "sort"):
        change = difference(blur(made(voxcone, views, geometry, rings=method)), plain)
        print(method, change)
        assert change < 0.003, method


def test_outliers_go(voxcone: Program) -> None:
    views = noise(views_of(THIN, SOLID))
    generator = np.random.default_rng(3)
    faulty = counts(views, WHITE / 4)
    clean = faulty.copy()
    zingers = generator.random(views.shape) < 0.003
    faulty[zingers] *= generator.integers(2, 4, zingers.sum()).astype(np.uint16)
    faulty[:, 3, 30], faulty[:, 8, 60], faulty[:, 0, 0], faulty[:, 6, 40] = 65535, 20, 65535, 0
    options = {"white_level": WHITE / 4}
    truth = voxcone.volume_of(clean, THIN, **options).data
    before = voxcone.volume_of(faulty, THIN, **options)
    after = voxcone.volume_of(faulty, THIN, outliers="yes", **options)
    left = difference(after.data, truth) / difference(before.data, truth)
    print(left)
    assert left < 0.025
    assert after.report["bad-pixels"] == before.report["bad-pixels"] == len(THIN.angles)


def test_drift_is_measured_in_the_air(voxcone: Program) -> None:
    views = noise(views_of(THIN, SOLID))
    beam = np.linspace(1, 0.85, len(views)) * np.random.default_rng(4).uniform(0.97, 1, len(views))
    faulty = counts(views, WHITE * beam[:, None, None])
    truth = made(voxcone, counts(views))
    volume = voxcone.volume_of(faulty, THIN, white_level=WHITE, drift="air")
    assert volume.report["drift-range"] == pytest.approx([beam.min(), beam.max()], abs=2e-3)
    assert difference(volume.data, truth) < 0.01 * difference(made(voxcone, faulty), truth)


def test_drift_leaves_a_holder_that_fills_its_rows(voxcone: Program) -> None:
    views = views_of(THIN, (*SOLID, Ellipsoid(MU / 6, (0, 0, -3), (100, 100, 1.6))))
    assert views[:, -1].min() > 0.2
    assert difference(made(voxcone, views, drift="air"), made(voxcone, views)) < 1e-3


def test_drift_needs_air(voxcone: Program) -> None:
    views = views_of(THIN, (Ellipsoid(MU, (0, 0, 0), (40, 35, 1e4)),))
    volume = voxcone.volume_of(views, THIN, drift="air")
    assert "drift-no-air" in volume.warnings
    assert difference(volume.data, made(voxcone, views)) < 1e-5


@pytest.mark.parametrize("told_by", ["option", "names", "nxtomo"])
def test_flats_before_and_after_are_blended(voxcone: Program, told_by: str) -> None:
    views, folder = views_of(SMALL), voxcone.folder / "scan"
    flats = np.random.default_rng(5).integers(30000, 60000, (3, *views.shape[1:])).astype("uint16")
    late = np.linspace(0, 1, len(views))[:, None, None]
    faulty = counts(views, (1 - late) * flats[:2].mean(axis=0) + late * flats[2])
    options = {**SMALL.options(), "arc": 360, "drift": "flats"}
    write_series(folder, faulty)
    if told_by == "option":
        np.save(voxcone.folder / "a.npy", flats[:2])
        np.save(voxcone.folder / "b.npy", flats[2])
        options.update(flat="a.npy", flat_after="b.npy", drift=None)
    elif told_by == "names":
        write_series(folder, flats[:2], "flat_before_{}.tif")
        write_series(folder, flats[2:], "flat_after_{}.tif")
    else:
        folder = voxcone.folder / "scan.nxs"
        with pytest.importorskip("h5py").File(folder, "w") as file:
            file["entry/instrument/detector/data"] = np.concatenate([flats[:2], faulty, flats[2:]])
            file["entry/instrument/detector/image_key"] = [1, 1, *[0] * len(views), 1]
    volume = voxcone.volume(folder, **options)
    assert volume.report["flats-after"] == 1
    assert difference(volume.data, made(voxcone, views, SMALL)) < 5e-4


def test_beam_hardening(voxcone: Program) -> None:
    views = views_of(THIN, CYLINDER)
    hardened = -np.log(0.5 * np.exp(-views) + 0.5 * np.exp(-3.5 * views))
    radius = voxcone.volume_of(hardened, THIN).radius()

    def cupping(data: Array) -> float:
        plane = data[len(data) // 2]
        return float(1 - plane[radius < 4].mean() / plane[(radius > 16) & (radius < 17.5)].mean())

    found = voxcone.volume_of(hardened, THIN, beam_hardening="auto")
    before = cupping(made(voxcone, hardened))
    print(before, cupping(found.data), found.report["beam-hardening"])
    assert before > 0.1
    assert abs(cupping(found.data)) < 0.002
    terms = found.report["beam-hardening"]
    assert np.array_equal(made(voxcone, hardened, beam_hardening=tuple(terms)), found.data)
    by_hand = np.polynomial.polynomial.polyval(hardened, [0, *terms])
    assert difference(found.data, made(voxcone, by_hand)) < 2e-4


def test_paganin_follows_the_formula(voxcone: Program) -> None:
    geometry = Geometry(columns=60, rows=40, angles=turn(24), pitch=(0.01, 0.012), sod=100)
    views = noise(views_of(geometry, (Ellipsoid(8, (0.01, 0, 0.02), (0.04, 0.03, 0.05)),)))
    ratio, energy, magnification = 30, 20, 4
    wavelength, distance = 1.239842e-6 / energy, 300 / magnification
    padded = np.pad(np.exp(-views), ((0, 0), (100, 100), (100, 100)), mode="edge")
    down = np.fft.fftfreq(padded.shape[1], 0.012 / magnification)[:, None]
    across = np.fft.fftfreq(padded.shape[2], 0.01 / magnification)
    damping = 1 + np.pi * wavelength * distance * ratio * (down**2 + across**2)
    expected = -np.log(np.fft.ifft2(np.fft.fft2(padded) / damping).real[:, 100:-100, 100:-100])
    truth = made(voxcone, expected, geometry, precision="exact")
    found = made(voxcone, views, geometry, paganin=ratio, energy=energy, precision="exact")
    print(difference(found, truth))
    assert difference(found, truth) < 1e-4
    assert difference(made(voxcone, views, geometry), truth) > 0.1


@pytest.mark.parametrize("binning", [1, 2])
def test_smooth_is_a_gaussian(voxcone: Program, binning: int) -> None:
    views = noise(views_of(SMALL))
    binned = views.reshape(-1, 20 // binning, binning, 32 // binning, binning).mean(axis=(2, 4))
    smooth = gaussian_filter(binned, (0, 1.5 / binning, 1.5 / binning), mode="nearest")
    expected = smooth.repeat(binning, axis=1).repeat(binning, axis=2)
    options = {"bin": binning, "precision": "exact"}
    found = made(voxcone, views, SMALL, smooth=1.5, **options)
    assert difference(found, made(voxcone, expected, SMALL, **options)) < 1e-5


@pytest.mark.parametrize("rings", ["mean", "sort"])
def test_neither_slices_nor_threads_change_a_voxel(voxcone: Program, rings: str) -> None:
    geometry = Geometry(columns=48, rows=80, angles=turn(24), pitch=(2.0, 1.0))
    views = counts(noise(views_of(geometry), 0.02))
    options = {"outliers": "yes", "drift": "air", "rings": rings, "smooth": 0.7}
    options.update(beam_hardening="auto", precision="exact")
    whole = made(voxcone, views, geometry, threads=1, **options)
    assert np.array_equal(made(voxcone, views, geometry, threads=3, **options), whole)
    part = made(voxcone, views, geometry, slices="50:53", **options)
    assert difference(part, whole[50:53]) < 1e-5


def test_the_output_range_is_of_corrected_views(voxcone: Program) -> None:
    write_series(voxcone.folder / "scan", counts(views_of(SMALL)))
    scan = describe(voxcone.folder / "scan/scan.ini", "view_*.tif")
    options = {"beam_hardening": 10, "rings": "sort", "output_type": "uint8"}
    report = voxcone.reconstruct(scan, **options).succeeded().report
    assert report["clipped-voxels"] == 0
    assert report["output-range"][1] > 10 * MU


def test_mistakes_are_named(voxcone: Program, scan: object) -> None:
    voxcone.refuses(scan, "paganin", "energy", paganin=100)
    voxcone.refuses(scan, "drift flats", "flat-after", drift="flats")
    voxcone.refuses(scan, "beam-hardening", "decimal points", beam_hardening="0,5")
    tifffile.imwrite(voxcone.folder / "late.tif", np.ones((20, 32), np.uint16))
    voxcone.refuses(scan, "flat-after", "`flat`", flat_after="late.tif")


def test_measured_drift(voxcone: Program) -> None:
    """Against the views' last columns, which hold only air."""
    folder = measured("cone-bones")
    margins = [np.array(Image.open(p).convert("L"))[:, -4:].mean() for p in folder.glob("tulang_*")]
    low, high = voxcone.volume(folder / "scan.ini", drift="air", size=8).report["drift-range"]
    print(low, high)
    assert high / low == pytest.approx(max(margins) / min(margins), abs=0.01)


def test_measured_faulty_columns(voxcone: Program) -> None:
    """Against the sinogram with its two faulty columns replaced by their neighbours."""
    sinogram = tifffile.imread(next(measured("parallel-neutron-sinogram").glob("*.tif*")))
    views = sinogram[:-1, None].astype(np.uint16)
    np.save(voxcone.folder / "faulty.npy", views)
    for column in (314, 346):
        views[..., column] = views[..., [column - 1, column + 1]].mean(axis=-1)
    np.save(voxcone.folder / "mended.npy", views)
    options = {"beam": "parallel", "arc": 360, "center": 244.9, "white_level": 46950}
    truth = voxcone.volume("mended.npy", **options).data
    before, *after = (
        difference(voxcone.volume("faulty.npy", rings=rings, **options).data, truth)
        for rings in ("none", "mean", "sort")
    )
    print(before, after)
    assert max(after) < 0.3 * before
