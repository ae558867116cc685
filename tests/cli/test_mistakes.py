"""Slips that would give a wrong volume in silence are mended, warned of or refused."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

from program import Program, write_ini
from projector import turn
from samples import BASE, SMALL, WHITE, counts, describe, views_of, write_series


@pytest.mark.parametrize("columns", [[40], [0, 95], [0, 1, 70]])
@pytest.mark.parametrize("level", [5000, 65535])
def test_hot_columns_do_not_set_the_white_level(
    voxcone: Program, columns: list[int], level: int
) -> None:
    views = counts(views_of(BASE), 4000)
    views[:, :, columns] = level
    volume = voxcone.volume_of(views, BASE, slices="0:1")
    assert volume.report["white-level"] == pytest.approx(4000, rel=0.002)
    assert "no-air" not in volume.warnings


def test_views_brighter_than_the_open_beam(voxcone: Program) -> None:
    views = counts(views_of(SMALL))
    assert "too-bright" in voxcone.volume_of(views, SMALL, white_level=255).warnings
    assert "too-bright" not in voxcone.volume_of(views, SMALL, white_level=0.9 * WHITE).warnings


@pytest.mark.parametrize("gaps", [2, 4, 6])
def test_gaps_do_not_hide_each_other(voxcone: Program, gaps: int) -> None:
    angles = tuple(angle for angle in turn(180) if angle % (360 / gaps) >= 30)
    geometry = replace(SMALL, angles=angles)
    assert "angle-gap" in voxcone.volume_of(views_of(geometry), geometry).warnings


@pytest.mark.parametrize(
    "options", [{"offset": "500,0,0"}, {"offset": "0,0,100"}, {"center_row": 500, "size": 8}]
)
def test_a_box_out_of_view(voxcone: Program, options: dict[str, object]) -> None:
    volume = voxcone.volume_of(views_of(SMALL), SMALL, **options)
    assert not volume.data.any()
    assert "empty-volume" in volume.warnings


def test_a_unit_goes_with_its_angles(voxcone: Program) -> None:
    np.savetxt(voxcone.folder / "radians.txt", np.radians(SMALL.angles))
    write_ini(voxcone.folder / "recipe.ini", angles="radians.txt", angle_unit="rad")
    plain = voxcone.volume_of(views_of(SMALL), SMALL)
    assert np.array_equal(
        voxcone.volume_of(views_of(SMALL), SMALL, config="recipe.ini").data, plain.data
    )


def test_flats_beside_the_views_are_not_views(voxcone: Program) -> None:
    views = counts(views_of(SMALL))
    write_series(voxcone.folder / "scan", np.concatenate([views, np.full_like(views[:1], WHITE)]))
    write_series(voxcone.folder / "scan", np.zeros_like(views[:3]), "off_{}.tif")
    describe(voxcone.folder / "scan/scan.ini", ".", flat="view_0024.tif", dark="off_*.tif")
    volume = voxcone.volume("scan", strict=True)
    assert volume.report["views"] == len(SMALL.angles)
    assert "white-level-unused" in voxcone.volume("scan", white_level=9).warnings
    voxcone.refuses("scan", "but flats and darks", flat="scan/*.tif")


def test_views_named_by_decimal_angles(voxcone: Program) -> None:
    (voxcone.folder / "scan").mkdir()
    for index, view in enumerate(counts(views_of(SMALL))):
        tifffile.imwrite(voxcone.folder / f"scan/p_{index * 14.4:g}.tif", view)
    describe(voxcone.folder / "scan/scan.ini", ".")
    voxcone.refuses("scan", "not numbered alike")


def test_mixed_channels_are_not_saved_as_colours(voxcone: Program) -> None:
    np.save(voxcone.folder / "red.npy", np.full((6, 7, 3), (60000, 0, 0), np.uint16))
    voxcone.run("blur", "red.npy", "red.png", sigma=2).failed("red.png")
    voxcone.run("blur", "red.npy", "red.png", sigma=2, color="yes").succeeded()
    assert "axis-unused" in voxcone.run("blur", "red.npy", "o.npy", axis=1).succeeded().warnings
