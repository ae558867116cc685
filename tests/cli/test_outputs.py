"""Output formats, and the care taken of files that exist or cannot be written."""

import resource
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from program import BACKEND, HANG, PROGRAM, Program, flags
from projector import Array, turn
from samples import BASE, SMALL, WHITE, counts, views_of
from volume_readers import read_hdf5, read_pyramid

READERS: dict[str, Callable[[Path], Array]] = {
    "out.npy": np.load,
    "out.tif": tifffile.imread,
    "out.h5": lambda path: read_hdf5(path).data,
    "out.zarr": lambda path: read_pyramid(path)[0].data,
    "out/": lambda folder: np.stack([tifffile.imread(path) for path in sorted(folder.iterdir())]),
}


@pytest.mark.parametrize("arc", [360, -360])
@pytest.mark.parametrize("output", ["out.tif", "out/"])
def test_every_format_holds_the_same_array(voxcone: Program, output: str, arc: int) -> None:
    geometry = replace(BASE, angles=turn(180, arc))
    options = {"arc": arc, "white_level": WHITE, "size": (80, 72, 50)}
    volume = voxcone.volume_of(counts(views_of(geometry)), geometry, **options)
    volume.check()
    voxcone.reconstruct("views.npy", output, **geometry.options(), **options).succeeded()
    written = READERS[output](voxcone.folder / output)
    assert written.dtype == np.float32
    assert np.array_equal(written, volume.data)


def test_tiff_states_its_voxel_size(voxcone: Program, scan: Path) -> None:
    voxcone.reconstruct(scan, "out.tif", voxel_size=(1.25, 0.8, 2.5)).succeeded()
    with tifffile.TiffFile(voxcone.folder / "out.tif") as tiff:
        assert not tiff.is_bigtiff
        assert tiff.imagej_metadata["unit"] == "mm"
        assert tiff.imagej_metadata["spacing"] == pytest.approx(2.5)
        for tag, size in (("XResolution", 1.25), ("YResolution", 0.8)):
            pixels, length = tiff.pages[0].tags[tag].value
            assert length / pixels == pytest.approx(size)


@pytest.mark.parametrize("output", READERS)
def test_only_force_replaces_an_output(voxcone: Program, scan: Path, output: str) -> None:
    voxcone.reconstruct(scan, output).succeeded()
    voxcone.refuses(scan, "force", output=output, codes=(1, 2))
    voxcone.reconstruct(scan, output, force=True, slices="8:11").succeeded()
    assert READERS[output](voxcone.folder / output).shape == (3, 32, 32)
    assert {path.name for path in voxcone.folder.iterdir()} == {"scan", output.rstrip("/")}


@pytest.mark.parametrize("output", READERS)
def test_failed_run_keeps_the_old_output(voxcone: Program, scan: Path, output: str) -> None:
    voxcone.reconstruct(scan, output).succeeded()
    views = counts(views_of(SMALL))
    views[-1, 10, 10] = 0  # found only during the run
    tifffile.imwrite(scan.parent / "view_0023.tif", views[-1])
    voxcone.refuses(scan, output=output, codes=(1,), force=True, strict=True)


def test_force_leaves_other_files_alone(voxcone: Program, scan: Path) -> None:
    voxcone.reconstruct(scan, "out/").succeeded()
    others = [voxcone.folder / "out" / name for name in ("notes.txt", "photo.tif")]
    for path in others:
        path.write_text("mine")
    voxcone.reconstruct(scan, "out/", force=True)
    assert [path.read_text() for path in others] == ["mine", "mine"]


def test_force_does_not_replace_a_folder_with_a_file(voxcone: Program, scan: Path) -> None:
    (voxcone.folder / "out.tif").mkdir()
    (voxcone.folder / "out.tif/notes.txt").write_text("mine")
    voxcone.refuses(scan, "out.tif", output="out.tif", codes=(1, 2), force=True)


@pytest.mark.parametrize(
    "output",
    ["scan/view_0003.tif", "scan/../scan/view_0003.tif", "scan/", "./", "link/", "dark.tif"],
)
def test_output_that_is_or_contains_an_input(voxcone: Program, scan: Path, output: str) -> None:
    (voxcone.folder / "link").symlink_to("scan")
    tifffile.imwrite(voxcone.folder / "dark.tif", np.zeros((20, 32), np.float32))
    voxcone.refuses(scan, "input", output=output, force=True, dark="dark.tif")


def test_unknown_ending(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, ".tif", ".npy", output="out.xyz")


@pytest.mark.parametrize("output", READERS)
def test_unwritable_place(voxcone: Program, scan: Path, output: str) -> None:
    (voxcone.folder / "file").write_text("")
    voxcone.refuses(scan, "file/out", output=f"file/{output}", codes=(1, 2))


@pytest.mark.parametrize("output", READERS)
def test_lack_of_room_leaves_nothing(voxcone: Program, scan: Path, output: str) -> None:
    before = voxcone.files()
    done = subprocess.run(
        [str(PROGRAM), "reconstruct", str(scan), "-o", output, *flags(backend=BACKEND)],
        cwd=voxcone.folder,
        capture_output=True,
        text=True,
        timeout=HANG,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert done.returncode == 1, done.stderr
    assert "error: no room for out" in done.stderr and "Sanitizer" not in done.stderr
    assert voxcone.files() == before
