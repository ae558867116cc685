"""Stacked scans become one volume. The truth is the phantom, and the places that made the views."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

import test_mpi
from measure import Volume
from program import BACKEND, Outcome, Program
from projector import Array, Ellipsoid, sample, turn
from samples import SMALL, counts
from scanners import skyscan, waygate
from stacks import MU, PARTS, ROD, SAMPLE, VOXEL, Part, benched, integrals, write_stack

PLACES = {
    "heights": tuple(part.height for part in PARTS),
    "stack_shifts": tuple(x for part in PARTS for x in part.shift),
    "stack_turns": tuple(part.turn for part in PARTS),
}
EXACT = {**PLACES, "precision": "exact"}


def join(voxcone: Program, names: list[str], output: str = "out.npy", **options: object) -> Outcome:
    return voxcone.run("reconstruct", *names, "-o", output, backend=BACKEND, **options)


def volume(voxcone: Program, names: list[str], **options: object) -> Volume:
    outcome = join(voxcone, names, force=True, **options).succeeded()
    return Volume(np.load(voxcone.folder / "out.npy"), outcome.report, outcome.warnings)


def assert_placed(report: dict[str, object], parts: tuple[Part, ...]) -> None:
    heights = [part.height - parts[0].height for part in parts]
    assert report["heights"] == pytest.approx(heights, abs=0.2 * VOXEL)
    shifts = [x for part in parts for x in part.shift]
    assert report["stack-shifts"] == pytest.approx(shifts, abs=0.2 * VOXEL)
    assert report["stack-turns"] == pytest.approx([part.turn for part in parts], abs=0.3)


def assert_beads(found: Volume, low: float, high: float) -> None:
    """The centroid of each bead that stands alone is within 0.15 voxel."""
    z, y, x = np.meshgrid(*found.axes[::-1], indexing="ij")
    checked = 0
    for bead in SAMPLE[1:]:
        others = [np.linalg.norm(np.subtract(bead.centre, b.centre)) for b in SAMPLE[1:]]
        rim = np.hypot(*bead.centre[:2]) + bead.radii[0]
        if not low < bead.centre[2] < high or sorted(others)[1] < 6.5 or rim > 15.5:
            continue
        near = np.sqrt(sum((a - c) ** 2 for a, c in zip((x, y, z), bead.centre, strict=True)))
        weights = (found.data - MU) * (near < bead.radii[0] + VOXEL)
        centroid = [np.sum(weights * axis) / weights.sum() for axis in (x, y, z)]
        assert centroid == pytest.approx(bead.centre, abs=0.15 * VOXEL)
        checked += 1
    assert checked >= 8


def core(found: Volume) -> Array:
    """The voxels near the axis, where there is only the rod, [z][voxel], in the complete slices."""
    first, end = found.report["complete-slices"]
    return np.asarray(found.data[first:end][:, found.radius() < 7])


@pytest.fixture
def names(voxcone: Program) -> list[str]:
    return write_stack(voxcone.folder, PARTS)


def test_scans_that_differ_are_measured_and_joined(voxcone: Program) -> None:
    found = volume(voxcone, write_stack(voxcone.folder, PARTS, without=("center", "tilt")))
    assert not found.warnings
    assert_placed(found.report, PARTS)
    centers = [part.geometry.center for part in PARTS]
    assert found.report["center-by-scan"] == pytest.approx(centers, abs=0.1)
    assert found.axes[2][[0, -1]] == pytest.approx([-15, 56.9], abs=VOXEL)
    assert_beads(found, -11, 53)
    assert core(found).mean(axis=1) == pytest.approx(MU, rel=0.025)


def test_downward_and_at_any_angle(voxcone: Program) -> None:
    parts = (Part(41.9), Part(20.3, (2, -1.5), 137))
    found = volume(voxcone, write_stack(voxcone.folder, parts))
    assert not found.warnings
    assert_placed(found.report, parts)


def test_no_seam_in_value_or_noise(voxcone: Program, precision: str) -> None:
    """The second scan is 4% too dense, so a plain cut would leave a step of that size."""
    parts = (Part(0), Part(20.3))
    options = {"heights": (0, 20.3), "stack_shifts": 0, "stack_turns": 0, "precision": precision}
    write_stack(voxcone.folder / "dense", parts, (ROD._replace(value=1.04 * MU),), photons=0)
    clean = write_stack(voxcone.folder, parts, (ROD,), photons=0)
    means = core(volume(voxcone, [clean[0], "dense/part1"], **options)).mean(axis=1) / MU
    assert means[[10, -10]] == pytest.approx([1, 1.04], abs=0.005)
    assert np.abs(np.diff(means)).max() < 0.01

    exact = volume(voxcone, clean, **options)
    noisy = volume(voxcone, write_stack(voxcone.folder, parts, (ROD,), photons=2000), **options)
    noise = (noisy.data - exact.data)[:, exact.radius() < 16].std(axis=1)
    joint = np.abs(exact.axes[2] - 10.15) < 1.6  # where a mean of the two would have 0.71 of it
    beside = np.abs(np.abs(exact.axes[2] - 10.15) - 5.5) < 1.6
    assert noise[joint].mean() == pytest.approx(noise[beside].mean(), rel=0.07)


def test_each_voxel_is_from_a_scan_that_sees_it_whole(voxcone: Program) -> None:
    """In a cone of 10 degrees, each scan alone is far too low at the rim of the joint."""
    wide = benched(sod=85.0, sdd=170.0)
    names = write_stack(
        voxcone.folder, (Part(0, geometry=wide), Part(23, geometry=wide)), (ROD,), 0
    )
    found = volume(voxcone, names, heights=(0, 23), stack_shifts=0, stack_turns=0)
    rim = found.data[np.abs(found.axes[2] - 11.5) < 8][:, np.abs(found.radius() - 14) < 1]
    assert rim.mean(axis=1) == pytest.approx(MU, rel=0.01)


DISCS = (ROD, *(Ellipsoid(0.03, (0, 0, z), (12, 12, 1.5)) for z in range(-18, 42, 6)))


@pytest.mark.parametrize(
    ("step", "phantom", "cause"),
    [(20.3, (ROD,), "nothing in it changes"), (36, SAMPLE, "too little"), (20.3, DISCS, "repeats")],
    ids=["plain", "apart", "periodic"],
)
def test_an_overlap_that_cannot_tell(voxcone: Program, step: float, phantom, cause: str) -> None:
    names = write_stack(voxcone.folder, (Part(0), Part(step)), phantom)
    outcome = join(voxcone, names).failed("part0 and part1", cause, "`heights`", codes=(1,))
    assert "undetermined" in outcome.warnings
    assert not (voxcone.folder / "out.npy").exists()


def test_a_plain_joint_takes_the_step_of_the_others(voxcone: Program) -> None:
    phantom = tuple(part for part in SAMPLE if part.centre[2] > 20 or part is ROD)
    found = volume(voxcone, write_stack(voxcone.folder, (Part(0), Part(21), Part(42)), phantom))
    assert "part0 and part1" in found.warnings["undetermined"]
    assert found.report["heights"] == pytest.approx([0, 21, 42], abs=0.2 * VOXEL)


def test_given_heights_are_kept_and_checked(voxcone: Program, names: list[str]) -> None:
    shuffled = tuple(PARTS[i] for i in (0, 2, 1))
    found = volume(voxcone, [names[i] for i in (0, 2, 1)], heights=(0, 41.9, 20.3))
    assert not found.warnings and found.report["heights"] == [0, 41.9, 20.3]
    assert_placed(found.report, shuffled)
    wrong = volume(voxcone, names[:2], heights=(0, 21.5))
    assert "20.3" in wrong.warnings["heights-contradicted"].replace("20.29", "20.3")
    apart = volume(voxcone, names[:2], heights=(0, 33), stack_shifts=0, stack_turns=0)
    assert "do not meet" in apart.warnings["stack-gap"]


@pytest.mark.parametrize("offset", [(0, 0, 90), (0, 0, -40), (60, 0, 20), (0, 0, 50)])
def test_a_box_that_no_scan_sees_is_warned_of(
    voxcone: Program, names: list[str], offset: tuple[int, int, int]
) -> None:
    found = volume(voxcone, names, size=(8, 8, 4), offset=offset, **PLACES)
    assert ("empty-volume" in found.warnings) == (not found.data.any()) == (offset[2] != 50)


def test_caps_crops_and_parts_give_the_same_voxels(voxcone: Program, names: list[str]) -> None:
    fine = {**EXACT, "voxel_size": (0.2, 0.2, 4.0), "threads": 1, "use_views": "::6"}
    whole = volume(voxcone, names, **fine)
    refusal = join(voxcone, names, "no.npy", memory="2M", **fine).failed("the least that will do")
    least = refusal.report["error"].split()[-1]
    capped = volume(voxcone, names, memory=least, **fine)
    assert capped.report["slabs"] > whole.report["slabs"] or BACKEND != "cpu"  # a GPU holds them
    assert capped.report["host-memory"] <= int(least[:-1]) << 20
    same = {"atol": 0 if BACKEND == "cpu" else 2e-4 * MU, "rtol": 0}
    np.testing.assert_allclose(capped.data, whole.data, **same)
    crop = volume(voxcone, names, roi="100:150,3:200,4:15", **fine)
    np.testing.assert_allclose(crop.data, whole.data[4:15, 3:200, 100:150], **same)
    for part in "2/3", "3/3", "1/3":
        join(voxcone, names, "parts.npy", part=part, **fine).succeeded()
    np.testing.assert_allclose(np.load(voxcone.folder / "parts.npy"), whole.data, **same)


def test_a_resumed_run_measures_nothing_again(voxcone: Program) -> None:
    names = write_stack(voxcone.folder, PARTS[:2], without=("center",))
    options = {"precision": "exact", "output_type": "uint16", "beam_hardening": "auto"}
    whole = volume(voxcone, names, **options)
    join(voxcone, names, "late.npy", part="1/2", **options).succeeded()
    ini = voxcone.folder / names[1] / "scan.ini"
    text = ini.read_text()
    ini.write_text(text.replace("tilt = -0.4", "tilt = 0.4"))
    join(voxcone, names, "late.npy", resume=True, **options).failed("`scan 2` was")
    ini.write_text(text)
    report = join(voxcone, names, "late.npy", resume=True, **options).succeeded().report
    assert report["resumed-slices"] == len(whole.data) // 2
    for name in "heights", "stack-turns", "center-by-scan", "beam-hardening", "output-range":
        assert (report[name], report["origins"][name]) == (whole.report[name], "recorded")
    np.testing.assert_allclose(
        np.load(voxcone.folder / "late.npy"), whole.data, atol=BACKEND != "cpu" and 9
    )
    assert whole.report["clipped-voxels"] == 0


@test_mpi.pytestmark
def test_ranks_share_a_stack(voxcone: Program) -> None:
    names = write_stack(voxcone.folder, PARTS[:2], without=("center",))
    whole = volume(voxcone, names, precision="exact", output_type="int16")
    options = ["--precision=exact", "--output-type=int16", f"--backend={BACKEND}"]
    done = test_mpi.launch(voxcone, 2, "reconstruct", *names, "-o", "ranks.npy", *options)
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(
        np.load(voxcone.folder / "ranks.npy"), whole.data, atol=BACKEND != "cpu" and 9
    )


@pytest.mark.parametrize(
    "options",
    [
        {"method": "sirt", "iterations": 30, "bin": 2},
        {"method": "mbir", "bin": 2},
        {"rings": "sort", "smooth": 0.5},
    ],
)
def test_methods_and_corrections(voxcone: Program, names: list[str], options) -> None:
    found = volume(voxcone, names, **PLACES, **options)
    assert core(found).mean(axis=1)[2:-2] == pytest.approx(MU, rel=0.025)
    first, end = found.report["complete-slices"]
    truth = sample(SAMPLE, found.axes)[first:end]
    assert np.corrcoef(found.data[first:end].ravel(), truth.ravel())[0, 1] > 0.95


def test_the_other_commands(voxcone: Program, names: list[str]) -> None:
    report = voxcone.run("calibrate", *names[:2]).succeeded().report
    assert_placed(report, PARTS[:2])
    described = voxcone.run("info", *names, **PLACES).succeeded().report
    assert described["shape"] == [96, 64, 64]
    first, end = described["complete-slices"]
    assert 0 < first < 5 and 91 < end < 96  # the cone takes a little of each end
    voxcone.run("info", *names, write_ini="all.ini").failed("one scan")
    drawn = voxcone.run("preview", *names[:2], "-o", "a.png").succeeded()
    assert drawn.report["heights"] == report["heights"]
    voxcone.run("preview", *names, "-o", "b.png", vary="filter=hann,ram-lak", **PLACES).succeeded()
    join(voxcone, names, "v.tif", report="page.html", **PLACES).succeeded()
    assert (
        "part0 part1 part2 -o v.tif --heights 0,20.3,41.9"
        in (voxcone.folder / "page.html").read_text()
    )


def test_mistakes(voxcone: Program, names: list[str]) -> None:
    join(voxcone, names, heights=(0, 20)).failed("heights has 2 numbers", "3 scans need 3")
    join(voxcone, names, heights="0,x,3").failed("heights `0,x,3` is not understood")
    join(voxcone, names, heights="metadata").failed("part0 is not one of", "`auto`")
    join(voxcone, names[:1], stack_turns=3).failed("stack-turns is for stacked scans")
    join(voxcone, [*names, "absent"]).failed("absent")
    join(voxcone, names, feed=30).failed("part0", "climbs")
    join(voxcone, names, "part2/flat.npy", force=True, **PLACES).failed("flat.npy")
    for name in "ab":
        tifffile.imwrite(voxcone.folder / f"{name}.tif", np.ones((8, 8), np.uint16))
    join(voxcone, ["a.tif", "b.tif"]).failed("a.tif", "put a pattern in quotes")


def rewrite(folder: Path, pattern: str, height: float, phantom=SAMPLE) -> None:
    """Puts the long sample into a scanner's images."""
    views = counts(integrals(Part(height, geometry=VENDOR), phantom))
    for path, image in zip(sorted(folder.glob(pattern)), views, strict=True):
        tifffile.imwrite(path, image)


