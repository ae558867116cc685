"""Mistakes, interruptions, threads and lifetimes."""

import copy
import gc
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import voxcone
from support import ANGLES, GEOMETRY, SHAPE


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"centre": 3}, TypeError, "did you mean `center`"),
        ({"sigma": 3}, TypeError, "does not apply"),
        ({"sod": -1}, ValueError, "above 0"),
        ({"sod": float("nan")}, ValueError, "not finite"),
        ({"sod": object()}, TypeError, "sod must hold numbers"),
        ({"sod": 1j}, TypeError, "real"),
        ({"filter": "hann\0x"}, ValueError, "null"),
        ({"filter": "han"}, ValueError, "ram-lak"),
        ({"angles": ANGLES[1:]}, ValueError, "47"),
        ({"angles": []}, ValueError, "0 numbers"),
        ({"angles": ANGLES.reshape(6, 8)}, ValueError, "shape"),
        ({"vectors": np.ones((12, 48))}, ValueError, "12 numbers"),
        ({"slices": np.s_[::2]}, ValueError, "step"),
        ({"flat": np.ones((3, 3)), "input_kind": "counts"}, ValueError, "flat"),
        ({"out": np.empty((2, 2, 2), "f4")}, ValueError, r"\[24\]\[32\]\[32\]"),
        ({"out": np.empty(SHAPE, "f4", "F")}, ValueError, "contiguous"),
        ({"out": np.empty(SHAPE)}, ValueError, "float64"),
        ({"out": np.empty(SHAPE, ">f4")}, TypeError, "native"),
        (
            {"out": np.frombuffer(bytes(4 * np.prod(SHAPE)), "f4").reshape(SHAPE)},
            ValueError,
            "read-only",
        ),
        (
            {"out": np.lib.stride_tricks.as_strided(np.empty(1, "f4"), SHAPE, (0, 0, 0))},
            ValueError,
            "broadcast",
        ),
        ({"out": [0.0]}, TypeError, "list"),
    ],
)
def test_bad_options(views, options, error, words):
    with pytest.raises(error, match=words):
        voxcone.reconstruct(views, **{**GEOMETRY, **options})


@pytest.mark.parametrize(
    "given",
    [
        None,
        3,
        [["a"]],
        np.ones(5),
        np.ones((0, 4, 4)),
        np.ones((1,) * 9),
        np.ones((48, 4, 4), "c8"),
        "none.ini",
    ],
)
def test_bad_views(given):
    with pytest.raises((TypeError, ValueError), match=r"views|none\.ini"):
        voxcone.reconstruct(given, **GEOMETRY)


def test_a_range_crops_as_a_slice_does(views):
    options = {**GEOMETRY, "backend": "cpu", "precision": "exact"}  # then a crop has the same bits
    found = voxcone.reconstruct(views, slices=range(10, 12), **options)
    assert np.array_equal(found, voxcone.reconstruct(views, **options)[10:12])


def test_the_output_may_not_be_the_input(views):
    both = views.copy()
    with pytest.raises(ValueError, match="shares memory"):
        voxcone.reconstruct(both, out=both.ravel()[: np.prod(SHAPE)].reshape(SHAPE), **GEOMETRY)


def test_warnings_have_codes_and_name_the_caller(views):
    options = {**GEOMETRY, "angles": ANGLES / 3}
    with pytest.warns(voxcone.VoxconeWarning) as caught:
        voxcone.reconstruct(views, **options)
    assert [(w.message.code, w.filename) for w in caught] == [("arc-too-short", __file__)]
    with pytest.warns(voxcone.VoxconeWarning), pytest.raises(voxcone.VoxconeError, match="strict"):
        voxcone.reconstruct(views, strict=True, **options)


def test_progress_shows_only_where_it_is_wanted(views, capsys):
    voxcone.reconstruct(views, **GEOMETRY)
    assert not capsys.readouterr().err
    voxcone.reconstruct(views, progress=True, **GEOMETRY)
    assert "%" in capsys.readouterr().err


def test_ctrl_c_stops_a_run_and_leaves_no_output(views, tmp_path):
    steps, handler = [], signal.getsignal(signal.SIGINT)

    def interrupt(*step):
        steps.append(step)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        voxcone.reconstruct(views, out=tmp_path / "v.npy", progress=interrupt, **GEOMETRY)
    assert len(steps) == 1
    assert not (tmp_path / "v.npy").exists()
    assert signal.getsignal(signal.SIGINT) is handler


def test_another_thread_runs_during_a_call_and_can_interrupt_it(tmp_path):
    """A watch for a view that never comes is a call that only Ctrl-C ends."""
    voxcone.simulate(tmp_path / "scan", columns=16, views=8)
    (tmp_path / "scan/view_0007.tif").unlink()
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        voxcone.reconstruct(
            tmp_path / "scan",
            out=tmp_path / "v.npy",
            watch=True,
            expect_views=8,
            center=7.5,
            tilt=0,
        )


def test_a_callback_cannot_close_its_plan(views, volume):
    plan = voxcone.Plan(views, **GEOMETRY)
    with pytest.raises(RuntimeError, match="callback"):
        plan.reconstruct(progress=lambda *step: plan.close())
    assert np.array_equal(plan.reconstruct(), volume)


def test_threads_share_a_plan_or_have_their_own(views, volume):
    plan = voxcone.Plan(views, **GEOMETRY)
    calls = [plan.reconstruct, lambda: voxcone.reconstruct(views, **GEOMETRY)] * 6
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(v, volume) for v in pool.map(lambda call: call(), calls))


def test_a_plan_keeps_its_inputs_until_it_is_closed(views, volume):
    plan = voxcone.Plan(views.copy(), **GEOMETRY)
    gc.collect()
    litter = [np.ones_like(views) for _ in range(8)]
    assert np.array_equal(plan.reconstruct(), volume), len(litter)
    with pytest.raises(TypeError, match="copied"):
        copy.deepcopy(plan)
    plan.close()
    plan.close()
    with pytest.raises(ValueError, match="closed"):
        plan.reconstruct()


FORK = """
import os, sys, numpy as np, voxcone
options = dict(sod=80, sdd=160, pixel_size=1, arc=360, backend="cpu", threads=2)
views = np.ones((12, 8, 8), "f4")
plan = voxcone.Plan(views, input_kind="attenuation", **options)
projector = voxcone.Projector(views=12, rows=8, columns=8, **options)
volume, spread = plan.reconstruct(), projector.adjoint(views)
assert not {"torch", "cupy", "scipy"} & set(sys.modules)
if os.fork():
    assert os.wait()[1] == 0 and np.array_equal(plan.reconstruct(), volume)
else:
    try:
        plan.reconstruct()
    except RuntimeError as error:
        print(error)
    del plan
    assert np.array_equal(projector.adjoint(views), spread)
    assert np.array_equal(voxcone.reconstruct(views, input_kind="attenuation", **options), volume)
"""


def test_fork():
    done = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "before a fork" in done.stdout
