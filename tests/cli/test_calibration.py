"""Finding the centre and the tilt, against exact projections of a known geometry."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from phantoms import BEADS, PHANTOM
from program import Outcome, Program, write_ini
from projector import Array, Ellipsoid, Geometry, Phantom, turn
from samples import measured, views_of

FULL = Geometry(angles=turn(72), column_shift=3.3, tilt=0.7)
SHORT = replace(FULL, angles=turn(75, 225, 40))
HALF = replace(FULL, angles=turn(90, 180), pitch=(0.5, 0.5), parallel=True)
TALL_HALF = replace(HALF, columns=144, rows=128, pitch=(0.33, 0.33))
OFFSET = replace(FULL, column_shift=-43.2)
ROD = (Ellipsoid(0.02, (0, 0, 0), (15, 15, 400)),)


def noisy(geometry: Geometry, phantom: Phantom = PHANTOM) -> Array:
    views = views_of(geometry, phantom)
    return views + np.random.default_rng(1).normal(0, 0.005, views.shape)


def faulty(views: Array) -> Array:
    """With stripes, a pattern of gains, a shaded beam that flickers, and two columns that mirror
    each other about the middle and outshine the sample."""
    generator = np.random.default_rng(2)
    count, rows, columns = views.shape
    pattern = generator.normal(0, 0.03, columns) + generator.normal(0, 0.03, (rows, columns))
    pattern += 0.2 * np.linspace(-1, 1, columns) ** 2
    pattern[:, [20, -21]] += 2
    return views + pattern + generator.normal(0, 0.02, (count, 1, 1))


def store(voxcone: Program, geometry: Geometry, views: Array, **changes: object) -> Path:
    """A scan.ini that states neither the centre nor the tilt."""
    np.save(voxcone.folder / "views.npy", views.astype(np.float32))
    np.savetxt(voxcone.folder / "angles.txt", geometry.angles)
    options = {**geometry.options(), "angles": "angles.txt", "center": None, "tilt": None}
    stated = {name: value for name, value in {**options, **changes}.items() if value is not None}
    path = voxcone.folder / "scan.ini"
    return write_ini(path, projections="views.npy", input_kind="attenuation", **stated)


def calibrate(voxcone: Program, geometry: Geometry, views: Array, **changes: object) -> Outcome:
    return voxcone.run("calibrate", store(voxcone, geometry, views, **changes))


def check(report: dict, geometry: Geometry) -> None:
    assert report["center"] == pytest.approx(geometry.center, abs=0.1)
    assert report["tilt"] == pytest.approx(geometry.tilt, abs=0.05)
    assert min(report["center-confidence"], report["tilt-confidence"]) > 0.5


SCANS = {
    "full": FULL,
    "odd-backward": replace(FULL, angles=turn(71, -360, 20), column_shift=-6.5, tilt=-0.3),
    "shuffled": replace(FULL, angles=tuple(np.random.default_rng(0).uniform(0, 360, 120))),
    "steep-and-low": replace(FULL, tilt=-4, row_shift=9),
    "wide-cone": replace(FULL, sod=70, sdd=140),
    "tall-pixels": replace(FULL, pitch=(1.0, 1.5), rows=44),
    "truncated": replace(FULL, columns=56),
    "offset-right": replace(FULL, column_shift=28.7),
    "offset-left": OFFSET,
    "short": SHORT,
    "parallel-360": replace(HALF, angles=turn(73)),
}


@pytest.mark.parametrize("name", SCANS)
def test_exact_projections(voxcone: Program, name: str) -> None:
    outcome = calibrate(voxcone, SCANS[name], noisy(SCANS[name])).succeeded()
    check(outcome.report, SCANS[name])
    assert not outcome.warnings
    expected = "undecided" if SCANS[name].parallel else "confirmed"
    assert outcome.report["direction-check"] == expected


def test_half_a_turn(voxcone: Program) -> None:
    """Only the ends of the scan see the same rays. On 64 rows, their noise alone scatters the tilt
    by 0.02 degrees, so that size is tried without it."""
    check(calibrate(voxcone, HALF, views_of(HALF)).succeeded().report, HALF)
    check(calibrate(voxcone, TALL_HALF, noisy(TALL_HALF)).succeeded().report, TALL_HALF)


def test_half_a_turn_in_long_steps_is_found_with_doubt(voxcone: Program) -> None:
    """The beads move by up to 5 pixels between the views that are extrapolated."""
    geometry = replace(HALF, columns=512, rows=1, pitch=(0.1, 0.1), tilt=0, angles=turn(60, 180))
    beads = (*BEADS, Ellipsoid(0.05, (3, 10, 0), (1, 1, 1)))
    outcome = calibrate(voxcone, geometry, noisy(geometry, beads)).succeeded()
    assert outcome.report["center"] == pytest.approx(geometry.center, abs=1)
    assert "center-uncertain" in outcome.warnings


@pytest.mark.parametrize("geometry", [FULL, SHORT, TALL_HALF], ids=["full", "short", "half"])
def test_no_tilt_is_exactly_none(voxcone: Program, geometry: Geometry) -> None:
    upright, slight = replace(geometry, tilt=0), replace(geometry, tilt=0.07)
    report = calibrate(voxcone, upright, noisy(upright)).succeeded().report
    check(report, upright)
    assert report["tilt"] == 0
    check(calibrate(voxcone, slight, noisy(slight)).succeeded().report, slight)


@pytest.mark.parametrize("geometry", [FULL, HALF], ids=["cone", "parallel"])
@pytest.mark.parametrize(("true", "stated"), [(200, 360), (360, 180), (360, 270), (200, 220)])
def test_a_wrong_arc_is_named(voxcone: Program, geometry: Geometry, true: int, stated: int) -> None:
    views = noisy(replace(geometry, angles=turn(90, true, 10)))
    outcome = calibrate(voxcone, replace(geometry, angles=turn(90, stated, 10)), views)
    assert "`arc`" in outcome.warnings["angles-contradicted"]
    assert max(outcome.report["center-confidence"], outcome.report["tilt-confidence"]) < 0.5


def test_a_sample_that_repeats_in_half_a_turn(voxcone: Program) -> None:
    geometry = replace(HALF, angles=turn(90, 180, 30))
    views = faulty(noisy(geometry, (Ellipsoid(0.02, (0, 0, 0), (20, 10, 40)),)))
    assert not calibrate(voxcone, geometry, views).succeeded().warnings


@pytest.mark.parametrize("arc", [180, 210])
def test_a_tube_near_the_axis(voxcone: Program, arc: int) -> None:
    """Each wall is nearly symmetric by itself."""
    geometry = replace(FULL, columns=160, rows=8, pitch=(0.6, 0.6), column_shift=5.4, tilt=0)
    geometry = replace(geometry, angles=turn(100, arc, 30))
    if arc == 180:
        geometry = replace(geometry, parallel=True, pitch=(0.3, 0.3))
    tube = tuple(Ellipsoid(v, (0.8, -0.5, 0), (r, r, 900)) for v, r in [(0.08, 14), (-0.08, 12)])
    report = calibrate(voxcone, geometry, noisy(geometry, tube)).succeeded().report
    assert report["center"] == pytest.approx(geometry.center, abs=0.1)


@pytest.mark.parametrize("geometry", [FULL, SHORT, HALF], ids=["full", "short", "half"])
def test_the_detectors_pattern_does_not_attract(voxcone: Program, geometry: Geometry) -> None:
    outcome = calibrate(voxcone, geometry, faulty(noisy(geometry))).succeeded()
    check(outcome.report, geometry)
    assert not outcome.warnings


ROUND = {
    "full": {},
    "shifted": {"axis_shift": -3},
    "leaning": {"axis_lean": 4},
    "short": {"arc": 225},
    "whole": {"columns": 128, "rows": 128, "center": 59.49, "start_angle": 116},
    "steep": {"columns": 128, "rows": 96, "center": 66.2, "tilt": 12},
}


@pytest.mark.parametrize("name", ROUND)
def test_a_nearly_round_sample(voxcone: Program, name: str) -> None:
    """A ball shows no tilt, and the Shepp-Logan phantom little."""
    geometry = {"columns": 96, "rows": 64, "views": 90, "center": 50.8, "tilt": 0.7}
    geometry = {**geometry, "start_angle": 13, **ROUND[name]}
    voxcone.run("simulate", "-o", "scan", noise=0.005, **geometry).succeeded()
    report = voxcone.run("calibrate", "scan", center="auto", tilt="auto").succeeded().report
    check(report, replace(FULL, column_shift=geometry["center"] - 47.5, tilt=geometry["tilt"]))


@pytest.mark.parametrize("rows", [1, 3])
def test_few_rows(voxcone: Program, rows: int) -> None:
    """One row has no top and bottom for a tilt to blur."""
    geometry = replace(FULL, rows=rows, tilt=0)
    outcome = calibrate(voxcone, geometry, noisy(geometry)).succeeded()
    assert outcome.report["center"] == pytest.approx(geometry.center, abs=0.1)
    assert (outcome.report["tilt"], outcome.report["tilt-confidence"]) == (0, 0)
    assert ("too few rows" in outcome.warnings.get("tilt-assumed", "")) == (rows > 1)


def test_a_rod_on_the_axis_is_found_with_doubt(voxcone: Program) -> None:
    outcome = calibrate(voxcone, FULL, noisy(FULL, ROD)).succeeded()
    assert outcome.report["center"] == pytest.approx(FULL.center, abs=0.1)
    assert "center-uncertain" in outcome.warnings
    assert outcome.report["direction-check"] == "undecided"


@pytest.mark.parametrize("geometry", [FULL, HALF], ids=["full", "half"])
@pytest.mark.parametrize("kind", ["zeros", "noise", "pattern"])
def test_an_empty_scan(voxcone: Program, geometry: Geometry, kind: str) -> None:
    noise = noisy(geometry, ())
    views = {"zeros": 0 * noise, "noise": noise, "pattern": faulty(noise)}[kind]
    outcome = calibrate(voxcone, geometry, views).failed("center", codes=(1,))
    assert (outcome.report["center"], outcome.report["center-confidence"]) == ("auto", 0)
    volume = voxcone.volume("scan.ini", slices="0:1")
    assert {"center-assumed", "tilt-assumed"} <= volume.warnings.keys()
    assert (volume.report["center"], volume.report["tilt"]) == (47.5, 0)


@pytest.mark.parametrize("geometry", [FULL, SHORT], ids=["full", "short"])
def test_the_wrong_sense_is_named_and_kept(voxcone: Program, geometry: Geometry) -> None:
    scan = store(voxcone, geometry, noisy(geometry), direction="reversed")
    volume = voxcone.volume(scan, slices="0:1")
    assert "direction normal" in volume.warnings["direction-contradicted"]
    assert volume.report["direction"] == "reversed"
    check(volume.report, geometry)


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("endpoint", [False, True])
def test_closing_view(voxcone: Program, repeats: bool, endpoint: bool) -> None:
    geometry = replace(FULL, angles=turn(73, 365)) if repeats else FULL
    options = {"angles": None, "arc": 360, "endpoint": "yes" if endpoint else "no"}
    outcome = calibrate(voxcone, geometry, noisy(geometry), **options).succeeded()
    assert ("closing-view" in outcome.warnings) == (repeats != endpoint)


def test_stated_values_are_checked(voxcone: Program) -> None:
    outcome = calibrate(voxcone, FULL, noisy(FULL), center=47.5, tilt=0).succeeded()
    check(outcome.report, FULL)
    assert outcome.warnings.keys() == {"center-contradicted", "tilt-contradicted"}
    assert "scan.ini" in outcome.warnings["center-contradicted"]
    assert not voxcone.run("calibrate", "scan.ini", center=FULL.center, tilt=FULL.tilt).warnings


@pytest.mark.parametrize("stated", ["center", "tilt"])
def test_one_stated_and_one_measured(voxcone: Program, stated: str) -> None:
    value = getattr(FULL, stated) + 0.0123
    report = voxcone.volume(store(voxcone, FULL, noisy(FULL), **{stated: value}), bin=2).report
    assert report[stated] == pytest.approx(value, abs=1e-9)
    assert report["center"] == pytest.approx(FULL.center, abs=0.1)
    assert report["tilt"] == pytest.approx(FULL.tilt, abs=0.05)


@pytest.mark.parametrize("geometry", [FULL, OFFSET], ids=["full", "offset"])
def test_printed_values_give_the_same_volume(voxcone: Program, geometry: Geometry) -> None:
    scan = store(voxcone, geometry, noisy(geometry), slices="30:34")
    auto = voxcone.volume(scan, threads=1)
    scan.write_text(scan.read_text() + voxcone.plain("calibrate", scan, "--threads=3").stdout)
    typed = voxcone.volume(scan)
    assert "center-confidence" not in typed.report
    assert np.array_equal(auto.data, typed.data)
    assert auto.data.any()


def test_a_crop_of_the_widened_box(voxcone: Program) -> None:
    scan = store(voxcone, OFFSET, noisy(OFFSET))
    assert voxcone.volume(scan, roi="100:120,90:100,30:31").data.shape == (1, 10, 20)
    voxcone.refuses(store(voxcone, FULL, noisy(FULL)), "roi", roi="100:120,90:100,30:31")


def test_the_curve_dips_at_the_centre(voxcone: Program) -> None:
    report = calibrate(voxcone, FULL, noisy(FULL)).succeeded().report
    centers, costs = report["calibration-centers"], report["calibration-costs"]
    assert len(centers) == len(costs) <= 65
    assert centers[np.argmin(costs)] == pytest.approx(FULL.center, abs=1.5)
    assert min(costs) < 0.2 < 0.8 < np.median(costs)


def test_info_measures_nothing(voxcone: Program) -> None:
    geometry = replace(SHORT, angles=turn(20, 150))
    outcome = voxcone.run("info", store(voxcone, geometry, np.zeros((20, 64, 96)))).succeeded()
    assert (outcome.report["center"], outcome.report["tilt"]) == ("auto", "auto")
    assert outcome.warnings.keys() == {"arc-too-short"}


@pytest.mark.parametrize("name", ["center", "tilt"])
def test_simulate_refuses_auto(voxcone: Program, name: str) -> None:
    voxcone.run("simulate", "-o", "scan", **{name: "auto"}).failed(name, "auto")


NEUTRON = {"layout": "sinograms", "beam": "parallel", "arc": 360, "endpoint": "yes"}


@pytest.mark.parametrize(
    ("name", "options", "center"),
    [
        ("cone-cylinder", {}, 85.95),
        ("cone-bones", {}, 75.1),
        ("parallel-tooth/tooth.h5", {}, 295.8),
        ("parallel-neutron-sinogram/sinogram_360_neutron_image.tif", NEUTRON, 244.9),
    ],
    ids=["cylinder", "bones", "tooth", "neutron"],
)
def test_measured_scans(voxcone: Program, name: str, options: dict, center: float) -> None:
    outcome = voxcone.run("calibrate", measured(name), center="auto", tilt="auto", **options)
    assert outcome.succeeded().report["center"] == pytest.approx(center, abs=0.4)
    assert outcome.warnings.keys() <= {"tilt-assumed"}
