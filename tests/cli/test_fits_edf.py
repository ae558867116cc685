"""FITS and EDF files, written by the fitsio package and by FabIO."""

import gzip
from collections.abc import Callable
from pathlib import Path

import fitsio
import numpy as np
import pytest
from fabio.edfimage import EdfImage

from program import Program
from projector import Array
from samples import SMALL, corrected, counts, exposures, views_of

GEOMETRY = {**SMALL.options(), "arc": 360, "slab_slices": 7}


def fits(path: Path, images: Array, **settings: object) -> None:
    with fitsio.FITS(path, "rw") as file:
        for image in images:
            file.write(np.ascontiguousarray(image), **settings)


def edf(path: Path, images: Array, **header: object) -> None:
    file = EdfImage(data=images[0], header=header)
    for image in images[1:]:
        file.append_frame(data=image, header=header)
    file.write(str(path))


def edit(path: Path, old: bytes, new: bytes) -> None:
    """Keeps the length of the header."""
    data = path.read_bytes()
    assert old in data
    start = data.index(old)
    path.write_bytes(data[:start] + new.ljust(len(old)) + data[start + max(len(old), len(new)) :])


def check(voxcone: Program, name: str, views: Array, white: float) -> None:
    options = {**GEOMETRY, "white_level": white}
    np.save(voxcone.folder / "plain.npy", views)
    found, expected = (voxcone.volume(scan, **options).data for scan in (name, "plain.npy"))
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (fits, ("Tomo/x_{}.FITS", "OB/ob_{}.fits", "DC/dc_{}.fit")),
        (edf, ("x_{:04}.edf", "refHST{:04}.edf", "dark{}.edf")),
    ],
)
def test_a_folder_with_flats_and_darks(voxcone: Program, write: Callable, names: tuple) -> None:
    expected = corrected(voxcone)
    for name, images in zip(names, exposures(), strict=True):
        for i, image in enumerate(images):
            path = voxcone.folder / "~ [1]+" / name.format(i)
            path.parent.mkdir(parents=True, exist_ok=True)
            write(voxcone.folder / "next", image[None])
            (voxcone.folder / "next").rename(path)
    assert np.array_equal(voxcone.volume("~ [1]+", **SMALL.options(), arc=360).data, expected)


@pytest.mark.parametrize("dtype", ["u2", "u1", "i1", "i2", "u4", "i4", "f4", "f8"])
@pytest.mark.parametrize(("write", "name"), [(fits, "a.fits"), (edf, "a.edf")])
def test_types_in_stacks(voxcone: Program, write: Callable, name: str, dtype: str) -> None:
    white = {"u1": 250, "i1": 120, "i2": 30000, "u4": 4e9}.get(dtype, 60000)
    views = counts(views_of(SMALL), white, np.dtype(dtype).name)
    write(voxcone.folder / name, views)
    check(voxcone, name, views, white)


@pytest.mark.parametrize("compress", [None, "rice"])
def test_fits_cubes_beside_a_table(voxcone: Program, compress: str | None) -> None:
    views, path = counts(views_of(SMALL)), voxcone.folder / "a.fits"
    fits(path, [views[:10]], compress=compress)
    fitsio.write(path, np.zeros(3, [("angle", "f8")]))
    fits(path, [views[10:]], compress=compress)
    check(voxcone, path.name, views, 60000)


def test_fits_that_is_scaled_bottom_up_and_not_padded(voxcone: Program) -> None:
    stored, path = counts(views_of(SMALL), 20000, "int16"), voxcone.folder / "a.fits"
    stored[3, 9, 11] = -7
    fits(
        path,
        [stored[:, ::-1]],
        header={"XSCALE": 2.5, "XZERO": 9, "XLANK": -7, "ROWORDER": "BOTTOM-UP"},
    )
    for key in (b"SCALE", b"ZERO", b"LANK"):  # the library would scale what it writes
        edit(path, b"X" + key, b"B" + key)
    path.write_bytes(path.read_bytes()[: 2880 + stored.nbytes])
    check(voxcone, path.name, np.where(stored < 0, np.nan, 9 + 2.5 * stored).astype("f4"), 50009)


