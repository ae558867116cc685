"""The hardware: what it is, and the least time in which it could do a job."""

import ctypes
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

CLOCK_KILOHERTZ, MULTIPROCESSORS = 13, 16  # of CUdevice_attribute
LANES = {"avx512": 16, "avx2": 8}


def physical_cores() -> list[int]:
    """One processor of each core that this process may use."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """Keeps this thread, and what it starts, on that many physical cores; with 0, on any."""
    before, chosen = os.sched_getaffinity(0), physical_cores()[:cores]
    if len(chosen) < cores:
        raise RuntimeError(f"this needs {cores} physical cores, and there are {len(chosen)}")
    os.sched_setaffinity(0, chosen or before)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


@dataclass(frozen=True)
class Cpu:
    name: str
    cores: int
    threads: int
    megahertz: int  # 0 if unknown

    def limit(self, updates: int, cores: int, instruction_set: str) -> float | None:
        """Seconds, if two units a core did nothing but three multiply-adds an update."""
        rate = 2 * LANES.get(instruction_set, 0) * 1e6 * self.megahertz * cores / 3
        return updates / rate if rate else None


def find_cpu() -> Cpu:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    facts = {name.strip(): value.strip() for name, _, value in lines}
    cores, threads = len(physical_cores()), len(os.sched_getaffinity(0))
    return Cpu(facts.get("model name", "CPU"), cores, threads, int(float(facts.get("cpu MHz", 0))))


@dataclass(frozen=True)
class Gpu:
    name: str
    cuda: str  # the driver's version
    multiprocessors: int
    megahertz: int
    upload: int  # bytes a second, from pinned memory
    download: int

    def limit(self, updates: int, precision: str, sent: int, fetched: int) -> float:
        """Seconds for the sampling or for the bus, whose two directions can work at once."""
        sampled = updates * 4 * {"exact": 4, "fast": 2, "draft": 0}[precision]
        sampling = sampled / (128 * self.multiprocessors * 1e6 * self.megahertz)
        return max(sampling, sent / self.upload, fetched / self.download)


def cuda(function: str, *arguments: object) -> None:
    if code := ctypes.CDLL("libcuda.so.1")[function](*arguments):
        raise RuntimeError(f"{function} failed with {code}")


def bus_rates() -> tuple[int, int]:
    """Bytes a second between pinned memory and the first CUDA device: up, and down."""
    context, host, device = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_uint64()
    size = ctypes.c_size_t(256 << 20)

    def rate(function: str, target: object, source: object) -> int:
        times = []
        for _ in range(5):
            start = time.perf_counter()
            cuda(function, target, source, size)
            times.append(time.perf_counter() - start)
        return round(size.value / statistics.median(times))

    with ExitStack() as held:
        cuda("cuInit", 0)
        cuda("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        held.callback(cuda, "cuDevicePrimaryCtxRelease_v2", 0)
        cuda("cuCtxSetCurrent", context)
        cuda("cuMemHostAlloc", ctypes.byref(host), size, 0)
        held.callback(cuda, "cuMemFreeHost", host)
        cuda("cuMemAlloc_v2", ctypes.byref(device), size)
        held.callback(cuda, "cuMemFree_v2", device)
        return rate("cuMemcpyHtoD_v2", device, host), rate("cuMemcpyDtoH_v2", host, device)


def find_gpu() -> Gpu:
    """The first CUDA device."""
    rates = bus_rates()
    name = ctypes.create_string_buffer(256)
    version, count, clock = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    cuda("cuDeviceGetName", name, len(name), 0)
    cuda("cuDriverGetVersion", ctypes.byref(version))
    cuda("cuDeviceGetAttribute", ctypes.byref(count), MULTIPROCESSORS, 0)
    cuda("cuDeviceGetAttribute", ctypes.byref(clock), CLOCK_KILOHERTZ, 0)
    driver = f"{version.value // 1000}.{version.value % 1000 // 10}"
    return Gpu(name.value.decode(), driver, count.value, clock.value // 1000, *rates)