VENDOR = replace(SMALL, angles=turn(48))


@pytest.mark.parametrize("step", [16.5, -16.5])
def test_skyscan_parts_are_joined_whichever_way_the_stage_counts(
    voxcone: Program, step: float
) -> None:
    folder = voxcone.folder / "scan"
    for index in range(2):
        keys = {"Number of connected scans": 2, "Scanning position": f"{30 + 16.5 * index} mm"}
        keys |= {"Number Of Files": 48, "Rotation Step (deg)": 7.5}
        log = skyscan(folder, f"part_~0{index}", VENDOR, **keys)
        rewrite(folder, f"part_~0{index}0*.tif", 20 + step * index)
    shutil.copy(log, folder / "part_.log")
    assert "`heights metadata`" in voxcone.run("info", folder).warnings["connected-scans"]
    found = voxcone.volume(folder, heights="metadata")
    assert (found.report["heights"], found.warnings) == ([0, step], {})
    assert len(found.data) == 31
    log.unlink()
    voxcone.refuses(folder, "part_~01.log is not beside it", heights="metadata")


@pytest.mark.parametrize("apart", [False, True], ids=["together", "apart"])
def test_waygate_multiscans(voxcone: Program, apart: bool) -> None:
    top = voxcone.folder / "scan"
    for index in range(2):
        folder = top / f"turn{index + 9}" if apart else top
        path = waygate(folder, f"s{index + 9}_", VENDOR)
        text = path.read_text().replace("NumberImages=24", "NumberImages=48")
        path.write_text(f"{text}[Multiscan]\nActive=1\nNrScans=2\nDist=16.5\n")
        rewrite(folder, f"s{index + 9}_*.tif", 20 - 16.5 * index, (ROD,) if apart else SAMPLE)
    assert "`heights metadata`" in voxcone.run("info", folder).warnings["connected-scans"]
    for scan in top, path:
        found = voxcone.volume(scan, heights="metadata", center=15.5, tilt=0)
        assert found.report["heights"] == [0, 16.5 if apart else -16.5]
        assert found.warnings.keys() == ({"sign-unverified"} if apart else set())
