"""Every input format gives the same volume, and a damaged scan is refused with the cause."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from program import Program
from projector import Array
from samples import SMALL, WHITE, counts, describe, views_of, write_series

VIEWS = counts(views_of(SMALL))
OPTIONS = {**SMALL.options(), "arc": 360, "white_level": WHITE}


def tiff_series(folder: Path, views: Array) -> str:
    write_series(folder / "raw", views)
    return "raw/view_*.tif"


def tiff_folder(folder: Path, views: Array) -> str:
    write_series(folder / "raw", views, "{}.tif")  # 10.tif comes after 9.tif
    return "raw"


def tiff_stack(folder: Path, views: Array) -> str:
    tifffile.imwrite(folder / "stack.tif", views, photometric="minisblack")
    return "stack.tif"


def png_series(folder: Path, views: Array) -> str:
    for index, view in enumerate(views):
        Image.fromarray(view).save(folder / f"p{index + 1}.png")
    return "p*.png"


def npy_stack(folder: Path, views: Array) -> str:
    np.save(folder / "stack.npy", views)
    return "stack.npy"


Writer = Callable[[Path, Array], str]
FORMATS = [
    (writer, dtype)
    for writer in (tiff_series, tiff_folder, tiff_stack, png_series)
    for dtype in ("uint8", "uint16", "float32")
    if (writer, dtype) != (png_series, "float32")
]


@pytest.mark.parametrize(("write", "dtype"), FORMATS)
def test_format_gives_the_same_bits_as_npy(voxcone: Program, write: Writer, dtype: str) -> None:
    white = 250 if dtype == "uint8" else WHITE
    views = counts(views_of(SMALL), white, dtype)
    volume = voxcone.volume(write(voxcone.folder, views), **{**OPTIONS, "white_level": white})
    expected = voxcone.volume_of(views, SMALL, arc=360, white_level=white)
    assert expected.data.any()
    assert np.array_equal(volume.data, expected.data)
    assert not volume.warnings


def test_float64_npy(voxcone: Program) -> None:
    name = npy_stack(voxcone.folder, views_of(SMALL))
    volume = voxcone.volume(name, arc=360, input_kind="attenuation", **SMALL.options())
    assert np.array_equal(volume.data, voxcone.volume_of(views_of(SMALL), SMALL, arc=360).data)


def test_scan_ini_by_name_or_by_folder(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume_of(VIEWS, SMALL, arc=360, white_level=WHITE).data
    for name in (scan, "scan/scan.ini", "scan", "scan/"):
        assert np.array_equal(voxcone.volume(name).data, expected), name


def test_names_with_spaces_and_accents(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan).data
    folder = scan.parent.rename(voxcone.folder / "échantillon [1] 100%")
    assert np.array_equal(voxcone.volume(folder / "scan.ini").data, expected)


def test_stray_images_are_passed_over_with_a_warning(voxcone: Program) -> None:
    name = tiff_folder(voxcone.folder, VIEWS)
    expected = voxcone.volume(name, **OPTIONS).data
    tifffile.imwrite(voxcone.folder / name / "preview.tif", VIEWS[0])
    volume = voxcone.volume(name, **OPTIONS)
    assert "stray-files" in volume.warnings
    assert np.array_equal(volume.data, expected)


def test_hole_in_the_numbering(voxcone: Program, scan: Path) -> None:
    (scan.parent / "view_0007.tif").unlink()
    voxcone.refuses(scan, "view_0007.tif")


def test_hole_only_warns_if_the_angles_are_listed(voxcone: Program, scan: Path) -> None:
    (scan.parent / "view_0007.tif").unlink()
    np.savetxt(voxcone.folder / "angles.txt", np.delete(SMALL.angles, 7))
    volume = voxcone.volume(scan, angles="angles.txt")
    assert "numbering-gap" in volume.warnings
    assert volume.report["views"] == 23


def test_one_file_too_few(voxcone: Program, scan: Path) -> None:
    (scan.parent / "view_0023.tif").unlink()
    voxcone.refuses(scan, "23", "24", views=24)
    voxcone.refuses(scan, "23", arc=360, angle_step=15)


def test_even_stride(voxcone: Program, scan: Path) -> None:
    for index, view in enumerate(VIEWS):
        tifffile.imwrite(scan.parent / f"fourth_{4 * index + 2:03}.tif", view)
    volume = voxcone.volume(scan, projections="scan/fourth_*.tif")
    assert not volume.warnings
    assert np.array_equal(volume.data, voxcone.volume(scan).data)


def test_known_closing_frame(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan, precision="exact").data
    shutil.copy(scan.parent / "view_0000.tif", scan.parent / "view_0024.tif")
    volume = voxcone.volume(scan, endpoint="yes", precision="exact")
    assert not volume.warnings
    assert np.allclose(volume.data, expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    ("write", "name"),
    [
        (tiff_series, "raw/view_0017.tif"),
        (tiff_stack, "stack.tif"),
        (png_series, "p17.png"),
        (npy_stack, "stack.npy"),
    ],
)
def test_cut_off_file(voxcone: Program, write: Writer, name: str, kept: float) -> None:
    source, path = write(voxcone.folder, VIEWS), voxcone.folder / name
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    voxcone.refuses(source, path.name, **OPTIONS)


@pytest.mark.parametrize(
    "image", [VIEWS[9, :, 1:], VIEWS[9].T, VIEWS[9].astype(np.float32)], ids=["size", "T", "type"]
)
def test_view_unlike_the_others(voxcone: Program, scan: Path, image: Array) -> None:
    tifffile.imwrite(scan.parent / "view_0009.tif", image)
    voxcone.refuses(scan, "view_0009.tif")
    voxcone.run("info", scan).failed("view_0009.tif")  # so it is known from the headers


@pytest.mark.parametrize("option", ["flat", "dark"])
def test_flat_or_dark_that_is_missing_or_wrongly_sized(voxcone: Program, option: str) -> None:
    source = npy_stack(voxcone.folder, VIEWS)
    options = {**SMALL.options(), "arc": 360, option: "field.tif"}
    voxcone.refuses(source, "field.tif", **options)
    tifffile.imwrite(voxcone.folder / "field.tif", VIEWS[0, 1:])
    voxcone.refuses(source, option, "19", "20", **options)


def test_missing_input(voxcone: Program) -> None:
    for name in ("nowhere.ini", "nowhere.tif", "nowhere", "nowhere_*.tif"):
        voxcone.refuses(name, name, **OPTIONS)


def test_scan_without_images(voxcone: Program) -> None:
    voxcone.refuses(describe(voxcone.folder / "scan.ini", "view_*.tif"), "view_*.tif")


def test_file_that_is_no_image(voxcone: Program) -> None:
    for name in ("notes.tif", "notes.npy", "notes.png"):
        (voxcone.folder / name).write_text("Scanned on Tuesday.\n" * 20)
        voxcone.refuses(name, name, **OPTIONS)


def test_no_output_joins_the_scan(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "next run", "view_*.tif", output="scan/view_0024.tif")
    folder = {"projections": "scan"}
    for name in ("view_9999.tif", "no_flat.tif"):
        voxcone.refuses(scan, "next run", output=f"./scan/../scan/{name}", **folder)
    (voxcone.folder / "flats").mkdir()
    tifffile.imwrite(voxcone.folder / "flats/a.tif", np.full(VIEWS[0].shape, 60000, np.uint16))
    flats = {"flat": "flats", "white_level": None}
    bare = describe(voxcone.folder / "bare.ini", "scan", white_level=None)
    voxcone.run("preview", bare, output="flats/p.png", **flats).failed("next run", "flat is")

    expected = voxcone.volume(scan).data
    voxcone.reconstruct(scan, "scan/volume.tif", **folder).succeeded()
    assert np.array_equal(voxcone.volume(scan, **folder).data, expected)


def test_no_output_rivals_a_lone_stack(voxcone: Program) -> None:
    (voxcone.folder / "scan").mkdir()
    np.save(voxcone.folder / "scan/stack.npy", VIEWS)
    voxcone.refuses("scan", "next run", output="scan/volume.npy", **OPTIONS)
    voxcone.reconstruct("scan/stack.npy", "scan/volume.npy", **OPTIONS).succeeded()
