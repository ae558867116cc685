"""Times the CPU's jobs beside another build of Voxcone, such as the last release.

Each is a whole process on two threads, from a cached file to a file. The two programs take turns,
and every volume is checked against the truth.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import voxcone
from library import Library
from scans import CPU_JOB, JOBS, Floats, Scan
from truth import WrongVolumeError, phantom_slices, project
from variations import ellipsoids, projector
from voxcone._c import LIBRARY

MU = 0.003


@dataclass(frozen=True)
class Job:
    title: str
    scan: Path
    options: Mapping[str, object]
    check: Callable[[Floats], float]  # gives the error, or raises WrongVolumeError


def within(error: float, limit: float) -> float:
    if not error <= limit:
        raise WrongVolumeError(f"an error of {error:.1%}")
    return error


def cone_jobs(folder: Path, title: str, scan: Scan, sets: list[str]) -> Iterator[Job]:
    library, path = Library(LIBRARY), folder / "cone.npy"
    np.save(path, project(library, scan))
    check = phantom_slices(library, scan).check
    options = {**scan.options(), "input-kind": "attenuation", "mask": "none"}
    for name in sets:
        yield Job(f"{title}, {name}", path, options | {"instruction-set": name}, check)


def posed_job(folder: Path, title: str, shift: float = 0, roll: float = 0, lean: float = 0) -> Job:
    """The CPU job, with shifts and rolls of those deviations in pixels and degrees, or a lean."""
    scan, random, parts = CPU_JOB, np.random.default_rng(1), ellipsoids(CPU_JOB)
    still = projector.Geometry(scan.pixels, scan.pixels, (), scan.sod, scan.sdd, lean=lean)
    moves = [random.normal(0, spread, scan.views) for spread in (shift, shift, roll)]
    poses = [
        replace(still, angles=(angle,), column_shift=right, row_shift=down, tilt=tilt)
        for angle, right, down, tilt in zip(scan.angles, *moves, strict=True)
    ]
    np.savetxt(folder / "poses.txt", np.concatenate([pose.vectors() for pose in poses]))
    views = [projector.project(parts, pose).astype(np.float32) for pose in poses]
    np.save(folder / "cone.npy", np.concatenate(views))
    options = {"vectors": folder / "poses.txt", "size": scan.voxels, "voxel-size": scan.voxel_size}
    options |= {"input-kind": "attenuation", "mask": "none"}
    return Job(title, folder / "cone.npy", options, phantom_slices(Library(LIBRARY), scan).check)


def parallel_job(folder: Path) -> Job:
    """A rod with a bore off its axis, which any flip or turn would move."""
    options: dict[str, Any] = {"beam": "parallel", "pixel-size": 1, "arc": 180}
    options |= {"center": 511.5, "tilt": 0}
    rods = [(MU, 0, 0, 0, 450, 450, 1e6, 0), (-MU, 200, -90, 0, 120, 120, 1e6, 0)]
    np.savetxt(folder / "rods.txt", rods)
    made = voxcone.simulate(
        phantom=folder / "rods.txt", columns=1024, rows=32, views=1536, progress=False, **options
    )
    np.save(folder / "parallel.npy", made.views)
    y, x = np.mgrid[:1024, :1024] - 511.5
    truth = sum(rod[0] * (np.hypot(x - rod[1], y - rod[2]) < rod[4]) for rod in rods)

    def check(volume: Floats) -> float:
        worst = np.linalg.norm(volume - truth, axis=(1, 2)).max()
        return within(float(worst / np.linalg.norm(truth)), 0.05)

    options["input-kind"] = "attenuation"
    return Job("Parallel, 1024² x 32 from 1536 views", folder / "parallel.npy", options, check)


def slice_job(data: Path) -> Job:
    """The truth is the authors' segmentation."""
    acrylic = np.asarray(Image.open(data / "expected/fan-acrylic.png").convert("L")) > 127

    def check(volume: Floats) -> float:
        found = volume[0] > np.median(volume[0][acrylic]) / 2
        return within(float(np.mean(found != acrylic)), 0.01)

    return Job("The one slice of `fan-acrylic`", data / "fan-acrylic/scan.ini", {}, check)


def run(program: Path, job: Job, output: Path) -> tuple[float, float]:
    """The seconds, and the volume's error."""
    command = [str(program), "reconstruct", str(job.scan), "-o", str(output), "--json"]
    options = {**job.options, "backend": "cpu", "threads": 2}
    command += [f"--{name}={value}" for name, value in options.items()]
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    seconds = time.perf_counter() - start
    error = job.check(np.load(output))
    output.unlink()
    return seconds, error


def compare(programs: list[Path], job: Job, folder: Path, runs: int) -> None:
    turns = [[run(each, job, folder / "volume.npy") for each in programs] for _ in range(runs + 1)]
    ours, theirs = (statistics.median(turn[i][0] for turn in turns[1:]) for i in range(2))
    errors = ", ".join(f"{error:.2%}" for _, error in turns[0])
    print(f"| {job.title} | {ours:.3f} s | {theirs:.3f} s | {theirs / ours:.2f} | {errors} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs=2, help="this voxcone, and the other")
    parser.add_argument("--sets", nargs="+", default=["avx512", "avx2"], help="of instructions")
    parser.add_argument("--data", type=Path, help="the folder of the measured scans")
    parser.add_argument("--runs", type=int, default=7, help="after one to warm up")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def jobs() -> Iterator[Job]:
            yield from cone_jobs(folder, "The CPU job", CPU_JOB, given.sets)
            yield from cone_jobs(folder, "Tilted", CPU_JOB.tilted(6.3, 4.6), given.sets[:1])
            yield posed_job(folder, "A shift in each view", shift=1.2)
            yield posed_job(folder, "A roll in each view", roll=0.2)
            yield posed_job(folder, "A lean of 0.5°", lean=0.5)
            yield from cone_jobs(folder, "Job A", JOBS["A"], given.sets[:1])
            yield parallel_job(folder)
            yield from [slice_job(given.data)] if given.data else []

        for job in jobs():
            compare(given.programs, job, folder, given.runs)


if __name__ == "__main__":
    main()
