"""How well `align` finds moves in exact and in measured scans, and how long it takes.

The exact views of `exact` are the tests' own. Those of the timed jobs come from `simulate`.
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import voxcone

sys.path.append(str(Path(__file__).parents[1] / "tests/cli"))
motions, projector, measure = map(importlib.import_module, ("motions", "projector", "measure"))


def options_of(geometry: Any) -> dict[str, Any]:
    stated = {"angles": geometry.angles, "input_kind": "attenuation", "progress": False}
    return {**geometry.options(), **stated}


def calibrate(views: Any, geometry: Any, **more: Any) -> dict[str, Any]:
    found = voxcone.calibrate(views.astype(np.float32), **options_of(geometry) | more)
    return {name.replace("_", "-"): value for name, value in found.items()}


def exact(seeds: range) -> None:
    """The RMS error of the worse of the two shifts: the median over the seeds, and the worst."""
    cone, turn = motions.bench(), projector.turn
    helix = replace(cone, rows=48, feed=18)
    scans = {
        "Cone, a full turn": (cone, 18, 4),
        "The same, drifting by 10% of the width": (cone, 18, 12.8),
        "Parallel, half a turn": (motions.bench(parallel=True, angles=turn(180, 180)), 18, 4),
        "Short scan": (replace(cone, angles=turn(180, 205)), 18, 4),
        "Offset detector": (replace(cone, columns=84, column_shift=-22), 18, 4),
        "Past the top and bottom": (cone, 300, 4),
        "The same, in a short scan": (replace(cone, angles=turn(180, 205)), 300, 4),
        "Past the sides": (replace(cone, pitch=(0.55, 0.55)), 18, 4),
        "Helix of 3 turns": (replace(helix, angles=turn(360, 1080)), 300, 4),
    }
    for name, (geometry, height, drift) in scans.items():
        errors = []
        for seed in seeds:
            phantom = motions.grainy(seed, height, min(height, 40), 40 if height < 40 else 90)
            shifts = motions.wander(len(geometry.angles), drift, seed=seed)
            views = motions.noisy(motions.project_moved(phantom, geometry, shifts), seed=seed)
            found = calibrate(views, geometry, align="shifts", center="auto")
            errors.append(motions.error_of(found, geometry, shifts).max())
        print(f"| {name} | {np.median(errors):.3f} | {max(errors):.3f} |", flush=True)


def steepness(volume: Any) -> float:
    """The RMS gradient of the middle, after a blur of one voxel that keeps noise out of it."""
    middle = volume[tuple(slice(side // 6, -side // 6) for side in volume.shape)]
    return float(np.sqrt(np.mean(np.square(np.gradient(measure.blur(middle))))))


def measured(data: Path) -> None:
    for name in "cone-bones", "cone-cylinder":
        views, geometry = motions.read_measured(data / name)
        own = calibrate(views, geometry, align="shifts")
        stated = options_of(geometry) | {"rings": "mean"}
        before = voxcone.reconstruct(views.astype(np.float32), **stated)
        after = voxcone.reconstruct(views.astype(np.float32), shifts=own["view-shifts"], **stated)
        print(
            f"{name}: its own shifts are {motions.rms(own['view-shifts']).round(2)} RMS, gain"
            f" {own['alignment-gain']}; edges {steepness(after) / steepness(before):.3f} as steep"
        )
        rings, shifts = motions.rings_of(views), motions.wander(len(views))
        clean = motions.move_pictures(views - rings, shifts)
        for kind, moved in {
            "without rings": clean,
            "with rings that stay": clean + rings,
            "with rings that move": motions.move_pictures(views, shifts),
        }.items():
            found = calibrate(moved, geometry, align="shifts")
            error = motions.error_of(found, geometry, shifts + own["view-shifts"])
            print(f"  {kind}: {error.round(3)}", flush=True)


def timed(backend: str) -> None:
    """Job B on a GPU, or the CPU job of docs/performance.md on two threads."""
    side, count, voxels = (384, 360, 256) if backend == "cpu" else (1024, 1440, 1024)
    geometry, shifts = motions.bench(side, side, count), motions.wander(count)
    views = np.empty((count, side, side), np.float32)

    def expose(view: int) -> None:
        one = replace(geometry, column_shift=shifts[view, 0], row_shift=shifts[view, 1])
        stated = one.options() | {"columns": side, "rows": side, "angles": [one.angles[view]]}
        views[view] = voxcone.simulate(phantom=file.name, threads=1, **stated).views[0]

    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file, ThreadPoolExecutor() as pool:
        file.write("\n".join(part.line() for part in motions.grainy(0, 26, 26, 24)))
        file.flush()
        list(pool.map(expose, range(count)))
    volume = np.full((voxels,) * 3, 0, np.float32)
    options = options_of(geometry) | {"size": voxels, "voxel_size": 64 / voxels, "backend": backend}
    options |= {"threads": 2, "mask": "none"} if backend == "cpu" else {}
    for name, more in {
        "Plain": {},
        "With the shifts given": {"shifts": shifts},
        "With `align shifts`": {"align": "shifts"},
    }.items():
        times = []
        for _ in range(4):
            start = time.perf_counter()
            voxcone.reconstruct(views, out=volume, **options, **more)
            times.append(time.perf_counter() - start)
        sharpness = steepness(volume[voxels // 2 - 6 : voxels // 2 + 6])
        print(
            f"{name}: {statistics.median(times[1:]):.3f} s; steepness {sharpness:.4g}", flush=True
        )
    found = calibrate(views, geometry, align="shifts")
    print(f"The shifts are {motions.error_of(found, geometry, shifts).round(3)} pixels off")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["exact", "measured", "cpu", "cuda", "hip"])
    parser.add_argument("--seeds", type=int, default=5, help="scans of each kind, for `exact`")
    parser.add_argument("--data", type=Path, help="the folder of the measured scans")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    if given.what == "exact":
        exact(range(100, 100 + given.seeds))
    elif given.what == "measured":
        measured(given.data)
    else:
        timed(given.what)


if __name__ == "__main__":
    main()
