"""Times job B as people really run it, from host to host, and job P on the device.

Job B starts from noisy 16-bit counts of 1441 views. It needs CuPy, but for `--backend cpu`.
"""

import argparse
import importlib
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone
from scans import JOBS, PHANTOM, Floats, Scan
from truth import HEIGHTS, WrongVolumeError
from workload import in_threads

sys.path.append(str(Path(__file__).parents[1] / "tests/cli"))
projector = importlib.import_module("projector")

Options = dict[str, Any]
WHITE = 60000
PAGANIN = {"paganin": 10, "energy": 30, "propagation_distance": 50}
BLOCK = 4  # voxels a side that are averaged, so that the check sees past the noise
TOLERANCE = 0.06


def ellipsoids(scan: Scan) -> list[Any]:
    width = scan.width
    return [
        projector.Ellipsoid(row[0] / width, *width * np.reshape(row[1:7], (2, 3)), row[7])
        for row in PHANTOM
    ]


def expose(arrays: Any, scan: Scan, vectors: NDArray[Any], counts: NDArray[np.uint16]) -> None:
    """`arrays` is NumPy or CuPy."""
    steps = arrays.arange(scan.pixels, dtype="f4") - (scan.pixels - 1) / 2
    random = arrays.random.default_rng(1)
    for first in range(0, len(vectors), 32):
        poses = vectors[first : first + 32].reshape(-1, 4, 3).copy()
        poses[:, 1] -= poses[:, 0]

        def rays(matrix: NDArray[Any], poses: NDArray[Any] = poses) -> Any:
            _, middle, right, down = arrays.asarray(poses @ matrix.T, "f4").swapaxes(0, 1)
            across = middle[..., None] + right[..., None] * steps
            return (across[:, :, None] + (down[..., None] * steps)[..., None]).swapaxes(0, 1)

        lines = 0
        for part in ellipsoids(scan):
            matrix = part.to_unit_ball()
            start = arrays.asarray((poses[:, 0] - part.centre) @ matrix.T, "f4").T[..., None, None]
            (x, y, z), (a, b, c) = rays(matrix), start
            square = x * x + y * y + z * z
            miss = (b * z - c * y) ** 2 + (c * x - a * z) ** 2 + (a * y - b * x) ** 2
            lines += 2 * part.value * arrays.sqrt(arrays.maximum(square - miss, 0)) / square
        x, y, z = rays(np.eye(3))
        mean = WHITE * arrays.exp(-lines * arrays.sqrt(x * x + y * y + z * z))
        noisy = mean + arrays.sqrt(mean) * random.standard_normal(mean.shape, dtype="f4") + 0.5
        if arrays is np:
            counts[first : first + 32] = noisy
        else:
            noisy.astype("u2").get(out=counts[first : first + 32])


