"""`fast` may resample the views, but stays close to `exact`."""

from dataclasses import replace

import pytest

from measure import Volume, blur, difference
from phantoms import BEADS, BODY
from program import Program
from projector import Array, Geometry, turn
from samples import BASE, views_of

pytestmark = pytest.mark.geometry

GEOMETRIES = {
    "shifted": replace(BASE, column_shift=0.3, row_shift=0.25),
    "real": replace(BASE, column_shift=1.3, row_shift=-2.6, tilt=0.7, angles=turn(181)),
    "steep": replace(BASE, column_shift=-0.25, row_shift=0.25, tilt=-5),
}


def both(voxcone: Program, views: Array, geometry: Geometry) -> list[Volume]:
    return [
        voxcone.volume_of(views, geometry, size=(96, 96, 40), precision=precision)
        for precision in ("fast", "exact")
    ]


def pixel_means(geometry: Geometry) -> Array:
    """Line integrals averaged over each pixel, as a detector takes them: they alias far less."""
    fine = replace(
        geometry,
        columns=3 * geometry.columns,
        rows=3 * geometry.rows,
        pitch=(geometry.pitch[0] / 3, geometry.pitch[1] / 3),
        column_shift=3 * geometry.column_shift,
        row_shift=3 * geometry.row_shift,
    )
    return views_of(fine).reshape(-1, geometry.rows, 3, geometry.columns, 3).mean(axis=(2, 4))


@pytest.mark.parametrize("name", GEOMETRIES)
def test_volumes_agree_after_a_blur(voxcone: Program, name: str) -> None:
    fast, exact = both(voxcone, views_of(GEOMETRIES[name]), GEOMETRIES[name])
    assert difference(blur(fast.data), blur(exact.data)) < 0.01


@pytest.mark.parametrize("sampling", ["centres", "means"])
@pytest.mark.parametrize("name", GEOMETRIES)
def test_edges_are_as_sharp(voxcone: Program, name: str, sampling: str) -> None:
    geometry = GEOMETRIES[name]
    views = views_of(geometry) if sampling == "centres" else pixel_means(geometry)
    fast, exact = both(voxcone, views, geometry)
    ratios = [fast.edge_width(part) / exact.edge_width(part) for part in (BODY, BEADS[1])]
    assert max(abs(ratio - 1) for ratio in ratios) < 0.02, ratios
