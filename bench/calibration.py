"""Times `voxcone calibrate` on a simulated scan in cached files, and exits with 1 past a target."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from files import Bench, judge

SHIFT, TILT = 7.3, 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--side", type=int, default=1024, help="pixels a side")
    parser.add_argument("--views", type=int, default=1440)
    parser.add_argument("--scratch", type=Path, help="where to put 3 GB of temporary files")
    options = parser.parse_args()
    center = (options.side - 1) / 2 + SHIFT
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        bench, scan = Bench(options.program.resolve(), Path(folder), 3), Path(folder, "scan")
        settings = {"columns": options.side, "rows": options.side, "views": options.views}
        settings |= {"center": center, "tilt": TILT, "noise": 0.005, "size": 8}
        bench.run("simulate", "-o", scan, *(f"--{key}={value}" for key, value in settings.items()))
        command = ["calibrate", str(scan), "--center=auto", "--tilt=auto", "--threads=2", "--json"]
        done = subprocess.run([bench.program, *command], stdout=subprocess.PIPE, check=True)
        costs = [bench.run(*command) for _ in range(bench.repeat)]
    found = json.loads(done.stdout)
    met = [
        judge("Seconds on two threads", statistics.median(cost.seconds for cost in costs), 10),
        judge("MiB", max(cost.mebibytes for cost in costs), 1024),
        judge("Pixels from the centre", abs(found["center"] - center), 0.1),
        judge("Degrees from the tilt", abs(found["tilt"] - TILT), 0.05),
    ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
