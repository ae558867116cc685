"""An iterative run that is killed goes on from its last checkpoint, as if it had not stopped."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest

import faults
import test_mpi
from measure import difference
from phantoms import BEADS
from program import BACKEND, HANG, Program
from projector import Geometry, turn
from samples import SMALL
from stacks import PARTS, write_stack
from test_iterative_slabs import TALL, store
from test_resume import hidden

ALWAYS = {"checkpoint": 1e-9}
FOLDER = ".out.npy.checkpoints"
CURVES = "iterations-used", "residuals", "changes"


def first_after(calls: list[str], saves: int) -> int:
    """The number of the first call that follows so many checkpoints."""
    placed = [i for i, call in enumerate(calls) if call.startswith("rename") and "points/" in call]
    return placed[saves - 1] + 2


def call_after(voxcone: Program, scan: object, saves: int, **options: object) -> int:
    code, _, calls = faults.run(voxcone, scan, "trial.npy", "kill", **ALWAYS, **options)
    assert code == 0
    (voxcone.folder / "trial.npy").unlink()
    return first_after(calls, saves)


def kill_after(
    voxcone: Program, scan: object, saves: int, more: int = 0, **options: object
) -> None:
    at = call_after(voxcone, scan, saves, **options) + more
    code, _, _ = faults.run(voxcone, scan, "out.npy", "kill", at, **ALWAYS, **options)
    assert code == -signal.SIGKILL


def assert_same(found: np.ndarray, whole: np.ndarray) -> None:
    assert difference(found, whole) == 0


@pytest.mark.parametrize("method", ["mbir", "tv", "sirt", "cgls"])
def test_each_method_goes_on(voxcone: Program, method: str) -> None:
    """The kill comes in the middle of saving the fourth."""
    scan = store(voxcone, TALL, method=method, **{} if method == "mbir" else {"iterations": 7})
    whole = voxcone.volume(scan)
    assert whole.report["resumed-iterations"] == 0
    kill_after(voxcone, scan, 3, more=3)
    assert len(list((voxcone.folder / FOLDER).iterdir())) == 2
    found = voxcone.volume(scan, resume=True, threads=2)
    assert found.report["resumed-iterations"] == 3
    assert_same(found.data, whole.data)
    for name in CURVES:
        assert found.report.get(name) == pytest.approx(whole.report.get(name), rel=1e-4)
    assert not hidden(voxcone)


@pytest.mark.usefixtures("simulator")
@pytest.mark.parametrize("backends", [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_gpu_and_the_cpu_go_on_from_each_other(
    voxcone: Program, backends: tuple[str, str]
) -> None:
    scan = store(voxcone, SMALL, method="mbir", iterations=4, start_from="zero")
    whole = voxcone.volume(scan, backend="cpu")
    kill_after(voxcone, scan, 2, backend=backends[0])
    found = voxcone.volume(scan, resume=True, backend=backends[1])
    assert found.report["resumed-iterations"] == 2
    assert difference(found.data, whole.data) < 1e-4


def test_vectors_in_scratch_files(voxcone: Program) -> None:
    """Each is also larger than the piece that is saved at a time."""
    stated = {"method": "cgls", "iterations": 3, "size": (128, 128, 96), "voxel_size": 0.4}
    scan = store(voxcone, replace(SMALL, angles=turn(4)), **stated)
    wanted = voxcone.run("info", scan, backend="cpu").succeeded().report["host-memory"]
    limits = {"memory": int(wanted) // 2, "backend": "cpu"}
    whole = voxcone.volume(scan, **limits)
    assert whole.report["vectors-kept"] == "scratch"
    kill_after(voxcone, scan, 2, **limits)
    found = voxcone.volume(scan, resume=True, **limits)
    assert found.report["resumed-iterations"] == 2
    assert_same(found.data, whole.data)


def test_mbir_keeps_a_step_that_it_has_shortened(voxcone: Program) -> None:
    """It takes the changes that rounding leaves for a sign of too long a step."""
    few = replace(SMALL, angles=turn(8))
    scan = store(voxcone, few, method="mbir", iterations=64, tolerance=0, voxel_size=4)
    whole = voxcone.volume(scan)
    changes = np.array(whole.report["changes"])
    assert (changes[1:60] > 1.5 * np.minimum.accumulate(changes)[:59]).any()
    kill_after(voxcone, scan, 61)
    assert_same(voxcone.volume(scan, resume=True).data, whole.data)


def test_the_second_of_several_slabs(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="tv", iterations=20, slab_slices=16)
    whole = voxcone.volume(scan)
    kill_after(voxcone, scan, 19 + 15)
    found = voxcone.volume(scan, resume=True)
    kept = found.report["resumed-slices"], found.report["resumed-iterations"]
    assert kept[0] == 16 or kept[1] > 19  # the first slab is written meanwhile, or not
    assert kept[1] >= 14
    assert_same(found.data, whole.data)


def test_slabs_are_cut_as_they_were(voxcone: Program) -> None:
    """The cap chooses their thickness, which must not follow from the slices that are left."""
    tall = Geometry(columns=64, rows=200, angles=turn(4), pitch=(1.0, 1.0), sod=900, sdd=990)
    scan = store(voxcone, tall, method="mbir", iterations=3)
    wanted = voxcone.run("info", scan, backend="cpu").succeeded().report["host-memory"]
    limits = {"memory": int(wanted) // 2, "backend": "cpu"}
    whole = voxcone.volume(scan, **limits)
    assert whole.report["slabs"] >= 3
    kill_after(voxcone, scan, 2 + 2, **limits)
    found = voxcone.volume(scan, resume=True, **limits)
    assert found.report["resumed-iterations"] > 0
    assert_same(found.data, whole.data)


def test_one_lasts_until_its_slices_are_safe(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="sirt", iterations=6)
    at = call_after(voxcone, scan, 5)
    code, messages, _ = faults.run(voxcone, scan, "out.npy", "fail", at, **ALWAYS)
    assert code == 1 and "Iterations are saved" in messages
    outcome = voxcone.reconstruct(scan, part="1/1").succeeded()
    assert outcome.report["resumed-iterations"] == 5
    voxcone.reconstruct(scan, "half.npy", part="1/2", **ALWAYS).succeeded()
    assert not list((voxcone.folder / ".half.npy.checkpoints").iterdir())


def test_both_levels_of_a_small_region(voxcone: Program) -> None:
    box = {"size": 18, "voxel_size": 0.5, "offset": BEADS[1].centre}
    scan = store(voxcone, SMALL, method="tv", iterations=5, **box)
    whole = voxcone.volume(scan)
    kill_after(voxcone, scan, 4 + 2)
    found = voxcone.volume(scan, resume=True)
    assert found.report["resumed-iterations"] == 4 + 2
    assert_same(found.data, whole.data)


def test_scans_of_a_stack_do_not_share_one(voxcone: Program) -> None:
    """They lie at one height, so only their pixels tell them apart."""
    first, second = write_stack(voxcone.folder, (PARTS[0], replace(PARTS[0], turn=40)))
    options = {"method": "sirt", "iterations": 5, "bin": 2, "heights": (0, 0)}
    options |= {"stack_shifts": (0, 0, 0, 0), "stack_turns": (0, 0)}
    words = "reconstruct", first, second, "-o"
    voxcone.run(*words, "whole.npy", backend=BACKEND, **options).succeeded()
    kill_after(voxcone, (first, second), 4 + 2, **options)
    found = voxcone.run(*words, "out.npy", backend=BACKEND, resume=True, **options).succeeded()
    assert found.report["resumed-iterations"] == 4 + 2
    assert_same(*(np.load(voxcone.folder / name) for name in ("out.npy", "whole.npy")))


@pytest.mark.parametrize("harm", ["a changed byte", "cut off", "other slabs", "no resume"])
def test_one_that_does_not_fit_is_not_used(voxcone: Program, harm: str) -> None:
    scan = store(voxcone, TALL, method="sirt", iterations=6)
    options = {"slab_slices": 24} if harm == "other slabs" else {}
    whole = voxcone.volume(scan, **options)
    kill_after(voxcone, scan, 3)
    (path,) = (voxcone.folder / FOLDER).glob("0-*-" + "?" * 16)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= harm == "a changed byte"
    path.write_bytes(data[:-100] if harm == "cut off" else data)
    found = voxcone.volume(scan, resume=harm != "no resume", **options)
    assert found.report["resumed-iterations"] == 0
    assert_same(found.data, whole.data)
    assert not hidden(voxcone)


def test_ctrl_c_keeps_them(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="cgls", iterations=9)
    at = call_after(voxcone, scan, 4)
    process = faults.start(voxcone, scan, "out.npy", "stop", at, **ALWAYS)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGCONT)
    assert "Iterations are saved" in process.communicate(timeout=HANG)[1]
    voxcone.reconstruct(scan, resume=True, iterations=10).failed("`iterations` was")
    outcome = voxcone.reconstruct(scan, resume=True).succeeded()
    assert outcome.report["resumed-iterations"] in (4, 5)
    assert "iterations of an earlier run" in outcome.stderr


def test_the_run_goes_on_where_none_can_be_saved(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="sirt", iterations=6)
    whole = voxcone.volume(scan)
    kill_after(voxcone, scan, 1)
    (voxcone.folder / FOLDER).rename(voxcone.folder / "elsewhere")
    (voxcone.folder / FOLDER).touch()
    assert_same(voxcone.volume(scan, resume=True, strict=True, **ALWAYS).data, whole.data)
    assert not hidden(voxcone)


@pytest.mark.parametrize("call", ["write", "sync", "rename"])
def test_a_disk_that_fills_during_a_save_keeps_the_last(voxcone: Program, call: str) -> None:
    scan = store(voxcone, TALL, method="sirt", iterations=6)
    code, _, calls = faults.run(voxcone, scan, "whole.npy", "kill", **ALWAYS)
    assert code == 0
    after = first_after(calls, 3)
    at = next(i for i, made in enumerate(calls, 1) if i >= after and made.startswith(call))
    assert "points/" in calls[at - 1]
    code, messages, _ = faults.run(voxcone, scan, "out.npy", "fail", at, **ALWAYS)
    assert code == 1 and "No space left" in messages
    assert not (voxcone.folder / "out.npy").exists()
    found = voxcone.volume(scan, resume=True)
    assert found.report["resumed-iterations"] == 3
    assert_same(found.data, np.load(voxcone.folder / "whole.npy"))
    assert not hidden(voxcone)


@pytest.mark.parametrize("interval", ["none", 3600])
def test_none_is_saved_before_it_is_due(voxcone: Program, interval: object) -> None:
    scan = store(voxcone, TALL, method="sirt", iterations=6, checkpoint=interval)
    code, _, calls = faults.run(voxcone, scan, "out.npy", "kill")
    assert code == 0 and calls
    assert not [call for call in calls if "points/" in call]


@test_mpi.pytestmark
def test_ranks_go_on(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="cgls", iterations=30)
    whole = voxcone.volume(scan)
    words = "reconstruct", scan, "-o", "out.npy", "--checkpoint=1e-9", f"--backend={BACKEND}"
    assert test_mpi.launch(voxcone, 2, *words, last=test_mpi.fault("kill", 100)).returncode
    assert test_mpi.job(voxcone, 2, scan, resume=True).succeeded().report["resumed-iterations"] > 3
    assert_same(np.load(voxcone.folder / "out.npy"), whole.data)
    assert not hidden(voxcone)
