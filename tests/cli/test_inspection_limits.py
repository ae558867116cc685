"""Faults that lie close to what a sound scan may show, each beside the sound scan."""

from dataclasses import replace

import numpy as np
import pytest

from measure import difference
from phantoms import MU
from projector import Ellipsoid, turn
from samples import WHITE, counts, views_of
from test_inspection import CLEAN, SCAN, WIDE, noisy, on_disk, run, spoilt
from test_vectors import circle, project, reconstruct

LINES = views_of(SCAN)
ROD = (Ellipsoid(MU, (0, 0, 0), (15, 15, 1000)),)
ASIDE = (Ellipsoid(MU, (7, 5, 0), (9, 9, 1000)), Ellipsoid(3 * MU, (-9, 6, 2), (4, 4, 6)))


def inspect(voxcone, views, geometry=SCAN, command="info", **options):
    np.save(voxcone.folder / "views.npy", views)
    kind = {"input_kind": "attenuation"} if views.dtype == np.float64 else {"white_level": WHITE}
    given = {**geometry.options(), "arc": 360, **({} if "flat" in options else kind), **options}
    return voxcone.run(command, "views.npy", inspect=command == "info" or None, **given).warnings


def references(voxcone, dark, flat):
    for name, level in {"dark": dark, "flat": flat}.items():
        np.save(voxcone.folder / f"{name}.npy", np.full((32, 48), level, np.uint16))
    return {"dark": "dark.npy", "flat": "flat.npy"}


@pytest.mark.parametrize("gain", [0, 0.5])
def test_frames_are_judged_above_the_dark_level(voxcone, gain):
    given = references(voxcone, 20000, 24000)
    views = counts(LINES, 4000)
    clean = run(voxcone, views + np.uint16(20000), **given)
    views[40] = gain * views[40]
    volume = run(voxcone, views + np.uint16(20000), **given)
    assert not clean.warnings and list(volume.warnings) == ["bad-views"]
    assert difference(volume.data, clean.data) < 0.015


@pytest.mark.parametrize("part", [np.s_[:, :24], np.s_[:, 36:], np.s_[:16], np.s_[16:]])
def test_a_half_black_frame_is_left_out_of_every_slab(voxcone, part):
    views = CLEAN.copy()
    views[40][part] = 0
    volume = run(voxcone, views, slab_slices=5)
    assert list(volume.warnings) == ["bad-views"] and "view 40," in volume.warnings["bad-views"]
    assert difference(volume.data, run(voxcone, CLEAN).data) < 0.015


@pytest.mark.parametrize("rows", [np.s_[:12], np.s_[22:]])
def test_black_rows_away_from_the_middle_are_named(voxcone, rows):
    views = CLEAN.copy()
    views[40:42, rows] = 0
    assert "`skip-views 40:42`" in run(voxcone, views).warnings["torn-views"]
    views[:, rows] = 0
    assert "torn-views" not in run(voxcone, views).warnings


@pytest.mark.parametrize("shift", [0, 14])
def test_a_dense_part_that_crosses_the_side_tears_no_view(voxcone, shift):
    block = (Ellipsoid(2, (22, 0, 0), (18, 9, 1000)),)
    found = run(voxcone, noisy(views_of(replace(SCAN, column_shift=shift), block))).warnings
    assert not [code for code in found if code.endswith("-views")]


def test_a_dark_that_is_too_bright_is_named(voxcone):
    views = noisy(5 * LINES, 20000) + np.uint16(500)
    assert "dark-too-bright" in inspect(voxcone, views, **references(voxcone, 9000, 20500))
    starved = noisy(30 * LINES, 2000) + np.random.default_rng(1).normal(500, 30, LINES.shape)
    assert not inspect(voxcone, starved.astype("u2"), **references(voxcone, 500, 2500))


@pytest.mark.parametrize("expose", [noisy, counts])
@pytest.mark.parametrize("stuck", [np.s_[:], np.s_[30:70]])
def test_a_stuck_stage_is_named(voxcone, expose, stuck):
    lines = views_of(SCAN, ASIDE).copy()
    assert not inspect(voxcone, expose(lines))
    lines[stuck] = lines[stuck][0]
    assert "stage-stuck" in inspect(voxcone, expose(lines))


