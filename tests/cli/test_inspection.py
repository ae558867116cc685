"""Faults of real scans are named, and plainly bad frames are left out on every path."""

from dataclasses import replace

import numpy as np
import pytest

from measure import difference
from phantoms import MU
from projector import Ellipsoid, Geometry, turn
from samples import WHITE, counts, describe, views_of, write_series
from test_mpi import MPI_PROGRAM, job
from test_vectors import circle, project, reconstruct
from test_watch import put, watching

SCAN = Geometry(columns=48, rows=32, angles=turn(90), pitch=(2.0, 2.0))
CLEAN = counts(views_of(SCAN))


def noisy(lines, white=WHITE, seed=0):
    return np.random.default_rng(seed).poisson(white * np.exp(-lines)).clip(0, 65535).astype("u2")


def spoilt(gains):
    views = CLEAN.copy()
    for view, gain in gains.items():
        views[view] = (views[view] * gain).clip(0, 65535)
    return views


def run(voxcone, views, geometry=SCAN, **options):
    given = {} if "flat" in options or views.dtype == np.float64 else {"white_level": WHITE}
    return voxcone.volume_of(views, geometry, **given | options)


def on_disk(voxcone, views):
    write_series(voxcone.folder / "scan", views)
    return describe(voxcone.folder / "scan/scan.ini", "view_*.tif", **SCAN.options())


@pytest.mark.parametrize(
    ("gains", "named"),
    [
        ({0: 0}, "view 0,"),
        ({89: 0.3}, "view 89,"),
        ({17: 0.5, 60: 0}, "views 17,60,"),
        (dict.fromkeys(range(40, 44), 0.01), "views 40:44,"),
    ],
)
def test_bad_views_are_left_out(voxcone, precision, gains, named):
    clean = run(voxcone, CLEAN, precision=precision)
    volume = run(voxcone, spoilt(gains), precision=precision)
    assert not clean.warnings and list(volume.warnings) == ["bad-views"]
    assert volume.warnings["bad-views"].startswith(named)
    assert volume.report["views-used"] == len(CLEAN) - len(gains)
    assert difference(volume.data, clean.data) < 0.015


@pytest.mark.parametrize(
    "options", [{"slab_slices": 5}, {"rings": "mean"}, {"method": "cgls", "iterations": 3}]
)
def test_each_way_of_reading_leaves_them_out(voxcone, options):
    volume = run(voxcone, spoilt({33: 0}), **options)
    assert "view 33," in volume.warnings["bad-views"]
    assert difference(volume.data, run(voxcone, CLEAN, **options).data) < 0.01


def test_parts_and_ranks_leave_out_the_same(voxcone):
    scan, exact = on_disk(voxcone, spoilt({5: 0, 71: 0.4})), {"precision": "exact"}
    whole = voxcone.volume(scan, **exact).data
    for part in ("1/3", "2/3", "3/3"):
        outcome = voxcone.reconstruct(scan, "parts.npy", part=part, **exact).succeeded()
        assert "views 5,71," in outcome.warnings["bad-views"]
    assert difference(np.load(voxcone.folder / "parts.npy"), whole) < 1e-5
    if not MPI_PROGRAM.exists():
        pytest.skip("MPI is not installed")
    outcome = job(voxcone, 2, scan, **exact).succeeded()
    assert "views 5,71," in outcome.warnings["bad-views"] and outcome.report["views-used"] == 88
    assert difference(np.load(voxcone.folder / "out.npy"), whole) < 1e-5


@pytest.mark.parametrize("skip", [None, "50"])
def test_a_watched_folder(voxcone, skip):
    clean = run(voxcone, CLEAN).data
    scan = describe(voxcone.folder / "live/scan.ini", ".", **SCAN.options())
    with watching(voxcone, scan, expect_views=90, skip_views=skip, quiet_time=8) as watcher:
        put(scan, range(len(CLEAN)), views=spoilt({50: 0}))
        outcome = watcher.outcome().succeeded()
    assert list(outcome.warnings) == ([] if skip else ["bad-views"])
    assert outcome.report["views-used"] == 89
    assert difference(np.load(voxcone.folder / "out.npy"), clean) < 0.01


