"""The Markdown table of the array benchmarks, printed a row at a time."""

import math
import statistics
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from array_plans import Call


@dataclass
class Row:
    work: str
    engine: str
    pixels: int
    seconds: float = math.nan  # stays so unless the result is right
    times: Sequence[float] = ()
    error: float = math.nan
    remark: str = ""
    met: bool = True

    def record(self, times: Sequence[float], error: float, limit: float) -> None:
        self.times, self.error = times, error
        if not error <= limit:
            raise ValueError(f"wrong result: the limit is {limit:g}")
        self.seconds = statistics.median(times)

    def beside(self, peer: "Row", least: float | None = None) -> None:
        """Compares rates with a peer that has run. `least` is the ratio that is required."""
        if math.isnan(peer.seconds):
            return
        ratio = peer.seconds / self.seconds
        self._add(f"{ratio:.3g} x {peer.engine}")
        if least:
            self._require(ratio >= least, f"{least:.3g} x")

    def within(self, seconds: float) -> None:
        self._require(self.seconds <= seconds, f"{1e3 * seconds:g} ms")

    def _require(self, met: bool, target: str) -> None:
        self.met &= met
        self._add(f"{'meets' if met else 'MISSES'} {target}")

    def _add(self, remark: str) -> None:
        self.remark += f"; {remark}" if self.remark else remark

    def __str__(self) -> str:
        spread = f"{1e3 * min(self.times):.4g} to {1e3 * max(self.times):.4g}" if self.times else ""
        rate = 1e-9 * self.pixels / self.seconds
        figures = f"{1e3 * self.seconds:.4g} | {spread} | {rate:.3g} | {self.error:.1e}"
        return f"| {self.work} | {self.engine} | {figures} | {self.remark} |"


class Table:
    def __init__(self) -> None:
        self.passed = True
        print("| Work | Engine | Median, ms | Range, ms | GPixel/s | Error | Remark |")
        print("|---|---|---|---|---|---|---|", flush=True)

    @contextmanager
    def row(self, work: str, engine: str, pixels: int) -> Iterator[Row]:
        """Prints the row when it is filled. A failure is printed in it, and goes no further."""
        row = Row(work, engine, pixels)
        try:
            yield row
        except Exception as error:
            traceback.print_exc(limit=-2)
            row.met, row.remark = False, f"FAILED: {error}".splitlines()[0]
        self.passed &= row.met
        print(row, flush=True)

    def race(
        self,
        work: str,
        pixels: int,
        ours: AbstractContextManager[Call],
        peer: tuple[str, AbstractContextManager[Call]],
        measure: Callable[[Call], list[float]],
        error: Callable[[], float],
        limit: float,
    ) -> None:
        """Voxcone must be within 5% of the peer. They take turns, so that drift touches both."""
        with self.row(work, "Voxcone", pixels) as row, ours as our_call:
            our_times: list[float] = []
            with self.row(work, peer[0], pixels) as other, peer[1] as their_call:
                their_times: list[float] = []
                for _ in range(8):
                    our_times += measure(our_call)
                    their_times += measure(their_call)
                other.record(their_times, error(), limit)
            our_times += measure(our_call)
            row.record(our_times, error(), limit)
            row.beside(other, 1 / 1.05)
