"""Times the Python package, from host memory to host memory, and checks every result.

FDK runs beside `voxcone bench`; forward projection and SIRT run beside ASTRA on a GPU. The package
must be installed, or be on PYTHONPATH with VOXCONE_LIBRARY set.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import voxcone
from library import Library
from peers import run_astra
from scans import JOBS, Floats, Scan
from truth import Truth, simulate
from voxcone._c import LIBRARY

SCANS = {**JOBS, "small": Scan(128, 128, 360)}
ITERATIONS = (2, 12)  # the difference of their times leaves out set-up and transfers
PROJECTION_TOLERANCE = 0.02  # of the phantom in voxels, against its exact line integrals


def timed(run: Callable[[], Floats], repeat: int = 1) -> tuple[float, Floats]:
    """The median seconds, and the last result. Freeing a result is not timed."""
    times: list[float] = []
    results: list[Floats] = []
    for _ in range(repeat):
        results.clear()
        start = time.perf_counter()
        results.append(run())
        times.append(time.perf_counter() - start)
    return statistics.median(times), results[0]


def difference(found: Floats, wanted: Floats) -> float:
    return float(
        np.linalg.norm((found - wanted).astype(float)) / np.linalg.norm(wanted.astype(float))
    )


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise RuntimeError(problem)


class Bench:
    def __init__(self, job: str, backend: str, peers: bool) -> None:
        self.job, self.scan, self.backend, self.peers = job, SCANS[job], backend, peers
        self.options: dict[str, Any] = {**self.scan.options(), "backend": backend}
        self.views: Floats
        self.truth: Truth
        self.views, self.truth = simulate(Library(LIBRARY), self.scan)
        print(f"Job {job}: {self.scan}")

    def reconstruct(self, **options: Any) -> Floats:
        volume: Floats = voxcone.reconstruct(
            self.views, input_kind="attenuation", progress=False, **self.options, **options
        )
        return volume

    def fdk(self) -> None:
        self.reconstruct()
        seconds, volume = timed(self.reconstruct, 5)
        print(f"  FDK from NumPy: {seconds:.3f} s, error {self.truth.check(volume):.2%}")
        del volume
        # Naming an executor spares the comparison of all three.
        command = [sys.executable, "-m", "voxcone", "bench", "--json", "--executor", "auto"]
        command += ["--job", self.job, "--backend", self.backend]
        printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        plain = json.loads(printed)["host-to-host"]["seconds"]
        print(f"  FDK from C: {plain:.3f} s; NumPy takes {seconds / plain:.3f} times that")

    def forward(self) -> None:
        """Each run makes its geometry and its device memory, and fills an array that exists."""
        scan = self.scan
        with TemporaryDirectory() as folder:
            phantom = Path(folder, "phantom.txt")
            phantom.write_text(scan.phantom())
            volume = voxcone.simulate(phantom=phantom, columns=scan.pixels, **self.options).truth
        out, some = np.empty_like(self.views), slice(1, None, max(scan.views // 7, 1))
        detector: dict[str, Any] = scan.detector()

        def project(precision: str) -> Floats:
            with voxcone.Projector(precision=precision, **detector, **self.options) as projector:
                projector.forward(volume, out)
            return out

        def report(name: str, run: Callable[[], Floats], repeat: int) -> float:
            out.fill(0)
            seconds, views = timed(run, repeat)
            error = difference(views[some], self.views[some])
            print(f"  Forward projection, {name}: {seconds:.3f} s, error {error:.2%}")
            require(error < PROJECTION_TOLERANCE, f"the projections of {name} are wrong")
            return seconds

        ours = {name: report(name, partial(project, name), 3) for name in ("exact", "fast")}
        if self.peers:
            data = out.reshape(scan.pixels, scan.views, scan.pixels)
            theirs = report(
                "ASTRA", lambda: voxcone.astra.views(run_astra("FP3D_CUDA", scan, data, volume)), 1
            )
            print("  Speed-up:", ", ".join(f"{name} {theirs / s:.2f}" for name, s in ours.items()))

    def sirt(self) -> None:
        def report(name: str, run: Callable[[int], Floats]) -> tuple[float, float]:
            run(1)
            times, errors = [], []
            for count in ITERATIONS:
                seconds, volume = timed(partial(run, count))
                times.append(seconds)
                errors.append(difference(volume[self.truth.indices], self.truth.slices))
            each = (times[1] - times[0]) / (ITERATIONS[1] - ITERATIONS[0])
            steps = zip(ITERATIONS, times, errors, strict=True)
            detail = "; ".join(f"{n} take {s:.3f} s, error {e:.2%}" for n, s, e in steps)
            print(f"  SIRT, {name}: {each:.4f} s an iteration ({detail})")
            require(errors[1] < 0.8 * errors[0], f"SIRT of {name} does not converge")
            return each, errors[1]

        def solve(precision: str, count: int) -> Floats:
            return self.reconstruct(
                method="sirt", start_from="zero", iterations=count, precision=precision, mask="none"
            )

        ours = {name: report(name, partial(solve, name)) for name in ("exact", "fast")}
        if self.peers:
            data = np.ascontiguousarray(voxcone.astra.sinogram(self.views))
            shape = (self.scan.voxels,) * 3
            theirs, error = report(
                "ASTRA",
                lambda n: run_astra("SIRT3D_CUDA", self.scan, data, np.zeros(shape, np.float32), n),
            )
            print("  Speed-up:", ", ".join(f"{n} {theirs / s:.2f}" for n, (s, _) in ours.items()))
            require(all(e < 1.1 * error for _, e in ours.values()), "ASTRA's SIRT gets closer")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--parts", nargs="+", choices=("sirt", "forward", "fdk"), default=("sirt", "forward", "fdk")
    )
    add("--job", choices=SCANS, default="B", help="for FDK and forward projection")
    add("--sirt-job", choices=SCANS, default="A")
    add("--backend", default="cuda")
    add("--no-peers", action="store_true")
    arguments = parser.parse_args()
    devices = voxcone.devices()[arguments.backend].devices
    print(f"Voxcone {voxcone.__version__} on {devices[0].name if devices else 'no device'}")
    peers = not arguments.no_peers
    if peers:  # start ASTRA's runtime before anything is timed
        tiny = np.zeros((32, 48, 32), np.float32), np.zeros((32, 32, 32), np.float32)
        run_astra("FP3D_CUDA", Scan(32, 32, 48), *tiny)

    bench, failed = None, False
    for part in arguments.parts:
        job = arguments.sirt_job if part == "sirt" else arguments.job
        if not bench or bench.job != job:
            bench = Bench(job, arguments.backend, peers)
        try:
            getattr(bench, part)()
        except Exception:  # the other parts are still worth having
            traceback.print_exc()
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
