"""Each volume format, as outside readers see it."""

import os
import shutil
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import tifffile

from measure import Volume
from program import Program
from projector import turn
from samples import BASE, WHITE, counts, views_of
from volume_readers import READERS, read_pyramid

BOX = {"size": (90, 80, 60), "voxel_size": (0.5, 0.55, 0.45), "offset": (1, -0.5, 0.225)}


def read(voxcone: Program, output: str):
    return READERS[output](voxcone.folder / output)


@pytest.mark.parametrize("arc", [360, -360])
def test_values_and_places(voxcone: Program, arc: int) -> None:
    views = counts(views_of(replace(BASE, angles=turn(180, arc))))
    options = {"arc": arc, "white_level": WHITE, "roi": "3:90,0:75,7:58", **BOX}
    expected = voxcone.volume_of(views, BASE, **options)
    voxel = np.array(BOX["voxel_size"])
    origin = ((3, 0, 7) - (np.array(BOX["size"]) - 1) / 2) * voxel + BOX["offset"]
    for output in READERS:
        voxcone.reconstruct("views.npy", output, **BASE.options(), **options).succeeded()
        stored = read(voxcone, output)
        assert stored.data.dtype == np.float32, output
        assert np.array_equal(stored.data, expected.data), output
        assert stored.voxel == pytest.approx(voxel, rel=1e-9), output
        assert stored.origin == pytest.approx(origin, rel=1e-9), output
        middle = stored.origin + (np.array(stored.data.shape[::-1]) - 1) / 2 * stored.voxel
        Volume(stored.data, {"voxel-size": stored.voxel, "offset": middle}, {}).check_beads()
        for name in ("version", "sod", "center", "filter", "roi", "size", "backend", "endpoint"):
            assert stored.record[name] == expected.report[name], (output, name)


@pytest.mark.parametrize("dtype", ["uint16", "int16", "uint8"])
def test_integers_lead_back_to_the_values(voxcone: Program, scan: Path, dtype: str) -> None:
    mu = voxcone.volume(scan).data.astype(np.float64)
    for output in READERS:
        voxcone.reconstruct(scan, output, output_type=dtype, value_map="0:-1000,0.02:0").succeeded()
        rounded = read(voxcone, output)
        options = {"value_map": "0:-1000,0.02:0", "output_range": "auto", "strict": True}
        voxcone.reconstruct(scan, output, output_type=dtype, force=True, **options).succeeded()
        spread = read(voxcone, output)
        assert rounded.data.dtype == spread.data.dtype == dtype
        assert (rounded.record["value-slope"], rounded.record["value-intercept"]) == (1, 0)
        assert len(spread.record["output-range"]) == 2
        for name, values in (("mu", mu), ("value", 50000 * mu - 1000)):
            slope, intercept = spread.record[f"{name}-slope"], spread.record[f"{name}-intercept"]
            assert np.abs(spread.data * slope + intercept - values).max() <= 0.5001 * slope, output


def test_imagej_is_given_the_calibration(voxcone: Program, scan: Path) -> None:
    voxcone.reconstruct(scan, "out.tif", output_type="uint8", output_range=(-1, 50)).succeeded()
    with tifffile.TiffFile(voxcone.folder / "out.tif") as tiff:
        assert [tiff.imagej_metadata[key] for key in ("cf", "c0", "c1")] == [0, -1, 0.2]


