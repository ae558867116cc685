"""Counts how often `voxcone calibrate` questions the last view of seeded full turns, when its angle
is stated rightly and when it is not. Exits with 1 if it questions a sound scan."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from specimens import ORBITS, Scan, draw_scan, expose

STEPS = (12, 15, 20, 30, 45, 90, 180)


def draw_turn(seed: int) -> Scan:
    """`views` counts the steps of the turn."""
    turns = [path for path in ORBITS if path.arc == 360 and not path.offset]
    return replace(draw_scan(seed), path=turns[seed // 4 % 2], views=STEPS[seed % len(STEPS)])


def questioned(program: Path, scan: Scan, folder: Path) -> dict[tuple[bool, bool], bool]:
    """For a last view that repeats the first or not, and is said to or not."""
    views = expose(scan, np.arange(scan.views + 1) * 360 / scan.views)
    flags = [f"--{name}={value}" for name, value in scan.options().items()]
    command = [str(program), "calibrate", str(folder / "turn.npy"), *flags, "--threads=1", "--json"]
    answers = {}
    for repeats in (False, True):
        np.save(folder / "turn.npy", views if repeats else views[:-1])
        for stated in (False, True):
            endpoint = f"--endpoint={'yes' if stated else 'no'}"
            done = subprocess.run([*command, endpoint], capture_output=True, check=False)
            codes = {warning["code"] for warning in json.loads(done.stdout)["warnings"]}
            answers[repeats, stated] = "closing-view" in codes
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=140)
    options = parser.parse_args()
    counts: Counter[tuple[bool, bool]] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            scan = draw_turn(seed)
            answers = questioned(options.program.resolve(), scan, Path(folder))
            counts.update(case for case, warned in answers.items() if warned)
            if answers[False, False] or answers[True, True]:
                print(f"{scan}: a false alarm", flush=True)
    alarms = counts[False, False] + counts[True, True]
    print(f"False alarms: {alarms} of {2 * options.count}")
    print(f"Unstated repeats found: {counts[True, False]} of {options.count}")
    print(f"Stated repeats found missing: {counts[False, True]} of {options.count}")
    sys.exit(1 if alarms else 0)


if __name__ == "__main__":
    main()