def error(scan: Scan, volume: Floats, offset: tuple[float, ...]) -> float:
    """Relative L2, in a few slices."""
    count, parts = scan.voxels, ellipsoids(scan)
    place = (np.arange(count) - (count - 1) / 2) * scan.voxel_size
    indices = sorted({count // 2 + round(side * h * count) for h in HEIGHTS for side in (-1, 1)})
    truth = np.zeros((len(indices), count, count))

    def sample(turn: int) -> None:
        at = place + offset[0], place[:, None] + offset[1], place[indices[turn]] + offset[2]
        for part in parts:
            x, y, z = (each - middle for each, middle in zip(at, part.centre, strict=True))
            square = sum((a * x + b * y + c * z) ** 2 for a, b, c in part.to_unit_ball())
            truth[turn] += part.value * (square < 1)

    def norm(slices: NDArray[Any]) -> float:
        blocks = slices.reshape(-1, BLOCK, count // BLOCK, BLOCK).mean(axis=(1, 3))
        return float(np.linalg.norm(blocks))

    in_threads(sample, len(indices))
    return norm(volume[indices] - truth) / norm(truth)


def scans(scan: Scan) -> Iterator[tuple[NDArray[Any], dict[str, Options]]]:
    """The true poses of each scan, and the options of the jobs on it."""
    shape = scan.pixels, scan.pixels, tuple(scan.angles), scan.sod, scan.sdd
    shifts = {"column_shift": scan.column_shift, "row_shift": scan.row_shift}
    bench = projector.Geometry(*shape, **shifts, tilt=scan.tilt)
    plain = bench.options()
    offset = tuple(scan.width / 1024 * voxels for voxels in (20, 30, 10))
    jobs = {
        "Nothing more": plain,
        "A box off the axis": plain | {"offset": offset},
        "`rings sort`": plain | {"rings": "sort"},
        "`paganin`": plain | PAGANIN,
        "`outliers`, `rings sort` and `paganin`": plain
        | PAGANIN
        | {"outliers": True, "rings": "sort"},
    }
    yield bench.vectors(), jobs
    for title, other in (
        ("No tilt, so that no view has a partner", replace(bench, tilt=0)),
        ("`axis-lean 0.5`", replace(bench, lean=0.5)),
    ):
        yield other.vectors(), {title: other.options()}
    for title, spreads in ("A shift in each view", (1, 1, 0)), ("A roll in each view", (0, 0, 0.1)):
        moves: Any = np.random.default_rng(2).normal(0, spreads, (scan.views, 3))
        moves += scan.column_shift, scan.row_shift, 0
        poses = [
            replace(bench, angles=(angle,), column_shift=right, row_shift=down, tilt=roll).vectors()
            for angle, (right, down, roll) in zip(scan.angles, moves, strict=True)
        ]
        yield np.concatenate(poses), {title: {"vectors": np.concatenate(poses)}}


def median_time(job: Callable[[], object], runs: int) -> float:
    """After one run to warm up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def row(title: str, figure: str, wrong: float) -> None:
    print(f"| {title} | {figure} | {wrong:.1%} |", flush=True)
    if not wrong <= TOLERANCE:
        raise WrongVolumeError(title)


def job_b(arrays: Any, scan: Scan, backend: str, runs: int) -> None:
    counts = np.empty((scan.views, scan.pixels, scan.pixels), np.uint16)
    volume = np.empty((scan.voxels,) * 3, np.float32)
    in_threads(lambda view: counts[view].fill(0), len(counts))  # one thread is slow to touch them
    common: Options = {"size": scan.voxels, "voxel_size": scan.voxel_size, "white_level": WHITE}
    for vectors, jobs in scans(scan):
        expose(arrays, scan, vectors, counts)
        for title, options in jobs.items():

            def run(options: Options = options | common) -> None:
                with voxcone.Plan(counts, backend=backend, progress=False, **options) as plan:
                    plan.reconstruct(out=volume, progress=False)

            in_threads(lambda z: volume[z].fill(0), len(volume))
            seconds = median_time(run, runs)
            row(title, f"{seconds:.2f} s", error(scan, volume, options.get("offset", (0, 0, 0))))


def job_p(arrays: Any, side: int, slices: int, backend: str, runs: int) -> None:
    """A rod with a bore off its axis, which widens from slice to slice."""
    place = arrays.arange(side, dtype="f4") - (side - 1) / 2
    turn = arrays.arange(side, dtype="f4")[:, None, None] * (np.pi / side)
    bore = arrays.linspace(0.05, 0.12, slices, dtype="f4") * side
    x, y, radius = 0.2 * side, -0.09 * side, 0.44 * side
    aside = place - x * arrays.cos(turn) - y * arrays.sin(turn)
    views = 2 * arrays.sqrt(arrays.maximum(radius**2 - place**2, 0))
    views = views - 2 * arrays.sqrt(arrays.maximum(bore[::-1, None] ** 2 - aside**2, 0))
    volume = arrays.zeros((slices, side, side), "f4")
    options: Options = {"beam": "parallel", "arc": 180, "pixel_size": 1, "mask": "none"}
    options |= {"input_kind": "attenuation", "size": (side, side, slices), "backend": backend}
    with voxcone.Plan(views, progress=False, **options) as plan:
        seconds = median_time(lambda: plan.reconstruct(out=volume, progress=False), runs)
    far, from_bore = (
        arrays.hypot(place, place[:, None]),
        arrays.hypot(place - x, place[:, None] - y),
    )
    worst = 0.0
    for found, hole in zip(volume, bore, strict=True):
        truth = (radius + 0.5 - far).clip(0, 1) - (hole + 0.5 - from_bore).clip(0, 1)
        wrong = arrays.linalg.norm((found - truth) * (far < side / 2)) / arrays.linalg.norm(truth)
        worst = max(worst, float(wrong))
    row(f"Job P at {side}", f"{seconds / slices * 1e3:.2f} ms a slice", worst)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=("B", "P"), default=("B", "P"))
    parser.add_argument("--backend", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides every job's sides")
    parser.add_argument("--runs", type=int, default=3, help="the median is printed")
    given = parser.parse_args()
    warnings.simplefilter("ignore", voxcone.VoxconeWarning)
    arrays = importlib.import_module("cupy" if given.backend == "cuda" else "numpy")
    print("| Work | Time | Error |\n|---|---|---|")
    if "B" in given.jobs:
        job_b(arrays, JOBS["B"].tilted(13.3, 21.6).shrunk(given.shrink), given.backend, given.runs)
    for side in (2048, 4096) if "P" in given.jobs else ():
        job_p(arrays, side // given.shrink, 128 // given.shrink, given.backend, given.runs)


if __name__ == "__main__":
    main()
