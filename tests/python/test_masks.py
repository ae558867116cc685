"""Masks of numpy.ma. What they hide is wild, and the truth is the ball or the scan without it."""

import warnings

import numpy as np
import pytest

import voxcone
from support import (
    ANGLES,
    COLUMNS,
    DETECTOR,
    GEOMETRY,
    PLACES,
    ROWS,
    SHAPE,
    VALUE,
    VIEWS,
    assert_is_ball,
    ball_views,
)

pytestmark = pytest.mark.filterwarnings(r"ignore:.*\[bad-pixels\]")

WHITE = 40000
PATCHES = {
    "pixel": np.s_[..., 10, 17],
    "column": np.s_[..., :, 16],
    "row": np.s_[..., 9, :],
    "block": np.s_[..., 9:12, 14:17],
    "corner": np.s_[..., :5, -4:],
}


def counts(gain=1.0, dtype="uint16"):
    return np.rint(WHITE * gain * np.exp(-ball_views())).astype(dtype)


def hide(images, where, wild=7):
    images = np.ma.array(images, copy=True)
    images.data[where] = wild
    images[where] = np.ma.masked
    return images


def assert_near(volume, clean, share):
    assert np.abs(volume - clean).max() < share * VALUE


@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32", ">f8"])
@pytest.mark.parametrize("patch", PATCHES)
def test_hidden_values_count_for_nothing(patch, dtype):
    options = {**PLACES, "white_level": WHITE}
    views = [hide(counts(dtype=dtype), PATCHES[patch], wild) for wild in (7, 65000)]
    dark, bright = (voxcone.reconstruct(each, **options) for each in views)
    assert np.array_equal(dark, bright)
    assert (views[0].data[PATCHES[patch]] == 7).all()
    clean = voxcone.reconstruct(counts(), **options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", voxcone.VoxconeWarning)
        spoilt = voxcone.reconstruct(views[0].data, **options)
    assert np.linalg.norm(dark - clean) < 0.03 * np.linalg.norm(spoilt - clean)


def test_integers_stay_counts_and_lists_keep_their_masks():
    views = hide(counts(), PATCHES["corner"], 65000)
    with pytest.warns(voxcone.VoxconeWarning, match="bad-pixels"):
        assert_is_ball(voxcone.reconstruct(list(views), **PLACES))


def test_a_plan_takes_either_kind_whichever_it_was_made_with():
    plain, hidden = counts(), hide(counts(), PATCHES["corner"])
    for own, other in (plain, hidden), (hidden, plain), (hidden, hidden):
        with voxcone.Plan(own, white_level=WHITE, **PLACES) as plan:
            assert_is_ball(plan.reconstruct(other))


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
def test_live_views(dtype):
    views = hide(counts(dtype=dtype), np.s_[::2, 8:12, :4])
    options = {"white_level": WHITE, "center": (COLUMNS - 1) / 2}
    with (
        voxcone.Live(dtype=dtype, **DETECTOR, **options) as live,
        pytest.warns(voxcone.VoxconeWarning, match="bad-pixels"),
    ):
        for index in range(VIEWS):
            live.push(index, views[index])
        volume = live.finish()
    assert_near(volume, voxcone.reconstruct(counts(), **PLACES, **options), 0.01)


@pytest.mark.parametrize("name", ["flat", "flat_after", "dark"])
@pytest.mark.parametrize("frames", [np.s_[1], np.s_[:]])
def test_flats_and_darks(name, frames):
    """The gains vary, so a neighbour's count would be a tenth off."""
    gain = np.random.default_rng(0).uniform(0.9, 1.1, (ROWS, COLUMNS))
    flats = np.rint(np.stack([WHITE * gain] * 3)).astype("uint16")
    images = {"flat": flats, name: flats * (name != "dark")}
    clean = voxcone.reconstruct(counts(gain), **images, **PLACES)
    images[name] = hide(images[name], (frames, 11, 2), 20000)
    assert_near(voxcone.reconstruct(counts(gain), **images, **PLACES), clean, 0.01)


def test_masked_rays_are_not_backprojected():
    projector = voxcone.Projector(backend="cpu", **DETECTOR)  # whose sums have a fixed order
    views = ball_views()
    views[:, 10:12] = 0
    hidden = hide(views, np.s_[:, 10:12])
    assert np.array_equal(projector.adjoint(hidden), projector.adjoint(views))


def test_other_masks_are_refused_by_name():
    volume = hide(np.ones(SHAPE, "float32"), (1, 2, 3))
    calls = {
        "volume": lambda: voxcone.Projector(**DETECTOR).forward(volume),
        "input": lambda: voxcone.blur(volume, sigma=1),
        "out": lambda: voxcone.reconstruct(ball_views(), out=volume, **GEOMETRY),
        "angles": lambda: voxcone.info(ball_views(), **{**GEOMETRY, "angles": hide(ANGLES, 3)}),
        r"views\[5\]": lambda: voxcone.reconstruct(hide(ball_views(), 5), **GEOMETRY),
    }
    for name, call in calls.items():
        with pytest.raises(ValueError, match=f"^{name}.* mask"):
            call()


def test_a_mask_that_hides_nothing_changes_nothing():
    views = np.ma.array(ball_views(), mask=False)
    expected = voxcone.reconstruct(ball_views(), **GEOMETRY)
    assert np.array_equal(voxcone.reconstruct(views, **GEOMETRY), expected)