def test_a_long_dim_stretch_is_only_named(voxcone):
    views = spoilt(dict.fromkeys(range(20, 45), 0.5))
    volume = run(voxcone, views)
    assert "20:45" in volume.warnings["dim-views"] and volume.report["views-used"] == 90
    assert difference(run(voxcone, views, drift="air").data, run(voxcone, CLEAN).data) < 0.01


@pytest.mark.parametrize("pedestal", [0, 100])
def test_black_views_are_not_the_usual_ones(voxcone, pedestal):
    views = spoilt(dict.fromkeys(range(30, 90), 0))
    views[30:] = pedestal
    assert run(voxcone, views).warnings["dim-views"].startswith("views 30:90,")


def test_a_fading_beam_does_not_pass_for_flicker(voxcone):
    views = spoilt(dict(enumerate(np.linspace(1, 0.4, 90))))
    assert "drift air" in run(voxcone, views).warnings["air-mismatch"]
    assert not run(voxcone, views, drift="air").warnings


@pytest.mark.parametrize("blank", ["0:4", "40", "20:23,60:62", "70:90"])
def test_views_without_the_sample_are_named(voxcone, blank):
    lines = views_of(SCAN).copy()
    for part in blank.split(","):
        first, _, end = part.partition(":")
        lines[int(first) : int(end or int(first) + 1)] = 0
    assert f"`skip-views {blank}`" in run(voxcone, noisy(lines)).warnings["blank-views"]
    assert "blank-views" not in run(voxcone, noisy(lines), skip_views=blank).warnings


@pytest.mark.parametrize("mu", [0.2, 1])
def test_a_wide_dense_plate_has_no_bad_views(voxcone, mu):
    lines = views_of(SCAN, (Ellipsoid(mu, (0, 0, 0), (70, 3, 1000)),))
    assert not [code for code in run(voxcone, noisy(lines)).warnings if code.endswith("-views")]


def test_a_repeated_view_is_named(voxcone):
    views = noisy(views_of(SCAN))
    views[31] = views[30]
    assert "skip-views 31" in run(voxcone, views).warnings["repeated-views"]
    assert not run(voxcone, views, skip_views=31).warnings


@pytest.mark.parametrize(("name", "gain"), [("flat", 0), ("flat", 0.5), ("flat", 1.6), ("dark", 9)])
def test_a_stray_reference_is_left_out(voxcone, name, gain):
    images = {"flat": np.full((4, 32, 48), 30000.0), "dark": np.full((3, 32, 48), 1000.0)}
    images[name][1] *= gain
    for key, stack in images.items():
        np.save(voxcone.folder / f"{key}.npy", stack.astype(np.uint16))
    views = counts(views_of(SCAN), 29000) + np.uint16(1000)
    volume = run(voxcone, views, flat="flat.npy", dark="dark.npy")
    assert list(volume.warnings) == ["stray-reference"]
    assert f"`{name}`" in volume.warnings["stray-reference"]
    assert difference(volume.data, run(voxcone, CLEAN).data) < 0.002


@pytest.mark.parametrize(("good", "strays"), [(1, 1), (2, 2), (5, 3)])
@pytest.mark.parametrize("stray", [CLEAN[0], 0 * CLEAN[0]], ids=["view", "black"])
def test_up_to_half_of_the_flats_may_be_strays(voxcone, good, strays, stray):
    np.save(voxcone.folder / "flat.npy", [np.full_like(stray, WHITE)] * good + [stray] * strays)
    volume = run(voxcone, CLEAN, flat="flat.npy")
    assert list(volume.warnings) == ["stray-reference"]
    assert difference(volume.data, run(voxcone, CLEAN).data) < 0.002


def test_a_move_aside_is_found_without_the_first_view(voxcone):
    views = np.concatenate([CLEAN[:45], np.roll(CLEAN[45:], 3, axis=2)])
    assert "sample-moved" in run(voxcone, views, skip_views=0).warnings


def test_logarithms_with_the_wrong_sign(voxcone):
    assert "negate" in run(voxcone, -views_of(SCAN)).warnings["not-attenuation"]


def risen():
    return np.stack(
        [
            views_of(replace(SCAN, angles=(angle,), row_shift=4 * view / 90))[0]
            for view, angle in enumerate(SCAN.angles)
        ]
    )


