"""The CPU time that corrections add to a job, beside another build: a table of docs/performance.md.

The job is a rod with holes and wires, seen by pixels of uneven gain, with noise and zingers. Each
volume is checked against the phantom, and compared with that of the other build.
"""

import argparse
import importlib
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

sys.path.append(str(Path(__file__).parents[1] / "tests/cli"))
from interiors import MU, wire

projector = importlib.import_module("projector")

WHITE, VOXELS = 20000, 128
PHANTOM = (
    wire(MU, 1, -2, 28),
    *(
        wire(MU * (-1) ** i, 2 * i * np.cos(2 * i), 2 * i * np.sin(2 * i), 1.5)
        for i in range(2, 12)
    ),
)
PAGANIN = ["--paganin=100", "--energy=20", "--propagation-distance=300"]
WORK = {
    "None": [],
    "`outliers`": ["--outliers"],
    "`paganin`": PAGANIN,
    "`rings sort`": ["--rings=sort"],
    "All three": ["--outliers", *PAGANIN, "--rings=sort"],
}


def write_scan(path: Path, geometry: Any) -> None:
    random = np.random.default_rng(1)
    gains = random.normal(WHITE, 0.01 * WHITE, (geometry.rows, geometry.columns))
    views = np.empty((len(geometry.angles), *gains.shape), np.uint16)
    for index, row in enumerate(projector.project(PHANTOM, replace(geometry, rows=1))):
        views[index] = random.poisson(gains * np.exp(-row))
        views[index].flat[random.integers(gains.size, size=30)] = 3 * WHITE
    np.save(path, views)


def run(program: Path, folder: Path, geometry: Any, more: list[str]) -> tuple[float, NDArray[Any]]:
    """The user and system time, and the volume."""
    options = geometry.options() | {"arc": 180, "white_level": WHITE, "backend": "cpu"}
    options |= {"size": VOXELS, "voxel_size": 64 / VOXELS, "threads": 1, "precision": "exact"}
    command = [str(program), "reconstruct", "views.npy", "-o", "volume.npy", "--force", *more]
    for name, value in options.items():
        command.append(f"--{name.replace('_', '-')}={','.join(map(str, np.ravel(value)))}")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, np.load(folder / "volume.npy")


def apart(found: NDArray[Any], expected: NDArray[Any]) -> float:
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def error_of(volume: NDArray[Any]) -> float:
    """Of the mean slice, after a blur of one voxel."""
    axis = (np.arange(VOXELS) - (VOXELS - 1) / 2) * 64 / VOXELS
    truth = projector.sample(PHANTOM, (axis, axis, np.zeros(1)))[0]
    error = apart(gaussian_filter(volume.mean(axis=0), 1), gaussian_filter(truth, 1))
    if error > 0.05:
        raise SystemExit(f"the volume is {error:.1%} from the phantom")
    return error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path, help="the other build's program")
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--side", type=int, default=512, help="of a view, in pixels")
    parser.add_argument("--views", type=int, default=360)
    given = parser.parse_args()
    side, angles = given.side, projector.turn(given.views, 180)
    geometry = projector.Geometry(
        columns=side, rows=side, angles=angles, parallel=True, pitch=(64 / side,) * 2
    )
    programs = given.baseline.resolve(), given.program.resolve()
    times: dict[tuple[str, Path], list[float]] = {(n, p): [] for n in WORK for p in programs}
    volumes = {}
    with tempfile.TemporaryDirectory() as folder:
        write_scan(Path(folder) / "views.npy", geometry)
        for _ in range(given.repeat):
            for name, program in times:
                seconds, volumes[name, program] = run(program, Path(folder), geometry, WORK[name])
                times[name, program].append(seconds)
    print("| Correction | Baseline | This build | Speed-up | Volumes apart | Error |")
    print("|---" * 6 + "|")
    for name in WORK:
        old, new = (statistics.median(times[name, program]) for program in programs)
        theirs, ours = (volumes[name, program] for program in programs)
        print(
            f"| {name} | {old:.2f} s | {new:.2f} s | {old / new:.1f} | {apart(ours, theirs):.0e} |"
            f" {error_of(ours):.1%} |"
        )


if __name__ == "__main__":
    main()
