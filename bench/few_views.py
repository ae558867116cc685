"""Job F: a noisy foam of 512³ voxels from 120 views, with 5000 photons, from host to host."""

import argparse
import statistics
import time

import foams
import voxcone

VIEWS, PHOTONS = 120, 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, nargs="+", default=[512])
    parser.add_argument("--method", nargs="+", default=["fdk", "tv", "mbir"])
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--runs", type=int, default=3, help="the median is printed")
    given = parser.parse_args()
    print("| Side | Method | Error | Iterations | Seconds | Processor seconds |")
    print("|---" * 6 + "|")
    for side in given.side:
        balls = foams.foam(side)
        counts = foams.counts(foams.integrals(balls, side, VIEWS), PHOTONS)
        options = foams.options(side, PHOTONS) | {"backend": given.backend}
        for method in given.method:
            times = []
            for _ in range(given.runs):
                start = time.perf_counter(), time.process_time()
                with voxcone.Plan(counts, method=method, **options) as plan:
                    volume, values = plan.reconstruct(), plan.values
                times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
            wall, spent = (statistics.median(each) for each in zip(*times, strict=True))
            print(
                f"| {side} | {method} | {foams.error(volume, foams.truth(balls, side)):.4f}"
                f" | {values.get('iterations_used', '')} | {wall:.2f} | {spent:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
