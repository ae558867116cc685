"""Peak memory and processor time of a helix, and of one ten times as long.

python3 bench/helix_length.py [--turns 10] [--only WORD] [FOLDER]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PROGRAM = os.environ.get("VOXCONE", str(Path(__file__).parents[1] / "build/voxcone"))
COLUMNS, ROWS, EACH = 128, 32, 120
SCAN = (
    f"--sod 320 --sdd 640 --pixel-size 2 --feed 28 --center 63.5 --tilt 0 --raw-shape {COLUMNS},"
    f"{ROWS} --raw-type uint16 --white-level 60000 --backend cpu --threads 2 --force --json"
)
CAP = "--memory 64M"
CASES = [
    "",
    CAP,
    f"{CAP} --rings mean",
    f"{CAP} --rings sort",
    f"{CAP} --output-type uint16 --output-range auto",
    "--memory 128M --report page.html",
    "--watch",
    f"{CAP} --watch",
]

# A child starts with its parent's peak of memory, so a small parent measures it.
METER = """import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)"""


def write_rod(folder: Path, turns: int) -> None:
    """A rod on the axis, with noise."""
    folder.mkdir(parents=True, exist_ok=True)
    chords = 2 * np.sqrt(np.maximum(50**2 - (np.arange(COLUMNS) - 63.5) ** 2, 0))
    means, generator = 60000 * np.exp(-0.02 * chords), np.random.default_rng(0)
    for view in range(turns * EACH):
        noisy = generator.poisson(means, (ROWS, COLUMNS)).astype(np.uint16)
        noisy.tofile(folder / f"view_{view:06}.raw")


def measure(folder: Path, turns: int, case: str) -> str:
    flags = f"{SCAN} --arc {360 * turns} {case}".split()
    flags += ["--expect-views", str(turns * EACH)] if "--watch" in flags else []
    command = [sys.executable, "-c", METER, PROGRAM, "reconstruct", str(turns), "-o", "out.npy"]
    done = subprocess.run(
        [*command, *flags], cwd=folder, capture_output=True, text=True, check=True
    )
    report = json.loads(done.stdout)
    if report["status"] != "ok":
        return str(report["error"])
    seconds, peak = done.stderr.split()[-2:]
    return f"{int(peak) / 1024:.0f} MiB, {float(seconds):.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="where the scans are kept")
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--only", default="", help="a word of the cases to run")
    given = parser.parse_args()
    lengths = (given.turns, 10 * given.turns)
    with tempfile.TemporaryDirectory() as temporary:
        folder = given.folder or Path(temporary)
        for turns in lengths:
            if not (folder / str(turns)).exists():
                write_rod(folder / str(turns), turns)
        print(f"| Options | {lengths[0]} turns | {lengths[1]} turns |\n|---|---|---|")
        for case in CASES:
            if given.only in case:
                cells = [measure(folder, turns, case) for turns in lengths]
                print(f"| `{case}` |" if case else "| None |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
