"""Times trials, in a worker process."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from engine import Engine, Facts, Settings
from machine import pinned
from ours import Device, Host, Reused
from peers import Astra, Leap
from processes import Plastimatch, Process, Read, Stored, Write, WriteOverlapped
from rows import Trial
from truth import WrongVolumeError
from workload import Workload

ENGINES: dict[str, type[Engine]] = {
    "host": Host,
    "reused": Reused,
    "device": Device,
    "process": Process,
    "start": Process,  # on the tiny scan
    "stored": Stored,
    "read": Read,
    "write": Write,
    "write-overlapped": WriteOverlapped,
    "leap": Leap,
    "astra": Astra,
    "plastimatch": Plastimatch,
}
TINY = 64  # voxels a side
BRIEF = 2.0  # seconds; a first run that is shorter is one more warm-up


def measure(engine: Engine, settings: Settings) -> Facts:
    times: list[float] = []
    errors: list[float] = []
    while len(times) < settings.repeat and sum(times) < settings.patience:
        engine.clear()
        with pinned(engine.trial.cores):
            start = time.perf_counter()
            engine.run()
            seconds = time.perf_counter() - start
        if errors or seconds > BRIEF:
            times.append(seconds)
        errors.append(engine.check() or 0.0)
    if engine.stages:
        stages = ", ".join(f"{name} {seconds:.3f}" for name, seconds in engine.stages.items())
        print(f"  ({stages})", flush=True)
    facts = {"seconds": times, "error": max(errors), **engine.facts()}
    return {name: value for name, value in facts.items() if value}


def run_trial(trial: Trial, work: Workload, tiny: Workload, settings: Settings) -> Facts:
    """A run on the tiny scan goes first, to load the engine's libraries and kernels."""
    make, small = ENGINES[trial.engine], replace(trial, scan=tiny.scan.short(trial.scan.arc))
    if trial.engine == "start":
        trial, work = small, tiny
    with closing(make(small, tiny, settings)) as engine:
        engine.run()
    with closing(make(trial, work, settings)) as engine:
        return measure(engine, settings)


def serve(trials: Sequence[Trial], settings: Settings, folder: Path, pipe: Connection) -> None:
    """Sends each trial's result, and whether this process goes on. All share one full turn."""
    scan = trials[0].scan.full_turn()
    work = Workload(scan, folder / "work")
    tiny = Workload(scan.shrunk(max(scan.voxels // TINY, 1)), folder / "tiny", quiet=True)
    for trial in trials:
        try:
            pipe.send((run_trial(trial, work, tiny, settings), True))
        except Exception as error:
            # After other failures the GPU may be unusable until the process ends.
            harmless = isinstance(error, ImportError | OSError | ValueError | WrongVolumeError)
            pipe.send(({"failed": f"{type(error).__name__}: {error}"}, harmless))
            if not harmless:
                return
