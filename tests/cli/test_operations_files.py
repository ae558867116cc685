"""Whole arrays in files. A blur of sigma 0 carries them from one format to another."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from arrays import apply, error, noise, operate, refuses
from program import Program
from projector import Array

DATA = os.environ.get("VOXCONE_TEST_DATA")
needs_data = pytest.mark.skipif(not DATA, reason="VOXCONE_TEST_DATA is not set")


def read(voxcone: Program, path: Path | str) -> Array:
    return apply(voxcone, "blur", path, sigma=0)


def write(voxcone: Program, array: Array, name: str, **options: object) -> Path:
    np.save(voxcone.folder / "in.npy", array)
    operate(voxcone, "blur", "in.npy", name, sigma=0, **options).succeeded()
    return voxcone.folder / name


def assert_same(result: Array, truth: Array) -> None:
    assert result.dtype == (truth.dtype if truth.dtype in ("u1", "u2") else np.float32)
    assert np.array_equal(result, truth.astype(result.dtype))


@pytest.mark.parametrize(
    "dtype",
    ["?", "u1", "i1", ">u2", "<i2", ">i4", "u4", ">i8", "u8", "<f2", ">f2", ">f8", ">c8", ">c16"],
)
def test_npy_types_in_fortran_order(voxcone: Program, dtype: str) -> None:
    values = noise(2, 3, 1, 4, 5, dtype=complex) * 30
    values = values if "c" in dtype else np.abs(values) if "u" in dtype else values.real
    x = np.asfortranarray(values > 0 if dtype == "?" else values.astype(dtype))
    result = apply(voxcone, "fft", x, inverse=True)
    assert error(result, np.fft.ifft(x.astype(complex))) < 1e-6


def test_every_finite_half_is_exact(voxcone: Program) -> None:
    halves = np.arange(65536, dtype=np.uint16).view(np.float16)
    x = halves[np.isfinite(halves)]
    assert_same(apply(voxcone, "blur", x, sigma=0), x)


@pytest.mark.parametrize(
    ("ending", "dtype", "colours"),
    [
        *(("png", "u1", colours) for colours in [(), (2,), (3,), (4,)]),
        ("png", "u2", ()),
        ("bmp", "u1", (3,)),
        ("bmp", "u1", (4,)),
        *(("tif", "u1", colours) for colours in [(), (3,), (4,)]),
        ("tif", "u2", ()),
        ("tif", "f4", ()),
    ],
)
def test_images_as_pil_sees_them(
    voxcone: Program, ending: str, dtype: str, colours: tuple[int, ...]
) -> None:
    x = noise(13, 11, *colours, dtype=dtype)
    ours = write(voxcone, x, f"ours.{ending}", color="yes" if colours else None)
    assert np.array_equal(np.asarray(Image.open(ours)), x)
    assert_same(read(voxcone, ours), x)
    Image.fromarray(x).save(voxcone.folder / f"theirs.{ending}")
    no_alpha = ending == "bmp" and colours == (4,)  # PIL writes no mask for it
    assert_same(read(voxcone, f"theirs.{ending}"), x[..., :3] if no_alpha else x)


def test_grey_bmp_and_deep_colour_png(voxcone: Program) -> None:
    x = noise(5, 7, dtype="u1")
    assert np.array_equal(Image.open(write(voxcone, x, "a.bmp")).convert("L"), x)
    Image.fromarray(x).save(voxcone.folder / "b.bmp")
    assert_same(read(voxcone, "b.bmp"), x)
    x = noise(5, 7, 3, dtype="u2")
    assert np.array_equal(Image.open(write(voxcone, x, "a.png", color="yes")), x >> 8)
    assert_same(read(voxcone, "a.png"), x)


@pytest.mark.parametrize("ending", ["png", "tif", "bmp"])
def test_palette_of_colours(voxcone: Program, ending: str) -> None:
    image = Image.fromarray(noise(9, 10, 3, dtype="u1")).quantize(50)
    image.save(voxcone.folder / f"a.{ending}")
    assert_same(read(voxcone, f"a.{ending}"), np.asarray(image.convert("RGB")))


@pytest.mark.parametrize(
    ("shape", "dtype", "settings"),
    [
        ((4, 9, 3), "u1", {"photometric": "minisblack"}),
        ((5, 20, 37), "f4", {"photometric": "minisblack", "byteorder": ">"}),
        ((5, 20, 37), "i2", {"photometric": "minisblack", "byteorder": ">", "rowsperstrip": 7}),
        ((20, 37, 3), "u2", {"photometric": "rgb", "tile": (16, 16), "compression": "zlib"}),
        ((20, 37, 3), "f4", {"photometric": "rgb", "planarconfig": "separate"}),
        ((2, 20, 37, 4), "u1", {"photometric": "rgb"}),
    ],
)
def test_tiff_layouts(
    voxcone: Program, shape: tuple[int, ...], dtype: str, settings: dict[str, object]
) -> None:
    x = noise(*shape, dtype=dtype)
    stored = np.moveaxis(x, -1, 0) if "planarconfig" in settings else x
    tifffile.imwrite(voxcone.folder / "a.tif", stored, **settings)
    report = operate(voxcone, "blur", "a.tif", "b.tif", sigma=0).succeeded().report
    assert report["color"] == (settings["photometric"] == "rgb")
    with tifffile.TiffFile(voxcone.folder / "b.tif") as result:
        assert_same(result.asarray(), x)
        assert result.pages[0].samplesperpixel == (shape[-1] if report["color"] else 1)


def test_tiff_of_doubles_keeps_its_precision(voxcone: Program) -> None:
    x = noise(6, 10, dtype=float)
    tifffile.imwrite(voxcone.folder / "a.tif", x)
    operate(voxcone, "fft", "a.tif", "b.npy").succeeded()
    operate(voxcone, "fft", "b.npy", "c.tif", inverse=True, real=10).succeeded()
    assert error(tifffile.imread(voxcone.folder / "c.tif"), x) < 1e-13


@pytest.mark.parametrize("ending", ["npy", "tif", "png", "bmp"])
def test_damaged_files(voxcone: Program, ending: str) -> None:
    path = write(voxcone, noise(30, 30, 3, dtype="u1"), f"a.{ending}")
    whole = path.read_bytes()
    for damaged in (whole[:-20], whole[:20], b"", b"not an array at all" * 9):
        path.write_bytes(damaged)
        refuses(voxcone, f"blur {path.name} out.npy", path.name)


@pytest.mark.parametrize(("length", "alpha"), [(40, False), (52, False), (56, True), (124, True)])
def test_bmp_bit_fields(voxcone: Program, length: int, alpha: bool) -> None:
    x = noise(3, 5, 4, dtype="u1")
    header = struct.pack("<IiiHHI20x", length, 5, -3, 1, 32, 3)
    header += struct.pack("<4I", 0xFF, 0xFF00, 0xFF0000, 0xFF000000)[: 16 if alpha else 12]
    start = b"BM" + struct.pack("<8xI", 14 + 200)
    (voxcone.folder / "a.bmp").write_bytes(start + header.ljust(200, b"\0") + x.tobytes())
    assert_same(read(voxcone, "a.bmp"), x if alpha else x[..., :3])


@needs_data
def test_bmp_suite(voxcone: Program) -> None:
    folder = Path(DATA or "") / "images-bmp"
    paths = sorted(folder.glob("*.bmp"))
    assert len(paths) >= 23
    for path in paths:
        if "rle" in path.name:
            operate(voxcone, "blur", path, "rle.npy").failed(path.name, "RLE")
            continue
        result = read(voxcone, path)
        result = np.dstack([result] * 3) if result.ndim == 2 else result
        # The suite's 32-bit files show its 24-bit picture, and PIL lacks the masks of one.
        same = folder / "rgb24.bmp" if path.name.startswith("rgb32") else path
        truth = np.asarray(Image.open(same).convert("RGB"), int)
        assert result.shape == truth.shape, path.name
        # Widening 5 or 6 bits, PIL rounds down, and stb repeats the top bits.
        assert np.abs(result - truth).max() <= path.name.startswith("rgb16"), path.name


@needs_data
@pytest.mark.parametrize("name", ["minisblack-1c-16b", "rgb-3c-8b", "rgb-3c-16b", "palette-1c-8b"])
def test_libtiff_images(voxcone: Program, name: str) -> None:
    path = Path(DATA or "") / f"images-tiff/{name}.tiff"
    palette = name.startswith("palette")
    truth = np.asarray(Image.open(path).convert("RGB")) if palette else tifffile.imread(path)
    assert_same(read(voxcone, path), truth)
