"""The detector as real benches have it: every convention puts the beads in their places."""

from dataclasses import replace

import numpy as np
import pytest

from measure import ARITHMETIC, ROUNDING, difference
from phantoms import BODY, MU
from program import Program
from projector import Array, Ellipsoid, Geometry, turn
from reference import check_against_reference, reference
from samples import BASE, SMALL, WHITE, counts, views_of

pytestmark = pytest.mark.geometry

REAL = replace(BASE, column_shift=2.3, row_shift=-3.6, tilt=1.5, angles=turn(181))
GEOMETRIES = {
    "centre": replace(BASE, column_shift=-3.3),
    "centre-row": replace(BASE, row_shift=5.7),
    "tilt-right": replace(BASE, tilt=2.5),
    "tilt-left": replace(BASE, tilt=-2.5),
    "tall-pixels": replace(BASE, rows=44, pitch=(1.0, 1.5)),
    "wide-pixels": replace(BASE, rows=90, pitch=(1.0, 0.7)),
    "real": REAL,
    "real-tall-pixels": replace(REAL, rows=48, pitch=(1.0, 1.4), tilt=-3),
    "real-short-reversed": replace(REAL, angles=turn(161, -230, 40)),
}


@pytest.mark.parametrize("name", GEOMETRIES)
def test_geometry(voxcone: Program, precision: str, name: str) -> None:
    geometry = GEOMETRIES[name]
    volume = voxcone.volume_of(views_of(geometry), geometry, precision=precision)
    volume.check()
    assert not volume.warnings


@pytest.mark.parametrize("tilt", [-8, 4])
def test_steep_tilts(voxcone: Program, tilt: float) -> None:
    """Only `fast` levels the rows before it filters them, and `exact` says so."""
    geometry = replace(BASE, tilt=tilt)
    views = views_of(geometry)
    volume = voxcone.volume_of(views, geometry, precision="fast")
    volume.check()
    assert not volume.warnings
    assert "steep-tilt" in voxcone.volume_of(views, geometry, precision="exact").warnings


@pytest.mark.parametrize("binning", [1, 2, 3])
@pytest.mark.parametrize("shift", [0, 0.25, 0.5])
def test_no_half_pixel_is_lost(
    voxcone: Program, precision: str, binning: int, shift: float
) -> None:
    geometry = replace(BASE, columns=97, rows=65, column_shift=shift, row_shift=-shift)
    views, options = views_of(geometry), {"bin": binning, "precision": precision}
    volume = voxcone.volume_of(views, geometry, **options)
    assert np.allclose(volume.voxel, binning / 2)
    assert volume.report["center"] == 48 + shift, "columns are counted unbinned"
    volume.check()

    plane = voxcone.volume_of(views, geometry, size=(88, 88, 1), voxel_size=0.5, **options)
    expected = reference(*binned(views, geometry, binning), plane)
    reach = 1.5 + binning / 2
    assert plane.edge_width(BODY, reach) == pytest.approx(
        expected.edge_width(BODY, reach), rel=0.01
    )


def binned(views: Array, geometry: Geometry, n: int) -> tuple[Array, Geometry]:
    """Means of n x n pixels, without the columns and rows that are left over at the end."""
    rows, columns = geometry.rows // n, geometry.columns // n
    blocks = views[:, : rows * n, : columns * n].reshape(-1, rows, n, columns, n)
    return blocks.mean(axis=(2, 4)), replace(
        geometry,
        columns=columns,
        rows=rows,
        pitch=(geometry.pitch[0] * n, geometry.pitch[1] * n),
        column_shift=(geometry.center - (n - 1) / 2) / n - (columns - 1) / 2,
        row_shift=(geometry.center_row - (n - 1) / 2) / n - (rows - 1) / 2,
    )


def test_binned_counts_on_a_real_bench(voxcone: Program, precision: str) -> None:
    views = counts(views_of(REAL))
    voxcone.volume_of(views, REAL, bin=2, white_level=WHITE, precision=precision).check()


