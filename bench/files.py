"""Times reading scans from cached 16-bit TIFF files, and exits with 1 if a target is missed.

The three parts are a job from files against the same from memory, `info` on 10,000 files, and
time and memory at ten times the usual number of views.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Voxels and pixels a side, and views, of the jobs that `voxcone bench` has under these names.
JOBS = {"small": (128, 360), "A": (512, 720)}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    repeat: int

    def run(self, *arguments: object) -> Cost:
        """Times a whole process."""
        command = [str(self.program), *map(str, arguments)]
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=log, stderr=log)
            _, status, used = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read()}")
        return Cost(seconds, used.ru_maxrss / 1024)

    def simulate(self, side: int, views: int) -> Path:
        """The geometry is that of `voxcone bench`."""
        scan, sod = self.folder / f"{side}-{views}", 2.34 * side * 0.5
        settings = {"columns": side, "views": views, "sod": sod, "sdd": 2 * sod, "pixel-size": 1}
        settings |= {"size": side, "voxel-size": 0.5}
        flags = [f"--{name}={value}" for name, value in settings.items()]
        self.run("simulate", "-o", scan, "--force", *flags)
        return scan

    def reconstruct(self, scan: Path) -> Cost:
        """The median after a warm-up, with the writing of the volume."""
        output, costs = self.folder / "volume.npy", []
        for _ in range(self.repeat + 1):
            costs.append(self.run("reconstruct", scan, "-o", output, "--backend=cpu"))
            output.unlink()
        seconds = statistics.median(cost.seconds for cost in costs[1:])
        return Cost(seconds, max(cost.mebibytes for cost in costs))

    def from_memory(self, job: str) -> float:
        flags = [f"--job={job}", f"--repeat={self.repeat}", "--counts", "--backend=cpu", "--json"]
        done = subprocess.run([self.program, "bench", *flags], stdout=subprocess.PIPE, check=True)
        return float(json.loads(done.stdout)["host-to-host"]["seconds"])


def judge(what: str, value: float, limit: float) -> bool:
    print(f"{what}: {value:.2f}, {'within' if value <= limit else 'OVER'} {limit:g}", flush=True)
    return value <= limit


def against_memory(bench: Bench, job: str) -> bool:
    memory = bench.from_memory(job)
    files = bench.reconstruct(bench.simulate(*JOBS[job])).seconds
    what = f"Job {job}, {files:.3f} s from files to a file over {memory:.3f} s in memory"
    return judge(what, files / memory, 1.25)


def listing(bench: Bench) -> bool:
    scan = bench.simulate(32, 10000)
    times = [bench.run("info", scan, "--backend=cpu").seconds for _ in range(bench.repeat)]
    return judge("Seconds for info on 10,000 files", statistics.median(times), 1)


def growth(bench: Bench) -> bool:
    usual, many = (bench.reconstruct(bench.simulate(128, views)) for views in (1440, 14400))
    what = f"14,400 views over 1,440, {many.seconds:.2f} s over {usual.seconds:.2f} s"
    fast = judge(what, many.seconds / usual.seconds, 12)  # linear, with room for noise
    what = f"Their memory, {many.mebibytes:.0f} MiB over {usual.mebibytes:.0f} MiB"
    return judge(what, many.mebibytes / usual.mebibytes, 10) and fast


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--job", choices=JOBS, default="A")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--scratch", type=Path, help="where to put 2 GB of temporary files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        bench = Bench(options.program.resolve(), Path(folder), options.repeat)
        met = [against_memory(bench, options.job), listing(bench), growth(bench)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