def test_an_edf_cube_as_other_programs_write_it(voxcone: Program) -> None:
    views = counts(views_of(SMALL))
    general = "\n{\r\nEDF_DataFormatVersion = 2.40 ;\r\nbyteorder = HighByteFirst ;\r\n}\r\n"
    header = (
        f"{{\nTitle = a {{b}} {'x' * 3000};\nDATATYPE=Unsigned16;Dim_1=32;Dim_2=20;Dim_3=24;}}\n"
    )
    data = (general + header).encode() + views.astype(">u2").tobytes()
    (voxcone.folder / "a.edf").write_bytes(data + b"\n\0\0")
    check(voxcone, "a.edf", views, 60000)


def test_a_fits_cube_of_no_views_is_passed_over(voxcone: Program) -> None:
    views, path = counts(views_of(SMALL)), voxcone.folder / "a.fits"
    fits(path, views)
    cards = ["XTENSION= 'IMAGE   '", "BITPIX  = 16", "NAXIS   = 3", "NAXIS1  = 32", "NAXIS2  = 20"]
    cards += ["NAXIS3  = 0", "PCOUNT  = 0", "GCOUNT  = 1", "BZERO   = 32768", "END"]
    empty = "".join(card.ljust(80) for card in cards).ljust(2880).encode()
    path.write_bytes(path.read_bytes().replace(b"XTENSION", empty + b"XTENSION", 1))
    check(voxcone, path.name, views, 60000)


def zero_in_tiles(path: Path, key: bytes) -> None:
    fits(path, IMAGES, compress="rice")
    data = path.read_bytes()
    start = data.index(key.ljust(8) + b"=") + 10
    path.write_bytes(data[:start] + b"0".rjust(20) + data[start + 20 :])


IMAGES = np.ones((2, 40, 64), np.uint16)
SIDE = b"NAXIS1  =                   64"
FAULTS = {
    "short.fits": (lambda path: path.write_bytes(path.read_bytes()[:-3000]), "cut off"),
    "large.fits": (lambda path: edit(path, SIDE, SIDE[:-5] + b"60000"), "cut off"),
    "wide.fits": (lambda path: edit(path, SIDE, SIDE[:-5] + b"70000"), "limits"),
    "words.fits": (lambda path: edit(path, SIDE, SIDE[:-2] + b"no"), "damaged"),
    "packed.fits": (lambda path: path.write_bytes(gzip.compress(path.read_bytes())), "gzipped"),
    "mixed.fits": (lambda path: fits(path, IMAGES[:1, :9]), "HDU 3"),
    "long.fits": (lambda path: fits(path, IMAGES.astype("i8")), "BITPIX 64"),
    "axes.fits": (lambda path: fits(path, [[IMAGES, IMAGES]]), "4 axes"),
    "tiles.fits": (lambda path: zero_in_tiles(path, b"ZTILE2"), "damaged"),
    "blocks.fits": (lambda path: zero_in_tiles(path, b"ZVAL1"), "damaged"),
    "gzip.fits": (lambda path: fits(path, IMAGES, compress="gzip"), "funpack"),
    "hcompress.fits": (lambda path: fits(path, IMAGES, compress="hcompress"), "funpack"),
    "floats.fits": (lambda path: fits(path, IMAGES.astype("f4"), compress="rice"), "funpack"),
    "short.edf": (lambda path: path.write_bytes(path.read_bytes()[:-1]), "cut off"),
    "large.edf": (lambda path: edit(path, b"Dim_1 = 64", b"Dim_1=6400"), "Size"),
    "order.edf": (lambda path: edit(path, b"ByteOrder", b"Other"), "ByteOrder"),
    "mixed.edf": (lambda path: edf(path, [IMAGES[0], IMAGES[0, :9]]), "image 1"),
    "long.edf": (lambda path: edf(path, IMAGES.astype("i8")), "Signed64"),
    "packed.edf": (lambda path: edf(path, IMAGES, Compression="gzip"), "Compression"),
    "endless.edf": (lambda path: path.write_text("{" + " " * (2 << 20)), "1 MiB"),
    "brain.edf": (lambda path: path.write_text("0       X X X X"), "no EDF header"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_faults_are_named(voxcone: Program, name: str) -> None:
    change, cause = FAULTS[name]
    (fits if name.endswith("fits") else edf)(voxcone.folder / name, IMAGES)
    change(voxcone.folder / name)
    voxcone.refuses(name, name, cause, **GEOMETRY)