def stored(images: Array, rotate: int, flip: str) -> Array:
    """The images that a clockwise turn and then that flip make upright."""
    unflipped = np.flip(images, {"none": (), "columns": (-1,), "rows": (-2,)}[flip])
    return np.ascontiguousarray(np.rot90(unflipped, rotate // 90, axes=(-2, -1)))


@pytest.mark.parametrize("flip", ["none", "columns", "rows"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_rotate_and_flip_come_first(voxcone: Program, rotate: int, flip: str) -> None:
    geometry = replace(SMALL, columns=33, column_shift=0.8, row_shift=1.3, tilt=2, pitch=(3, 2.5))
    random = np.random.default_rng(1)
    gain = random.uniform(30000, 60000, (1, geometry.rows, geometry.columns))
    dark = random.integers(0, 3000, gain.shape).astype(np.uint16)
    views, flat = counts(views_of(geometry), gain) + dark, counts(0 * gain, gain) + dark

    def reconstruct(rotate: int, flip: str) -> Array:
        np.save(voxcone.folder / "flat.npy", stored(flat, rotate, flip))
        np.save(voxcone.folder / "dark.npy", stored(dark, rotate, flip))
        options = {"flat": "flat.npy", "dark": "dark.npy", "rotate": rotate, "flip": flip}
        volume = voxcone.volume_of(
            stored(views, rotate, flip), geometry, bin=2, precision="exact", **options
        )
        assert (volume.report["columns"], volume.report["rows"]) == (33, 20)
        return volume.data

    assert difference(reconstruct(rotate, flip), reconstruct(0, "none")) < ROUNDING


def test_horizontal_axis(voxcone: Program, precision: str) -> None:
    views = stored(counts(views_of(REAL)), 90, "none")
    voxcone.volume_of(views, REAL, rotate=90, white_level=WHITE, precision=precision).check()


@pytest.mark.parametrize(("columns", "rows"), [(31, 21), (545, 3), (96, 1), (96, 2)])
def test_odd_sizes(voxcone: Program, precision: str, columns: int, rows: int) -> None:
    geometry = replace(BASE, columns=columns, rows=rows, pitch=(96 / columns,) * 2)
    views = views_of(geometry, (BODY,))
    volume = voxcone.volume_of(views, geometry, precision=precision)
    assert volume.data.shape == (rows, columns, columns)
    if rows % 2 == 0:  # no slice lies in the source's plane
        volume = voxcone.volume_of(views, geometry, size=(columns, columns, 1), precision=precision)
    volume.check_values()


@pytest.mark.parametrize("columns", [1, 2])
def test_one_or_two_columns_give_a_volume_or_a_refusal(
    voxcone: Program, precision: str, columns: int
) -> None:
    geometry = replace(SMALL, columns=columns)
    np.save(voxcone.folder / "views.npy", counts(views_of(geometry)))
    options = {**geometry.options(), "arc": 360, "white_level": WHITE, "precision": precision}
    outcome = voxcone.reconstruct("views.npy", **options)
    if outcome.code == 0:
        assert np.isfinite(np.load(voxcone.folder / "out.npy")).all()
    else:
        outcome.failed("column")
        assert not (voxcone.folder / "out.npy").exists()


@pytest.mark.parametrize("count", [15, 16, 17, 31, 33, 63, 64, 65, 127, 129, 257, 2049, 16385])
def test_no_jump_at_batch_and_texture_limits(voxcone: Program, precision: str, count: int) -> None:
    geometry = Geometry(columns=12, rows=6, pitch=(8, 8), angles=turn(count))
    rod = (Ellipsoid(MU, (0, 0, 0), (17, 17, 1000)),)
    view = views_of(replace(geometry, angles=(0.0,)), rod)
    options = {"arc": 360, "size": (9, 9, 1), "precision": precision, "batch": 16}
    volume = voxcone.volume_of(np.repeat(view, count, axis=0), geometry, **options)
    # Every view adds the same to the voxel on the axis, so one view gives its value.
    expected = reference(view, geometry, volume).data[0, 4, 4]
    assert volume.data[0, 4, 4] == pytest.approx(expected, rel=ARITHMETIC[precision])

    # A view that is lost or misplaced among thousands shows only if the others are blank.
    sparse = np.zeros((count, *view.shape[1:]))
    sparse[[0, count // 3, -2, -1]] = view
    volume = voxcone.volume_of(sparse, geometry, **options)
    check_against_reference(volume, reference(sparse, geometry, volume), radius=15)
