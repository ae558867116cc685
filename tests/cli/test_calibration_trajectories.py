"""Finding the centre and the tilt of helices, curved detectors and laminography."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from program import Program
from projector import Array, Ellipsoid, Geometry, Phantom, project, turn
from test_calibration import calibrate, faulty, store


def beads(count: int, radius: float, height: float) -> Phantom:
    generator = np.random.default_rng(count)
    spots = radius * np.sqrt(generator.random(count)) * np.exp(7j * generator.random(count))
    heights, sizes = np.linspace(-height, height, count), generator.uniform(1, 2, count)
    return tuple(
        Ellipsoid(0.06, (spot.real, spot.imag, z), (size, size, size))
        for spot, z, size in zip(spots, heights, sizes, strict=True)
    )


ROD = (Ellipsoid(0.02, (2, -1, 0), (12, 9, 400), 20), *beads(12, 8, 14))
PLATE = (Ellipsoid(0.03, (1, 2, 1), (60, 50, 3)), *beads(14, 15, 2))

# The detector is 12 mm high at the axis.
HELIX = Geometry(64, 24, turn(150, 900, 25), column_shift=2.3, tilt=0.7, feed=7)
UNEVEN = tuple(-(np.arange(160) + np.random.default_rng(0).uniform(-0.3, 0.3, 160)) * 5.5)
FAN = replace(HELIX, sod=32, sdd=64, curved=True)
LEANING = Geometry(64, 48, turn(72), column_shift=-3.4, tilt=0.8, lean=35)
PARALLEL = {"parallel": True, "pitch": (0.5, 0.5)}


@cache
def noisy(geometry: Geometry, phantom: Phantom | None = None) -> Array:
    views = project(phantom or (PLATE if abs(geometry.lean) > 5 else ROD), geometry)
    return views + np.random.default_rng(1).normal(0, 0.003, views.shape)


def check(report: dict, geometry: Geometry, tilt: float = 0.15) -> None:
    """That tilt moves the last column by under 0.1 pixel."""
    assert report["center"] == pytest.approx(geometry.center, abs=0.1)
    assert report["tilt"] == pytest.approx(geometry.tilt, abs=tilt)


SCANS = {
    "helix": HELIX,
    "steep-uneven-backward": replace(HELIX, angles=UNEVEN, feed=14, tilt=-0.5),
    "shallow": replace(HELIX, angles=turn(60), feed=-1.2),
    "parallel": replace(HELIX, feed=-9, **PARALLEL),
    "offset": replace(HELIX, columns=48, column_shift=-11.6, feed=4),
    "shifted": replace(HELIX, axis_shift=2, row_shift=3, lean=2),
    "curved-helix": FAN,
    "curved-circle": replace(FAN, angles=turn(90), feed=0),
    "curved-short": replace(FAN, angles=turn(80, 250), feed=0),
    "leaning": LEANING,
    "leaning-a-little": replace(LEANING, lean=-8),
    "leaning-parallel": replace(LEANING, angles=turn(71, -360), lean=-50, tilt=1.6, **PARALLEL),
    "leaning-shifted": replace(LEANING, axis_shift=-2, row_shift=4),
}


@pytest.mark.parametrize("name", SCANS)
def test_exact_projections(voxcone: Program, name: str) -> None:
    geometry = SCANS[name]
    outcome = calibrate(voxcone, geometry, noisy(geometry)).succeeded()
    check(outcome.report, geometry)
    assert not outcome.warnings


def test_the_steepest_lean_keeps_a_tilt_of_zero(voxcone: Program) -> None:
    geometry = replace(LEANING, lean=75, tilt=0)
    outcome = calibrate(voxcone, geometry, noisy(geometry)).succeeded()
    check(outcome.report, geometry, tilt=0)
    assert not outcome.warnings


@pytest.mark.parametrize("geometry", [HELIX, LEANING], ids=["helix", "leaning"])
def test_the_detectors_pattern_does_not_attract(voxcone: Program, geometry: Geometry) -> None:
    report = calibrate(voxcone, geometry, faulty(noisy(geometry))).succeeded().report
    assert report["center"] == pytest.approx(geometry.center, abs=0.1)
    outcome = calibrate(voxcone, geometry, faulty(0 * noisy(geometry)))
    assert {"center-not-found", "center-uncertain"} & set(outcome.warnings)


def test_a_small_sample_is_found_on_a_long_helix(voxcone: Program) -> None:
    """Five views in six show only air, and the white level is measured too."""
    geometry = replace(HELIX, columns=48, angles=turn(1200, 7200), feed=10)
    body = (Ellipsoid(0.03, (1, 0, 60), (7, 6, 9)), Ellipsoid(0.05, (3, 2, 62), (2, 2, 2)))
    counts = np.random.default_rng(3).poisson(30000 * np.exp(-project(body, geometry)))
    scan = store(voxcone, geometry, counts)
    outcome = voxcone.run("calibrate", scan, input_kind="counts").succeeded()
    check(outcome.report, geometry)
    assert outcome.report["white-level"] == pytest.approx(30000, rel=0.002)
    assert not outcome.warnings


MISTAKES = {
    "sign-of-feed": (HELIX, {"feed": -7}, {"feed-contradicted"}),
    "direction": (HELIX, {"direction": "reversed"}, {"direction-contradicted"}),
    "sign-of-lean": (LEANING, {"axis_lean": -35}, {"direction-contradicted"}),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_wrong_sign_is_named(voxcone: Program, name: str) -> None:
    geometry, changes, codes = MISTAKES[name]
    outcome = calibrate(voxcone, geometry, noisy(geometry), **changes).succeeded()
    assert outcome.report["center"] == pytest.approx(geometry.center, abs=0.1)
    assert set(outcome.warnings) == codes


def test_a_wrong_feed_or_arc_does_not_pass_for_a_tilt(voxcone: Program) -> None:
    outcome = calibrate(voxcone, HELIX, noisy(HELIX), feed=9)
    assert "smaller feed" in outcome.warnings["feed-contradicted"]
    assert outcome.report["tilt"] == 0
    stretched = replace(HELIX, angles=tuple(1.08 * np.array(HELIX.angles)), feed=7 / 1.08)
    outcome = calibrate(voxcone, stretched, noisy(HELIX))
    assert "angles-contradicted" in outcome.warnings
    assert outcome.report["tilt"] == 0


def test_vectors_that_climb_are_calibrated_on_request(voxcone: Program) -> None:
    """The feed changes along the way. The volume is that of the values typed in."""
    geometry = replace(HELIX, lifts=tuple(1.5 * np.sin(np.linspace(0, 3, 150))))
    np.save(voxcone.folder / "views.npy", noisy(geometry).astype(np.float32))
    np.savetxt(voxcone.folder / "vectors.txt", replace(geometry, column_shift=0, tilt=0).vectors())
    scan = voxcone.folder / "scan.ini"
    scan.write_text(
        "[scan]\nprojections = views.npy\nvectors = vectors.txt\ninput-kind = attenuation\n"
    )
    assert voxcone.reconstruct(scan, "plain.npy").succeeded().report["center"] == 31.5
    report = voxcone.reconstruct(scan, "auto.npy", center="auto", tilt="auto", threads=2).report
    check(report, geometry)
    scan.write_text(scan.read_text() + f"center = {report['center']}\ntilt = {report['tilt']}\n")
    voxcone.reconstruct(scan, "typed.npy").succeeded()
    flags = {"vectors": "vectors.txt", "input_kind": "attenuation", "center": "auto"}
    check(voxcone.reconstruct("views.npy", "flags.npy", tilt="auto", **flags).report, geometry)
    assert np.array_equal(*(np.load(voxcone.folder / name) for name in ("auto.npy", "typed.npy")))
    alone = voxcone.run("calibrate", scan, threads=1).succeeded().report
    assert (alone["center"], alone["tilt"]) == (report["center"], report["tilt"])
