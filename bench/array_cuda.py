"""The array operations on device arrays, beside cuFFT, CuPy, PyTorch and a device copy.

Runs are queued on one stream between two events. They wait behind other work until all are queued,
so the time is the device's alone, except in the row that says otherwise.
"""

import ctypes
import importlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import array_truth as truth
from array_plans import ArrayLibrary, Call, address
from array_table import Row, Table
from array_truth import Data

SIDE = 8192
DEVICE_TO_DEVICE, CUFFT_Z2Z, CUFFT_FORWARD = 3, 0x69, -1


def loaded_cufft() -> ctypes.CDLL:
    """The copy that libvoxcone has loaded, where a machine has several."""
    paths = [line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
    return ctypes.CDLL(next(path for path in paths if "/libcufft.so" in path))


class CudaBench:
    def __init__(self, library: ArrayLibrary, peers: bool) -> None:
        self.cp = importlib.import_module("cupy")
        self.runtime = self.cp.cuda.runtime
        self.library, self.peers = library, peers
        self.device: str = self.runtime.getDeviceProperties(0)["name"].decode()
        self.stream = self.cp.cuda.Stream()
        self.stream.use()
        self.ballast = self.allocate(1 << 30)

    def allocate(self, size: int) -> Any:
        return self.cp.empty(size, np.uint8)

    def upload(self, host: Data) -> Any:
        array = self.cp.empty(host.shape, host.dtype)
        array.set(host)
        self.stream.synchronize()
        return array

    def copy(self, source: Any, target: Any) -> None:
        self.runtime.memcpyAsync(
            address(target), address(source), source.nbytes, DEVICE_TO_DEVICE, self.stream.ptr
        )

    def spoil(self, array: Any) -> None:
        """Fills it with NaN, so that no result is left from an earlier run."""
        self.runtime.memsetAsync(address(array), 255, array.nbytes, self.stream.ptr)

    def sample(self, array: Any) -> Data:
        return np.stack([array[int(line)].get() for line in truth.lines(array.shape[0])])

    def time(
        self, call: Call, prepare: Call, runs: int = 20, hold: bool = True, rounds: int = 7
    ) -> list[float]:
        """Seconds for one run, in each round after a first that warms up."""
        times = []
        start, end = self.cp.cuda.Event(), self.cp.cuda.Event()
        for _ in range(1 + rounds):
            prepare()
            self.stream.synchronize()
            for _ in range(16 if hold else 0):
                self.spoil(self.ballast)
            start.record(self.stream)
            for _ in range(runs):
                call()
            end.record(self.stream)
            end.synchronize()
            times.append(1e-3 * self.cp.cuda.get_elapsed_time(start, end) / runs)
        return times[1:]

    def plan(
        self, name: str, source: Any, target: Any, **options: object
    ) -> AbstractContextManager[Call]:
        return self.library.plan(name, source, target, options, self.allocate, self.stream.ptr)

    @contextmanager
    def cufft(self, array: Any) -> Iterator[Call]:
        library, plan, size = loaded_cufft(), ctypes.c_int(), ctypes.c_size_t()

        def call(name: str, *arguments: object) -> None:
            if status := library[name](*arguments):
                raise RuntimeError(f"{name} gave {status}")

        call("cufftCreate", ctypes.byref(plan))
        try:
            batch, length = array.shape
            call("cufftSetAutoAllocation", plan, 0)
            call("cufftMakePlan1d", plan, length, CUFFT_Z2Z, batch, ctypes.byref(size))
            work = self.allocate(max(size.value, 1))
            call("cufftSetWorkArea", plan, ctypes.c_void_p(address(work)))
            call("cufftSetStream", plan, ctypes.c_void_p(self.stream.ptr))
            data = ctypes.c_void_p(address(array))
            function, arguments = library.cufftExecZ2Z, (plan, data, data, CUFFT_FORWARD)

            def execute() -> None:
                if function(*arguments):
                    raise RuntimeError("cufftExecZ2Z failed")

            yield execute
        finally:
            library.cufftDestroy(plan)

    def fft(self, table: Table) -> None:
        self.fft_pair(table, "FFT, 131072", 1, 101, True)
        self.fft_pair(table, "FFT, 131072, with the host's time to queue it", 1, 101, False)
        self.fft_pair(table, "FFT, 128 x 131072", 128, 21, True)

    def fft_pair(self, table: Table, work: str, batch: int, runs: int, hold: bool) -> None:
        host = truth.signals(batch)
        source, array = self.upload(host), self.cp.empty(host.shape, host.dtype)

        table.race(
            work,
            host.size,
            self.plan("fft", array, array),
            ("cuFFT", self.cufft(array)),
            lambda call: self.time(call, partial(self.copy, source, array), runs, hold, 2),
            lambda: truth.fft_error(self.sample(array), host[truth.lines(batch)], runs),
            truth.FFT_LIMIT,
        )

    def blur(self, table: Table) -> None:
        source = self.upload(truth.image(SIDE))
        target = self.cp.empty_like(source)

        def measure(row: Row, call: Call, sigma: float, runs: int) -> None:
            times = self.time(call, partial(self.spoil, target), runs)
            row.record(times, truth.blur_error(self.sample(target), sigma), truth.BLUR_LIMIT)

        for sigma in (0.5, 2, 10, 50, 100):
            work = f"Blur, {SIDE}², sigma {sigma}"
            peer = Row(work, "CuPy", source.size)
            if self.peers and sigma in (2, 10):
                with table.row(work, "CuPy", source.size) as peer:
                    blur = importlib.import_module("cupyx.scipy.ndimage").gaussian_filter
                    theirs = partial(blur, source, sigma, output=target, mode="nearest")
                    measure(peer, theirs, sigma, 2)
            with (
                table.row(work, "Voxcone", source.size) as row,
                self.plan("blur", source, target, sigma=sigma) as ours,
            ):
                measure(row, ours, sigma, 20)
                row.within(1.5e-3)
                row.beside(peer)

    def device_copy(self, table: Table, work: str, host: Data, source: Any, target: Any) -> Row:
        with table.row(work, "device copy", host.size) as row:
            times = self.time(partial(self.copy, source, target), partial(self.spoil, target))
            error = truth.relative_error(self.sample(target), host[truth.lines(len(host))])
            row.record(times, error, 0)
        return row

    def resample(self, table: Table) -> None:
        source = self.upload(truth.image(SIDE))
        target = self.cp.empty_like(source)
        work, matrix = f"Rotation by 1°, {SIDE}²", truth.rotation(SIDE, 1)
        copy = self.device_copy(table, work, truth.image(SIDE), source, target)
        settings = (("linear", "fast", 5e-3), ("linear", "exact", 1e-4), ("point", "fast", 0))
        for interpolation, precision, limit in settings:
            options = {"interpolation": interpolation, "precision": precision}
            options["matrix"] = ",".join(map(str, matrix.tolist()))
            with (
                table.row(work, f"Voxcone, {interpolation}, {precision}", source.size) as row,
                self.plan("resample", source, target, **options) as ours,
            ):
                times = self.time(ours, partial(self.spoil, target))
                error = truth.resample_error(self.sample(target), matrix, interpolation == "linear")
                row.record(times, error, limit)
                row.beside(copy, 0.8 if precision == "fast" else None)

    def batchnorm(self, table: Table) -> None:
        host = truth.noise(*truth.BATCH_SHAPE)
        source = self.upload(host)
        target = self.cp.empty_like(source)
        work = "Batch normalisation, 128 x 1024 x 28 x 28"
        copy = self.device_copy(table, work, host, source, target)
        with (
            table.row(work, "Voxcone", host.size) as row,
            self.plan("batchnorm", source, target, epsilon=truth.EPSILON) as ours,
        ):
            times = self.time(ours, partial(self.spoil, target))
            row.record(times, truth.batchnorm_error(target.get(), host), truth.BATCHNORM_LIMIT)
            row.beside(copy, 0.9)
        if self.peers:
            with table.row(work, "PyTorch", host.size) as peer:
                self.torch_batchnorm(peer, host)
                peer.beside(row)

    def torch_batchnorm(self, row: Row, host: Data) -> None:
        torch = importlib.import_module("torch")
        with torch.no_grad(), torch.cuda.stream(torch.cuda.ExternalStream(self.stream.ptr)):
            source = torch.from_numpy(host).cuda().reshape(len(host), -1)
            latest: dict[str, Any] = {}

            def call() -> None:
                latest["result"] = torch.nn.functional.batch_norm(
                    source, None, None, training=True, eps=truth.EPSILON
                )

            times = self.time(call, latest.clear)
            error = truth.batchnorm_error(latest["result"].cpu().numpy(), host)
        row.record(times, error, truth.BATCHNORM_LIMIT)
