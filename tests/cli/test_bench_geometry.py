"""`auto` for center-row, axis-lean, sdd, arc and feed."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from grains import WHITE, WIDE, exact, grainy, photons
from program import Outcome, Program, write_ini
from projector import Array, Ellipsoid, Geometry, Phantom, turn
from scanners import skyscan

BODY = grainy(7)
BENCH = replace(WIDE, angles=turn(64, 352), row_shift=6, lean=3, column_shift=1.3, tilt=0.4)

# The same cone, with pixels twice as large.
COARSE = replace(WIDE, columns=64, rows=64, pitch=(2, 2), angles=turn(32), row_shift=-4)


@cache
def counts(geometry: Geometry, phantom: Phantom = BODY) -> Array:
    return photons(exact(phantom, geometry), 1)


def truth(geometry: Geometry) -> dict[str, float]:
    arc = round((geometry.angles[1] - geometry.angles[0]) * len(geometry.angles), 6)
    return {"axis_lean": 0, "feed": 0, **geometry.options(), "arc": arc}


def store(voxcone: Program, geometry: Geometry, phantom: Phantom = BODY, **changes: object) -> Path:
    np.save(voxcone.folder / "views.npy", counts(geometry, phantom))
    options = {**truth(geometry), "projections": "views.npy", "white_level": WHITE, **changes}
    return write_ini(voxcone.folder / "scan.ini", **{k: v for k, v in options.items() if v})


def check(outcome: Outcome, name: str, value: float, bound: float) -> None:
    miss, error = abs(outcome.report[name] - value), outcome.report[f"{name}-error"]
    assert outcome.report["origins"][name] == "measured"
    assert miss <= bound and miss <= 3 * error and error <= bound


@pytest.mark.parametrize(
    ("name", "start", "bound"),
    [
        ("center-row", 63.5, 1),
        ("axis-lean", 0, 0.3),
        ("sdd", 1.2 * BENCH.sdd, 0.03 * BENCH.sdd),
        ("arc", 360, 0.3),
    ],
)
def test_one_at_a_time(voxcone: Program, name: str, start: float, bound: float) -> None:
    key = name.replace("-", "_")
    scan = store(voxcone, BENCH, center=None, tilt=None, **{key: f"auto:{start}"})
    outcome = voxcone.run("calibrate", scan).succeeded()
    check(outcome, name, truth(BENCH)[key], bound)
    assert outcome.report["center"] == pytest.approx(BENCH.center, abs=0.1)
    assert not outcome.warnings


def test_an_unknown_feed(voxcone: Program) -> None:
    helix = replace(COARSE, angles=turn(60, 720), feed=-20, curved=True)
    scan = store(voxcone, helix, grainy(7, 400, 120), feed="auto")
    check(voxcone.run("calibrate", scan).succeeded(), "feed", helix.feed, 0.2)


def test_beads_give_the_bench_and_its_scale(voxcone: Program) -> None:
    """As the manual says: measure, find two beads in the volume, and scale `sod`."""
    places = [(18, 3, -16), (-12, 14, -6), (-5, -19, 4), (15, -10, 12), (-16, -6, 19)]
    beads = tuple(Ellipsoid(0.3, place, (1.5, 1.5, 1.5)) for place in places)
    rough = {"sod": 120, "sdd": 240, "arc": 360, "center": None, "center_row": None, "tilt": None}
    scan = store(voxcone, BENCH, beads, **rough)
    volume = voxcone.volume(scan, sdd="auto", arc="auto", center_row="auto", bin=2)
    labels, count = ndimage.label(volume.data > 0.1)
    assert count == len(beads)
    first, last = np.array(ndimage.center_of_mass(volume.data, labels, [1, count]))
    seen = np.linalg.norm((last - first) * volume.voxel)
    known = np.linalg.norm(np.subtract(places[-1], places[0]))
    assert 120 * known / seen == pytest.approx(BENCH.sod, rel=0.005)
    assert volume.report["sdd"] == pytest.approx(BENCH.sdd, rel=0.01)
    assert volume.report["arc"] == pytest.approx(352, abs=0.3)
    assert volume.report["center-row"] == pytest.approx(BENCH.center_row, abs=0.3)


def test_the_row_and_the_lean_keep_their_starts(voxcone: Program) -> None:
    scan = store(voxcone, COARSE, center_row="auto:30", axis_lean="auto:1", sdd="auto:240")
    outcome = voxcone.run("calibrate", scan).succeeded()
    assert (outcome.report["center-row"], outcome.report["axis-lean"]) == (30, 1)
    assert "center-row keeps" in outcome.warnings["undetermined"]
    assert "axis-lean keeps" in outcome.warnings["undetermined"]
    check(outcome, "sdd", COARSE.sdd, 0.05 * COARSE.sdd)


@pytest.mark.parametrize(
    ("geometry", "phantom", "name", "start"),
    [
        (COARSE, (Ellipsoid(0.02, (0, 0, 0), (20, 20, 20)),), "sdd", 250),
        (COARSE, (Ellipsoid(0.005, (1, 2, 0), (60, 50, 400)), *BODY[1:]), "arc", 355),
        (replace(COARSE, sod=2000, sdd=4000), BODY, "sdd", 4800),
        (replace(COARSE, parallel=True, pitch=(1, 1)), BODY, "center-row", 20),
    ],
    ids=["ball", "too-wide", "narrow-cone", "parallel"],
)
def test_what_a_scan_does_not_show(
    voxcone: Program, geometry: Geometry, phantom: Phantom, name: str, start: float
) -> None:
    scan = store(voxcone, geometry, phantom, **{name.replace("-", "_"): f"auto:{start}"})
    outcome = voxcone.reconstruct(scan, slices="30:31").succeeded()
    assert outcome.report[name] == start
    assert f"{name} keeps its start" in outcome.warnings["undetermined"]


def test_a_right_scan_stays_a_level_circle(voxcone: Program) -> None:
    scan = store(voxcone, COARSE)
    measured = voxcone.volume(scan, feed="auto", axis_lean="auto")
    assert not measured.warnings
    assert np.array_equal(measured.data, voxcone.volume(scan).data)


def test_the_numbers_are_measured_once_and_can_be_typed_in(voxcone: Program) -> None:
    """The options select views and derive a voxel and a step from what is measured."""
    geometry = replace(COARSE, angles=turn(40, 352))
    scan = store(voxcone, geometry, arc=None, angle_step=9, sdd=230, center_row=None, center=None)
    plain = {"precision": "exact", "skip_views": "3"}
    autos = {"arc": "auto", "sdd": "auto", "center_row": "auto", **plain}
    whole = voxcone.volume(scan, threads=1, **autos)
    assert whole.report["arc"] == pytest.approx(352, abs=1)
    assert whole.report["sdd"] == pytest.approx(geometry.sdd, rel=0.05)
    names = ("arc", "sdd", "center-row", "center")
    typed = voxcone.volume(scan, **plain, **{name: whole.report[name] for name in names})
    assert np.array_equal(typed.data, whole.data)

    voxcone.reconstruct(scan, part="1/2", threads=2, **autos).succeeded()
    second = voxcone.reconstruct(scan, part="2/2", **autos).succeeded()
    assert [second.report["origins"][name] for name in names] == ["recorded"] * len(names)
    assert np.array_equal(np.load(voxcone.folder / "out.npy"), whole.data)


@pytest.mark.parametrize(("line", "edge"), [(27.5, "top"), (35.5, "bottom")])
def test_skyscan_s_optical_axis(voxcone: Program, line: float, edge: str) -> None:
    keys = {"Number Of Files": 32, "Number of Rows": 64, "Number of Columns": 64}
    keys |= {"Object to Source (mm)": COARSE.sod, "Camera to Source (mm)": COARSE.sdd}
    keys |= {"Image Pixel Size (um)": 1000, "Rotation Step (deg)": 11.25}
    keys |= {"Reference Intensity": WHITE, "Optical Axis (line)": line}
    log = skyscan(voxcone.folder / "scan", **keys)
    for index, image in enumerate(counts(COARSE)):
        tifffile.imwrite(log.with_name(f"part{index:08}.tif"), image)
    report = voxcone.reconstruct(log, slices="30:31").succeeded().report
    assert (report["center-row"], report["optical-axis-edge"]) == (COARSE.center_row, edge)
    filed = voxcone.reconstruct(log, slices="30:31", center_row="metadata", force=True).succeeded()
    assert filed.report["center-row"] == line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sdd": "auto"}, "auto:MM"),
        ({"sdd": "auto:far"}, "far"),
        ({"sdd": 400, "axis_lean": "auto:80"}, "80"),
        ({"sdd": 400, "arc": "auto", "angles": "angles.txt"}, "even steps"),
        ({"beam": "parallel", "sod": None, "arc": "auto"}, "auto:DEGREES"),
    ],
)
def test_refusals(voxcone: Program, options: dict[str, object], cause: str) -> None:
    np.save(voxcone.folder / "views.npy", counts(COARSE))
    np.savetxt(voxcone.folder / "angles.txt", COARSE.angles)
    voxcone.refuses("views.npy", cause, **{"sod": 100, "pixel_size": 2, **options})
