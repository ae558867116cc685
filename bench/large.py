"""Measures reconstruction in slabs and in ranks, and exits with 1 if a target is missed.

The parts are `cap`, a cap of a quarter of the volume against none; `memory`, the peak for a 512 MiB
volume under 192M in each format; `ranks`, two MPI ranks of one thread against one process of two;
and `model`, the cost model of docs/large.md. Times are of whole processes, from cached files to a
synced file. `memory` and `ranks` always use the CPU.
"""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from disk import read_files, write_file
from files import Bench, judge
from machine import bus_rates

# Voxels and pixels a side, and views, of the jobs that `voxcone bench` has under these names.
JOBS = {"small": (128, 360), "A": (512, 720), "B": (1024, 1440), "C": (2048, 2880)}
OUTPUTS = ("v.tif", "v.nrrd", "v.mha", "v.npy", "v.h5", "v.zarr", "v.vgi", "v/")
MIB = 1 << 20
SOD = 2.34  # in widths of the volume, as in Bench.simulate
SLAB_SHARE = 0.9 * 0.75  # of a GPU's memory: the default cap, less the views' share


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    report: dict[str, Any]


@dataclass(frozen=True)
class Setup:
    bench: Bench
    job: str
    backend: str
    scan: Path

    def once(self, *flags: str, output: str = "v.npy", launcher: tuple[str, ...] = ()) -> Run:
        """Reconstructs the scan, and removes the volume."""
        with (
            tempfile.TemporaryDirectory(dir=self.bench.folder) as folder,
            tempfile.TemporaryFile("w+") as log,
            tempfile.TemporaryFile("w+") as result,
        ):
            command = [*(launcher or [str(self.bench.program)]), "reconstruct", str(self.scan)]
            command += ["-o", f"{folder}/{output}", f"--backend={self.backend}", "--json", *flags]
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=result, stderr=log)
            _, status, used = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            result.seek(0)
            if process.returncode:
                sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
            return Run(seconds, used.ru_maxrss / 1024, json.load(result))

    def ask(self, *arguments: object) -> dict[str, Any]:
        """The JSON object of a command, also of one that fails."""
        command = [
            *map(str, (self.bench.program, *arguments)),
            f"--backend={self.backend}",
            "--json",
        ]
        return dict(json.loads(subprocess.run(command, capture_output=True, check=False).stdout))

    def quarter(self) -> list[str]:
        """Caps of a quarter of the volume, or the least that will do for a small one."""
        flags: list[str] = []
        for name in ("memory",) if self.backend == "cpu" else ("gpu-memory", "memory"):
            flag = f"--{name}={JOBS[self.job][0] ** 3 // MIB}M"
            error = self.ask("info", self.scan, *flags, flag).get("error", "")
            if least := re.search(r"the least that will do is (\d+M)", error):
                print(f"{flag} is too small, so {least[1]} stands in for it")
                flag = f"--{name}={least[1]}"
            flags.append(flag)
        return flags


def median(runs: list[Run]) -> float:
    """Of all but the first, which warms the caches."""
    return statistics.median(run.seconds for run in runs[1:])


def cap(setup: Setup) -> bool:
    flags = setup.quarter()
    free, capped = [], []
    for _ in range(setup.bench.repeat + 1):
        free.append(setup.once())
        capped.append(setup.once(*flags))
    what = f"Job {setup.job} on {free[0].report['device']}, {median(capped):.2f} s in "
    what += f"{capped[0].report['slabs']} slabs with {' '.join(flags)} over {median(free):.2f} s"
    return judge(what, median(capped) / median(free), 1.4)


def memory(setup: Setup) -> bool:
    """The small job has the same volume here, from few views."""
    scan = setup.bench.simulate(512, 24 if setup.job == "small" else 720)
    large = Setup(setup.bench, "A", "cpu", scan)
    peaks = {output: large.once("--memory=192M", output=output).mebibytes for output in OUTPUTS}
    passed = [judge(f"Peak MiB for {name} under 192M", peaks[name], 1.1 * 192) for name in peaks]
    return all(passed)


def ranks(setup: Setup) -> bool:
    program = setup.bench.program.with_name("voxcone-mpi")
    if not program.exists() or not shutil.which("mpirun"):
        print("Two ranks: SKIPPED, since voxcone-mpi or mpirun is missing")
        return True
    launcher = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", str(program))
    cpu = Setup(setup.bench, setup.job, "cpu", setup.scan)
    one, two = [], []
    for _ in range(setup.bench.repeat + 1):
        one.append(cpu.once("--threads=2"))
        two.append(cpu.once("--threads=1", launcher=launcher))
    what = f"Job {setup.job}, {median(two):.2f} s in two ranks over {median(one):.2f} s in one"
    return judge(what, median(two) / median(one), 1.15)


@dataclass(frozen=True)
class Rates:
    """A second, in bytes or voxel updates; `start` is in seconds."""

    start: float
    read: float
    upload: float
    compute: float
    write: float


def read_rate(scan: Path) -> float:
    paths, start = sorted(scan.rglob("*.tif")), time.perf_counter()
    return read_files(paths) / (time.perf_counter() - start)


