"""Measures each number of the bench in seeded scans, one at a time from a wrong start, and counts
how often its stated error covers the truth. Exits with 1 if a number is out of its bound, or if
under 85% of all are within two errors."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(1, str(Path(__file__).parents[1] / "tests/cli"))

from grains import WHITE, WIDE, exact, grainy, photons

# How far off each start is, and how near the result must be. The last two are shares.
OFF = {"center-row": 6, "axis-lean": 3, "arc": 8, "sdd": 0.2, "feed": 0.2}
BOUNDS = {"center-row": 1, "axis-lean": 0.3, "arc": 0.3, "sdd": 0.03, "feed": 0.01}
SHARES = ("sdd", "feed")


class Result(NamedTuple):
    name: str
    miss: float  # not a number if it was undetermined
    error: float


def measure(program: Path, seed: int, white: int, path: Path) -> Iterator[Result]:
    """Every other body runs past the top and bottom of the view, and one in four circles is short.
    The centre and the tilt are unknown too."""
    generator = np.random.default_rng(seed)
    phantom = grainy(seed, 400, 120) if seed % 2 else grainy(seed)
    row, lean, column, tilt = generator.uniform(-1, 1, 4) * (6, 3, 3, 1)
    bench = replace(WIDE, row_shift=row, lean=lean, column_shift=column, tilt=tilt)
    for names in (("center-row", "axis-lean", "arc", "sdd"), ("feed",)):
        feed = generator.uniform(12, 30) if "feed" in names else 0
        arc = (720 if feed else 230 if seed % 8 > 5 else 360) + generator.uniform(-8, 8)
        geometry = replace(bench, angles=tuple(arc * np.arange(120) / 120), feed=feed)
        np.save(path, photons(exact(phantom, geometry), seed, white))
        truth = {"center-row": geometry.center_row, "axis-lean": lean, "arc": arc}
        truth |= {"sdd": geometry.sdd, "feed": feed, "sod": geometry.sod, "pixel-size": 1}
        for name in names:
            unit = truth[name] if name in SHARES else 1
            start = truth[name] + generator.choice([-1, 1]) * OFF[name] * unit
            options = {**truth, name: f"auto:{start}", "white-level": white, "threads": 1}
            flags = [f"--{key}={value}" for key, value in options.items()]
            command = [str(program), "calibrate", str(path), *flags, "--json"]
            report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
            found = report["origins"][name] == "measured"
            miss = report[name] - truth[name] if found else np.nan
            yield Result(name, miss / unit, report[f"{name}-error"] / unit)


def row(name: str, results: list[Result]) -> str:
    misses, errors = np.array([(abs(r.miss), r.error) for r in results if np.isfinite(r.miss)]).T
    sizes = np.sqrt(np.mean(misses**2)), misses.max(), np.median(errors)
    cells = [f"{100 * size:.2g}%" if name in SHARES else f"{size:.2g}" for size in sizes]
    covered = [f"{np.mean(misses <= times * errors):.0%}" for times in (1, 2, 3)]
    cells = [name, f"{len(misses)} of {len(results)}", *([""] * 3 if name == "all" else cells)]
    return "| " + " | ".join(cells + covered) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=48)
    parser.add_argument("--photons", type=int, default=WHITE, help="in a pixel of air")
    options = parser.parse_args()
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.first, options.first + options.count):
            path = Path(scratch, "views.npy")
            found = list(measure(options.program.resolve(), seed, options.photons, path))
            print(seed, *(f"{r.name} {r.miss:+.4f} ({r.error:.2g})" for r in found), flush=True)
            results += found
    print("| Number | Determined | RMS miss | Worst | Median error | Within 1 error | 2 | 3 |")
    print("|---" * 8 + "|")
    for name in OFF:
        if any(r.name == name and np.isfinite(r.miss) for r in results):
            print(row(name, [r for r in results if r.name == name]))
    print(row("all", results))
    near = all(abs(r.miss) <= BOUNDS[r.name] for r in results)
    covered = np.mean([abs(r.miss) <= 2 * r.error for r in results])
    sys.exit(0 if near and covered >= 0.85 else 1)


if __name__ == "__main__":
    main()
