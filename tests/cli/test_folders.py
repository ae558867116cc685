"""A bare folder gives up its views, flats and darks, whatever else lies in it."""

import numpy as np
import pytest
import tifffile

from program import Program
from samples import SMALL, WHITE, corrected, exposures, write_series

VIEWS, FLATS, DARKS = exposures()
OPTIONS = {**SMALL.options(), "arc": 360}


def write(voxcone: Program, views: str, flats: str, darks: str) -> None:
    for name, images in ((views, VIEWS), (flats, FLATS), (darks, DARKS)):
        for index, image in enumerate(images):
            path = voxcone.folder / "scan [1]" / name.format(index, ("Before", "after")[index > 0])
            path.parent.mkdir(parents=True, exist_ok=True)
            tifffile.imwrite(path, image)


@pytest.mark.parametrize(
    "names",
    [
        ("{}.TIF", "flat{}.tif", "dark{}.tif"),
        ("scan_{:06}.tif", "io{:06}.tif", "di{:06}.tif"),
        ("dark_wood_{}.tif", "dark_wood_Flat_{1}_{0}.tif", "dark_wood_dark-field_{}.tif"),
        ("a[2]_{}.tif", "a[2]_open_beam_{}.tif", "a[2]_dark_{}.tif"),
        ("p{}.tif", "Flats/p{}.tif", "darks/p{}.tif"),
        ("projections/p{}.tif", "flats_{1}/p{0}.tif", "projections/dark_{}.tif"),
    ],
)
def test_usual_names(voxcone: Program, names: tuple[str, str, str]) -> None:
    write(voxcone, *names)
    tifffile.imwrite(voxcone.folder / "scan [1]/scan_preview.tif", VIEWS[0, :5])
    (voxcone.folder / "scan [1]/Thumbs.db").write_bytes(bytes(100))
    volume = voxcone.volume("scan [1]", **OPTIONS)
    assert [volume.report[name] for name in ("views", "flats", "darks")] == [24, 3, 2]
    assert np.array_equal(volume.data, corrected(voxcone))


def test_a_lone_flat_and_dark(voxcone: Program) -> None:
    folder = voxcone.folder / "scan"
    write_series(folder, VIEWS, "{}.TIF")
    for name, image in (("flat", FLATS[0]), ("dark", DARKS[0]), ("preview", VIEWS[0])):
        tifffile.imwrite(folder / f"{name}.tif", image)
    (folder / "Thumbs.db").write_bytes(bytes(100))
    stated = voxcone.volume_of(VIEWS, SMALL, arc=360, flat="scan/flat.tif", dark="scan/dark.tif")
    assert np.array_equal(voxcone.volume("scan", **OPTIONS).data, stated.data)


def test_info_shows_what_was_found_even_without_geometry(voxcone: Program) -> None:
    write(voxcone, "p{}.tif", "flats/f{}.tif", "dark_{}.tif")
    shown = voxcone.plain("info", "scan [1]")
    assert shown.returncode == 2 and "`sod`" in shown.stderr
    for found in ("p0.tif to p23.tif", "flats/f*.tif", "dark_*.tif", "found by name"):
        assert found in shown.stdout


def test_what_is_stated_beats_what_is_found(voxcone: Program) -> None:
    write(voxcone, "p{}.tif", "flats/f{}.tif", "dark_{}.tif")
    report = voxcone.run("info", "scan [1]", white_level=WHITE, **OPTIONS).succeeded().report
    assert report["views"] == 24 and not report.keys() & {"flat", "dark"}
    write_series(voxcone.folder / "scan [1]", FLATS[:1], "flat.tif")
    voxcone.refuses("scan [1]", "flat.tif", "flats/f2.tif", "`flat`", **OPTIONS)
    report = voxcone.run("info", "scan [1]", flat="scan [1]/flat.tif", **OPTIONS).succeeded().report
    assert (report["flats"], report["darks"]) == (1, 2)
