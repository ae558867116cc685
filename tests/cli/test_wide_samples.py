"""`sample-diameter`: the values inside a sample that is wider than the view."""

import re
from dataclasses import replace

import numpy as np
import pytest

from interiors import CONE, FIELD, MU, SCANS, errors, random_sample, rod, wire, with_pins
from measure import difference
from program import flags
from projector import Geometry, project, turn
from samples import counts, describe, views_of
from test_preview import drawn, find
from test_slabs import peak, unsanitized

DIAMETER = 3 * FIELD
MOVED = rod(1.5, 9, -6)
BOX = {"size": (64, 64, 2), "voxel_size": 1}


def inside(voxcone, phantom, geometry=CONE, **options):
    return voxcone.volume_of(views_of(geometry, phantom), geometry, **{**BOX, **options})


@pytest.mark.geometry
@pytest.mark.parametrize("name", SCANS)
def test_a_rod_off_the_axis_has_its_value_out_to_the_rim(voxcone, name):
    plain = inside(voxcone, MOVED, SCANS[name])
    volume = inside(voxcone, MOVED, SCANS[name], sample_diameter=DIAMETER)
    assert errors(plain.data[0], MOVED)[1] > 0.3
    mean, worst = errors(volume.data[0], MOVED, within=(volume.report["fov-radius"] - 0.1) / FIELD)
    assert abs(mean) < 0.003 and worst < 0.02
    assert (volume.report["sample-x"], volume.report["sample-y"]) == pytest.approx((9, -6), abs=0.2)
    assert np.array_equal(volume.data == 0, plain.data == 0)  # the mask is that of the true view
    assert volume.report["fov-radius"] == plain.report["fov-radius"]
    assert "`sample-diameter`" in plain.warnings["truncated"]
    assert volume.warnings == {}


def test_dense_parts_outside_the_view(voxcone):
    phantom = with_pins(rod(), 5)
    mean, worst = errors(inside(voxcone, phantom, sample_diameter=DIAMETER).data[0], phantom)
    assert abs(mean) < 0.02 and worst < 0.05


@pytest.mark.parametrize("method", ["sirt", "mbir"])
def test_iterative_methods_solve_for_the_whole_rod(voxcone, method):
    geometry = replace(CONE, rows=2, angles=turn(60))
    volume = inside(voxcone, MOVED, geometry, sample_diameter=DIAMETER, method=method)
    assert errors(volume.data[0], MOVED)[1] < 0.03
    assert volume.report["solved-size"][0] >= DIAMETER + 2 * np.hypot(9, 6)


def test_auto_finds_the_diameter_and_says_that_it_is_unsure(voxcone):
    volume = inside(voxcone, MOVED, sample_diameter="auto")
    report = volume.report
    assert report["sample-diameter"] == pytest.approx(DIAMETER, rel=0.01)
    assert list(volume.warnings) == ["level-unsure"]
    assert f"by {report['level-error']:.0%}" in volume.warnings["level-unsure"]
    typed = {f"sample_{name}": report[f"sample-{name}"] for name in ("diameter", "x", "y")}
    assert np.array_equal(inside(voxcone, MOVED, **typed).data, volume.data)


@pytest.mark.parametrize("seed", range(6))
def test_the_level_is_within_what_auto_says(voxcone, seed):
    phantom, geometry = random_sample(seed), replace(CONE, rows=2, angles=turn(72))
    volume = inside(voxcone, phantom, geometry, sample_diameter="auto")
    assert abs(errors(volume.data[0], phantom)[0]) < volume.report["level-error"] < 0.25


@pytest.mark.parametrize("diameter", ["auto", 50, 0])
def test_a_sample_that_fits_is_left_alone(voxcone, diameter):
    volume = inside(voxcone, rod(0.75), sample_diameter=diameter)
    assert np.array_equal(volume.data, inside(voxcone, rod(0.75)).data)
    assert volume.warnings == {}


def test_too_small_a_diameter_keeps_the_warning(voxcone):
    warnings = inside(voxcone, rod(), sample_diameter=50).warnings
    assert "any holder included, as `sample-diameter`" in warnings["truncated"]


@pytest.mark.parametrize("diameter", [66, 2 * DIAMETER])
def test_a_wrong_diameter_is_warned_of(voxcone, diameter):
    warnings = inside(voxcone, MOVED, sample_diameter=diameter).warnings
    assert "rod of 96 mm" in warnings["diameter-contradicted"]


FEW = replace(CONE, rows=4, angles=turn(72))


