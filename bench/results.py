"""Timed runs, and the Markdown table that reports them."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from scans import Scan


@dataclass
class Result:
    """One engine on one scan. It has failed if it has no times, and the note then says why."""

    scan: Scan
    engine: str
    setting: str
    peer: bool
    condition: str = ""  # results are compared only under the same one
    times: list[float] = field(default_factory=list)
    error: float = 0.0
    note: str = ""

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def settings(self) -> str:
        return ", ".join(filter(None, (self.setting, self.condition)))

    def __str__(self) -> str:
        times = " ".join(f"{time:.3f}" for time in self.times)
        outcome = f"{times} s, error {self.error:.2%}" if self.times else "FAILED"
        return f"{self.engine}, {self.settings}: {outcome}" + (self.note and f" ({self.note})")


def best_peer(results: Sequence[Result], ours: Result) -> Result | None:
    """The fastest peer on the same scan or, if none ran it, on any other."""
    peers = [r for r in results if r.peer and r.times and r.condition == ours.condition]
    peers.sort(key=lambda peer: (peer.scan != ours.scan, peer.seconds))
    return peers[0] if peers else None


def table(results: Sequence[Result]) -> str:
    lines = [
        "| Geometry | Engine | Setting | Median, s | Range, s | GUPS | Error | Speed-up |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for result in results:
        cells = ["failed", "", "", "", ""]
        if result.times:
            peer = best_peer(results, result)
            ratio = ""
            if peer and not result.peer:
                ratio = f"{peer.seconds / result.seconds:.1f} x {peer.engine}, {peer.scan.label}"
            cells = [
                f"{result.seconds:.3f}",
                f"{min(result.times):.3f} to {max(result.times):.3f}",
                f"{result.scan.gups(result.seconds):.2f}",
                f"{result.error:.2%}",
                ratio,
            ]
        row = (result.scan.label, result.engine, result.settings, *cells)
        lines.append(f"| {' | '.join(row)} |")
    return "\n".join(lines)
