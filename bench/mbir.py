"""Compares the default `method mbir` with FDK at its best filter and `tv` at its best weight.

Errors are relative L2. Times are the processor's, on one thread. The time of release 0.1's `tv`
does not depend on the sample, so it runs once for each number of views, and must give today's
error.
"""

import argparse
import itertools
import json
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import foams

PHANTOMS = {"Foam": foams.foam, "Gradients": foams.gradients}
FILTERS = ("ram-lak", "shepp-logan", "cosine", "hamming", "hann")


@dataclass(frozen=True)
class Scan:
    folder: Path
    options: dict[str, Any]
    truth: foams.Array

    def run(self, program: Path, **options: object) -> dict[str, Any]:
        """The report, with the error and the seconds."""
        stated = self.options | {"backend": "cpu", "threads": 1} | options
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in stated.items()]
        command = [str(program), "reconstruct", "views.npy", "-o", "out.npy", "--force", "--json"]
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run([*command, *flags], cwd=self.folder, check=True, capture_output=True)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
        error = foams.error(np.load(self.folder / "out.npy"), self.truth)
        return dict(json.loads(done.stdout)) | {"error": error, "seconds": seconds}


def best_tv(scan: Scan, program: Path, weight: float) -> dict[str, float]:
    """Doubles or halves the weight while that helps."""
    best = scan.run(program, method="tv", tv_weight=weight)
    for factor in (2, 0.5):
        start = best
        while True:
            tried = scan.run(program, method="tv", tv_weight=best["tv-weight"] * factor)
            if tried["error"] >= best["error"]:
                break
            best = tried
        if best is not start:
            break
    return {key: best[key] for key in ("error", "tv-weight")}


def released_seconds(scan: Scan, program: Path, tv: dict[str, float]) -> float:
    found = scan.run(program, method="tv", tv_weight=tv["tv-weight"])
    if abs(found["error"] / tv["error"] - 1) > 1e-3:
        raise SystemExit(f"tv's error was {found['error']}, and is now {tv['error']}")
    return float(found["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--baseline", type=Path, required=True, help="release 0.1's program")
    parser.add_argument("--side", type=int, default=64)
    parser.add_argument("--views", type=int, nargs="+", default=[24, 90, 360])
    parser.add_argument("--photons", type=int, nargs="+", default=[300, 3000, 30000])
    parser.add_argument("--kept", type=Path, help="a JSON file that keeps tv's results")
    given = parser.parse_args()
    program, side = given.program.resolve(), given.side
    kept = json.loads(given.kept.read_text()) if given.kept and given.kept.exists() else {}
    print(
        "| Phantom | Views | Photons | FDK | `tv` (weight) | `mbir` | Iterations | Time of `tv`'s |"
    )
    print("|---" * 8 + "|")
    for views, name in itertools.product(given.views, PHANTOMS):
        balls = PHANTOMS[name](side)
        lines, truth, weight = foams.integrals(balls, side, views), foams.truth(balls, side), 2.0
        for photons in given.photons:
            with tempfile.TemporaryDirectory() as folder:
                scan = Scan(Path(folder), foams.options(side, photons), truth)
                np.save(scan.folder / "views.npy", foams.counts(lines, photons))
                key = f"{name} {side} {views} {photons}"
                timed = f"{side} {views}"
                if key not in kept:
                    kept[key] = best_tv(scan, program, weight)
                if timed not in kept:
                    kept[timed] = released_seconds(scan, given.baseline.resolve(), kept[key])
                if given.kept:
                    given.kept.write_text(json.dumps(kept))
                tv, weight = kept[key], kept[key]["tv-weight"] / 2
                fdk = min(scan.run(program, filter=window)["error"] for window in FILTERS)
                ours = scan.run(program, method="mbir")
            print(
                f"| {name} | {views} | {photons} | {fdk:.3f} | {tv['error']:.4f}"
                f" ({tv['tv-weight']:.2g}) | {ours['error']:.4f} | {ours['iterations-used']}"
                f" | {ours['seconds'] / kept[timed]:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
