"""Raw files, sinograms and the kinds of TIFF give the volume that an NPY file gives."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from measure import Volume
from program import Program
from projector import Array
from samples import SMALL, WHITE, counts, measured, views_of, write_series

VIEWS = counts(views_of(SMALL))
OPTIONS = {**SMALL.options(), "arc": 360, "white_level": WHITE}
ANY_IMAGE = {"sod": 1e5, "sdd": 2e5, "pixel_size": 1, "arc": 360, "input_kind": "attenuation"}


def check(
    voxcone: Program, scan: object, views: Array = VIEWS, base: dict = OPTIONS, **options: object
) -> Volume:
    volume = voxcone.volume(scan, **base, **options)
    np.save(voxcone.folder / "expected.npy", np.ascontiguousarray(views))
    expected = voxcone.volume("expected.npy", **base).data
    assert expected.any()
    assert np.array_equal(volume.data, expected)
    return volume


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "<u4", "i1", ">i2", "<i4", ">f4", "<f8"])
def test_raw_stack(voxcone: Program, dtype: str) -> None:
    views = (VIEWS // 500).astype(dtype)
    (voxcone.folder / "scan.xyz").write_bytes(b"odd header." + views.tobytes())
    raw = {"raw_shape": (32, 20), "raw_type": views.dtype.name, "raw_header": 11}
    order = "big" if dtype[0] == ">" else None
    check(voxcone, "scan.xyz", views, {**OPTIONS, "white_level": 120}, raw_order=order, **raw)


def test_raw_series_and_its_mistakes(voxcone: Program) -> None:
    (voxcone.folder / "raw").mkdir()
    for index, view in enumerate(VIEWS):
        view.tofile(voxcone.folder / f"raw/p{index}.RAW")
    (voxcone.folder / "raw/notes.txt").write_text("not an image")
    for scan in ("raw", "raw/p*"):
        check(voxcone, scan, raw_shape=(32, 20), raw_type="uint16")
    voxcone.refuses("raw", "raw-shape", **OPTIONS)
    voxcone.refuses("raw/p0.RAW", "p0.RAW", "raw-shape", **OPTIONS)
    voxcone.refuses("raw", "p0.RAW", "raw-type", raw_shape=(32, 20), **OPTIONS)
    voxcone.refuses("raw", "p0.RAW", "1280 bytes", raw_shape=(31, 20), raw_type="uint16", **OPTIONS)


def test_sinograms(voxcone: Program) -> None:
    sinograms = VIEWS.transpose(1, 0, 2)
    tifffile.imwrite(voxcone.folder / "stack.tif", sinograms, compression="zlib")
    check(voxcone, "stack.tif", layout="sinograms")
    write_series(voxcone.folder / "rows", sinograms)
    check(voxcone, "rows", base={**OPTIONS, "slices": "3:6", "flip": "rows"}, layout="sinograms")
    (voxcone.folder / "rows/view_0007.tif").unlink()
    np.savetxt(voxcone.folder / "angles.txt", SMALL.angles)
    voxcone.refuses("rows", "view_0007.tif", layout="sinograms", angles="angles.txt", **OPTIONS)


def test_measured_sinogram(voxcone: Program) -> None:
    folder = measured("parallel-neutron-sinogram")
    views = tifffile.imread(next(folder.glob("*.tif")))[:, None]
    volume = check(voxcone, folder, views, {**ANY_IMAGE, "size": (64, 64, 1)}, layout="sinograms")
    assert [volume.report[name] for name in ("views", "rows", "columns")] == [459, 1, 503]


@pytest.mark.parametrize("settings", [{}, {"byteorder": ">"}, {"imagej": True}])
def test_stack_with_one_directory(voxcone: Program, settings: dict) -> None:
    path = voxcone.folder / "stack.tif"
    tifffile.imwrite(path, VIEWS, truncate=True, **settings)
    check(voxcone, path)
    path.write_bytes(path.read_bytes()[:-2000])
    voxcone.refuses(path, "stack.tif", "cut off", **OPTIONS)


# How an upright view is stored, from where the TIFF standard puts row 0 and column 0.
STORED = {
    2: VIEWS[:, :, ::-1],
    3: VIEWS[:, ::-1, ::-1],
    4: VIEWS[:, ::-1],
    5: VIEWS.transpose(0, 2, 1),  # left, top
    6: VIEWS[:, :, ::-1].transpose(0, 2, 1),  # right, top
    7: VIEWS[:, ::-1, ::-1].transpose(0, 2, 1),  # right, bottom
    8: VIEWS[:, ::-1].transpose(0, 2, 1),  # left, bottom
}


@pytest.mark.parametrize("orientation", STORED)
def test_orientation(voxcone: Program, orientation: int) -> None:
    tags = [(274, "H", 1, orientation, False)]
    tifffile.imwrite(voxcone.folder / "stack.tif", STORED[orientation], extratags=tags)
    assert "tiff-orientation" in check(voxcone, "stack.tif").warnings


def test_min_is_white_is_read_as_stored_with_one_warning(voxcone: Program) -> None:
    for index, view in enumerate(VIEWS):
        tifffile.imwrite(voxcone.folder / f"p{index}.tif", view, photometric="miniswhite")
    warnings = check(voxcone, "p*.tif").report["warnings"]
    assert [warning["code"] for warning in warnings] == ["min-is-white"]


@pytest.mark.parametrize(("planes", "axis"), [("contig", 3), ("separate", 1)])
@pytest.mark.parametrize("tile", [None, (16, 16)])
def test_colour_must_be_grey(voxcone: Program, planes: str, axis: int, tile: object) -> None:
    path, colour = voxcone.folder / "stack.tif", np.stack([VIEWS] * 3, axis)
    tifffile.imwrite(path, colour, photometric="rgb", planarconfig=planes, tile=tile)
    check(voxcone, path)
    np.moveaxis(colour, axis, 0)[2, 5, 10, 30] += 1
    tifffile.imwrite(path, colour, photometric="rgb", planarconfig=planes, tile=tile)
    voxcone.refuses(path, "stack.tif", "colour", **OPTIONS)


def test_a_volume_in_one_page_is_refused(voxcone: Program) -> None:
    tifffile.imwrite(voxcone.folder / "deep.tif", VIEWS, volumetric=True, tile=(16, 16))
    voxcone.refuses("deep.tif", "deep.tif", "one page", **OPTIONS)


def unpack_lzw(packed: bytes) -> bytes:
    """TIFF's LZW, for which tifffile needs a package that Debian lacks."""
    bits, start = "".join(f"{byte:08b}" for byte in packed), 0
    table = [bytes([byte]) for byte in range(256)] + [b"", b""]
    unpacked = previous = b""
    while True:
        width = min((len(table) + 1).bit_length(), 12)
        code, start = int(bits[start : start + width], 2), start + width
        if code == 257:
            return unpacked
        if code == 256:
            table, previous = table[:258], b""
            continue
        if previous:
            table.append(previous + (table[code] if code < len(table) else previous)[:1])
        previous = table[code]
        unpacked += previous


