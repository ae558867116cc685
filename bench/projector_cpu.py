"""Usage: projector_cpu.py

Prints the speed of Joseph's projector, its adjoint and FDK on one thread of the CPU, in billions of
voxel updates a second of processor time. Each is the best of three runs.
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import voxcone

# The side, the rows, the views and the tilt.
SCANS = {
    "256³, upright": (256, 256, 32, 0),
    "256³, tilted by 1°": (256, 256, 32, 1),
    "512² x 4": (512, 4, 90, 0),
    "512² x 1": (512, 1, 180, 0),
}


def seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def row(side: int, rows: int, count: int, tilt: float) -> str:
    angles = np.arange(count) * 360 / count + 3
    scan: dict[str, Any] = {"sod": 2.34 * side, "sdd": 4.68 * side, "pixel_size": 2, "tilt": tilt}
    scan |= {"center": (side - 1) / 2, "size": (side, side, rows), "backend": "cpu", "threads": 1}
    projector = voxcone.Projector(angles, columns=side, rows=rows, **scan)
    volume = np.random.default_rng(0).random((rows, side, side), np.float32)
    views = projector.forward(volume)
    scan |= {"input_kind": "attenuation", "mask": "none", "precision": "exact"}
    jobs = [
        lambda: projector.forward(volume),
        lambda: projector.adjoint(views),
        lambda: voxcone.reconstruct(views, angles, **scan),
    ]
    return " | ".join(f"{volume.size * count / seconds(job) / 1e9:.2f}" for job in jobs)


def main() -> None:
    warnings.simplefilter("ignore", voxcone.VoxconeWarning)
    print("| Volume | Forward | Adjoint | FDK, `exact` |\n|---|---|---|---|")
    for name, scan in SCANS.items():
        print(f"| {name} | {row(*scan)} |", flush=True)


if __name__ == "__main__":
    main()
