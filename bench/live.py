"""Times how soon after the last view a live volume is whole, beside the time of one full batch."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from library import FLOAT32, Library, borrow
from scans import CPU_JOB, JOBS, Floats, Scan
from truth import simulate

SCANS = {"small": Scan(128, 128, 360), "cpu": CPU_JOB, **JOBS}


class Value(ctypes.Structure):
    """vxc_value."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("text", ctypes.c_char_p),
        ("origin", ctypes.c_char_p),
        ("kind", ctypes.c_int),
        ("count", ctypes.c_int32),
        ("numbers", ctypes.POINTER(ctypes.c_double)),
    )


@dataclass(frozen=True)
class Run:
    """Times are in seconds."""

    total: float  # from the first view until the volume is whole in the back end's memory
    delay: float  # the same from when the last view was due, so any backlog counts
    finish: float  # from then until it is in the caller's array
    batch: int  # the views of a full one
    device: str


class LiveLibrary(Library):
    def acquire(
        self, options: Mapping[str, object], views: Floats, volume: Floats, interval: float
    ) -> Run:
        """Pushes a view every `interval` seconds, and fills `volume`."""
        self._c.vxc_report_find.restype = ctypes.POINTER(Value)
        live = ctypes.c_void_p()
        with self._job(options) as (settings, report):
            self._call("vxc_live_create", report, ctypes.byref(live), FLOAT32, settings, None)
            try:
                start = due = pushed = time.monotonic()
                for index in range(len(views)):
                    due = start + index * interval
                    if (wait := due - time.monotonic()) > 0:
                        time.sleep(wait)
                    pushed = time.monotonic()
                    number = ctypes.c_int64(index)
                    self._call("vxc_live_push", report, live, number, borrow(views[index]), None)
                self._call("vxc_live_finish", report, live, borrow(volume), None)
                end = time.monotonic()
            finally:
                self._c.vxc_live_destroy(live)
            delay, batch, device = (
                self._c.vxc_report_find(report, name).contents.text.decode()
                for name in (b"last-view-delay", b"round-views", b"device")
            )
        whole = pushed + float(delay)
        return Run(whole - start, whole - due, end - whole, int(batch), device)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=Path("build/libvoxcone.so"))
    parser.add_argument("--job", choices=SCANS, default="cpu")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--threads", default="auto")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument(
        "--paces",
        type=float,
        nargs="+",
        default=[0.25, 0.5, 0.75],
        help="the scanner's rates, as shares of the most that the machine can take",
    )
    arguments = parser.parse_args()
    library, scan = LiveLibrary(arguments.library), SCANS[arguments.job]
    views, truth = simulate(library, scan)
    volume = np.zeros((scan.voxels,) * 3, np.float32)
    options = {
        **scan.options(),
        **scan.detector(),
        "input-kind": "attenuation",
        "backend": arguments.backend,
        "threads": arguments.threads,
    }

    def measure(interval: float) -> list[Run]:
        runs = []
        for _ in range(arguments.repeat):
            volume.fill(0)
            runs.append(library.acquire(options, views, volume, interval))
            truth.check(volume)
        return runs

    runs = measure(0)
    each = statistics.median(run.total for run in runs) / scan.views
    batch = each * runs[0].batch
    print(f"{scan}, on {runs[0].device}")
    print(f"At most {1 / each:.0f} views/s; a batch of {runs[0].batch} takes {1e3 * batch:.1f} ms")
    print("\n| Views/s | Delay, ms | Longest, ms | Batches | Copy to an array, ms |")
    print("|---|---|---|---|---|")
    for pace in arguments.paces:
        runs = measure(each / pace)
        delays = [run.delay for run in runs]
        delay, finish = statistics.median(delays), statistics.median(run.finish for run in runs)
        print(
            f"| {pace / each:.0f} | {1e3 * delay:.1f} | {1e3 * max(delays):.1f} "
            f"| {delay / batch:.2f} | {1e3 * finish:.1f} |"
        )


if __name__ == "__main__":
    main()
