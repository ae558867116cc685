"""Scans that climb stream: under a small cap, and in a live run while the scanner writes."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import cache

import h5py
import numpy as np
import pytest
import tifffile

from helices import BODY
from phantoms import MU
from program import BACKEND, HANG, PROGRAM, flags, write_ini
from projector import Ellipsoid, Geometry, project, turn
from samples import WHITE, counts, write_series
from test_limits import METER
from test_slabs import unsanitized
from test_watch import assert_same, put, watching

# A view sees 16 slices of 2 mm. The sample differs from one height to the next.
BENCH = Geometry(columns=32, rows=16, sod=160, sdd=320, pitch=(4.0, 4.0))
SAMPLE = (
    BODY,
    *(Ellipsoid(MU, (9 * np.cos(k), 9 * np.sin(k), 21 * k), (7, 7, 7)) for k in range(-6, 7)),
)
TURNS, EACH = 8, 30
COUNT = TURNS * EACH
UP = replace(BENCH, angles=turn(COUNT, 360 * TURNS), feed=28)
SCANS = {
    "up": UP,
    "down": replace(UP, feed=-28),
    "stack": replace(UP, feed=0, lifts=tuple(np.repeat(24.0 * np.arange(TURNS) - 84, EACH))),
}
LIVE = {"expect_views": COUNT}


@cache
def views(kind="up"):
    return counts(project(SAMPLE, SCANS[kind]))


def describe(voxcone, kind="up"):
    """A scan.ini in a folder that has no images yet."""
    np.savetxt(voxcone.folder / "vectors.txt", SCANS[kind].vectors())
    stated = SCANS[kind].options() | {"arc": 360 * TURNS}
    stated = {"vectors": "../vectors.txt"} if kind == "stack" else stated
    return write_ini(voxcone.folder / "live/scan.ini", projections=".", white_level=WHITE, **stated)


def ordinary(voxcone, scan, **options):
    return voxcone.volume(scan, precision="exact", **options).data


def marks(watcher, least, name="out.npy"):
    """Waits until the resume record has that many slices marked, and gives them all."""
    record, deadline = watcher.folder / f".{name}.resume", time.monotonic() + HANG
    while True:
        lines = record.read_text().splitlines() if record.exists() else []
        if len(lines) > 1 and lines[1].count("1") >= least:
            assert not (watcher.folder / name).exists()
            return json.loads(lines[0]), np.array([digit == "1" for digit in lines[1][1:]])
        assert watcher.process.poll() is None, watcher.process.communicate()[1]
        assert time.monotonic() < deadline
        time.sleep(0.01)


def leftovers(voxcone):
    return [path.name for path in voxcone.folder.rglob(".*")]


def resumes(voxcone, scan, stopped):
    assert not (voxcone.folder / "out.npy").exists()
    volume = voxcone.volume(scan, resume=True, precision="exact")
    assert volume.report["resumed-slices"] == stopped.report["finished-slices"] >= 48
    assert_same(volume.data, ordinary(voxcone, scan, tilt=0))
    assert not leftovers(voxcone)


def least_memory(voxcone, scan, **options):
    refusal = voxcone.reconstruct(scan, watch=True, memory="1M", **LIVE, **options)
    return int(refusal.failed("the least").report["error"].split()[-1].rstrip("M"))


@pytest.mark.parametrize("kind", SCANS)
def test_slices_are_on_the_disk_while_the_scan_goes_on(voxcone, kind):
    scan = describe(voxcone, kind)
    with watching(voxcone, scan, **LIVE) as watcher:
        put(scan, range(COUNT // 2), views=views(kind))
        header, done = marks(watcher, 32)
        assert done[-1 if kind == "down" else 0] and not done[0 if kind == "down" else -1]
        early = np.fromfile(
            voxcone.folder / ".out.npy.partial", "f4", offset=header["voxel-offset"]
        )
        watcher.await_picture()
        put(scan, range(COUNT // 2, COUNT), views=views(kind))
        outcome = watcher.outcome().succeeded()
    volume = np.load(voxcone.folder / "out.npy")
    assert outcome.report["finished-slices"] == len(volume) and "write: " in outcome.stderr
    assert np.array_equal(early.reshape(volume.shape)[done], volume[done])
    assert abs(volume[10:-10, 15:17, 5:7].mean() / MU - 1) < 0.02
    (voxcone.folder / "out.npy").unlink()
    assert_same(volume, ordinary(voxcone, scan))
    assert not leftovers(voxcone)


@pytest.mark.parametrize("order", ["forward", "backward", "shuffled"])
def test_files_come_in_any_order_under_the_least_cap(voxcone, order):
    """Not even the slices that one view sees have room, so files are read again."""
    scan, box = describe(voxcone), {"size": (192, 192, 100), "voxel_size": 2}
    put(scan, [0, 1, COUNT - 1], views=views())
    cap = least_memory(voxcone, scan, precision="exact", **box) + 1
    rest = np.arange(2, COUNT - 1)
    rest = {"forward": rest, "backward": rest[::-1], "shuffled": 2 + (rest * 100) % len(rest)}[
        order
    ]
    with watching(voxcone, scan, memory=f"{cap}M", **LIVE, **box) as watcher:
        put(scan, rest[:150], views=views())
        watcher.await_picture()
        put(scan, rest[150:], views=views())
        report = watcher.outcome().succeeded().report
    assert report["slab-slices"] < 16 or BACKEND != "cpu"  # a GPU holds the slabs itself
    assert report["restarts"] == 0
    volume = np.load(voxcone.folder / "out.npy")
    (voxcone.folder / "out.npy").unlink()
    assert_same(volume, ordinary(voxcone, scan, **box))


def test_a_missing_file_holds_up_only_the_slices_that_need_it(voxcone):
    scan = describe(voxcone)
    with watching(voxcone, scan, **LIVE) as watcher:
        put(scan, [0, 1, *range(3, COUNT)], views=views())
        assert not marks(watcher, 64)[1][0]
        watcher.process.send_signal(signal.SIGINT)
        stopped = watcher.outcome()
    assert stopped.code == 1 and "--resume" in stopped.stderr
    put(scan, [2], views=views())
    resumes(voxcone, scan, stopped)


def test_a_watch_that_is_killed_leaves_nothing_to_resume(voxcone):
    scan = describe(voxcone)
    with watching(voxcone, scan, **LIVE) as watcher:
        put(scan, range(COUNT // 2), views=views())
        marks(watcher, 32)
        watcher.process.kill()
        watcher.process.wait()
    put(scan, range(COUNT // 2, COUNT), views=views())
    volume = voxcone.volume(scan, resume=True, precision="exact")
    assert not volume.report.get("resumed-slices") and not leftovers(voxcone)
    assert_same(volume.data, ordinary(voxcone, scan))


def test_what_is_finished_outlasts_the_quiet_time(voxcone):
    scan = describe(voxcone)
    scan.write_text(scan.read_text().replace("tilt = 0.0\n", ""))  # so it would be measured
    put(scan, range(150), views=views())
    stopped = voxcone.reconstruct(scan, watch=True, quiet_time=0.1, precision="exact", **LIVE)
    stopped.failed("missing: 150 to 239", codes=(1,))
    put(scan, range(149, COUNT), views=views())  # no finished slice needs the last that came

    voxcone.refuses(scan, "`smooth`", resume=True, precision="exact", smooth=1)
    used = scan.parent / "run7_0020.tif"
    before = used.stat()
    used.touch()
    voxcone.refuses(scan, "files that it used have changed", resume=True, precision="exact")
    os.utime(used, ns=(before.st_atime_ns, before.st_mtime_ns))
    resumes(voxcone, scan, stopped)


def test_slices_of_a_view_that_changes_are_made_again(voxcone):
    scan = describe(voxcone)
    put(scan, range(COUNT), views=views())
    expected = ordinary(voxcone, scan)
    (scan.parent / f"run7_{COUNT - 1:04}.tif").unlink()
    put(scan, [20], views=views()[:, :, ::-1])
    with watching(voxcone, scan, **LIVE) as watcher:
        marks(watcher, 64)
        put(scan, [20, COUNT - 1], views=views())
        assert watcher.gives(expected).report["restarts"] == 1


@pytest.mark.parametrize("name", ["out.tif", "out.h5", "slices/"])
def test_formats_choices_of_views_and_bad_frames(voxcone, name):
    """The output lies among the views."""
    scan, spoiled = describe(voxcone), views().copy()
    spoiled[100] = spoiled[99]  # which stands in for it
    write_series(scan.parent, spoiled)
    options = {"use_views": "10:230", "output_type": "uint16", "output_range": (-MU, 3 * MU)}
    options["precision"] = "exact"
    voxcone.reconstruct(scan, "whole.npy", **options).succeeded()
    tifffile.imwrite(scan.parent / "view_0100.tif", spoiled[100] // 10)
    outcome = voxcone.reconstruct(
        scan, f"live/{name}", watch=True, quiet_time=2, **LIVE, **options
    ).succeeded()
    assert "view 100," in outcome.warnings["bad-views"] and outcome.report["slabs"] > 4
    path = scan.parent / name
    if name == "out.h5":
        with h5py.File(path) as file:
            volume = next(iter(file.values()))[...]
    else:
        volume = tifffile.imread(sorted(path.glob("*.tif")) if path.is_dir() else path)
    difference = volume.astype(float) - np.load(voxcone.folder / "whole.npy")
    assert np.abs(difference).max() <= 1
    assert not leftovers(voxcone)


@unsanitized
@pytest.mark.parametrize("live", [False, True])
def test_memory_does_not_grow_with_the_length(voxcone, live):
    """The longer volume has 157 MB as floats. The picture of a live run grows, to a limit."""
    peaks = []
    for turns in (4, 40):
        folder = voxcone.folder / str(turns)
        write_series(folder, np.tile(views()[:EACH:2], (turns, 1, 1)))
        options = UP.options() | {"arc": 360 * turns, "white_level": WHITE, "backend": "cpu"}
        options |= {"size": (256, 256, 15 * turns), "voxel_size": 2, "threads": 2}
        options |= {"output_type": "uint8", "output_range": (-MU, 3 * MU)}
        options |= {"watch": True, "expect_views": 15 * turns} if live else {"memory": "32M"}
        command = [PROGRAM, "reconstruct", folder, "-o", f"{folder}.npy", *flags(**options)]
        done = subprocess.run(
            [sys.executable, "-c", METER, *command], capture_output=True, text=True, check=True
        )
        code, _, peak = done.stdout.split()[-3:]
        assert code == "0", done.stderr
        peaks.append(int(peak) << 10)
    assert peaks[1] < peaks[0] + (12 << 20)
    assert live or peaks[1] < 32 << 20
