"""Compressed volumes hold the same voxels, however their slices came to be written."""

import os
import signal
import subprocess
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest

import faults
from program import PROGRAM, Program, flags
from test_resume import marks
from test_slabs import peak, unsanitized
from volume_readers import read_hdf5, read_pyramid

OUTPUTS = ("out.h5", "out.zarr", "out.nii.gz")
EXACT = {"precision": "exact"}  # whose bits do not depend on the slabs


def voxels(path: Path) -> np.ndarray:
    if path.suffix == ".gz":
        return nibabel.load(path).dataobj.get_unscaled().T
    return (read_hdf5(path) if path.suffix == ".h5" else read_pyramid(path)[0]).data


def length(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def plain(voxcone: Program, scan: Path, **options: object) -> np.ndarray:
    voxcone.reconstruct(scan, "plain.npy", **options).succeeded()
    data = np.load(voxcone.folder / "plain.npy")
    (voxcone.folder / "plain.npy").unlink()
    return data


@pytest.mark.parametrize(
    ("size", "dtype", "compression"),
    [
        ((515, 513, 2), "float32", "fast"),  # padded chunks, and two pieces of gzip for a slice
        ((1030, 41, 23), "uint16", "small"),  # two leaves in HDF5's index
        ((200, 190, 9), "uint8", "fast"),
    ],
)
def test_same_volume(voxcone: Program, scan: Path, size: tuple, dtype: str, compression: str):
    options = {"size": size, "voxel_size": (50 / size[0], 50 / size[1], 1), "output_type": dtype}
    options |= {"output_range": None if dtype == "float32" else (-0.02, 0.1)}
    data = plain(voxcone, scan, **options)
    for output in OUTPUTS:
        voxcone.reconstruct(scan, output, compression=compression, **options).succeeded()
        stored = voxels(voxcone.folder / output)
        assert stored.dtype == dtype and np.array_equal(stored, data), output
        assert length(voxcone.folder / output) < 0.9 * data.nbytes, output
    assert {path.name for path in voxcone.folder.iterdir()} == {"scan", *OUTPUTS}
    voxcone.reconstruct(scan, "plain.zarr", **options).succeeded()
    levels = [read_pyramid(voxcone.folder / name) for name in ("out.zarr", "plain.zarr")]
    for found, wanted in zip(*levels, strict=True):
        assert np.array_equal(found.data, wanted.data)
    for found in (read_hdf5(voxcone.folder / "out.h5"), levels[0][0]):
        assert found.origin == pytest.approx(levels[1][0].origin)
        assert found.record == levels[1][0].record | {"compression": compression}


@pytest.mark.parametrize("slices", [4097, 64, 1])
def test_the_library_takes_the_index_for_its_own(voxcone: Program, scan: Path, slices: int) -> None:
    """Chunks of a few voxels do not shrink. With 4097, the index has three levels."""
    options = {"size": (2, 1, slices), "voxel_size": (3, 3, 20 / slices)}
    voxcone.reconstruct(scan, "out.h5", compression="fast", **options).succeeded()
    data = plain(voxcone, scan, **options)
    with h5py.File(voxcone.folder / "out.h5", "r+") as file:
        volume = file["volume"]
        assert (volume.compression, volume.shuffle) == ("gzip", True)
        assert volume.id.get_num_chunks() == slices
        assert np.array_equal(volume[...], data)
        volume[::7] = data[::7] = 1
        file["more"] = np.arange(1000)
    assert np.array_equal(voxels(voxcone.folder / "out.h5"), data)


@pytest.mark.parametrize("output", OUTPUTS)
def test_parts_at_once(voxcone: Program, scan: Path, output: str) -> None:
    options = {"compression": "fast", "backend": "cpu", "slab_slices": 2, **EXACT}
    command = [PROGRAM, "reconstruct", scan, "-o", output, *flags(**options)]
    parts = [subprocess.Popen([*command, f"--part={k}/3"], cwd=voxcone.folder) for k in (1, 2, 3)]
    assert [part.wait() for part in parts] == [0, 0, 0]
    assert np.array_equal(
        voxels(voxcone.folder / output), plain(voxcone, scan, backend="cpu", **EXACT)
    )


@pytest.mark.parametrize("output", OUTPUTS)
def test_kills(voxcone: Program, scan: Path, output: str) -> None:
    options = {"compression": "fast", "slab_slices": 4, "force": True, **EXACT}
    data, kept = plain(voxcone, scan, **EXACT), []
    calls = faults.run(voxcone, scan, output, "kill", **options)[2]
    moving = next(i for i, call in enumerate(calls) if call.startswith("rename"))
    for k, at in enumerate([moving // 3, moving // 2, moving - 4, moving + 1, len(calls)]):
        name = f"{k}{output}"
        assert faults.run(voxcone, scan, name, "kill", at, **options)[0] == -signal.SIGKILL
        assert at > moving or not (voxcone.folder / name).exists()
        kept.append(marks(voxcone))
        report = voxcone.reconstruct(scan, name, resume=True, **options).succeeded().report
        assert report["resumed-slices"] == kept[-1]
        assert np.array_equal(voxels(voxcone.folder / name), data), at
        assert not list(voxcone.folder.glob(".*")), at
    assert kept[0] < 20 == kept[-1]


@pytest.mark.parametrize(("output", "hidden"), [("out.h5", "partial"), ("out.nii.gz", "second")])
def test_a_begun_output_must_fit(voxcone: Program, scan: Path, output: str, hidden: str) -> None:
    voxcone.reconstruct(scan, output, part="1/2", compression="fast").succeeded()
    voxcone.refuses(scan, "compression", output=output, part="2/2", compression="small")
    chunks = voxcone.folder / f".{output}.{hidden}"
    os.truncate(chunks, chunks.stat().st_size - 1)
    voxcone.refuses(scan, "cut off", output=output, part="2/2", compression="fast")


def test_other_formats_refuse(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "out.tif", "compression none", output="out.tif", compression="small")


@unsanitized
@pytest.mark.parametrize("output", [*OUTPUTS, "out.dcm"])
def test_the_least_cap_holds(voxcone: Program, scan: Path, output: str) -> None:
    options = {"size": "1024,1024,6", "voxel_size": 0.1, "backend": "cpu", "threads": 2}
    options |= {"value_map": "0:0,1:1000", "output_type": "int16", "mask": "fov"}
    options |= {"compression": None if output == "out.dcm" else "small"}
    error = voxcone.refuses(scan, "memory 4M", output=output, memory="4M", **options).report[
        "error"
    ]
    least = int(error.split()[-1].removesuffix("M"))
    assert peak(voxcone, scan, "-o", output, *flags(memory=f"{least}M", **options)) <= least << 20