WIDE = (Ellipsoid(MU, (1, 2, 0), (32, 36, 1000)),)
FAULTS = {
    "saturated": lambda: (noisy(views_of(SCAN), 75000), {"white_level": 65535}),
    "air-mismatch": lambda: (counts(views_of(SCAN), 0.7 * WHITE), {}),
    "negative-images": lambda: (np.uint16(65000) - CLEAN, {"white_level": "auto"}),
    "not-attenuation": lambda: (np.exp(-views_of(SCAN)), {}),
    "truncated": lambda: (counts(views_of(SCAN, WIDE)), {}),
    "sample-moved": lambda: (counts(risen()), {}),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_named_wherever_pixels_are_read(voxcone, code):
    views, options = FAULTS[code]()
    assert code in run(voxcone, views, report="run.html", **options).warnings
    assert code in (voxcone.folder / "run.html").read_text()
    kind = {"input_kind": "attenuation"} if views.dtype == np.float64 else {"white_level": WHITE}
    given = {**SCAN.options(), "arc": 360, **kind, **options}
    assert code in voxcone.run("info", "views.npy", inspect=True, **given).succeeded().warnings
    assert code not in voxcone.run("info", "views.npy", **given).succeeded().warnings
    voxcone.refuses("views.npy", strict=True, codes=(1, 2), **given)


def test_an_iterative_method_warns_of_truncation(voxcone):
    volume = run(voxcone, views_of(SCAN, WIDE), method="cgls", iterations=2)
    assert "cannot find true values" in volume.warnings["truncated"]


def test_allow_lets_only_its_codes_pass(voxcone):
    scan = on_disk(voxcone, spoilt({9: 0}))
    assert "bad-views" in voxcone.volume(scan, strict=True, allow="truncated,bad-views").warnings
    voxcone.refuses(scan, "view 9", strict=True, allow="truncated", codes=(1, 2))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"use_views": "10:70"}, list(range(10, 70))),
        ({"use_views": "1:90:2"}, list(range(1, 90, 2))),
        ({"skip_views": "0,7,87:90"}, [view for view in range(1, 87) if view != 7]),
        ({"use_views": "0:90:3", "skip_views": "6"}, [0, 3, *range(9, 90, 3)]),
    ],
)
def test_chosen_views_keep_their_angles(voxcone, options, kept):
    chosen = run(voxcone, CLEAN, arc=360, **options)
    alone = run(voxcone, CLEAN[kept], replace(SCAN, angles=tuple(np.take(SCAN.angles, kept))))
    assert chosen.report["views-used"] == len(kept)
    assert difference(chosen.data, alone.data) < 1e-4


@pytest.mark.parametrize(
    "options", [{"use_views": "90:95"}, {"skip_views": "0:90"}, {"skip_views": "3,x"}]
)
def test_a_choice_that_cannot_be_met_is_refused(voxcone, options):
    voxcone.refuses(on_disk(voxcone, CLEAN), next(iter(options)).replace("_", "-"), **options)


def test_complete_slices_are_those_that_every_view_sees(voxcone):
    report = run(voxcone, CLEAN).report
    # The rim of the field of view comes this near the source, and the rows' centres reach 31 mm.
    half = 31 * (SCAN.sod - report["fov-radius"]) / SCAN.sdd
    seen = np.flatnonzero(np.abs(np.arange(32) - 15.5) <= half)
    assert np.abs(np.subtract(report["complete-slices"], (seen[0], seen[-1] + 1))).max() <= 1
    assert 0 < report["complete-slices"][0] == 32 - report["complete-slices"][1]


def test_poses_far_from_a_circle(voxcone):
    vectors = circle(turn(60))
    vectors[:, :2, 2] += 8 * np.sin(2 * np.radians(turn(60)))[:, None]
    assert "far-from-circle" in reconstruct(voxcone, project(vectors), vectors).warnings


@pytest.mark.parametrize(
    ("code", "options"),
    [("offset-lean", {"center": 8, "axis_lean": 3}), ("short-lean", {"arc": 220, "axis_lean": 12})],
)
def test_combinations_that_fdk_does_badly(voxcone, code, options):
    scan = on_disk(voxcone, CLEAN)
    assert code in voxcone.run("info", scan, **options).warnings
    assert code not in voxcone.run("info", scan, **options | {"axis_lean": 0.5}).warnings
