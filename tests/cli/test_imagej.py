"""TIFF stacks past 4 GiB, in ImageJ itself. The files are sparse: most slices are never made."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile

from program import HANG, Program, flags

IMAGEJ = Path("/usr/share/java/ij.jar")
SLICES = 32771  # of 128 KiB
BOX = {"size": (256, 128, SLICES), "voxel_size": (0.15, 0.3, 0.0005), "precision": "exact"}


def write_the_top(voxcone: Program, scan: Path, **options: object) -> str:
    """Makes the last part of many. The resume record is then told
    that the others are there too. Returns what the last run says."""
    voxcone.reconstruct(scan, "out.tif", part="9999/9999", **BOX, **options).succeeded()
    record = voxcone.folder / ".out.tif.resume"
    header, marks = record.read_text().splitlines()
    assert marks[-1] == "1"
    record.write_text(f"{header}\n{marks.replace('0', '1')}\n")
    done = voxcone.plain(
        "reconstruct", scan, "-o", "out.tif", *flags(resume=True, **BOX, **options)
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.skipif(not IMAGEJ.exists(), reason="ImageJ is not installed")
def test_imagej_opens_its_layout(voxcone: Program, scan: Path) -> None:
    write_the_top(voxcone, scan, tiff_layout="imagej")
    last = voxcone.volume(scan, slices=f"{SLICES - 1}:{SLICES}", **BOX).data[0]
    with tifffile.TiffFile(voxcone.folder / "out.tif") as tiff:
        assert not tiff.is_bigtiff and len(tiff.pages) == 1
        assert tiff.imagej_metadata["voxcone_sod"] == 200
    assert np.array_equal(tifffile.memmap(voxcone.folder / "out.tif", mode="r")[-1], last)

    java = ["java", "-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    source = Path(__file__).with_name("OpenInImageJ.java")
    command = [*java, "-cp", IMAGEJ, source, voxcone.folder / "out.tif"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=HANG, check=True)
    unit, *numbers = done.stdout.split()
    wanted = [*BOX["size"], *BOX["voxel_size"], last[70, 100]]
    assert (unit, list(map(float, numbers))) == ("mm", pytest.approx(wanted))
    assert last[70, 100] > 0.01


def test_the_default_is_bigtiff_and_names_the_option(voxcone: Program, scan: Path) -> None:
    assert "--tiff-layout imagej" in write_the_top(voxcone, scan).splitlines()[-1]
    with (voxcone.folder / "out.tif").open("rb") as file:
        assert file.read(4) == b"II+\0"


def test_a_small_stack_keeps_all_its_directories(voxcone: Program, scan: Path) -> None:
    assert "tiff-layout" not in voxcone.reconstruct(scan, "out.tif", tiff_layout="imagej").stderr
    with tifffile.TiffFile(voxcone.folder / "out.tif") as tiff:
        assert len(tiff.pages) == 20


def test_a_slice_that_imagej_cannot_hold(voxcone: Program, scan: Path) -> None:
    options = {"size": (32768, 16384, 2), "voxel_size": 0.001, "tiff_layout": "imagej"}
    voxcone.refuses(scan, "2 GiB", output="out.tif", **options)
