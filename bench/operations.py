"""Times the array operations beside their peers, and checks every timed result.

Prints a Markdown table. The exit status is 1 if a row fails or misses its target.
"""

import argparse
import os
import sys
import time
import traceback
from pathlib import Path

from array_cpu import CpuBench
from array_cuda import CudaBench
from array_plans import ArrayLibrary
from array_table import Table

OPERATIONS = ("fft", "blur", "resample", "batchnorm")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=Path("build/libvoxcone.so"))
    parser.add_argument("--backend", choices=("cuda", "cpu"), required=True)
    parser.add_argument("--only", nargs="+", choices=OPERATIONS, default=OPERATIONS)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument(
        "--no-peers", action="store_true", help="skip CuPy, PyTorch, SciPy, OpenCV and NumPy"
    )
    arguments = parser.parse_args()

    start = time.perf_counter()
    library, peers = ArrayLibrary(arguments.library), not arguments.no_peers
    on_gpu = arguments.backend == "cuda"
    bench = CudaBench(library, peers) if on_gpu else CpuBench(library, peers, arguments.threads)
    print(f"Voxcone {library.version} on {bench.device}\n")
    table = Table()
    for name in arguments.only:
        try:
            getattr(bench, name)(table)
        except Exception:
            traceback.print_exc()
            table.passed = False
    print(f"\nThe benchmark took {time.perf_counter() - start:.1f} s.")
    return 0 if table.passed else 1


if __name__ == "__main__":
    sys.exit(main())
