"""However a stack is ordered and chunked, it gives the same volume, within `memory`."""

import sys
from functools import cache
from pathlib import Path
from subprocess import check_output

import h5py
import numpy as np
import pytest
import tifffile

import faults
from program import PROGRAM, Program, flags
from projector import Array
from test_limits import METER

SHAPE = (150, 61, 210)  # as floats, more than the eighth of CAP that a reader may keep
CAP = "40M"
GEOMETRY = {"beam": "parallel", "arc": 180, "center": 100, "tilt": 0}
JOB = {"white_level": 4000, "bin": 3, "threads": 2, **GEOMETRY}
EXACT = {"precision": "exact", "backend": "cpu", **JOB}


@cache
def noise() -> Array:
    """No two rows or columns can change places unnoticed."""
    return np.random.default_rng(3).integers(1000, 4000, SHAPE).astype("f4")


def check(voxcone: Program, scan: str, **options: object) -> None:
    np.save(voxcone.folder / "plain.npy", noise())
    expected = voxcone.volume("plain.npy", **EXACT).data
    assert np.array_equal(voxcone.volume(scan, **EXACT, **options).data, expected)
    capped = voxcone.volume(scan, memory=CAP, slab_slices=7, **EXACT, **options)
    assert np.array_equal(capped.data, expected)


@pytest.mark.parametrize("order", ["theta:y:x", "y:theta:x"])
@pytest.mark.parametrize(
    ("chunk", "compression"),
    [
        ((150, 1, 210), "gzip"),
        ((150, 1, 210), None),
        ((150, 61, 4), "gzip"),
        ((40, 9, 33), "gzip"),
        ((4, 61, 210), "gzip"),
        ((1, 16, 64), "gzip"),
    ],
)
def test_hdf5_chunks(
    voxcone: Program, chunk: tuple[int, ...], compression: str | None, order: str
) -> None:
    axes = (0, 1, 2) if order[0] == "t" else (1, 0, 2)
    with h5py.File(voxcone.folder / "a.h5", "w") as file:
        storage = {"chunks": tuple(chunk[axis] for axis in axes), "compression": compression}
        data = file.create_dataset("exchange/data", data=noise().transpose(axes), **storage)
        data.attrs["axes"] = order
    check(voxcone, "a.h5")


def test_chunks_that_hold_other_frames_too(voxcone: Program) -> None:
    places = [0, 0, 50, 51, 150]
    frames = np.insert(noise(), places, 1, axis=0)
    with h5py.File(voxcone.folder / "a.nx", "w") as file:
        file.create_dataset("frames", data=frames, chunks=(70, 2, 210), compression="gzip")
        layout = h5py.VirtualLayout(frames.shape, frames.dtype)
        layout[:] = h5py.VirtualSource(".", "frames", frames.shape)
        file.create_virtual_dataset("entry/instrument/detector/data", layout)
        file["entry/instrument/detector/image_key"] = np.insert(np.zeros(150), places, 3)
    check(voxcone, "a.nx")


@pytest.mark.parametrize("dtype", ["<f4", ">u2", ">f8", "<i4"])
def test_fortran_order(voxcone: Program, dtype: str) -> None:
    np.save(voxcone.folder / "a.npy", np.asfortranarray(noise().astype(dtype)))
    check(voxcone, "a.npy")


def test_a_series_in_fortran_order(voxcone: Program) -> None:
    for index, image in enumerate(noise()):
        np.save(voxcone.folder / f"view{index}.npy", np.asfortranarray(image))
    check(voxcone, "view*.npy")


def test_sinograms(voxcone: Program) -> None:
    tifffile.imwrite(voxcone.folder / "a.tif", noise().transpose(1, 0, 2), compression="zlib")
    check(voxcone, "a.tif", layout="sinograms")


def test_scratch_is_used_only_when_memory_is_short(voxcone: Program) -> None:
    np.save(voxcone.folder / "a.npy", np.asfortranarray(noise()))
    voxcone.volume("a.npy", scratch="absent", **EXACT)
    voxcone.refuses(
        "a.npy", "absent", "`scratch`", codes=(1,), scratch="absent", memory=CAP, **EXACT
    )


def write_large(path: Path, chunk: tuple[int, ...]) -> None:
    """75 MiB, which compress well."""
    views = np.broadcast_to(np.float32(4000), (600, 128, 256))
    if path.suffix == ".npy":
        np.save(path, np.asfortranarray(views))
    else:
        with h5py.File(path, "w") as file:
            file.create_dataset("data", data=views, chunks=chunk, compression="gzip")


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds, and the peak of memory in MiB."""
    options = flags(**{**EXACT, "bin": 16}, memory="56M", force=True)
    command = [PROGRAM, "reconstruct", path, "-o", path.with_name("out.npy"), *options]
    words = check_output([sys.executable, "-S", "-c", METER, *map(str, command)]).split()
    assert int(words[-3]) == 0
    return float(words[-2]), int(words[-1]) / 1024


@pytest.mark.parametrize(
    ("name", "chunk"), [("a.h5", (600, 2, 256)), ("a.h5", (300, 32, 16)), ("a.npy", ())]
)
def test_time_and_memory(tmp_path: Path, name: str, chunk: tuple[int, ...]) -> None:
    """Decoding a chunk for each of its views would take hundreds of times as long."""
    if b"__asan_init" in (program := PROGRAM.read_bytes()) or b"__tsan_init" in program:
        pytest.skip("a sanitizer takes memory of its own")
    write_large(tmp_path / "by-view.h5", (1, 128, 256))
    write_large(tmp_path / name, chunk)
    usual, _ = measure(tmp_path / "by-view.h5")
    seconds, peak = measure(tmp_path / name)
    assert seconds < 10 * usual
    assert peak <= 56


@pytest.mark.parametrize("link", ["none", "external", "virtual"])
def test_a_file_system_without_locks(voxcone: Program, link: str) -> None:
    with h5py.File(voxcone.folder / "part.h5", "w") as file:
        file["frames"] = noise()
    with h5py.File(voxcone.folder / "a.h5", "w") as file:
        if link == "virtual":
            layout = h5py.VirtualLayout(SHAPE, "f4")
            layout[:] = h5py.VirtualSource("part.h5", "frames", SHAPE)
            file.create_virtual_dataset("exchange/data", layout)
        else:
            linked = h5py.ExternalLink("part.h5", "frames")
            file["exchange/data"] = linked if link == "external" else noise()
    status, messages, _ = faults.run(voxcone, "a.h5", "unlocked.npy", "no-flock", **JOB)
    assert status == 0, messages
    expected = voxcone.volume("a.h5", **JOB).data
    assert np.array_equal(np.load(voxcone.folder / "unlocked.npy"), expected)
