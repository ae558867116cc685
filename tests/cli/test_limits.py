"""A header that promises too much is refused at once, before memory is taken for it."""

import struct
import subprocess
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

from headers import integer, write_ole
from program import PROGRAM, Program, flags

SIDE = 60000
IMAGE = np.ones((16, 16), np.uint16)
GEOMETRY = flags(sod=1e5, sdd=2e5, pixel_size=0.1, size=8, backend="cpu")

# A child starts with its parent's peak of memory, so a small parent measures it.
METER = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss)"""


def tiff(path: Path, side: int = SIDE, **settings: object) -> None:
    tifffile.imwrite(path, IMAGE, **settings)
    with tifffile.TiffFile(path, mode="r+b") as file:
        for name in ("ImageWidth", "ImageLength", "RowsPerStrip", "TileWidth", "TileLength"):
            if name in file.pages[0].tags:
                file.pages[0].tags[name].overwrite(side)


def imagej(path: Path) -> None:
    tifffile.imwrite(path, IMAGE, description="ImageJ=1.53\nimages=900000\n", metadata=None)


def png(path: Path) -> None:
    Image.fromarray(IMAGE).save(path)
    data = path.read_bytes()
    chunk = b"IHDR" + struct.pack(">II", SIDE, SIDE) + data[24:29]
    path.write_bytes(data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:])


def npy(path: Path) -> None:
    with path.open("wb") as file:
        header = {"descr": "<u2", "fortran_order": False, "shape": (1000, SIDE, SIDE)}
        np.lib.format.write_array_header_1_0(file, header)


def hdf5(path: Path, views: int = 1000, **storage: object) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("exchange/data", (views, SIDE, SIDE), "u2", **storage)


def zeiss(path: Path) -> None:
    """The table of mini sectors would take 2 GiB."""
    data = write_ole(path, {"ImageInfo/ImageWidth": integer(16)}).read_bytes()
    path.write_bytes(data[:64] + integer(1 << 22) + data[68:])


def text(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(65 << 20)


CASES: dict[str, Callable[[Path], None]] = {
    "plain.tif": tiff,
    "wide.tif": partial(tiff, side=65537),
    "deflate.tif": partial(tiff, compression="zlib"),
    "tiles.tif": partial(tiff, compression="zlib", tile=(16, 16)),
    "imagej.tif": imagej,
    "image.png": png,
    "stack.npy": npy,
    "plain.h5": hdf5,
    "chunks.h5": partial(hdf5, chunks=(1, 64, 64), compression="gzip"),
    "long.h5": partial(hdf5, views=10**9, chunks=(1, 64, 64)),
    "tables.txrm": zeiss,
    "scan.ini": text,
}


@pytest.mark.parametrize("name", CASES)
def test_refused_within_a_second_and_100_mib(voxcone: Program, name: str) -> None:
    CASES[name](voxcone.folder / name)
    commands = [["reconstruct", name, "-o", "out.npy", *GEOMETRY]]
    if name.endswith((".tif", ".png", ".npy")):
        commands.append(["blur", name, "out.npy", "--backend=cpu"])
    for command in commands:
        meter = [sys.executable, "-S", "-c", METER, str(PROGRAM), *command]
        done = subprocess.run(meter, cwd=voxcone.folder, capture_output=True, text=True, check=True)
        code, seconds, kibibytes = map(float, done.stdout.split())
        assert code == 2 and name in done.stderr, done.stderr
        assert seconds < 1 and kibibytes < 100 << 10
