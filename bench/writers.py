"""The size of each format, and the rate at which one thread writes it, for a noisy volume.

A rate is the volume's bytes over the processor time from the end of the backprojection to the end
of the run. That counts rounding to uint16, compression, a pyramid and system calls, but no waiting.
"""

import argparse
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import voxcone
from disk import stored_bytes

CASES = [
    *((ending, "none") for ending in ("npy", "dcm")),
    *((ending, how) for ending in ("zarr", "h5") for how in ("none", "fast", "small")),
    *(("nii.gz", how) for how in ("fast", "small")),
]


def write(scan: Path, output: Path, compression: str) -> float:
    """Returns the seconds."""
    computed = 0.0

    def note(stage: str, done: int, total: int) -> None:
        nonlocal computed
        if stage == "reconstruct":
            computed = time.process_time()

    options: dict[str, Any] = {"output_type": "uint16", "output_range": (-0.005, 0.03)}
    options["compression"] = compression
    voxcone.reconstruct(scan, None, output, progress=note, backend="cpu", threads=1, **options)
    return time.process_time() - computed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--slices", type=int, default=64)
    parser.add_argument("--views", type=int, default=360)
    parser.add_argument("--noise", type=float, default=0.01, help="of a line integral (0.01)")
    parser.add_argument("--repeat", type=int, default=3)
    given = parser.parse_args()
    plain = 2 * given.side**2 * given.slices
    with TemporaryDirectory() as folder:
        scan = Path(folder, "scan")
        shape = {"columns": given.side, "rows": given.slices, "views": given.views}
        voxcone.simulate(scan, counts=True, progress=False, noise=given.noise, **shape).close()
        print("| Output | `compression` | Size | MB/s on one thread |\n|---|---|---|---|")
        for ending, how in CASES:
            paths = [Path(folder, f"{how}-{i}.{ending}") for i in range(given.repeat)]
            seconds = statistics.median(write(scan, path, how) for path in paths)
            size, rate = stored_bytes(paths[0]) / plain, plain / seconds / 1e6
            print(f"| `.{ending}` | `{how}` | {size:.0%} | {rate:.0f} |", flush=True)


if __name__ == "__main__":
    main()
