"""Times jobs H and L from host memory to host memory, or a helix beside a circle on the CPU.

Views are exact, and every volume is checked: the rod's value, and the places of beads off the axis.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import voxcone
from peers import Leap, leap_model
from scans import Floats

MU = 0.003


class Job:
    """Lengths are in voxels, and grow with `side`, which is 1024 in the published jobs."""

    def __init__(self, side: int, slices: int, rod: bool = True, **scan: Any) -> None:
        self.side, unit = side, side / 1024
        self.options = scan | {"sod": 2400 * unit, "sdd": 4800 * unit, "pixel_size": 2}
        self.options |= {"size": (side, side, slices), "voxel_size": 1}
        self.volume = np.full((slices, side, side), 0, np.float32)
        places = [(220 * np.cos(2.4 * k), 220 * np.sin(2.4 * k), 150.3 * k) for k in range(-3, 4)]
        self.ends = 0 if scan.get("feed") else slices // 8  # which a circle does not see whole
        scale = (unit, unit, (slices - 2 * self.ends) / 1024)
        self.beads = [np.array(at) * scale for at in places] if rod else []
        radius = 300 * unit if rod else 100 * unit
        parts = [(MU, 0, 0, 0, radius, radius, 1e6 if rod else radius, 0)]
        parts += [(MU, *bead, 5, 5, 5, 0) for bead in self.beads]
        with tempfile.NamedTemporaryFile(suffix=".txt") as phantom:
            np.savetxt(phantom.name, parts)
            made = voxcone.simulate(phantom=phantom.name, columns=side, **self.options)
        self.views: Floats = made.views

    def ours(self, **more: Any) -> Floats:
        options = {"input_kind": "attenuation", "progress": False, **self.options, **more}
        voxcone.reconstruct(self.views, out=self.volume, **options)
        return self.volume

    def leap(self) -> Floats:
        """LEAP sees the scan mirrored in z."""
        model, given, (views, rows, side) = leap_model(), self.options, self.views.shape
        angles = (np.arange(views) * given["angle_step"]).astype(np.float32)
        middle, pitch = ((rows - 1) / 2, (side - 1) / 2), -given["feed"] / 2 / np.pi
        distances = given["sod"], given["sdd"]
        model.set_conebeam(views, rows, side, 2.0, 2.0, *middle, angles, *distances, 0.0, pitch)
        getattr(model, f"set_{given['detector']}Detector")()
        model.set_volume(side, side, len(self.volume), 1.0, 1.0)
        model.set_projector("VD")
        model.set_rampFilter(Leap.RAM_LAK)
        model.FBP(self.views, self.volume)
        return self.volume[::-1]

    def check(self, volume: Floats) -> str:
        near = slice(self.side // 2 - self.side // 32, self.side // 2 + self.side // 32)
        values = volume[self.ends : len(volume) - self.ends, near, near].mean(axis=(1, 2)) / MU
        if not self.beads:
            return f"the ball reads {values[len(values) // 2]:.3f}"
        worst = 0.0
        for bead in self.beads:
            at = bead[::-1] + (np.array(volume.shape) - 1) / 2
            places = np.mgrid[tuple(slice(round(x) - 8, round(x) + 9) for x in at)]
            excess = volume[tuple(places)] - MU
            middle = (places * excess).sum(axis=(1, 2, 3)) / excess.sum()
            worst = max(worst, float(np.linalg.norm(middle - at)))
        return f"the rod reads {values.min():.4f} to {values.max():.4f}, beads are {worst:.3f} off"

    def time(self, name: str, run: Callable[[], Floats], runs: int) -> float:
        """The median; of several runs, the first is only a warm-up."""
        times = []
        for _ in range(runs):
            self.volume[:] = 0
            start = time.perf_counter()
            volume = run()
            times.append(time.perf_counter() - start)
        seconds = statistics.median(times[runs > 1 :])
        print(f"{name}: {seconds:.3f} s; {self.check(volume)}", flush=True)
        return seconds


def on_gpu(backend: str, with_leap: bool) -> None:
    for detector in "flat", "curved":
        job = Job(1024, 1024, rows=512, views=5760, angle_step=0.25, feed=384, detector=detector)
        job.time(f"Job H, {detector}", partial(job.ours, backend=backend), 4)
        if with_leap:
            job.time(f"Job H, {detector}, LEAP", job.leap, 1)
    job = Job(1024, 256, rod=False, rows=1024, views=1440, angle_step=0.25, axis_lean=30)
    job.time("Job L", partial(job.ours, backend=backend, mask="none"), 4)


def on_cpu() -> None:
    """An update adds one view to one voxel that it sees, at the axis's magnification."""
    for (rows, turn), pitch in product(((256, 360), (128, 360), (128, 1080)), (0, 0.3, 0.75, 1.2)):
        slices, views = (2 * rows, round(turn * 3 / pitch)) if pitch else (rows, turn)
        job = Job(256, slices, rows=rows, views=views, angle_step=360 / turn, feed=pitch * rows)
        run = partial(job.ours, backend="cpu", threads=2)
        seconds = job.time(f"{rows} rows, {turn} views a turn, a feed of {pitch} heights", run, 6)
        updates = np.pi / 4 * 256**2 * slices * turn / (pitch or 1)
        print(f"  {updates / seconds / 1e9:.2f} G updates a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "hip", "cpu"])
    parser.add_argument("--leap", action="store_true", help="run LEAP beside job H")
    given = parser.parse_args()
    if given.backend == "cpu":
        on_cpu()
    else:
        on_gpu(given.backend, given.leap)


if __name__ == "__main__":
    main()
