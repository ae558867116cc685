"""However the work is split, the volume is the same, and the caps on memory hold."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from measure import ARITHMETIC, difference
from program import BACKEND, PROGRAM, Program, flags
from samples import SMALL, exposures
from volume_readers import READERS

CORRECTIONS = {
    "outliers": "yes",
    "drift": "air",
    "paganin": 5,
    "energy": 20,
    "propagation_distance": 100,
    "beam_hardening": "1,0.1",
    "smooth": 1.5,
}

# On the CPU, `exact` has the same bits however it is cut.
PRECISION = "exact" if BACKEND == "cpu" else "fast"


def same(found: np.ndarray, expected: np.ndarray, precision: str = PRECISION) -> bool:
    if BACKEND == "cpu" and precision == "exact":
        return np.array_equal(found, expected)
    if BACKEND == "cpu":
        return difference(found, expected) < 1e-3
    return difference(found, expected) < min(
        ARITHMETIC[precision], 1e-4 if precision == "exact" else 1
    )


@pytest.mark.parametrize("rings", ["mean", "sort"])
def test_slabs_with_every_correction(voxcone: Program, precision: str, rings: str) -> None:
    views, flats, darks = exposures()
    views[3, 5:15, 9] = 0
    np.save(voxcone.folder / "flats.npy", flats)
    np.save(voxcone.folder / "darks.npy", darks)
    options = {"flat": "flats.npy", "dark": "darks.npy", "tilt": 2, "precision": precision}
    options |= {"rings": rings, **CORRECTIONS}
    whole = voxcone.volume_of(views, SMALL, **options)
    for split in ({"slab_slices": 1}, {"slab_slices": 7, "devices": "0,0"}):
        cut = voxcone.volume_of(views, SMALL, **options, **split)
        assert cut.report["slabs"] >= 3
        assert same(cut.data, whole.data, precision)
        assert cut.report["bad-pixels"] == whole.report["bad-pixels"] == 10


@pytest.mark.parametrize("output", READERS)
def test_parts_in_any_order(voxcone: Program, scan: Path, output: str) -> None:
    expected = voxcone.volume(scan, precision=PRECISION).data
    for part, missing in (("3/3", 13), ("1/3", 7), ("3/3", 7), ("2/3", 0)):
        assert not (voxcone.folder / output).exists()
        outcome = voxcone.reconstruct(scan, output, part=part, precision=PRECISION)
        report = outcome.succeeded().report
        assert report["missing-slices"] == missing or (BACKEND != "cpu" and missing)
    assert same(READERS[output](voxcone.folder / output).data, expected)
    assert not list(voxcone.folder.glob(".*"))


def test_parts_at_once_and_more_of_them_than_slices(voxcone: Program, scan: Path) -> None:
    options = {"slices": "8:13", "precision": PRECISION}
    expected = voxcone.volume(scan, **options).data
    with ThreadPoolExecutor(7) as pool:
        parts = [f"{k}/7" for k in range(1, 8)]
        for outcome in pool.map(lambda k: voxcone.reconstruct(scan, part=k, **options), parts):
            outcome.succeeded()
    assert same(np.load(voxcone.folder / "out.npy"), expected)
    assert not list(voxcone.folder.glob(".*"))


@pytest.mark.parametrize("output", ["out.npy", "out.zarr", "out/"])
def test_a_late_part_with_no_slices_leaves_the_output_alone(
    voxcone: Program, scan: Path, output: str
) -> None:
    """Of seven parts, the first and the fourth get none of five slices."""
    for part in (7, 6, 5, 3, 2):
        voxcone.reconstruct(scan, output, slices="8:13", part=f"{part}/7").succeeded()
    whole = voxcone.files()
    assert voxcone.folder / output in whole
    for part in (4, 1):
        late = voxcone.reconstruct(scan, output, slices="8:13", part=f"{part}/7").succeeded()
        assert late.report["part-slices"] == 0 and "has no slices" in late.stderr
        assert voxcone.files() == whole
    voxcone.refuses(scan, "exists already", output=output, slices="8:13", part="2/7")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("part", "0/3", "K/N"),
        ("part", "4/3", "K/N"),
        ("memory", "12X", "512M"),
        ("memory", "1,5G", "512M"),
        ("memory", "-1G", "512M"),
        ("devices", "0,31", "device 31"),
        ("devices", "0;1", "0,1"),
    ],
)
def test_bad_values(voxcone: Program, scan: Path, name: str, value: str, cause: str) -> None:
    voxcone.refuses(scan, name, cause, **{name: value})


def test_info_prints_the_plan(voxcone: Program, scan: Path) -> None:
    options = {"size": 512, "voxel_size": 0.06, "backend": "cpu"}
    for cap in ("192M", "192 MiB", "0.1875g", 192 << 20):
        report = voxcone.run("info", scan, memory=cap, **options).succeeded().report
        assert report["memory"] == 192 << 20 >= report["host-memory"]
    assert report["slabs"] * report["slab-slices"] >= 512 > 3 * report["slab-slices"]


def peak(voxcone: Program, *arguments: object) -> int:
    """The peak resident memory of a run. A forked child would start from this process's."""
    command = ["/usr/bin/time", "--format=%M", PROGRAM, "reconstruct", *map(str, arguments)]
    done = subprocess.run(command, cwd=voxcone.folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return int(done.stderr.split()[-1]) << 10


unsanitized = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan takes memory too")


@unsanitized
@pytest.mark.parametrize("output", READERS)
def test_the_cap_holds_for_every_format(voxcone: Program, scan: Path, output: str) -> None:
    options = {"size": "384,384,192", "voxel_size": 0.1, "backend": "cpu"}  # 108 MiB
    assert peak(voxcone, scan, "-o", output, *flags(memory="40M", **options)) <= 1.1 * (40 << 20)


@unsanitized
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"center": "auto", "tilt": "auto", "output_type": "uint8"},
        {**CORRECTIONS, "rings": "sort", "beam_hardening": "auto"},
    ],
    ids=["plain", "survey", "corrections"],
)
def test_the_least_cap_does(voxcone: Program, scan: Path, options: dict[str, object]) -> None:
    options = {"size": "1024,1024,6", "voxel_size": 0.04, "backend": "cpu", **options}
    error = voxcone.refuses(scan, "memory 4M", memory="4M", **options).report["error"]
    least = int(re.findall(r"least that will do is (\d+)M", error)[0])
    voxcone.refuses(scan, f"is {least}M", memory=f"{least - 1}M", **options)
    used = peak(voxcone, scan, "-o", "out.zarr", *flags(memory=f"{least}M", **options))
    assert used <= 1.1 * (least << 20)


def test_parts_may_name_one_report_and_dot(voxcone: Program, scan: Path) -> None:
    options = {"report": "run.html", "dot": "run.dot"}
    for name in options.values():
        (voxcone.folder / name).write_text("older")
        voxcone.refuses(scan, name, part="1/2", codes=(1, 2), **options)
        (voxcone.folder / name).unlink()
    for part in ("1/2", "2/2"):
        voxcone.reconstruct(scan, part=part, **options).succeeded()
    assert {path.name for path in voxcone.folder.iterdir()} == {
        "scan",
        "out.npy",
        *options.values(),
    }
