"""Attenuation is in 1/mm whatever the set-up, and the filter is the one that was asked for."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from phantoms import BODY, MU
from program import Program
from projector import Ellipsoid, Geometry, turn
from reference import WINDOWS, check_against_reference, reference
from samples import BASE, views_of

pytestmark = pytest.mark.geometry

LIMIT = 0.002  # of the body's value, on these benches that are perfectly aligned
THIN = replace(BASE, rows=8)
PLANE = (96, 96, 1)


def test_base_case(voxcone: Program, precision: str) -> None:
    volume = voxcone.volume_of(views_of(BASE), BASE, precision=precision)
    volume.check_values(LIMIT)
    volume.check_beads()
    assert not volume.warnings
    assert volume.report["precision"] == precision


def test_slices_off_the_source_plane_match_the_reference(voxcone: Program, precision: str) -> None:
    box = {"size": (96, 96, 3), "voxel_size": (0.5, 0.5, 9), "offset": (0, 0, 3)}
    volume = voxcone.volume_of(views_of(BASE), BASE, precision=precision, **box)
    check_against_reference(volume, reference(views_of(BASE), BASE, volume))


@pytest.mark.parametrize("arc", [200, 240, 300, 350, 360])
def test_arc(voxcone: Program, precision: str, arc: int) -> None:
    geometry = replace(THIN, angles=turn(180, arc))
    voxcone.volume_of(views_of(geometry), geometry, arc=arc, precision=precision).check_values(
        LIMIT
    )


@pytest.mark.parametrize("views", [90, 181, 720])
def test_number_of_views(voxcone: Program, precision: str, views: int) -> None:
    geometry = replace(THIN, angles=turn(views))
    voxcone.volume_of(views_of(geometry), geometry, precision=precision).check_values(LIMIT)


@pytest.mark.parametrize("magnification", [1.1, 5, 20])
def test_magnification(voxcone: Program, precision: str, magnification: float) -> None:
    geometry = replace(THIN, sdd=THIN.sod * magnification, pitch=(magnification / 2,) * 2)
    voxcone.volume_of(views_of(geometry), geometry, precision=precision).check_values(LIMIT)


@pytest.mark.parametrize("voxel", [0.25, 0.8, 1.5, (0.4, 0.7, 1.1)], ids=str)
def test_voxel_size(voxcone: Program, precision: str, voxel: object) -> None:
    size = tuple(int(side) for side in np.ceil(np.array([44, 44, 24]) / np.array(voxel)))
    volume = voxcone.volume_of(
        views_of(BASE), BASE, voxel_size=voxel, size=size, precision=precision
    )
    assert np.allclose(volume.voxel, np.array(voxel))
    volume.check_values(LIMIT)
    volume.check_beads(0.1 if voxel == 1.5 else 0.02)  # such voxels skip two pixels in three


@pytest.mark.parametrize("window", WINDOWS)
def test_window(voxcone: Program, precision: str, window: str) -> None:
    volume = voxcone.volume_of(views_of(THIN), THIN, filter=window, size=PLANE, precision=precision)
    volume.check_values(LIMIT)
    check_against_reference(volume, reference(views_of(THIN), THIN, volume, window))


def test_lower_cutoff_widens_edges_and_keeps_values(voxcone: Program) -> None:
    widths = []
    for cutoff in (1, 0.7, 0.4):
        volume = voxcone.volume_of(views_of(THIN), THIN, filter="hann", cutoff=cutoff, size=PLANE)
        volume.check_values(LIMIT)
        widths.append(volume.edge_width(BODY, 3))
    assert all(wider > 1.2 * width for width, wider in pairwise(widths)), widths


def test_wide_body_has_no_cupping_and_air_stays_at_zero(voxcone: Program, precision: str) -> None:
    geometry = replace(THIN, columns=256, rows=2, pitch=(0.375, 0.375), angles=turn(400))
    body = Ellipsoid(MU, (0, 0, 0), (22.65, 22.65, 1000))  # its shadow is 95% of the width
    volume = voxcone.volume_of(
        views_of(geometry, (body,)), geometry, size=(256, 256, 1), precision=precision
    )
    plane, radius = volume.source_plane(), volume.radius()
    for inner in range(0, 21, 3):
        assert plane[(inner <= radius) & (radius < inner + 3)].mean() == pytest.approx(MU, rel=1e-3)
    air = plane[(radius > 23.1) & (radius < 23.6)]
    assert air.any(), "the air was masked"
    assert abs(air.mean()) < 1e-3 * MU


@pytest.mark.parametrize(
    "geometry",
    [
        replace(BASE, sod=70, sdd=140, columns=240, rows=4, column_shift=72),
        replace(BASE, sod=70, sdd=140, columns=240, rows=4, column_shift=-72),
        replace(BASE, sod=70, sdd=140, rows=128, row_shift=38.4),
    ],
    ids=["right", "left", "down"],
)
def test_cosine_weight_follows_an_offset(
    voxcone: Program, precision: str, geometry: Geometry
) -> None:
    voxcone.volume_of(views_of(geometry), geometry, size=PLANE, precision=precision).check_values(
        LIMIT
    )


def test_sample_wider_than_the_detector(voxcone: Program, precision: str) -> None:
    views = views_of(THIN, (Ellipsoid(MU, (1, -2, 0), (27, 30, 1000)),))
    volume = voxcone.volume_of(views, THIN, size=PLANE, precision=precision)
    plane, radius = volume.source_plane(), volume.radius()
    assert plane[radius < 23].max() < MU, "rows padded with zeros give a bright rim"
    # Edge values overstate what lies outside, by as much as the padding is long.
    assert plane[radius < 12].min() > 0.7 * MU
