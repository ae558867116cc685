"""Calibration is right or says that it may not be, on the seeded scans of bench/specimens.py."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from program import PROGRAM, Outcome, Program
from projector import Array, Ellipsoid, Geometry, project, turn

sys.path.append(str(Path(__file__).parents[2] / "bench"))
import centers
import specimens
from specimens import Orbit, Scan, Solid, draw_scan, expose

HALF = Orbit("parallel 180°", parallel=True, arc=180)
SHORT = Orbit("cone 215°", parallel=False, arc=215)
FULL = Orbit("cone 360°", parallel=False, arc=360)


def scan_of(path: Orbit, *solids: Solid, **changes: object) -> Scan:
    scan = Scan(1, "", path, solids, views=120, rows=8, columns=96, center=50.3, photons=40000)
    return replace(scan, **changes)


def calibrate(voxcone: Program, scan: Scan, views: Array, **changes: object) -> Outcome:
    np.save(voxcone.folder / "views.npy", views)
    return voxcone.run("calibrate", "views.npy", tilt=0, **scan.options(), **changes)


def check(outcome: Outcome, scan: Scan, tolerance: float = 0.25) -> None:
    assert outcome.succeeded().report["center"] == pytest.approx(scan.center, abs=tolerance)
    assert outcome.warnings.keys() <= {"tilt-assumed"}


@pytest.mark.parametrize("path", [HALF, SHORT], ids=["parallel", "cone"])
def test_the_two_projectors_agree(path: Orbit) -> None:
    solids = Solid("cylinder", 0.02, (5, -8, 0), (30, 9), 1), Solid("ball", 0.1, (20, 9, 1), (3, 3))
    scan = scan_of(path, *solids, views=7, tilt=0.8)
    phantom = (
        Ellipsoid(0.02, (5, -8, 0), (30, 9, 1e7), np.degrees(1)),
        Ellipsoid(0.1, (20, 9, 1), (3, 3, 3)),
    )
    pitch = 1 if path.parallel else 2
    geometry = Geometry(96, 8, turn(7, path.arc), 400, 800, (pitch, pitch), 2.8, tilt=0.8)
    expected = project(phantom, replace(geometry, parallel=path.parallel))
    assert specimens.project(scan, np.array(geometry.angles)) == pytest.approx(expected, abs=1e-5)


def test_a_seeded_population(tmp_path: Path) -> None:
    results = [centers.calibrate(PROGRAM, draw_scan(seed), tmp_path) for seed in range(120, 160)]
    assert not [str(result) for result in results if result.verdict == "wrong, silent"]
    assert sum(result.verdict == "right" for result in results) >= 36


@pytest.mark.parametrize("path", [HALF, SHORT], ids=["half", "short"])
@pytest.mark.parametrize("shape", ["cylinder", "box"])
@pytest.mark.parametrize("degrees", [0, 8, 135])
def test_a_plate_off_the_axis(voxcone: Program, path: Orbit, shape: str, degrees: int) -> None:
    """Edge on, it leaves a ridge in the mean of the views, which is symmetric about the plate."""
    scan = scan_of(path, Solid(shape, 0.025, (-3, 7, 0), (33, 4), np.radians(degrees)))
    check(calibrate(voxcone, scan, expose(scan)), scan)


@pytest.mark.parametrize("degrees", [0, 2, 3])
def test_a_plate_that_fills_the_end_views_shows_no_axis(voxcone: Program, degrees: int) -> None:
    plate = Solid("box", 0.01, (0, 7, 0), (70, 8), np.radians(degrees))
    scan = scan_of(HALF, plate, photons=0)
    warnings = calibrate(voxcone, scan, expose(scan)).warnings
    assert warnings.keys() & {"center-uncertain", "center-not-found"}


@pytest.mark.parametrize("seed", [20073, 20481])
def test_the_smooth_bore_of_a_truncated_tube(tmp_path: Path, seed: int) -> None:
    assert centers.calibrate(PROGRAM, draw_scan(seed), tmp_path).verdict != "wrong, silent"


def test_the_centre_of_mass_serves_where_no_ray_is_seen_twice(voxcone: Program) -> None:
    scan = scan_of(HALF._replace(arc=170), Solid("cylinder", 0.03, (9, -12, 0), (22, 14), 1))
    outcome = calibrate(voxcone, scan, expose(scan)).succeeded()
    assert outcome.report["center"] == pytest.approx(scan.center, abs=0.1)


def test_both_centres_are_named_if_the_principles_disagree(voxcone: Program) -> None:
    """The end views are shifted by 2 pixels, as if the sample had been knocked and put back."""
    scan = scan_of(HALF, Solid("cylinder", 0.03, (0, 0, 0), (25, 25)), views=180)
    views = expose(scan)
    views[[0, 1, -2, -1]] = np.roll(views[[0, 1, -2, -1]], 2, axis=2)
    outcome = calibrate(voxcone, scan, views).succeeded()
    assert "centre of mass gives 50." in outcome.warnings["center-uncertain"]


def test_a_tubes_wall_is_not_the_axis_of_an_offset_scan(voxcone: Program) -> None:
    tube = (Solid("cylinder", v, (8, 3, 0), (r, r)) for v, r in [(0.015, 58), (-0.015, 48)])
    scan = scan_of(FULL, *tube, center=17.4, photons=10000)
    outcome = calibrate(voxcone, scan, expose(scan)).succeeded()
    assert outcome.report["center"] == pytest.approx(scan.center, abs=0.5)


@pytest.mark.parametrize("direction", ["normal", "reversed"])
def test_the_mass_shows_the_sense_of_a_round_sample(voxcone: Program, direction: str) -> None:
    scan = scan_of(SHORT._replace(arc=185), Solid("cylinder", 0.03, (2, 14, 0), (22, 22)), sod=250)
    report = calibrate(voxcone, scan, expose(scan), direction=direction).succeeded().report
    assert report["direction-check"] == ("confirmed" if direction == "normal" else "contradicted")
    assert report["center"] == pytest.approx(scan.center, abs=0.1)


def test_a_short_scans_centre_does_not_depend_on_threads(voxcone: Program) -> None:
    scan = scan_of(HALF, Solid("cylinder", 0.025, (4, 6, 0), (33, 3)), rows=24, photons=5000)
    reports = [calibrate(voxcone, scan, expose(scan), threads=n).report for n in (1, 3)]
    assert len({(report["center"], report["center-confidence"]) for report in reports}) == 1


@pytest.mark.parametrize("steps", [12, 15, 20])
def test_long_steps_are_not_taken_for_a_repeat(voxcone: Program, steps: int) -> None:
    for seed in range(3, 27, 4):
        scan = replace(draw_scan(seed), path=FULL, views=steps, rows=8, tilt=0)
        views = expose(scan, np.arange(steps + 1) * 360 / steps)
        assert "closing-view" not in calibrate(voxcone, scan, views[:-1]).warnings
        assert "closing-view" in calibrate(voxcone, scan, views).warnings


@pytest.mark.parametrize("steps", [15, 120])
@pytest.mark.parametrize("facing", [0, 90])
def test_a_plate_that_turns_through_its_symmetry(voxcone: Program, steps: int, facing: int) -> None:
    """It is square to the beam halfway from the last view to the first, so those two are alike."""
    plate = Solid("cylinder", 0.025, (0, 0, 0), (35, 4), np.radians(facing - 180 / steps))
    scan = scan_of(FULL._replace(parallel=True), plate, views=steps)
    assert "closing-view" not in calibrate(voxcone, scan, expose(scan)).warnings
