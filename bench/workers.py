"""Runs trials in worker processes, so that a crash or a hang costs only one of them.

A worker simulates one scan, and keeps it for all its trials. If it fails, another takes the rest.
"""

import importlib
import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from engine import Facts, Settings
from rows import PEERS, Trial
from scans import Scan


def by_scan(trials: Iterable[Trial]) -> dict[Scan, list[Trial]]:
    """Each trial once. Voxcone goes before a peer is loaded, and ASTRA may use up the views."""
    groups: dict[Scan, list[Trial]] = {}
    for trial in dict.fromkeys(trials):
        groups.setdefault(trial.scan.full_turn(), []).append(trial)
    for group in groups.values():
        group.sort(key=lambda trial: PEERS.index(trial.engine) if trial.engine in PEERS else -1)
    return groups


def serve(trials: Sequence[Trial], settings: Settings, folder: Path, pipe: Connection) -> None:
    importlib.import_module("timing").serve(trials, settings, folder, pipe)  # loads libvoxcone


def one_worker(trials: Sequence[Trial], settings: Settings, folder: Path) -> Iterator[Facts]:
    """Yields a result for each of the first trials, and for one at least."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=serve, args=(trials, settings, folder, sender))
    worker.start()
    sender.close()
    try:
        for _ in trials:
            if not receiver.poll(settings.timeout):
                yield {"failed": f"no result in {settings.timeout:g} s"}
                return
            result, goes_on = receiver.recv()
            yield result
            if not goes_on:
                return
    except EOFError:
        worker.join()
        yield {"failed": f"the process ended with status {worker.exitcode}"}
    finally:
        worker.kill()
        worker.join()


def run_trials(
    trials: Sequence[Trial], settings: Settings, scratch: Path | None
) -> Iterator[tuple[Trial, Facts]]:
    """The trials are one group of `by_scan`."""
    done = 0
    while done < len(trials):
        with TemporaryDirectory(dir=scratch) as folder:
            for result in one_worker(trials[done:], settings, Path(folder)):
                yield trials[done], result
                done += 1
