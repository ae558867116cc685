"""Prints the speed of Joseph's projector, its adjoint and FDK, in 10⁹ voxel updates a second.

On the CPU that is one thread's processor time. On a GPU the arrays are CuPy's. Each figure is the
best of three runs.
"""

import argparse
import importlib
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import voxcone

# The side, the rows, the views and the tilt.
SCANS = {
    "cpu": [(256, 256, 32, 0), (256, 256, 32, 1), (512, 4, 90, 0), (512, 1, 180, 0)],
    "cuda": [(512, 512, 360, 0), (512, 512, 360, 1), *((512, rows, 360, 0) for rows in (32, 4, 1))],
}


def seconds(job: Callable[[], object], clock: Callable[[], float]) -> float:
    times = []
    for _ in range(3):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def gpu_clock() -> float:
    importlib.import_module("cupy").cuda.Device().synchronize()
    return time.perf_counter()


def row(backend: str, side: int, rows: int, count: int, tilt: float) -> str:
    on_cpu = backend == "cpu"
    arrays = importlib.import_module("numpy" if on_cpu else "cupy")
    angles = np.arange(count) * 360 / count + 3
    scan: dict[str, Any] = {"sod": 2.34 * side, "sdd": 4.68 * side, "pixel_size": 2, "tilt": tilt}
    scan |= {"center": (side - 1) / 2, "size": (side, side, rows), "backend": backend}
    scan |= {"threads": 1} if on_cpu else {}
    projector = voxcone.Projector(angles, columns=side, rows=rows, **scan)
    volume = arrays.random.default_rng(0).random((rows, side, side), np.float32)
    views = projector.forward(volume)
    scan |= {"input_kind": "attenuation", "mask": "none", "precision": "exact", "progress": False}
    with voxcone.Plan(views, angles, **scan) as plan:
        jobs = [
            lambda: projector.forward(volume),
            lambda: projector.adjoint(views),
            lambda: plan.reconstruct(progress=False),
        ]
        times = [seconds(job, time.process_time if on_cpu else gpu_clock) for job in jobs]
    rates = (f"{volume.size * count / each / 1e9:.{2 if on_cpu else 0}f}" for each in times)
    return " | ".join([f"{side}² x {rows}" + (f", tilted by {tilt}°" if tilt else ""), *rates])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=SCANS)
    backend = parser.parse_args().backend
    warnings.simplefilter("ignore", voxcone.VoxconeWarning)
    print("| Volume | Forward | Adjoint | FDK, `exact` |\n|---|---|---|---|")
    for scan in SCANS[backend]:
        print(f"| {row(backend, *scan)} |", flush=True)


if __name__ == "__main__":
    main()
