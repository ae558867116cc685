"""Inspection of arrays, and a few scans of the population whose rates the manual gives."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import voxcone
from support import COLUMNS, PLACES, ROWS, ball_views, difference

POPULATION = runpy.run_path(str(Path(__file__).parents[2] / "bench/inspection.py"))
COUNTS = np.rint(30000 * np.exp(-ball_views())).astype(np.uint16)
SCAN = {**PLACES, "white_level": 30000, "center": 15.5, "tilt": 0}
BLACKED = np.where(np.arange(len(COUNTS))[:, None, None] == 20, 0, COUNTS).astype(np.uint16)


@pytest.mark.parametrize("seed", range(16))
def test_a_sound_scan_is_silent_and_its_gross_faults_are_not(seed):
    scan = POPULATION["draw"](seed)
    lines = POPULATION["integrals"](scan)
    assert not POPULATION["alarms"](scan, lines)
    for name in ("Flat 1.5 times too bright", "One black view", "Transmissions as attenuation"):
        wanted, fault = POPULATION["FAULTS"][name]
        assert fault(scan, lines) & wanted, name


def test_a_plan_judges_the_views_that_it_is_given():
    with voxcone.Plan(COUNTS, **SCAN) as plan:
        clean = plan.reconstruct()
        with pytest.warns(voxcone.VoxconeWarning, match="view 20,"):
            assert difference(plan.reconstruct(BLACKED), clean) < 0.03
        assert np.array_equal(plan.reconstruct(), clean)


def test_pushed_views_are_judged():
    live = voxcone.Live(columns=COLUMNS, rows=ROWS, **SCAN)
    with pytest.warns(voxcone.VoxconeWarning, match="view 20,"):
        for index, view in enumerate(BLACKED):
            live.push(index, view)
        volume = live.finish()
    assert difference(volume, voxcone.reconstruct(COUNTS, **SCAN)) < 0.05


@pytest.mark.parametrize("black", [1, 8])
def test_a_black_start_does_not_stand_in_for_good_views(black):
    live = voxcone.Live(columns=COLUMNS, rows=ROWS, **SCAN)
    with pytest.warns(voxcone.VoxconeWarning) as caught:
        for index, view in enumerate(COUNTS):
            live.push(index, view * (index >= black))
        live.finish()
    assert {warning.message.code for warning in caught} == {"dim-views", "bad-pixels"}


@pytest.mark.parametrize("choice", ["0:48:2", np.s_[::2], range(0, 48, 2), list(range(0, 48, 2))])
def test_views_are_chosen_as_python_would(choice):
    alone = voxcone.reconstruct(COUNTS[::2], **SCAN | {"angles": PLACES["angles"][::2]})
    assert difference(voxcone.reconstruct(COUNTS, use_views=choice, **SCAN), alone) < 1e-4


def test_a_pushed_view_that_is_black_at_one_side_is_left_out():
    live = voxcone.Live(columns=COLUMNS, rows=ROWS, **SCAN | {"angles": np.arange(90) * 4.0})
    with pytest.warns(voxcone.VoxconeWarning, match="view 20,"):
        for index in range(90):
            lit = (np.arange(COLUMNS) >= COLUMNS // 2) | (index != 20)
            live.push(index, np.full((ROWS, 1), 30000, np.uint16) * lit)
        live.finish()
