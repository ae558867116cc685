#!/usr/bin/env python3
"""Times Voxcone, ASTRA and LEAP on one GPU, from host memory to host memory.

All get the same float32 line integrals and make the same voxels. ASTRA fills the whole box and
LEAP only the field of view, so Voxcone runs with both masks. Every result is checked against the
phantom. Each engine runs in a process of its own; the exit status is 1 if any failed.

Times include planning and device allocation. With "volume given" the output array already has its
pages; with "volume fresh" its allocation and first touch are timed too.

The peers are `astra-toolbox` from PyPI and `leapct` from conda-forge.
"""

import argparse
import multiprocessing
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from gpu_engines import Astra, Engine, Leap, Voxcone
from library import Library
from results import Result, table
from scans import JOBS, Floats, Scan
from truth import Truth, simulate

Maker = Callable[[], Engine]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--job", choices=JOBS, default="B", help="A, B or C: 512, 1024 or 2048 a side (B)")
    add("--size", type=int, help="another number of voxels and pixels a side")
    add("--peers", nargs="*", choices=("astra", "leap"), default=("astra", "leap"))
    add("--geometry", nargs="+", choices=("upright", "tilted"), default=("upright", "tilted"))
    add("--tilted-peers", action="store_true", help="run the peers on the tilted scan too")
    add("--mask", nargs="*", choices=("none", "fov"), default=("none", "fov"))
    add("--precision", nargs="+", choices=("fast", "exact"), default=("fast",))
    add("--volume", nargs="+", choices=("given", "fresh"), default=("given",))
    add("--timeout", type=float, default=900, help="seconds for all the runs of one row (900)")
    add("--repeat", type=int, default=3, help="timed runs after the warm-up (3)")
    add("--backend", default="cuda", help="cpu tries the script without a GPU (cuda)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="an option for Voxcone")
    add("--library", type=Path, default=Path("build/libvoxcone.so"))
    arguments = parser.parse_args()
    if arguments.repeat < 1 or any("=" not in setting for setting in arguments.set):
        parser.error("--repeat takes a positive number, and --set takes NAME=VALUE")
    return arguments


def contestants(
    arguments: argparse.Namespace, library: Library, scan: Scan, views: Floats
) -> Iterator[tuple[Result, Maker]]:
    """Each row of the table for one scan, still empty, with the means to make its engine."""
    extra = dict(setting.split("=", 1) for setting in arguments.set)
    for precision in arguments.precision:
        for mask in arguments.mask:
            options = {"backend": arguments.backend, "precision": precision, "mask": mask, **extra}
            row = Result(scan, "Voxcone", f"{precision}, mask {mask}", peer=False)
            yield row, partial(Voxcone, scan, views, library, options)
    peers = arguments.peers if scan.upright or arguments.tilted_peers else ()
    if "astra" in peers:
        yield Result(scan, "ASTRA", "mask none", peer=True), partial(Astra, scan, views)
    if "leap" in peers:
        gpu = arguments.backend != "cpu"
        yield Result(scan, "LEAP", "mask fov", peer=True), partial(Leap, scan, views, gpu=gpu)


@dataclass(frozen=True)
class Trial:
    """How to time the engines on one scan."""

    truth: Truth
    repeat: int
    timeout: float
    fresh: bool  # whether each run gets a volume that has never been touched

    def measure(self, result: Result, make: Maker) -> Result:
        """Measures in a child process, so that a crash, a hang or device memory ends with it.

        Forking shares the views without a copy. It is safe because the parent never uses the GPU.
        """
        result = replace(result, condition="volume fresh" if self.fresh else "volume given")
        context = multiprocessing.get_context("fork")
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=self._child, args=(result, make, sender))
        child.start()
        sender.close()
        try:
            if receiver.poll(self.timeout):
                result = receiver.recv()
            else:
                result.note = f"no result in {self.timeout:g} s"
        except EOFError:
            child.join()
            result.note = f"the process ended with status {child.exitcode}"
        child.kill()
        child.join()
        return result

    def _child(self, result: Result, make: Maker, pipe: Connection) -> None:
        try:
            self._time(result, make())
        except Exception as error:
            result.note = f"{type(error).__name__}: {error}"
        pipe.send(result)

    def _time(self, result: Result, engine: Engine) -> None:
        shape = (result.scan.voxels,) * 3
        given = np.empty(shape, np.float32)  # the warm-up touches its pages
        times = []
        for _ in range(1 + self.repeat):
            given[self.truth.indices] = 0  # or a run that does nothing would pass
            start = time.perf_counter()
            volume, result.note = engine.run(np.empty(shape, np.float32) if self.fresh else given)
            times.append(time.perf_counter() - start)
            result.error = max(result.error, self.truth.check(volume))
            del volume
        result.times = times[1:]
        result.note += f"; warm-up {times[0]:.3f} s"


def gpu_name() -> str:
    if not shutil.which("nvidia-smi"):
        return "an unknown device"
    query = ["nvidia-smi", "--id=0", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    return subprocess.run(query, capture_output=True, text=True, check=False).stdout.strip()


def main() -> int:
    arguments = parse_arguments()
    library = Library(arguments.library)
    size = arguments.size
    upright = Scan(size, size, size * 45 // 32) if size else JOBS[arguments.job]
    shrink = min(1.0, upright.pixels / 512)  # keeps the phantom on a small detector
    scans = {"upright": upright, "tilted": upright.tilted(13.3 * shrink, 21.6 * shrink)}
    print(f"Voxcone {library.version} on {gpu_name()}", flush=True)
    results = []
    for geometry in arguments.geometry:
        scan = scans[geometry]
        print(f"\n{scan}", flush=True)
        views, truth = simulate(library, scan)
        for row, make in contestants(arguments, library, scan, views):
            for volume in arguments.volume:
                trial = Trial(truth, arguments.repeat, arguments.timeout, volume == "fresh")
                results.append(trial.measure(row, make))
                print(f"  {results[-1]}", flush=True)
            del make  # it holds the views, which must go before the next scan's are made
        del views
    print(f"\n{table(results)}", flush=True)
    return 0 if all(result.times for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
