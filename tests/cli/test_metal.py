"""`metal`: streaks go, the metal stays, and a sample without any is not touched."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest

from measure import difference
from metals import (
    ALUMINIUM,
    BODY,
    BONE,
    CONE,
    PLASTIC,
    STEEL,
    Material,
    denser,
    expose,
    held_scan,
    integrals,
    overlap,
    random_scan,
    streaks,
    wire,
    with_pins,
)
from program import flags, write_ini
from projector import Ellipsoid, turn
from samples import SMALL, WHITE, counts, describe, measured
from test_preview import drawn, find
from test_slabs import peak, unsanitized

PINS = with_pins()
THIN = replace(CONE, rows=2)
FAN = replace(CONE, rows=1)
PLANE = {"size": (96, 96, 1), "voxel_size": 0.5}


def ball(x, y, z, radius):
    return Ellipsoid(1, (x, y, z), (radius,) * 3)


@lru_cache
def views_of(parts, geometry, photons=0):
    return integrals(expose(parts, geometry, photons), photons)


def middle(voxcone, parts, geometry=THIN, photons=0, **options):
    return voxcone.volume_of(views_of(parts, geometry, photons), geometry, **{**PLANE, **options})


CASES = {
    "cone": (PINS, THIN),
    "fan": (PINS, replace(THIN, rows=1, curved=True)),
    "parallel": (PINS, replace(THIN, parallel=True, pitch=(0.5, 0.5), angles=turn(150, 180))),
    "short": (PINS, replace(THIN, angles=turn(120, 200))),
    "offset": (PINS, replace(THIN, columns=64, column_shift=-16)),
    "helix": (PINS, replace(THIN, rows=6, angles=turn(360, 720), feed=2)),
    "balls": (
        (*BODY, (STEEL, ball(-9, -1, 0, 2)), (STEEL, ball(8.7, 2.3, 0.3, 2))),
        replace(CONE, rows=12, tilt=1.5),
    ),
    "starved": (with_pins(radius=3.5), THIN, 3000),
}


@pytest.mark.geometry
@pytest.mark.parametrize("name", CASES)
def test_streaks_fall_to_a_fifth_and_the_metal_keeps_its_shape(voxcone, name):
    parts = CASES[name][0]
    before, after = (middle(voxcone, *CASES[name], metal=m).data[0] for m in ("none", "auto"))
    assert streaks(after, parts) < streaks(before, parts) / 5
    assert streaks(after, parts, 0.5) < streaks(before, parts, 0.5) / 7
    assert overlap(after, parts[-1][1]) > 0.9
    x, y = (round(47.5 + 2 * at) for at in parts[-1][1].centre[:2])
    assert after[y, x] == pytest.approx(before[y, x], rel=0.2)


def test_the_body_keeps_its_parts(voxcone):
    clean, mended = middle(voxcone, BODY), middle(voxcone, PINS, metal="auto")
    level = clean.mean((0, -12, 0), 2)
    for _, part in BODY[1:]:
        assert abs(mended.mean(part.centre, 1) - clean.mean(part.centre, 1)) < 0.4 * level
    assert mended.mean(BODY[1][1].centre, 1) > 1.05 * level  # of 1.2, and between the pins
    assert mended.mean((0, -12, 0), 2) == pytest.approx(level, rel=0.02)


def within(plane, x, y, radius):
    axis = (np.arange(96) - 47.5) / 2
    return plane[np.hypot(axis - x, axis[:, None] - y) < radius]


@pytest.mark.parametrize(("factor", "metal"), [(1.6, "auto"), (2.4, "auto"), (1.6, 0.11)])
def test_a_dense_part_keeps_its_shape_on_either_side_of_the_threshold(voxcone, factor, metal):
    rod = (BODY[0], (denser(ALUMINIUM, factor), wire(0, 8, 4)))
    parts = with_pins(body=rod)
    before, after = (middle(voxcone, parts, FAN, metal=m).data[0] for m in ("none", metal))
    assert streaks(after, parts) < streaks(before, parts) / 5
    assert streaks(after, parts, 0.5) < streaks(before, parts, 0.5) / 5
    assert overlap(after, rod[1][1]) > 0.9
    inside = within(after, 0, 8, 3)
    assert inside.std() < 0.1 * inside.mean()


def test_no_dark_band_stays_in_a_bone_that_holds_the_pins(voxcone):
    screw = Material(*(np.array(STEEL) + PLASTIC - BONE))  # which undoes the bone
    parts = with_pins(screw, body=(BODY[0], (BONE, wire(0, 0, 13))))
    after = middle(voxcone, parts, FAN, metal="auto").data[0]
    between, beside = (within(after, 0, y, 1.5).mean() for y in (0.5, 6))
    assert between == pytest.approx(beside, rel=0.07)


def test_a_bore_in_the_metal_keeps_its_contrast(voxcone):
    bore = Material(*(2 * np.array(PLASTIC) - STEEL)), wire(8.75, 2.25, 0.6)
    parts = (*with_pins(radius=3), bore)
    planes = (middle(voxcone, parts, FAN, metal=m).data[0] for m in ("none", "auto"))
    before, after = (within(p, 8.75, 2.25, 2).max() - p[52, 65] for p in planes)
    assert after > 0.8 * before


def test_metal_that_hides_the_body_is_named(voxcone):
    around = np.radians(np.arange(0, 360, 24))
    cage = (BODY[0], *((STEEL, wire(17 * np.cos(a), 14 * np.sin(a), 1.5)) for a in around))
    warning = middle(voxcone, cage, FAN, metal="auto").warnings["metal-hides-body"]
    assert "compare with metal none" in warning


def test_what_metal_encloses_is_not_erased(voxcone):
    hollow = Material(*(2 * np.array(PLASTIC) - STEEL))  # which undoes the steel
    tube = (BODY[0], (STEEL, wire(-6, 0, 7)), (hollow, wire(-6, 0, 6.4)))
    bead = (*tube, (Material(0.06, 0.002), wire(-7, 1, 2)))
    rises = [
        middle(voxcone, bead, metal=m).mean((-7, 1, 0), 1)
        - middle(voxcone, tube, metal=m).mean((-7, 1, 0), 1)
        for m in ("none", 0.15)
    ]
    assert rises[0] / 2 < rises[1] < 1.2 * rises[0]


def test_a_thin_wire_draws_no_band_toward_a_part_that_the_prior_lacks(voxcone):
    strut = (BODY[0], (Material(0.08, 0.008), wire(27, 0, 3)))  # outside the view
    clean = middle(voxcone, strut)
    mended = middle(voxcone, (*strut, (STEEL, wire(0, 0, 0.4))), metal=0.15)
    band = np.s_[0, 47:49, 60:85]
    assert mended.data[band].mean() == pytest.approx(clean.data[band].mean(), rel=0.06)


def test_in_a_sample_wider_than_the_view(voxcone):
    parts = ((PLASTIC, wire(2, -3, 36)), *PINS[1:])
    before, after = (
        middle(voxcone, parts, sample_diameter=72, metal=m).data[0] for m in ("none", "auto")
    )
    assert streaks(after, parts) < streaks(before, parts) / 5


def test_an_iterative_method_gets_the_mended_views(voxcone):
    options = {"method": "tv", "iterations": 10, "geometry": replace(THIN, rows=1)}
    before, after = (middle(voxcone, PINS, metal=m, **options).data[0] for m in ("none", "auto"))
    assert streaks(after, PINS, 0.5) < streaks(before, PINS, 0.5) / 5


def test_a_large_scan_keeps_its_detail_whatever_rows_are_read(voxcone):
    """Its prior is coarser than its pixels. A pore in the metal is narrower than its voxels."""
    geometry = replace(CONE, columns=512, rows=50, pitch=(0.1875, 0.1875), angles=turn(48))
    pore = Material(*(2 * np.array(PLASTIC) - STEEL)), wire(8.67, 2.3, 0.08)
    row = views_of((*PINS, pore), replace(geometry, rows=1))
    views = row * np.linspace(0.9, 1.1, 50)[:, None]
    options = {"size": (48, 48, 50), "offset": (8.67, 2.3, 0), "precision": "exact"}
    plain = voxcone.volume_of(views, geometry, **options)
    whole = voxcone.volume_of(views, geometry, metal="auto", threads=1, **options)
    depths = [v.mean((8.67, 2.3, 0), 1) - v.mean((8.67, 2.3, 0), 0.1) for v in (plain, whole)]
    assert depths[1] > 0.9 * depths[0] > 0.1
    assert difference(whole.data, plain.data) > 0.02
    slabs = voxcone.volume_of(views, geometry, metal="auto", threads=3, slab_slices=7, **options)
    assert np.abs(slabs.data - whole.data).max() < 1e-5


@pytest.mark.parametrize("seed", range(21))
def test_auto_changes_no_bit_without_metal(voxcone, seed):
    scan = random_scan(seed)
    volume = voxcone.volume_of(*scan, white_level=60000, metal="auto")
    plain = voxcone.volume_of(*scan, white_level=60000)
    assert volume.report["metal"] == "none"
    assert volume.data.tobytes() == plain.data.tobytes()
    assert volume.warnings == plain.warnings


@pytest.mark.parametrize("seed", range(7))
def test_auto_finds_steel_in_the_same_samples(voxcone, seed):
    report = voxcone.volume_of(*random_scan(seed, STEEL), white_level=60000, metal="auto").report
    assert report["metal-volume"] > 0


@pytest.mark.parametrize("seed", range(1, 5))
def test_auto_changes_no_bit_of_bone_or_rock_in_foam(voxcone, seed):
    scan = held_scan(seed)
    plain, volume = (voxcone.volume_of(*scan, white_level=60000, metal=m) for m in ("none", "auto"))
    assert volume.data.tobytes() == plain.data.tobytes()


def test_in_foam_auto_finds_steel_beside_bone_and_asks_about_steel_alone(voxcone):
    foam = denser(PLASTIC, 0.15), wire(0, 0, 21)
    beside = middle(voxcone, with_pins(body=(foam, (BONE, wire(0, 10, 6)))), FAN, metal="auto")
    assert beside.report["metal"] > 2 * BONE.at(60)
    parts = with_pins(body=(foam,))
    alone = middle(voxcone, parts, FAN, metal="auto")
    assert alone.report["metal"] == "none"
    advice = alone.warnings["metal-declined"].split("give metal ")[1]
    mended = middle(voxcone, parts, FAN, metal=advice)
    assert streaks(mended.data[0], parts) < streaks(alone.data[0], parts) / 5


def test_the_measured_cylinder_keeps_its_wall(voxcone):
    scan = measured("cone-cylinder/scan.ini")
    plain, volume = (voxcone.volume(scan, bin=2, threads=1, metal=m).data for m in ("none", "auto"))
    assert difference(volume, plain) < 0.1


def test_the_measured_rods_stay_even_beside_a_denser_one(voxcone):
    scan = measured("parallel-neutron-sinogram/sinogram_360_neutron_image.tif")
    options = {"beam": "parallel", "layout": "sinograms", "arc": 360, "endpoint": "yes"}
    options |= {"center": 244.9, "use_views": "0:458:2", "threads": 1}
    plain, volume = (voxcone.volume(scan, metal=m, **options) for m in ("none", "auto"))
    assert volume.report["metal-volume"] > 0
    for x, y in (171, 308), (336, 223), (176, 215):
        before, after = (v.data[0, y - 15 : y + 15, x - 15 : x + 15] for v in (plain, volume))
        assert after.mean() == pytest.approx(before.mean(), rel=0.07)
        assert after.std() < 1.2 * before.std()


def test_a_threshold(voxcone):
    found = middle(voxcone, PINS, metal="auto")
    assert np.array_equal(middle(voxcone, PINS, metal=found.report["metal"]).data, found.data)
    assert found.warnings == {}
    assert "main material" in middle(voxcone, PINS, metal=0.03).warnings["metal-too-low"]
    too_high = middle(voxcone, PINS, metal=5)
    assert "densest part has about 0.6" in too_high.warnings["no-metal"]
    assert difference(too_high.data, middle(voxcone, PINS).data) < 1e-5


BALLS = (BODY[0], (STEEL, ball(-8, 0, 4, 3)), (STEEL, ball(7, 2, 1, 3)))


@pytest.fixture
def pinned(voxcone):
    np.save(voxcone.folder / "balls.npy", counts(views_of(BALLS, SMALL)))
    return describe(voxcone.folder / "scan.ini", "balls.npy", metal="auto", precision="exact")


def test_crops_parts_and_previews_have_the_same_voxels(voxcone, pinned):
    whole = voxcone.volume(pinned).data
    assert difference(whole, voxcone.volume(pinned, metal="none").data) > 0.05
    roi = "4:30,3:23,5:18"
    crop = voxcone.volume(pinned, roi=roi).data
    assert difference(crop, whole[5:18, 3:23, 4:30]) < 1e-5
    voxcone.reconstruct(pinned, "late.npy", part="1/2", roi=roi).succeeded()
    report = voxcone.reconstruct(pinned, "late.npy", resume=True, roi=roi).succeeded().report
    assert report["origins"]["metal"] == "recorded"
    assert difference(np.load(voxcone.folder / "late.npy"), crop) < 1e-5
    picture, report = drawn(voxcone, pinned, roi=roi)
    for section in crop[6], crop[:, 10], crop[:, :, 13]:
        find(picture, section, report["window"], 20)
    assert drawn(voxcone, pinned, vary="metal=none,auto,0.2", force=True)[1]["tiles"] == 3


def test_each_scan_of_a_stack_finds_its_own(voxcone, pinned):
    np.save(voxcone.folder / "clean.npy", counts(views_of(BODY[:1], SMALL)))
    options = {**SMALL.options(), "arc": 360, "white_level": WHITE}
    clean = write_ini(voxcone.folder / "clean.ini", projections="clean.npy", **options)
    options = {"heights": (0, 24), "metal": "auto", "precision": "exact", "backend": "cpu"}
    report = voxcone.run("reconstruct", clean, pinned, "-o", "a.npy", **options).succeeded().report
    assert report["metal-by-scan"] == [0, voxcone.volume(pinned).report["metal"]]
    for more in {"part": "1/2"}, {"resume": True}:
        voxcone.run("reconstruct", clean, pinned, "-o", "b.npy", **options, **more).succeeded()
    assert np.array_equal(np.load(voxcone.folder / "a.npy"), np.load(voxcone.folder / "b.npy"))


@unsanitized
def test_the_least_cap_holds(voxcone):
    geometry = replace(CONE, columns=160, rows=100, pitch=(0.6, 0.6), angles=turn(24))
    np.save(voxcone.folder / "balls.npy", counts(views_of(BALLS, geometry)))
    scan = describe(voxcone.folder / "scan.ini", "balls.npy", **geometry.options())
    options = {"metal": "auto", "size": 16, "backend": "cpu"}
    error = voxcone.refuses(scan, "memory 4M", memory="4M", **options).report["error"]
    least = int(re.findall(r"least that will do is (\d+)M", error)[0])
    used = peak(voxcone, scan, "-o", "out.npy", *flags(memory=f"{least}M", **options))
    assert used <= 1.1 * (least << 20)


def test_mistakes_are_named(voxcone, scan):
    voxcone.refuses(scan, "metal", "none|auto|MU", metal="steel")
    voxcone.refuses(scan, "metal", "laminography", metal="auto", axis_lean=30)
    live = {"watch": True, "expect_views": 24}
    voxcone.refuses(scan, "metal 0.2", "live", metal=0.2, **live)
