"""Counts how often `voxcone calibrate` finds the centre of seeded scans, and how often it is wrong
without saying so. Exits with 1 if any is, or if under 90% are right with no warning."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from specimens import Scan, draw_scan, expose

TOLERANCE = 0.5  # pixels
VERDICTS = ("right", "right, warned", "wrong, warned", "wrong, silent")


class Result(NamedTuple):
    scan: Scan
    error: float  # pixels; infinite if no centre was found
    codes: tuple[str, ...]

    @property
    def verdict(self) -> str:
        if abs(self.error) <= TOLERANCE:
            return "right, warned" if self.codes else "right"
        return "wrong, warned" if self.codes else "wrong, silent"

    def __str__(self) -> str:
        return f"{self.scan}: {self.error:+.2f} px, {self.verdict} {' '.join(self.codes)}"


def calibrate(program: Path, scan: Scan, folder: Path) -> Result:
    """Views that are already in the folder are used again."""
    views = folder / f"{scan.seed}.npy"
    if not views.exists():
        np.save(views, expose(scan))
    flags = [f"--{name}={value}" for name, value in scan.options().items()]
    command = [str(program), "calibrate", str(views), *flags, "--threads=1", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    codes = [warning["code"] for warning in report["warnings"]]
    if report["status"] != "ok" and "center-not-found" not in codes:
        raise RuntimeError(f"{scan}: {report['error']}")
    error = report["center"] - scan.center if report["status"] == "ok" else np.inf
    # Neither of these tells a user to doubt the centre.
    told = (code for code in codes if not code.startswith(("tilt-", "arc-too-short")))
    return Result(scan, error, tuple(told))


def row(name: str, results: Iterable[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    cells = [name, counts.total(), *(counts[verdict] for verdict in VERDICTS)]
    return "| " + " | ".join(map(str, cells)) + " |"


def table(results: list[Result]) -> str:
    lines = ["| Scans | Count | " + " | ".join(VERDICTS).capitalize() + " |", "|---" * 6 + "|"]
    for path in sorted({result.scan.path.name for result in results}):
        lines.append(row(path, (r for r in results if r.scan.path.name == path)))
    for sample in sorted({result.scan.sample for result in results}):
        lines.append(row(sample, (r for r in results if r.scan.sample == sample)))
    lines.append(row("truncated", (r for r in results if r.scan.truncated)))
    lines.append(row("flawed", (r for r in results if r.scan.flawed)))
    return "\n".join([*lines, row("all", results)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=320)
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the views")
    options = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for seed in range(options.first, options.first + options.count):
            results.append(calibrate(options.program.resolve(), draw_scan(seed), folder))
            if results[-1].verdict != "right":
                print(results[-1], flush=True)
    print(table(results))
    counts = Counter(result.verdict for result in results)
    sys.exit(1 if counts["wrong, silent"] or counts["right"] < 0.9 * len(results) else 0)


if __name__ == "__main__":
    main()