@pytest.mark.parametrize("expose", [noisy, counts])
@pytest.mark.parametrize("arc", [190, 240, 330])
def test_a_short_scan_that_is_given_as_a_full_turn(voxcone, expose, arc):
    lines = views_of(replace(SCAN, angles=turn(len(SCAN.angles), arc)), ASIDE)
    assert inspect(voxcone, expose(lines)).keys() & {"angles-contradicted", "sample-moved"}
    assert "angles-contradicted" not in inspect(voxcone, expose(lines), arc=arc)


@pytest.mark.parametrize("black", [np.s_[:1], np.s_[:5], np.s_[-5:], np.s_[:20]])
def test_black_views_at_an_end_do_not_open_the_turn(voxcone, black):
    views = noisy(views_of(SCAN, ASIDE))
    views[black] = 0
    found = inspect(voxcone, views)
    assert found.keys() & {"bad-views", "dim-views"} and "angles-contradicted" not in found


def test_a_sinogram_that_is_given_as_a_view(voxcone):
    assert "layout sinograms" in inspect(voxcone, LINES[None, :, 16])["arc-too-short"]


@pytest.mark.parametrize("expose", [noisy, counts])
def test_a_round_sample_on_the_axis_is_not_stuck(voxcone, expose):
    lines = views_of(SCAN, ROD) + np.linspace(0, 0.01, 48)
    lines[..., [9, 30]] += 0.03
    assert not inspect(voxcone, expose(lines), center=24.5)


GAINS = np.random.default_rng(2).normal(1, 0.02, (32, 48))


@pytest.mark.parametrize("gains", [1, GAINS], ids=["even", "uneven"])
@pytest.mark.parametrize("logged", [False, True])
def test_saturation_is_found_in_processed_views(voxcone, gains, logged):
    for ceiling in (18000, 65535):
        views = noisy(LINES - np.log(gains), 20000).clip(0, ceiling) / gains
        views = -np.log(views / min(ceiling, 20000)) if logged else views.astype("f4")
        assert ("saturated" in inspect(voxcone, views)) == (ceiling < 20000)


def test_a_padded_border_is_not_saturation(voxcone):
    lines = -np.log(noisy(LINES) / WHITE)
    lines[..., :2] = lines[..., -2:] = 0
    assert not inspect(voxcone, lines)
    assert not inspect(voxcone, np.maximum(-np.log(noisy(LINES) / WHITE), 0))


def test_a_wide_sample_of_the_wrong_kind_has_that_in_its_warning(voxcone):
    lines = views_of(SCAN, WIDE)
    assert "input-kind" not in inspect(voxcone, lines)["truncated"]
    assert "input-kind counts" in inspect(voxcone, np.exp(-lines))["truncated"]


def test_a_cylinder_five_times_as_wide_as_the_view(voxcone):
    lines = views_of(SCAN, (Ellipsoid(0.004, (0, 0, 0), (120, 120, 1000)),))
    assert "truncated" in inspect(voxcone, noisy(lines), white_level="auto")


@pytest.mark.parametrize("rows", [7, 11])
def test_a_long_jump_is_found(voxcone, rows):
    views = np.concatenate([LINES[:50], views_of(replace(SCAN, row_shift=rows))[50:]])
    assert f"about {rows}." in inspect(voxcone, noisy(views))["sample-moved"]


def test_a_helix_may_show_only_air(voxcone):
    vectors = circle(turn(90))
    vectors[:, :2, 2] += np.linspace(-25, 25, 90)[:, None]
    views = project(vectors, 16, 104)
    views[:12] = 0
    views[70:] = 0
    found = reconstruct(voxcone, views, vectors, size=(8, 8, 8)).warnings
    assert not [code for code in found if code.endswith("-views")]


def test_preview_counts_the_views_that_it_used(voxcone):
    scan = on_disk(voxcone, spoilt({9: 0}))
    assert voxcone.run("preview", scan, output="p.png").succeeded().report["views-used"] == 89


def test_calibrate_names_wrong_readings(voxcone):
    assert not inspect(voxcone, noisy(LINES), command="calibrate")
    assert "saturated" in inspect(voxcone, noisy(LINES, 75000), command="calibrate")
    assert "negative-images" in inspect(voxcone, np.uint16(65000) - CLEAN, command="calibrate")
