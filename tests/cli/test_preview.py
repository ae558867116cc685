"""`preview`: its pictures hold the voxels that `reconstruct` makes."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from program import BACKEND, write_ini
from projector import Ellipsoid, Geometry, project, turn
from samples import SMALL, counts, describe, exposures, views_of


def preview(voxcone, scan, **options):
    return voxcone.run("preview", scan, **{"output": "p.png", "backend": BACKEND, **options})


def drawn(voxcone, scan, **options):
    report = preview(voxcone, scan, **options).succeeded().report
    return np.asarray(Image.open(voxcone.folder / "p.png")).astype(int), report


def find(picture, section, window, zoom):
    """The top left corner of a section that is drawn enlarged, with its second axis upward."""
    greys = np.clip(255 * (section[::-1] - window[0]) / (window[1] - window[0]), 0, 255)
    height, width = (zoom * side for side in greys.shape)
    tops, lefts = picture.shape[0] - height + 1, picture.shape[1] - width + 1
    places = np.ones((tops, lefts), bool)
    for y, x in zip(*np.unravel_index(np.argsort(greys, None)[-40::4], greys.shape), strict=True):
        for inside in (0, zoom - 1):
            seen = picture[zoom * y + inside :, zoom * x + inside :][:tops, :lefts]
            places &= abs(seen - greys[y, x]) < 1.5
    whole = np.kron(greys, np.ones((zoom, zoom)))
    for top, left in np.argwhere(places):
        if abs(picture[top : top + height, left : left + width] - whole).max() < 1.5:
            return top, left
    pytest.fail("the picture does not hold this section")


def test_sections_are_those_of_the_volume(voxcone):
    views, flats, darks = exposures()
    for name, images in {"views": views, "flats": flats, "darks": darks}.items():
        np.save(voxcone.folder / f"{name}.npy", images)
    scan = describe(
        voxcone.folder / "scan.ini",
        "views.npy",
        flat="flats.npy",
        dark="darks.npy",
        white_level=None,
    )
    options = {"roi": "4:30,3:23,5:18", "value_map": "0:-1000,0.02:0", "precision": "exact"}
    volume = voxcone.volume(scan, **options).data
    picture, report = drawn(voxcone, scan, **options)
    assert [report[f"preview-{name}"] for name in ("step", "bin", "views")] == [1, 1, 24]
    sections = volume[6], volume[:, 10], volume[:, :, 13]
    lefts = [find(picture, section, report["window"], 20)[1] for section in sections]
    assert lefts == sorted(lefts)


def test_an_iterative_method_is_drawn(voxcone, scan):
    options = {"method": "mbir", "roi": "4:30,3:23,0:20", "threads": 1}
    volume = voxcone.volume(scan, **options).data
    picture, report = drawn(voxcone, scan, **options)
    for section in volume[10], volume[:, 10], volume[:, :, 13]:
        find(picture, section, report["window"], 20)


@pytest.mark.parametrize(
    ("name", "values"), [("mbir-weight", [0.3, 10]), ("method", ["fdk", "mbir"])]
)
def test_the_method_and_its_weight_vary(voxcone, scan, name, values):
    options = {"method": "mbir", "slices": "12:13", "precision": "exact", "threads": 1}
    vary = f"{name}={values[0]},{values[1]}"
    picture, report = drawn(voxcone, scan, vary=vary, **options)
    slices = [voxcone.volume(scan, **options | {name: value}).data[0] for value in values]
    left, right = (find(picture, tile, report["window"], 16)[1] for tile in slices)
    assert left < right


def test_a_wide_scan_is_binned(voxcone):
    geometry = Geometry(columns=1030, rows=12, angles=turn(90), pitch=(0.1, 0.1))
    ball = Ellipsoid(0.05, (10, -6, 0), (5, 5, 5))
    np.save(voxcone.folder / "views.npy", project((ball,), geometry).astype(np.float32))
    options = {**geometry.options(), "arc": 360, "input_kind": "attenuation"}
    scan = write_ini(voxcone.folder / "scan.ini", projections="views.npy", **options)
    picture, report = drawn(voxcone, scan)
    assert (report["preview-step"], report["preview-bin"]) == (2, 2)
    assert report["window"][1] == pytest.approx(0.05, rel=0.1)

    # The first section has 515 pixels of 0.1 mm, and starts at row 36, column 64.
    rows, columns = np.nonzero(picture[36:551, 64:579][::-1] > 160)
    assert len(rows) == pytest.approx(np.pi * (5 / 0.1) ** 2, rel=0.05)
    for indices, wanted in ((columns, 10), (rows, -6)):
        assert (2 * indices.mean() + 0.5 - 514.5) * 0.05 == pytest.approx(wanted, abs=0.03)


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("center", "15.1:15.7:0.3", [15.1, 15.4, 15.7]),
        ("filter", "ram-lak,hann", ["ram-lak", "hann"]),
        ("offset", "0,0,0;3,0,0", ["0,0,0", "3,0,0"]),
        ("white-level", "70000:50000:-20000", [70000, 50000]),
    ],
)
def test_tiles_share_one_window(voxcone, scan, name, text, values):
    options = {"slices": "12:15", "precision": "exact"}
    picture, report = drawn(voxcone, scan, vary=f"{name}={text}", **options)
    assert report["tiles"] == len(values)
    slices = [voxcone.volume(scan, **{name: value}, **options).data[1] for value in values]
    lefts = [find(picture, tile, report["window"], 16)[1] for tile in slices]
    assert lefts == sorted(set(lefts))


def test_slices_vary_with_one_measured_white_level(voxcone):
    geometry = replace(SMALL, columns=40)
    np.save(voxcone.folder / "views.npy", counts(views_of(geometry)))
    scan = describe(voxcone.folder / "scan.ini", "views.npy", white_level=None, center=19.5)
    volume = voxcone.volume(scan, precision="exact")
    picture, report = drawn(voxcone, scan, vary="slices=6:13:7", precision="exact")
    assert report["white-level"] == volume.report["white-level"]
    assert find(picture, volume.data[6], report["window"], 13) < find(
        picture, volume.data[13], report["window"], 13
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vary": "center"}, "OPTION=VALUES"),
        ({"vary": "centre=1,2"}, "`center`"),
        ({"vary": "center=10:20"}, "FIRST:LAST:STEP"),
        ({"vary": "center=10:20:0"}, "never lead"),
        ({"vary": "center=20:10:1"}, "never lead"),
        ({"vary": "center=10:20:1e-300"}, "a sheet holds 100"),
        ({"vary": "center=" + ",".join(["15"] * 101)}, "over 100"),
        ({"vary": "center=15,,16"}, "lacks a value"),
        ({"vary": "center=15,16,900"}, "900"),
        ({"vary": "filter=hann,sharp"}, "sharp"),
        ({"vary": "output-type=uint8,int16"}, "does not change"),
        ({"vary": "tv-weight=1,2"}, "is for `method tv`"),
        ({"vary": "center=10:20:1", "size": "4000,4000,1"}, "`roi`"),
        ({"output": "p.jpg"}, ".png"),
    ],
)
def test_mistakes_leave_no_file(voxcone, scan, options, cause):
    before = voxcone.files()
    preview(voxcone, scan, **options).failed(cause)
    assert voxcone.files() == before


def test_only_force_replaces_and_never_an_input(voxcone, scan):
    Image.fromarray(np.full((SMALL.rows, SMALL.columns), 60000, np.uint16)).save(
        voxcone.folder / "p.png"
    )
    before = voxcone.files()
    preview(voxcone, scan).failed("--force")
    preview(voxcone, scan, flat="p.png", force=True).failed("is the input")
    assert voxcone.files() == before
    preview(voxcone, scan, force=True).succeeded()
    assert voxcone.files() != before


@pytest.mark.parametrize("rings", ["mean", "sort"])
def test_sections_are_corrected_as_the_volume_is(voxcone, rings):
    generator = np.random.default_rng(1)
    views = views_of(SMALL) + generator.normal(0, 0.03, (SMALL.rows, SMALL.columns))
    np.save(voxcone.folder / "views.npy", counts(views + generator.random((24, 1, 1)) / 10, 40000))
    scan = describe(voxcone.folder / "scan.ini", "views.npy", white_level=40000)
    options = {"outliers": "yes", "drift": "air", "rings": rings, "smooth": 0.6}
    options.update(beam_hardening="auto", precision="exact", roi="4:30,3:23,5:18")
    volume = voxcone.volume(scan, **options)
    picture, report = drawn(voxcone, scan, **options)
    assert report["beam-hardening"] == volume.report["beam-hardening"]
    for section in volume.data[6], volume.data[:, 10], volume.data[:, :, 13]:
        find(picture, section, report["window"], 20)


def test_only_the_planes_measure_drift_and_rings(voxcone, scan):
    outcome = preview(voxcone, scan, drift="air", rings="mean").succeeded()
    assert (outcome.report["drift"], outcome.report["rings"]) == ("air", "mean")
    assert "drift-range" not in outcome.report