def write_rate(folder: Path, size: int) -> float:
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        start = time.perf_counter()
        write_file(Path(file.name), size)
        return size / (time.perf_counter() - start)


def measure_rates(setup: Setup) -> Rates:
    side, views = JOBS[setup.job]
    tiny = Setup(setup.bench, "small", setup.backend, setup.bench.simulate(32, 24))
    timed = setup.ask("bench", f"--job={setup.job}", f"--repeat={setup.bench.repeat}", "--counts")
    if "error" in timed:
        sys.exit(f"voxcone bench failed: {timed['error']}")
    return Rates(
        median([tiny.once() for _ in range(setup.bench.repeat + 1)]),
        read_rate(setup.scan),
        bus_rates()[0] if setup.backend == "cuda" else math.inf,
        side**3 * views / timed["plan-reused"]["seconds"],
        write_rate(setup.bench.folder, min(4 * side**3, 4096 * MIB)),
    )


def rows_of_ranks(side: int, gpus: int, slabs: int) -> list[float]:
    """Rows read of each view, if each rank makes that many pairs of mirrored runs of slices."""
    edges = [side / 2 * i / (gpus * slabs) for i in range(gpus * slabs + 1)]
    rows = [
        2 * (min(high * SOD / (SOD - 0.5), side / 2) - low * SOD / (SOD + 0.5))
        for low, high in pairwise(edges)
    ]
    return [sum(rows[rank * slabs : (rank + 1) * slabs]) for rank in range(gpus)]


def predict(
    rates: Rates, job: tuple[int, int], rows: list[float], slabs: int, machines: int
) -> dict[str, float]:
    """Seconds for each stage, and in all. `rows` has an entry for each rank."""
    side, views = job
    stages = {
        "read": 2 * views * side * sum(rows) / (machines * rates.read),
        "upload": 2 * views * side * max(rows) / rates.upload,
        "compute": side**3 * views / (len(rows) * rates.compute),
        "write": 4 * side**3 / (machines * rates.write),
    }
    return stages | {"total": rates.start + max(stages.values()) + stages["write"] / slabs}


def model(setup: Setup, gpu_bytes: float, gpus_a_machine: int) -> bool:
    rates = measure_rates(setup)
    upload = f"{rates.upload / 1e9:.1f} GB/s" if setup.backend == "cuda" else "not measured"
    print(
        f"Rates on {setup.backend}: start {rates.start:.2f} s, read {rates.read / 1e9:.2f} GB/s, "
        f"upload {upload}, compute {rates.compute / 1e9:.1f} GUPS, "
        f"write {rates.write / 1e9:.2f} GB/s"
    )
    job = JOBS[setup.job]
    for flags in ([], setup.quarter()):
        runs = [setup.once(*flags) for _ in range(setup.bench.repeat + 1)]
        slabs, rows = runs[0].report["slabs"], runs[0].report["rows-read"]
        # The CPU's slabs are single runs, so two of them read what one mirrored pair does.
        pairs = math.ceil(slabs / 2) if setup.backend == "cpu" else slabs
        print(
            f"Job {setup.job} in {slabs} slabs: {median(runs):.2f} s measured, "
            f"{predict(rates, job, [rows], slabs, 1)['total']:.2f} s by the model; "
            f"{rows} rows read, {rows_of_ranks(job[0], 1, pairs)[0]:.0f} by the formula"
        )
    print(
        f"\nA model, in seconds, for {gpus_a_machine} GPUs of {gpu_bytes / 1e9:g} GB a machine:\n"
    )
    print("| Volume | Views | GPUs | Slabs each | Read | Upload | Compute | Write | Total |")
    print("|---" * 9 + "|")
    for side in (4096, 8192):
        views = side * 45 // 32  # as in jobs A to C
        for gpus in (1, 2, 4, 8, 16, 32, 64):
            slabs = math.ceil(side / gpus / max(SLAB_SHARE * gpu_bytes // (4 * side**2), 1))
            each = rows_of_ranks(side, gpus, slabs)
            times = predict(rates, (side, views), each, slabs, math.ceil(gpus / gpus_a_machine))
            cells = " | ".join(f"{seconds:.0f}" for seconds in times.values())
            print(f"| {side}³ | {views} | {gpus} | {slabs} | {cells} |")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="cap, memory, ranks or model; all by default")
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--backend", choices=("cpu", "cuda", "hip"), default="cpu")
    parser.add_argument("--job", choices=JOBS, default="A")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="for the scans and volumes")
    parser.add_argument("--gpu-gigabytes", type=float, default=80, help="for the model's table")
    parser.add_argument("--gpus-per-machine", type=int, default=4, help="for the model's table")
    options = parser.parse_args()
    parts: dict[str, Callable[[Setup], bool]] = {
        "cap": cap,
        "memory": memory,
        "ranks": ranks,
        "model": lambda setup: model(setup, 1e9 * options.gpu_gigabytes, options.gpus_per_machine),
    }
    if options.repeat < 1 or set(options.parts) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}, and --repeat is at least 1")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        bench = Bench(options.program.resolve(), Path(folder), options.repeat)
        setup = Setup(bench, options.job, options.backend, bench.simulate(*JOBS[options.job]))
        passed = [parts[name](setup) for name in options.parts or parts]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