@pytest.mark.parametrize(
    ("size", "dtype", "levels"),
    [((261, 131, 67), "float32", 4), ((70, 1, 3), "int16", 3), ((9, 8, 1), "uint8", 2)],
)
def test_pyramid(voxcone: Program, scan: Path, size: tuple, dtype: str, levels: int) -> None:
    options = {"size": size, "voxel_size": (0.15, 0.3, 0.4), "output_type": dtype}
    for output in ("out.zarr", "out.npy"):
        voxcone.reconstruct(scan, output, **options).succeeded()
    pyramid = read_pyramid(voxcone.folder / "out.zarr")
    assert len(pyramid) == levels
    assert np.array_equal(pyramid[0].data, np.load(voxcone.folder / "out.npy"))
    for fine, coarse in pairwise(pyramid):
        (nz, ny, nx), steps = coarse.data.shape, np.minimum(fine.data.shape, 2)
        assert coarse.data.shape == tuple(fine.data.shape // steps)
        blocks = fine.data[: nz * steps[0], : ny * steps[1], : nx * steps[2]].astype(np.float64)
        mean = blocks.reshape(nz, steps[0], ny, steps[1], nx, steps[2]).mean(axis=(1, 3, 5))
        assert np.abs(coarse.data - mean).max() <= (1e-8 if dtype == "float32" else 0.5)
        assert coarse.voxel == pytest.approx(fine.voxel * steps[::-1])
        assert coarse.origin == pytest.approx(fine.origin + fine.voxel * (steps[::-1] - 1) / 2)


def test_paths_stay_text(voxcone: Program, scan: Path) -> None:
    name = 'é "q" \\n :=%s\nunit=um\nsizes: 1\n\nElementDataFile = LOCAL\n[file1]\r.tif'
    tifffile.imwrite(voxcone.folder / "dark.tif", np.zeros((20, 32), np.uint16))
    latin = os.fsdecode(b"\xb5.tif")
    shutil.copy(voxcone.folder / "dark.tif", voxcone.folder / name)
    tifffile.imwrite(voxcone.folder / latin, np.full((20, 32), WHITE, np.uint16))
    expected = voxcone.volume(scan, dark="dark.tif", flat=latin).data
    for output in READERS:
        voxcone.reconstruct(scan, output, dark=name, flat=latin).succeeded()
        stored = read(voxcone, output)
        assert np.array_equal(stored.data, expected), output
        assert (stored.record["dark"], stored.record["flat"]) == (name, ".tif"), output


def test_metaimage_cuts_a_long_path(voxcone: Program, scan: Path) -> None:
    dark = Path("é" * 100, "é" * 100, "dark.tif")
    (voxcone.folder / dark).parent.mkdir(parents=True)
    tifffile.imwrite(voxcone.folder / dark, np.zeros((20, 32), np.uint16))
    voxcone.reconstruct(scan, "out.mha", dark=dark).succeeded()
    assert read(voxcone, "out.mha").record["dark"] == "é" * 79 + "..."


def test_files_repeat_bit_for_bit(voxcone: Program, scan: Path) -> None:
    for output in READERS:
        voxcone.reconstruct(scan, output, threads=1).succeeded()
    first = voxcone.files()
    time.sleep(1)  # so that a date would show
    for output in READERS:
        voxcone.reconstruct(scan, output, threads=3, force=True).succeeded()
    assert voxcone.files() == first


@pytest.mark.parametrize("output", ["out.xyz", "absent/out.h5", "absent/out.zarr", "taken.vgi"])
def test_bad_output_is_refused_before_the_run(voxcone: Program, scan: Path, output: str) -> None:
    (voxcone.folder / "taken.vol").write_text("mine")
    outcome = voxcone.refuses(scan, output[:-3], output=output, codes=(1, 2))
    assert "Reconstructing" not in outcome.stderr


def test_second_file_of_a_pair_may_not_be_an_input(voxcone: Program, scan: Path) -> None:
    np.savetxt(voxcone.folder / "out.vol", np.arange(24) * 15)
    voxcone.refuses(scan, "out.vol", "input", output="out.vgi", angles="out.vol", force=True)


def test_vgi_name_that_would_break_its_header(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "control character", output="a\nSize = 1.vgi")


def test_force_replaces_only_the_pyramid(voxcone: Program, scan: Path) -> None:
    store = voxcone.folder / "out.zarr"
    voxcone.reconstruct(scan, "out.zarr", size=(140, 8, 8)).succeeded()
    (store / "labels").mkdir()
    (store / "labels/0").write_text("mine")
    (store / "0/0/notes.txt").write_text("mine")
    voxcone.refuses(scan, "out.zarr", "move them", output="out.zarr", force=True)
    (store / "0/0/notes.txt").unlink()
    voxcone.reconstruct(scan, "out.zarr/", force=True).succeeded()
    assert {path.name for path in store.iterdir()} == {".zattrs", ".zgroup", "0", "1", "labels"}
    assert (store / "labels/0").read_text() == "mine"
    assert not (store / "0/0/0/1").exists()


def test_store_that_holds_an_input(voxcone: Program, scan: Path) -> None:
    scan.parent.rename(voxcone.folder / "out.zarr")
    voxcone.refuses("out.zarr/scan.ini", "input", output="out.zarr", force=True)


@pytest.mark.parametrize("name", [".zattrs", ".zgroup", ".zarray", "zarr.json"])
def test_force_spares_a_store_of_another_program(voxcone: Program, scan: Path, name: str) -> None:
    (voxcone.folder / "out.zarr").mkdir()
    (voxcone.folder / "out.zarr" / name).write_text('{"zarr_format": 2}')
    voxcone.refuses(scan, "out.zarr", "did not write", output="out.zarr", force=True)
