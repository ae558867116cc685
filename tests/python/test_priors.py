"""The corrections that keep something of the sample, in plans and in live runs."""

import numpy as np
import pytest

import voxcone
from support import ANGLES, COLUMNS, DETECTOR, GEOMETRY, ROWS, SDD, SOD, ball_views, difference


def rod_views(radius):
    """A rod on the axis, of 0.02 per mm."""
    a, b = np.arange(COLUMNS) - (COLUMNS - 1) / 2, np.arange(ROWS)[:, None] - (ROWS - 1) / 2
    run = np.hypot(SDD, a)
    view = 0.04 * np.sqrt(radius**2 - (SOD * a / run) ** 2) * np.hypot(run, b) / run
    return np.tile(view.astype(np.float32), (len(ANGLES), 1, 1))


def test_a_live_run_takes_a_diameter():
    options = {"dtype": np.float32, "center": 15.5, "input_kind": "attenuation", **DETECTOR}
    with voxcone.Live(sample_diameter=24, **options) as live:
        for index, view in enumerate(rod_views(12)):
            live.push(index, view)
        assert live.finish()[8:16, 6:26, 6:26] == pytest.approx(0.02, rel=0.01)
    with pytest.raises(ValueError, match="sample-diameter auto"):
        voxcone.Live(sample_diameter="auto", **options)


def test_a_plan_finds_the_metal_of_other_views():
    first = rod_views(12) + np.log1p(20 * ball_views())
    second = np.roll(first, 17, axis=0)
    options = {"metal": 0.15, "sample_diameter": 24, "sample_x": 0, "sample_y": 0, **GEOMETRY}
    plan = voxcone.Plan(first, **options)
    expected = voxcone.reconstruct(second, **options)
    assert difference(expected, voxcone.reconstruct(second, **{**options, "metal": "none"})) > 0.02
    assert np.array_equal(plan.reconstruct(second), expected)
    assert np.array_equal(plan.reconstruct(), voxcone.reconstruct(first, **options))
