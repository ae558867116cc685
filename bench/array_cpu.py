"""The array operations on the CPU, beside FFTW, SciPy, OpenCV and NumPy."""

import ctypes
import importlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import numpy as np

import array_truth as truth
from array_plans import ArrayLibrary, Call, address
from array_table import Row, Table
from array_truth import Data

SIDE, SIGMA = 4096, 10
FFTW_FORWARD, FFTW_ESTIMATE = -1, 1 << 6


def time_rounds(call: Call, prepare: Call, rounds: int = 7, runs: int = 1) -> list[float]:
    """Seconds for one run, in each round after a first that warms up."""
    times = []
    for _ in range(1 + rounds):
        prepare()
        start = time.perf_counter()
        for _ in range(runs):
            call()
        times.append((time.perf_counter() - start) / runs)
    return times[1:]


@contextmanager
def fftw(array: Data) -> Iterator[Call]:
    library = ctypes.CDLL("libfftw3.so.3")
    library.fftw_plan_many_dft.restype = ctypes.c_void_p
    batch, length = array.shape
    side = (ctypes.c_void_p(address(array)), None, 1, length)
    lengths = ctypes.byref(ctypes.c_int(length))
    plan = ctypes.c_void_p(
        library.fftw_plan_many_dft(1, lengths, batch, *side, *side, FFTW_FORWARD, FFTW_ESTIMATE)
    )
    try:
        yield partial(library.fftw_execute, plan)
    finally:
        library.fftw_destroy_plan(plan)


class CpuBench:
    def __init__(self, library: ArrayLibrary, peers: bool, threads: int) -> None:
        self.library, self.peers, self.threads = library, peers, threads
        self.device = f"the CPU, {threads} threads"

    def plan(
        self, name: str, source: Data, target: Data, **options: object
    ) -> AbstractContextManager[Call]:
        settings = {"backend": "cpu", "threads": self.threads, **options}
        return self.library.plan(name, source, target, settings, lambda n: np.empty(n, np.uint8))

    def fft(self, table: Table) -> None:
        self.fft_pair(table, "FFT, 131072, one thread", 1, 41)
        self.fft_pair(table, "FFT, 32 x 131072, one thread", 32, 1)

    def fft_pair(self, table: Table, work: str, batch: int, runs: int) -> None:
        source = truth.signals(batch)
        array, lines = np.empty_like(source), truth.lines(batch)

        table.race(
            work,
            array.size,
            self.plan("fft", array, array, threads=1),
            ("FFTW", fftw(array)),
            lambda call: time_rounds(call, partial(np.copyto, array, source), 3, runs),
            lambda: truth.fft_error(array[lines], source[lines], runs),
            truth.FFT_LIMIT,
        )

    def blur(self, table: Table) -> None:
        source = truth.image(SIDE)
        target = np.empty_like(source)
        work = f"Blur, {SIDE}², sigma {SIGMA}"

        def measure(row: Row, call: Call, rounds: int) -> None:
            times = time_rounds(call, partial(target.fill, np.nan), rounds)
            row.record(times, truth.blur_error(target[truth.lines(SIDE)], SIGMA), truth.BLUR_LIMIT)

        scipy = opencv = Row(work, "", source.size)
        if self.peers:
            with table.row(work, "SciPy", source.size) as scipy:
                blur = importlib.import_module("scipy.ndimage").gaussian_filter
                measure(scipy, partial(blur, source, SIGMA, output=target, mode="nearest"), 3)
            with table.row(work, "OpenCV", source.size) as opencv:
                cv2 = importlib.import_module("cv2")
                cv2.setNumThreads(self.threads)
                blur = partial(cv2.GaussianBlur, borderType=cv2.BORDER_REPLICATE)
                measure(opencv, partial(blur, source, (0, 0), SIGMA, dst=target), 7)
        with (
            table.row(work, "Voxcone", source.size) as row,
            self.plan("blur", source, target, sigma=SIGMA) as ours,
        ):
            measure(row, ours, 7)
            row.beside(scipy, 5)
            row.beside(opencv)

    def resample(self, table: Table) -> None:
        source, matrix = truth.image(SIDE), truth.rotation(SIDE, 1)
        target, text = np.empty_like(source), ",".join(map(str, matrix.tolist()))
        with (
            table.row(f"Rotation by 1°, {SIDE}²", "Voxcone, linear", source.size) as row,
            self.plan("resample", source, target, matrix=text) as ours,
        ):
            times = time_rounds(ours, partial(target.fill, np.nan))
            row.record(times, truth.resample_error(target[truth.lines(SIDE)], matrix, True), 2e-4)

    def batchnorm(self, table: Table) -> None:
        source = truth.noise(*truth.BATCH_SHAPE)
        target = np.empty_like(source)
        work = "Batch normalisation, 128 x 1024 x 28 x 28"

        def measure(row: Row, call: Call, rounds: int) -> None:
            times = time_rounds(call, partial(target.fill, np.nan), rounds)
            row.record(times, truth.batchnorm_error(target, source), truth.BATCHNORM_LIMIT)

        def with_numpy() -> None:
            np.subtract(source, source.mean(axis=0), out=target)
            np.divide(target, np.sqrt(source.var(axis=0) + truth.EPSILON), out=target)

        peer = Row(work, "NumPy", source.size)
        if self.peers:
            with table.row(work, "NumPy", source.size) as peer:
                measure(peer, with_numpy, 3)
        with (
            table.row(work, "Voxcone", source.size) as row,
            self.plan("batchnorm", source, target, epsilon=truth.EPSILON) as ours,
        ):
            measure(row, ours, 7)
            row.beside(peer, 3)
