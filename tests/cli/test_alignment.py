"""`align`: finding each view's move. The truth is the move that the exact views were made with."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from measure import blur, difference
from motions import (
    apart_from_a_move,
    bench,
    error_of,
    grainy,
    move_pictures,
    noisy,
    project_moved,
    read_measured,
    rings_of,
    rms,
    wander,
)
from program import Outcome, Program, write_ini
from projector import Array, Ellipsoid, Geometry, Phantom, turn
from samples import counts, measured, write_series

BODY, TALL = grainy(grains=24), grainy(1, 300, 30, 50)
WIDE = bench(128, 96, 90)
SCANS = {
    "cone": (replace(WIDE, tilt=0.8), BODY),
    "parallel": (bench(parallel=True, angles=turn(90, 180)), BODY),
    "short": (replace(WIDE, angles=turn(90, 205)), BODY),
    "offset": (replace(WIDE, columns=84, column_shift=-22), BODY),
    "tall": (WIDE, TALL),
    "helix": (replace(WIDE, rows=48, feed=20, angles=turn(160, 720)), TALL),
}
SMALL = bench(64, 48, 72, column_shift=1.3)
QUICK = {"align": "shifts", "align_width": 32}


@cache
def moving(geometry: Geometry, phantom: Phantom = BODY, drift: float = 4, jitter: float = 1.2):
    shifts = wander(len(geometry.angles), drift, jitter)
    return noisy(project_moved(phantom, geometry, shifts)), shifts


def calibrate(voxcone: Program, views: Array, geometry: Geometry, **options: object) -> Outcome:
    np.save(voxcone.folder / "views.npy", views.astype(np.float32))
    np.savetxt(voxcone.folder / "angles.txt", geometry.angles)
    stated = {**geometry.options(), "angles": "angles.txt", "input_kind": "attenuation"}
    return voxcone.run("calibrate", "views.npy", **{**stated, "align": "shifts", **options})


def write_scan(voxcone: Program, views: Array, name: str = "scan"):
    """Files of counts, with the axis left to be measured."""
    write_series(voxcone.folder / name, counts(views))
    keys = {"sod": SMALL.sod, "sdd": SMALL.sdd, "pixel_size": 2, "white_level": 60000}
    return write_ini(voxcone.folder / name / "scan.ini", projections="view_*.tif", arc=360, **keys)


@pytest.mark.parametrize("name", SCANS)
def test_jitter_on_a_drift_is_found(voxcone: Program, name: str) -> None:
    geometry, phantom = SCANS[name]
    views, shifts = moving(geometry, phantom)
    outcome = calibrate(voxcone, views, geometry, center="auto").succeeded()
    assert error_of(outcome.report, geometry, shifts).max() < 0.1
    assert not outcome.warnings


def test_a_far_drift_under_rings_and_a_changing_source(voxcone: Program) -> None:
    views, shifts = moving(WIDE, drift=0.1 * WIDE.columns)
    random = np.random.default_rng(3)
    views = views + random.normal(0, 0.05, views.shape[1:]) + random.normal(0, 0.03, WIDE.columns)
    views += random.normal(0, 0.02, (len(views), 1, 1))
    report = calibrate(voxcone, views, WIDE, align_width=56).succeeded().report
    assert np.abs(shifts).max() > 0.05 * WIDE.columns
    assert error_of(report, WIDE, shifts).max() < 0.1


def test_the_least_shifts_are_reported(voxcone: Program) -> None:
    views, shifts = moving(SMALL, drift=2, jitter=0.6)
    free = calibrate(voxcone, views, SMALL, center="auto", **QUICK).succeeded().report
    found = np.array(free["view-shifts"])
    assert np.allclose(apart_from_a_move(found, SMALL.angles), found, atol=0.002)
    assert found.mean(axis=0) == pytest.approx(0, abs=0.001)
    assert free["center"] == pytest.approx(SMALL.center + shifts[:, 0].mean(), abs=0.05)
    held = calibrate(voxcone, views, SMALL, center=SMALL.center - 1, **QUICK).succeeded().report
    assert held["center"] == pytest.approx(SMALL.center - 1, abs=1e-9)
    assert np.allclose(
        held["view-shifts"], np.add(found, (free["center"] - held["center"], 0)), atol=0.1
    )


def test_poses(voxcone: Program) -> None:
    shifts, random = wander(90), np.random.default_rng(5)
    rolls, errors = random.normal(0, 0.5, 90), random.normal(0, 1, 90)
    views = noisy(project_moved(BODY, WIDE, shifts, rolls + 0.7, errors))
    report = calibrate(voxcone, views, WIDE, align="poses", tilt="auto").succeeded().report
    assert error_of(report, WIDE, shifts).max() < 0.1
    assert rms(np.add(report["view-rolls"], report["tilt"]) - rolls - 0.7) < 0.15
    assert np.std(report["view-angle-errors"] - errors) < 0.3
    for key in "view-rolls", "view-angle-errors":
        assert np.mean(report[key]) == pytest.approx(0, abs=1e-3)


def test_a_still_scan_stays_as_it_is(voxcone: Program) -> None:
    scan = write_scan(voxcone, moving(SMALL, drift=0, jitter=0)[0])
    aligned = voxcone.volume(scan, **QUICK)
    assert aligned.warnings.keys() == {"alignment-dropped"}
    assert not np.any(aligned.report["view-shifts"])
    assert np.array_equal(aligned.data, voxcone.volume(scan).data)


def test_what_does_not_show_keeps_its_start(voxcone: Program) -> None:
    rod = (Ellipsoid(0.02, (3, 2, 0), (18, 18, 1e4)),)
    views, shifts = moving(SMALL, rod, 2, 0.6)
    outcome = calibrate(voxcone, views, SMALL, **QUICK).succeeded()
    assert "up and down" in outcome.warnings["undetermined"]
    assert not np.array(outcome.report["view-shifts"])[:, 1].any()
    assert error_of(outcome.report, SMALL, shifts)[0] < 0.1

    ball = (Ellipsoid(0.02, (0, 0, 0), (18, 18, 15)),)
    outcome = calibrate(
        voxcone, moving(SMALL, ball, 2, 0.6)[0], SMALL, align="poses", align_width=32
    )
    assert "errors in angle" in outcome.succeeded().warnings["undetermined"]
    assert not any(outcome.report["view-angle-errors"])


@pytest.mark.parametrize("level", [0, 0.01], ids=["blank", "noise"])
def test_nothing_is_found_in_nothing(voxcone: Program, level: float) -> None:
    views = np.random.default_rng(0).normal(0, level, (72, 48, 64))
    found = voxcone.volume_of(views, SMALL, **QUICK)
    assert found.warnings.keys() >= {"undetermined", "alignment-dropped"}
    assert not np.any(found.report["view-shifts"])


def test_a_blank_view_stays_with_its_neighbours(voxcone: Program) -> None:
    views, shifts = moving(SMALL, drift=2, jitter=0.6)
    scan = write_scan(voxcone, np.where(np.arange(72)[:, None, None] == 20, 0, views))
    found = voxcone.volume(scan, **QUICK)
    for code in "alignment-uncertain", "blank-views":
        assert "`skip-views 20`" in found.warnings[code]
    assert found.report["tilt"] == pytest.approx(0, abs=0.3)
    errors = np.add(found.report["view-shifts"], [found.report["center"] - SMALL.center, 0])
    errors = apart_from_a_move(errors - shifts, SMALL.angles)
    assert np.abs(errors[20]).max() < 2
    assert rms(np.delete(errors, 20, axis=0)).max() < 0.15


def test_one_row(voxcone: Program) -> None:
    fan = replace(WIDE, rows=1)
    shifts = wander(90) * (1, 0)
    outcome = calibrate(voxcone, project_moved(grainy(0, 18, 1, 12), fan, shifts), fan).succeeded()
    assert error_of(outcome.report, fan, shifts).max() < 0.1
    assert "up and down" in outcome.warnings["undetermined"]


@pytest.mark.parametrize("align", ["shifts", "poses"])
def test_what_is_found_can_be_fed_back(voxcone: Program, align: str) -> None:
    views, shifts = moving(SMALL, drift=2, jitter=0.6)
    scan, options = write_scan(voxcone, views), {**QUICK, "align": align, "skip_views": "5"}
    aligned = voxcone.volume(scan, **options)
    assert not aligned.warnings
    voxcone.run("calibrate", scan, write_ini="found.ini", **options).succeeded()
    again = voxcone.volume("found.ini")
    assert "view-shifts" not in again.report
    assert np.array_equal(again.data, aligned.data)
    voxcone.run("calibrate", scan, write_ini="found.ini", **options).failed("found.ini", "force")

    rest = shifts - apart_from_a_move(shifts, SMALL.angles)
    still = voxcone.volume(write_scan(voxcone, project_moved(BODY, SMALL, rest), "still"))
    for volume, least, most in (aligned, 0, 0.025), (voxcone.volume(scan), 0.05, 1):
        assert least < difference(blur(volume.data), blur(still.data)) < most


def test_an_ini_file_is_kept_if_its_tables_cannot_be_written(voxcone: Program, scan) -> None:
    np.savetxt(voxcone.folder / "found-shifts.txt", np.zeros((24, 2)))
    (voxcone.folder / "found.ini").write_text("[scan]\n")
    before, options = voxcone.files(), {"write_ini": "found.ini", "force": True, **QUICK}
    outcome = voxcone.run("calibrate", scan, shifts="found-shifts.txt", **options)
    assert "alignment-gain" not in outcome.failed("found-shifts.txt", "input").report
    assert voxcone.files() == before


def test_the_axis_of_vectors_that_climb_can_be_fed_back(voxcone: Program) -> None:
    helix = replace(SMALL, rows=32, feed=20, angles=turn(96, 720))
    views = project_moved(BODY, helix, np.tile([0.8, 0], (96, 1)))
    found = voxcone.volume_of_vectors(views, helix, center="auto")
    assert found.report["center"] == pytest.approx(helix.center + 0.8, abs=0.1)
    options = {"vectors": "vectors.txt", "input_kind": "attenuation", "center": "auto"}
    voxcone.run("calibrate", "views.npy", write_ini="found.ini", **options).succeeded()
    assert np.array_equal(voxcone.volume("found.ini").data, found.data)


def test_the_memory_for_aligning_is_planned(voxcone: Program) -> None:
    np.save(voxcone.folder / "views.npy", np.zeros((90, 96, 128), np.uint8))
    options = {**WIDE.options(), "arc": 360, "align": "shifts", "threads": 1}
    refusal = voxcone.refuses("views.npy", "`align-width`", memory="1M", **options)
    least = int(re.search(r"needs (\d+)M", refusal.report["error"])[1])
    planned = voxcone.run("info", "views.npy", **options).succeeded().report["host-memory"]
    assert least - 1 < planned / 2**20 <= least
    voxcone.run("info", "views.npy", memory=f"{least - 1}M", align_width=48, **options).succeeded()


def test_parts_and_previews_measure_once(voxcone: Program) -> None:
    scan = write_scan(voxcone, moving(SMALL, drift=2, jitter=0.6)[0])
    exact = {"precision": "exact", **QUICK}
    whole = voxcone.volume(scan, threads=1, **exact)
    for part in 1, 2:
        report = (
            voxcone.reconstruct(scan, "parts.npy", part=f"{part}/2", **exact).succeeded().report
        )
        assert ("alignment-gain" in report) == (part == 1)
        assert report["view-shifts"] == whole.report["view-shifts"]
    assert np.array_equal(np.load(voxcone.folder / "parts.npy"), whole.data)
    shown = voxcone.run("preview", scan, "-o", "look.png", **QUICK).succeeded()
    assert shown.report["alignment-gain"] == whole.report["alignment-gain"]


def test_the_page_shows_the_motion(voxcone: Program) -> None:
    scan = write_scan(voxcone, moving(SMALL, drift=2, jitter=0.6)[0])
    report = voxcone.reconstruct(scan, "out.mha", report="run.html", **QUICK).succeeded().report
    page = (voxcone.folder / "run.html").read_text()
    run = json.loads(re.search(r'(?<=id="run">).*?(?=</script>)', page)[0])
    assert run["motion"]["view-shifts"] == pytest.approx(np.ravel(report["view-shifts"]))
    before, after = run["motion"]["slices"]["planes"]
    assert before["codes"] != after["codes"]
    assert "--align shifts" in run["command"] and "--center" not in run["command"]
    assert b"view-shifts" not in (voxcone.folder / "out.mha").read_bytes()


def test_the_page_of_a_stack_shows_the_first_scans_motion(voxcone: Program) -> None:
    scans = [write_scan(voxcone, moving(SMALL, drift=2, jitter=0.6)[0], name) for name in "ab"]
    options = {"heights": "0,30", "stack_shifts": 0, "stack_turns": 0, "report": "run.html"}
    options |= {"align": "shifts", "align_width": 24, "center": SMALL.center, "tilt": 0}
    report = voxcone.run("reconstruct", *scans, "-o", "out.npy", **options).succeeded().report
    page = (voxcone.folder / "run.html").read_text()
    motion = json.loads(re.search(r'(?<=id="run">).*?(?=</script>)', page)[0])["motion"]
    assert motion["view-shifts"] == pytest.approx(np.ravel(report["view-shifts-1"]))
    before, after = motion["slices"]["planes"]
    assert before["codes"] != after["codes"]


def test_a_live_run_cannot_align(voxcone: Program, scan) -> None:
    voxcone.refuses(scan, "align shifts", "whole scan", watch=True, expect_views=24, **QUICK)


@pytest.mark.parametrize("name", ["cone-bones", "cone-cylinder"])
def test_measured_scans_with_shifts_added(voxcone: Program, name: str) -> None:
    """What is fixed to the detector stays in its pixels. The scans' own motion is taken off."""
    views, geometry = read_measured(measured(name))
    shifts = wander(len(views))
    own = calibrate(voxcone, views, geometry).succeeded().report
    moved = move_pictures(views - rings_of(views), shifts) + rings_of(views)
    found = calibrate(voxcone, moved, geometry).succeeded().report
    assert error_of(found, geometry, shifts + own["view-shifts"]).max() < 0.1
