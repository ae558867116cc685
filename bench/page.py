#!/usr/bin/env python3
"""Measures rows of docs/performance.md, and draws its tables and the README's chart.

A row that is measured replaces its old self in the results, peers included. With no rows, the page
is only drawn. With --results the project's files are left alone, and the chart goes beside that
file. The exit status is 1 if a trial failed.
"""

import argparse
import os
import sys
import time
from dataclasses import asdict
from pathlib import Path

import chart
import tables
from engine import Facts, Settings
from machine import Gpu, find_cpu, find_gpu, physical_cores
from results import Results, load, save
from rows import PEERS, Row, make_rows
from workers import by_scan, run_trials

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "bench/results.json"
PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/speed.svg"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, names = parser.add_argument, ["all", "gpu", "cpu", *make_rows(1, 1)]
    add("rows", nargs="*", metavar="ROW", help=", ".join(names))
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="all by default")
    add("--repeat", type=int, default=3, help="the most timed runs of a trial (3)")
    add("--patience", type=float, default=4, help="seconds of runs after which none starts (4)")
    add("--timeout", type=float, default=180, help="seconds for a trial and its set-up (180)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="an option for Voxcone")
    add("--shrink", type=int, choices=(1, 2, 4, 8), default=1, help="divides every job's sides")
    add("--backend", choices=("cuda", "cpu"), default="cuda", help="of the GPU rows (cuda)")
    add("--program", type=Path, default=ROOT / "build/voxcone", help="beside its libvoxcone.so")
    add("--results", type=Path, help="the JSON file, in place of bench/results.json")
    add("--scratch", type=Path, help="where to put 8 GB of temporary files")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(names):
        parser.error(f"there is no row {min(unknown)}; the names are {', '.join(names)}")
    if min(arguments.repeat, arguments.patience, arguments.timeout) <= 0:
        parser.error("--repeat, --patience and --timeout take positive numbers")
    if any("=" not in setting for setting in arguments.set):
        parser.error("--set takes NAME=VALUE")
    if (arguments.shrink > 1 or arguments.backend == "cpu") and not arguments.results:
        parser.error("--shrink and --backend cpu do not measure the page's rows; give --results")
    if arguments.rows and not arguments.program.is_file():
        parser.error(f"{arguments.program} is missing; run make, or give --program")
    return arguments


def chosen_rows(arguments: argparse.Namespace) -> dict[str, Row]:
    left_out = set(PEERS) - set(arguments.peers)
    return {
        name: Row(row.title, {k: t for k, t in row.trials.items() if k not in left_out})
        for name, row in make_rows(arguments.shrink, len(physical_cores())).items()
        if {name, "all", "cpu" if row.on_cpu else "gpu"} & set(arguments.rows)
    }


def make_settings(arguments: argparse.Namespace, needs_gpu: bool) -> Settings:
    gpu: Gpu | None = None
    if needs_gpu and arguments.backend == "cuda":
        try:
            gpu = find_gpu()
        except (AttributeError, OSError, RuntimeError) as error:  # the first, for a missing call
            print(f"The GPU's limit is unknown: {error}")
    extra = dict(setting.split("=", 1) for setting in arguments.set)
    counts = arguments.repeat, arguments.patience, arguments.timeout
    return Settings(arguments.program.resolve(), arguments.backend, extra, *counts, find_cpu(), gpu)


def new_entry(row: Row, settings: Settings) -> Results:
    scan = next(iter(row.trials.values())).scan
    entry: Results = {"title": row.title, "voxels": scan.voxels, "views": scan.views}
    entry |= {"date": time.strftime("%Y-%m-%d"), "cpu": asdict(settings.cpu)}
    if settings.gpu and not row.on_cpu:
        entry["gpu"] = asdict(settings.gpu)
    if settings.extra:
        entry["set"] = settings.extra
    return entry | {"trials": {}}


def outcome(result: Facts) -> str:
    if "failed" in result:
        return f"FAILED: {result['failed']}"
    times = " ".join(f"{seconds:.3f}" for seconds in result["seconds"])
    return f"{times} s" + (f", error {result['error']:.2%}" if "error" in result else "")


def measure(arguments: argparse.Namespace, results: Results, path: Path) -> bool:
    """Saves the results after each trial, and returns whether all passed."""
    start = before = time.perf_counter()
    rows, passed = chosen_rows(arguments), True
    settings = make_settings(arguments, not all(row.on_cpu for row in rows.values()))
    # The workers inherit these. Idle BLAS threads would spin through the next timed run.
    sys.path.insert(1, str(ROOT / "python"))
    os.environ["VOXCONE_LIBRARY"] = str(settings.program.with_name("libvoxcone.so"))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    entries = {name: new_entry(row, settings) for name, row in rows.items()}
    uses = [(name, *use) for name, row in rows.items() for use in row.trials.items()]
    for scan, trials in by_scan(trial for _, _, trial in uses).items():
        print(f"\n{scan}", flush=True)
        for trial, result in run_trials(trials, settings, arguments.scratch):
            places = [(name, label) for name, label, wanted in uses if wanted == trial]
            for name, label in places:
                results[name] = entries[name]
                results[name]["trials"][label] = result
            save(path, results)
            passed &= "failed" not in result
            now = time.perf_counter()
            clock = f"[{now - start:3.0f} s, +{now - before:.1f}]"
            print(clock, f"{', '.join(places[0])}: {outcome(result)}", flush=True)
            before = now
    return passed


def main() -> int:
    arguments = parse_arguments()
    path = arguments.results or RESULTS
    results = load(path)
    passed = not arguments.rows or measure(arguments, results, path)
    results = load(path)  # as rounded, so that drawing again changes nothing
    for make in tables.TABLES.values():
        if text := make(results):
            print(f"\n{text}")
    if picture := chart.draw(results):
        (path.with_suffix(".svg") if arguments.results else CHART).write_text(picture, "utf-8")
    if not arguments.results:
        PAGE.write_text(tables.fill(PAGE.read_text("utf-8"), results), "utf-8")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
