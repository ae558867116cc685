"""Helices, stacks of circles in `vectors`, and curved detectors, from exact views."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from helices import BENCH, BODY, LENGTH, LONG, SEEN, errors, helix
from measure import difference
from phantoms import MU
from projector import Ellipsoid, turn
from samples import BASE, WHITE, counts, describe, views_of, write_series
from test_mpi import MPI_PROGRAM, job

pytestmark = pytest.mark.geometry


def uneven(geometry):
    step = geometry.angles[1] - geometry.angles[0]
    jitter = np.random.default_rng(1).uniform(-0.4, 0.4, len(geometry.angles)) * step
    return replace(geometry, angles=tuple(geometry.angles + jitter))


def stack(*heights, arc=360):
    angles = [angle for k in range(len(heights)) for angle in turn(100, arc, 31 * k)]
    return replace(BENCH, angles=tuple(angles), lifts=tuple(np.repeat(heights, 100)))


def from_vectors(voxcone, geometry, **options):
    np.save(voxcone.folder / "views.npy", views_of(geometry, LONG).astype(np.float32))
    np.savetxt(voxcone.folder / "vectors.txt", geometry.vectors(), "%.6f")
    return voxcone.volume("views.npy", vectors="vectors.txt", input_kind="attenuation", **options)


def check(volume):
    value, place = errors(volume)
    assert value < 0.01 and place < 0.15 and not volume.warnings


HELICES = {
    "slow": helix(0.3, 90),
    "fast": helix(1.2),
    "down": helix(-0.75),
    "backward": helix(1.2, sense=-1),
    "uneven": uneven(helix(0.9)),
    "curved": helix(1.2, curved=True),
    "parallel": replace(helix(1.2), parallel=True, pitch=(1.0, 1.0)),
    "offset": helix(0.6, columns=44, column_shift=-11.3),
    "offset-curved": helix(0.6, columns=44, column_shift=11.3, curved=True),
    "askew": helix(0.9, tilt=1, column_shift=1.3, row_shift=0.7, axis_shift=1.5),
}


@pytest.mark.parametrize("name", HELICES)
def test_values_and_places_along_the_whole_length(voxcone, precision, name):
    check(voxcone.volume_of(views_of(HELICES[name], LONG), HELICES[name], precision=precision))


@pytest.mark.parametrize("pitch", [0.3, 0.75, 1.2, 1.5])
def test_there_are_no_bands_in_value_or_noise(voxcone, pitch):
    geometry = helix(pitch, 60)
    lines = views_of(geometry, (BODY,))
    volume = voxcone.volume_of(lines, geometry)
    first, end = volume.report["complete-slices"]
    assert end - first >= LENGTH
    inside = volume.data[first:end, volume.radius(1, -2) < 20]
    assert np.abs(inside.mean(axis=1) / MU - 1).max() < 0.002
    noise = np.random.default_rng(1).normal(0, 0.01, lines.shape)
    grain = voxcone.volume_of(noise, geometry, size=(64, 64, LENGTH // 2)).data
    deviations = grain[:, volume.radius() < 28].std(axis=1)
    assert deviations.max() < 1.15 * deviations.min()


def test_every_ray_counts(voxcone):
    """Half the feed is twice the dose."""
    deviations = []
    for geometry in helix(0.3, 60), helix(0.6, 60):
        noise = np.random.default_rng(1).normal(0, 0.01, (len(geometry.angles), SEEN, 64))
        deviations.append(voxcone.volume_of(noise, geometry, size=(40, 40, 20)).data.std())
    assert deviations[1] / deviations[0] == pytest.approx(np.sqrt(2), rel=0.03)


def test_wrapped_angles_are_unwrapped(voxcone):
    geometry = HELICES["fast"]
    wrapped = replace(geometry, angles=tuple(-np.array(geometry.angles) % 360))
    check(voxcone.volume_of(views_of(geometry, LONG), wrapped, direction="reversed"))


def varying():
    geometry = helix(0.8)
    return replace(geometry, lifts=tuple(2.5 * np.sin(np.radians(geometry.angles) / 1.7)))


@pytest.mark.parametrize(
    "geometry",
    [
        HELICES["down"],
        HELICES["curved"],
        varying(),
        stack(20, -20, 0),
        stack(-22, -8, 7, 22, arc=220),
    ],
    ids=["helix", "curved", "varying", "stack", "short-stack"],
)
def test_vectors(voxcone, geometry):
    volume = from_vectors(voxcone, geometry, detector="curved" if geometry.curved else None)
    check(volume)
    rises, z = geometry.rises(), volume.axes[2]
    assert np.abs([z[0] - rises.min() + SEEN / 2, z[-1] - rises.max() - SEEN / 2]).max() < 1.5


def test_vectors_in_any_order(voxcone, precision):
    geometry = HELICES["fast"]
    order = np.random.default_rng(0).permutation(len(geometry.angles))
    np.save(voxcone.folder / "views.npy", views_of(geometry, LONG)[order].astype(np.float32))
    np.savetxt(voxcone.folder / "vectors.txt", geometry.vectors()[order], "%.6f")
    options = {"vectors": "vectors.txt", "input_kind": "attenuation", "precision": precision}
    check(voxcone.volume("views.npy", slab_slices=32, **options))


@pytest.mark.parametrize("waves", [1, 2, 3])
def test_a_way_that_goes_up_and_down_is_no_helix(voxcone, waves):
    angles = turn(120)
    geometry = replace(BENCH, angles=angles, lifts=tuple(9 * np.sin(waves * np.radians(angles))))
    assert "far-from-circle" in from_vectors(voxcone, geometry).warnings


def test_one_circle_of_a_stack_can_be_picked(voxcone):
    volume = from_vectors(voxcone, stack(20, -20, 0), use_views="0:100")
    assert volume.data.shape[0] == SEEN and volume.report["offset"][2] == pytest.approx(20)


@pytest.mark.parametrize("changes", [{}, {"columns": 44, "column_shift": 11.3}])
def test_a_feed_with_gaps_names_one_that_would_do(voxcone, changes):
    geometry = helix(1.9, 60, **changes)
    message = voxcone.volume_of(views_of(geometry, (BODY,)), geometry).warnings["feed-gap"]
    pitch = float(re.search(r"would do is ([\d.]+)", message)[1]) / SEEN
    assert pitch > (0.7 if changes else 1.5)
    geometry = helix(pitch, **changes)
    volume = voxcone.volume_of(views_of(geometry, (BODY,)), geometry)
    assert not volume.warnings and errors(volume)[0] < 0.01


@pytest.mark.parametrize("lean", [-35, 35])
def test_a_leaning_helix_has_no_gaps_and_knows_its_ends(voxcone, lean):
    geometry = helix(0.6, 60, lean=lean)
    volume = voxcone.volume_of(views_of(geometry, (BODY,)), geometry)
    first, end = volume.report["complete-slices"]
    assert not volume.warnings and end - first >= LENGTH
    assert np.abs(volume.data[first:end, volume.radius(0, 0) < 8] / MU - 1).max() < 0.03


def test_an_offset_detector_needs_a_whole_turn(voxcone):
    geometry = helix(0.6, angles=turn(90, 270), columns=44, column_shift=11.3)
    assert "offset-short-scan" in voxcone.volume_of(views_of(geometry, (BODY,)), geometry).warnings


@pytest.mark.parametrize("rows", [1, 2])
def test_few_rows_are_right_or_warned_of(voxcone, rows):
    geometry = replace(BENCH, rows=rows, feed=0.7, angles=turn(480, 8 * 360))
    volume = voxcone.volume_of(views_of(geometry, (BODY,)), geometry)
    value = volume.data[len(volume.data) // 2, volume.radius(1, -2) < 20].mean()
    assert ("feed-gap" in volume.warnings) == (rows == 1) == (abs(value / MU - 1) > 0.01)


def test_two_views_of_a_plain_part_are_no_repeat(voxcone):
    geometry = helix(1.2, 60)
    rod = Ellipsoid(MU, (0, 0, 0), (25, 25, 1e4))
    views = np.array(views_of(geometry, (rod, *LONG[1:])))
    plain = views_of(geometry, (rod,))[0]
    views[:10] = views[60:62] = plain
    assert "repeated-views" not in voxcone.volume_of(views, geometry).warnings
    views[60:62] = views_of(geometry, (rod, *LONG[1:]))[60]
    assert "skip-views 61" in voxcone.volume_of(views, geometry).warnings["repeated-views"]


def test_circles_too_far_apart(voxcone):
    assert "step between" in from_vectors(voxcone, stack(-16, 16)).warnings["feed-gap"]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"angles": turn(130, 230)},
        {"columns": 64, "column_shift": 17.3},
        {"tilt": 0.3},
        {"tilt": 2},
    ],
)
def test_a_curved_detector_on_a_circle(voxcone, precision, changes):
    geometry = replace(BASE, sod=70, sdd=140, curved=True, rows=80, **changes)
    volume = voxcone.volume_of(views_of(geometry), geometry, precision=precision)
    volume.check_values()
    volume.check_beads(0.03)
    assert not volume.warnings


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"beam": "parallel"}, "parallel beam"), ({"pixel_size": 30}, "limit is 60")],
)
def test_a_curve_that_cannot_be_is_refused(voxcone, scan, options, cause):
    voxcone.refuses(scan, cause, detector="curved", **options)


def on_disk(voxcone, geometry, views):
    write_series(voxcone.folder / "scan", views)
    step = geometry.angles[1] - geometry.angles[0]
    angles = {"arc": None, "angle_step": step, "start_angle": geometry.angles[0]}
    return describe(voxcone.folder / "scan/scan.ini", "view_*.tif", **geometry.options(), **angles)


def test_slabs_parts_and_ranks_make_the_same_volume(voxcone):
    geometry, exact = helix(1.2, 60), {"precision": "exact", "backend": "cpu"}
    scan = on_disk(voxcone, geometry, counts(views_of(geometry, LONG)))
    whole = voxcone.volume(scan, **exact).data
    assert np.array_equal(voxcone.volume(scan, slab_slices=7, **exact).data, whole)
    assert np.array_equal(voxcone.volume(scan, slices="41:60", **exact).data, whole[41:60])
    for part in ("2/2", "1/2"):
        voxcone.reconstruct(scan, "parts.npy", part=part, **exact).succeeded()
    assert np.array_equal(np.load(voxcone.folder / "parts.npy"), whole)
    if not MPI_PROGRAM.exists():
        pytest.skip("MPI is not installed")
    job(voxcone, 2, scan, precision="exact").succeeded()
    assert difference(np.load(voxcone.folder / "out.npy"), whole) < 1e-4


@pytest.mark.parametrize("cure", [{"rings": "mean"}, {"rings": "sort"}, {"beam_hardening": "auto"}])
def test_corrections(voxcone, cure):
    geometry = helix(0.9, 90)
    lines = views_of(geometry, LONG)
    stripes = np.where(np.isin(np.arange(64), (15, 27, 42)), 0.05, 0)
    spoilt = lines + stripes if "rings" in cure else lines - 0.08 * lines**2
    box = {"size": (64, 64, LENGTH)} if "rings" in cure else {}
    clean = voxcone.volume_of(lines, geometry, **box)
    before, after = (voxcone.volume_of(spoilt, geometry, **box, **o).data for o in ({}, cure))
    middle = slice(len(after) // 2 - 20, len(after) // 2 + 20)
    inside = clean.radius(1, -2) < 21
    before, after, truth = (data[middle, inside] for data in (before, after, clean.data))
    assert (after / after.mean() - truth / truth.mean()).std() < 0.4 * (
        before / before.mean() - truth / truth.mean()
    ).std()


@pytest.mark.parametrize("value", [MU, 8 * MU])
def test_a_short_sample_in_a_long_scan_draws_no_warning(voxcone, value):
    geometry = helix(0.5, 60)
    lines = views_of(geometry, (Ellipsoid(value, (1, 0, 3), (28, 27, 7)),))
    views = np.random.default_rng(1).poisson(WHITE * np.exp(-lines)).astype(np.uint16)
    volume = voxcone.volume_of(views, geometry)
    assert not volume.warnings and volume.report["white-level"] == pytest.approx(WHITE, rel=1e-3)


def test_a_black_view_is_left_out(voxcone):
    geometry = HELICES["fast"]
    views = counts(views_of(geometry, LONG))
    views[150] = 0
    volume = voxcone.volume_of(views, geometry, white_level=WHITE, slab_slices=30)
    assert "view 150," in volume.warnings["bad-views"] and errors(volume)[0] < 0.01


def test_a_preview_shows_the_whole_length(voxcone):
    geometry = helix(1.2, 60)
    scan = on_disk(voxcone, geometry, counts(views_of(geometry, LONG)))
    outcome = voxcone.run("preview", scan, "-o", "sections.png").succeeded()
    assert not outcome.warnings and outcome.report["shape"][0] >= LENGTH + 2 * SEEN - 1
    assert Image.open(voxcone.folder / "sections.png").height > outcome.report["shape"][0]