def outside_reading(path: Path) -> Array:
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        if page.compression != tifffile.COMPRESSION.LZW:
            return np.stack([page.asarray() for page in file.pages])
        if page.bitspersample == 1:  # Pillow inverts what is marked MinIsWhite
            return ~np.asarray(Image.open(path))[None]
        strips = zip(page.dataoffsets, page.databytecounts, strict=True)
        data = b"".join(unpack_lzw(path.read_bytes()[at : at + size]) for at, size in strips)
        steps = np.frombuffer(data, f"{file.byteorder}u8").reshape(1, *page.shape)
        return steps.cumsum(axis=2, dtype=np.uint64).view(np.float64)


def test_libtiffs_own_images(voxcone: Program) -> None:
    paths = sorted(measured("images-tiff").glob("*.tif*"))
    assert len(paths) == 10
    for path in paths:
        if path.name.startswith(("rgb", "palette")):
            voxcone.refuses(path, path.name, "colour", **ANY_IMAGE)
            continue
        pixels = outside_reading(path)
        pixels = pixels.astype(np.uint8) if pixels.dtype == bool else pixels
        large = {"bin": 32} if pixels.size > 1e6 else {}
        _, rows, columns = (side // large.get("bin", 1) for side in pixels.shape)
        check(voxcone, path, pixels, {**ANY_IMAGE, **large, "size": (columns, 1, rows)})