@pytest.mark.parametrize(("radius", "x", "y"), [(24, 18, 0), (16, 30, 20), (20, 0, -45)])
def test_a_thin_rod_that_leaves_the_view_is_found(voxcone, radius, x, y):
    phantom = (wire(MU, x, y, radius),)
    volume = inside(voxcone, phantom, FEW, sample_diameter=2 * radius)
    assert (volume.report["sample-x"], volume.report["sample-y"]) == pytest.approx((x, y), abs=0.2)
    assert not {"truncated", "diameter-contradicted"} & set(volume.warnings)
    axis = np.arange(64) - 31.5
    within = np.hypot(axis - x, axis[:, None] - y) < radius - 1.5
    within &= np.hypot(axis, axis[:, None]) < 0.95 * FIELD
    assert volume.data[0][within].mean() == pytest.approx(MU, rel=0.03)


@pytest.mark.parametrize(("radius", "wall", "filling"), [(48, 8, 0), (48, 3, 0), (70, 10, 0.3)])
def test_a_tube_is_warned_of(voxcone, radius, wall, filling):
    hollow = (1 - filling) * MU
    tube = wire(MU, 0, 0, radius), wire(-hollow, 0, 0, radius - wall), wire(hollow, 4, 0, 10)
    warnings = inside(voxcone, tube, FEW, sample_diameter=2 * radius).warnings
    assert "hollow" in warnings["diameter-contradicted"]


def test_a_dense_core_in_view_does_no_harm(voxcone):
    phantom = wire(MU, 0, 0, DIAMETER / 2), wire(4 * MU, 3, 0, 10)
    volume = inside(voxcone, phantom, FEW, sample_diameter=DIAMETER)
    assert abs(errors(volume.data[0], phantom)[0]) < 0.01 and volume.warnings == {}


def test_bins_and_stages_come_first(voxcone):
    geometry = replace(CONE, columns=128, pitch=(1.0, 1.0))
    options = {"bin": 2, "beam_hardening": 2, "rings": "sort", "sample_diameter": DIAMETER}
    volume = inside(voxcone, MOVED, geometry, **options)
    assert errors(volume.data[0] / 2, MOVED)[1] < 0.02


TALL = Geometry(columns=32, rows=20, angles=turn(24), pitch=(3.0, 3.0))


@pytest.fixture
def wide(voxcone):
    np.save(voxcone.folder / "wide.npy", counts(project(rod(1.1, 4, -3), TALL)))
    return describe(voxcone.folder / "scan.ini", "wide.npy", sample_diameter="auto")


def test_slabs_crops_parts_and_previews_have_the_same_voxels(voxcone, wide):
    options = {"precision": "exact"}
    whole = voxcone.volume(wide, threads=1, **options)
    assert whole.report["sample-diameter"] == pytest.approx(2.2 * FIELD, rel=0.02)
    slabs = voxcone.volume(wide, slab_slices=3, threads=3, **options)
    assert difference(slabs.data, whole.data) < 1e-5
    options["roi"] = "4:30,3:23,5:18"
    crop = voxcone.volume(wide, **options).data
    assert difference(crop, whole.data[5:18, 3:23, 4:30]) < 1e-5
    voxcone.reconstruct(wide, "late.npy", part="1/2", **options).succeeded()
    report = voxcone.reconstruct(wide, "late.npy", resume=True, **options).succeeded().report
    assert report["origins"]["sample-x"] == report["origins"]["sample-diameter"] == "recorded"
    assert difference(np.load(voxcone.folder / "late.npy"), crop) < 1e-5
    picture, report = drawn(voxcone, wide, **options)
    for section in crop[6], crop[:, 10], crop[:, :, 13]:
        find(picture, section, report["window"], 20)
    assert drawn(voxcone, wide, vary="sample-diameter=0,70,auto", force=True)[1]["tiles"] == 3


def test_the_output_range_is_of_widened_views(voxcone, wide):
    report = voxcone.reconstruct(wide, output_type="uint8").succeeded().report
    assert report["clipped-voxels"] == 0
    assert report["output-range"][1] > 1.5 * MU


@unsanitized
def test_the_least_cap_holds(voxcone):
    geometry = replace(TALL, columns=256, rows=200, pitch=(0.375, 0.375), angles=turn(12))
    np.save(voxcone.folder / "wide.npy", counts(project(rod(3)[:1], geometry)))
    scan = describe(voxcone.folder / "scan.ini", "wide.npy", **geometry.options())
    options = {"sample_diameter": 6 * FIELD, "size": (64, 64, 200), "backend": "cpu"}
    error = voxcone.refuses(scan, "memory 4M", memory="4M", **options).report["error"]
    least = int(re.findall(r"least that will do is (\d+)M", error)[0])
    used = peak(voxcone, scan, "-o", "out.npy", *flags(memory=f"{least}M", **options))
    assert used <= 1.1 * (least << 20)


def test_mistakes_are_named(voxcone, scan):
    voxcone.refuses(scan, "sample-diameter 5000", "limit", "unit", sample_diameter=5000)
    voxcone.refuses(scan, "sample-x", "`sample-diameter`", sample_x=3)
    voxcone.refuses(scan, "sample-diameter", "`thickness`", sample_diameter=80, axis_lean=30)
    voxcone.refuses(scan, "sample-diameter", "out of range", sample_diameter=-1)
