"""voxcone-mpi, with its ranks on this machine. The truth is the run of one process."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import faults
from measure import difference
from program import BACKEND, HANG, PROGRAM, Outcome, Program, flags
from samples import SMALL, describe, exposures, write_series
from test_alignment import QUICK, moving, write_scan
from test_alignment import SMALL as MOVING
from test_bench_geometry import COARSE, store
from volume_readers import READERS

MPI_PROGRAM = PROGRAM.with_name("voxcone-mpi")
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe"]
MPIRUN += ["--mca", "odls_base_sigkill_timeout", "0", "--mca", "orte_execute_quiet", "1"]

pytestmark = pytest.mark.skipif(
    not MPI_PROGRAM.exists() or not shutil.which("mpirun"), reason="MPI is not installed"
)


def launch(
    voxcone: Program, ranks: int, *arguments: object, last: tuple[str, ...] = ()
) -> subprocess.CompletedProcess[str]:
    """Runs a job, whose last rank may have more in its environment."""
    words = [str(MPI_PROGRAM), *map(str, arguments)]
    command = [*MPIRUN, "-n", str(ranks - bool(last)), *words]
    command += [":", "-n", "1", "env", *last, *words] if last else []
    # Open MPI leaks from modules that it has unloaded, which only slow, whole stacks could tell
    # from ours. So leaks are left to tests/unit/test_parts.c; ASan's other checks stay on.
    asan = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0:detect_leaks=0"
    done = subprocess.run(
        command,
        cwd=voxcone.folder,
        env=os.environ | {"ASAN_OPTIONS": asan},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=HANG,
        check=False,
    )
    for sign in ("Sanitizer", "runtime error:", "simulator: "):
        assert sign not in done.stderr, done.stderr
    return done


def job(
    voxcone: Program,
    ranks: int,
    scan: object,
    output: str = "out.npy",
    last: tuple[str, ...] = (),
    **options: object,
) -> Outcome:
    words = ["reconstruct", scan, "-o", output, "--json", *flags(backend=BACKEND, **options)]
    done = launch(voxcone, ranks, *words, last=last)
    return Outcome(done.returncode, json.loads(done.stdout), done.stderr)


def fault(kind: str, at: int) -> tuple[str, ...]:
    if not faults.LIBRARY.exists():
        pytest.skip("the library of faults was not built")
    return f"LD_PRELOAD={faults.LIBRARY}", f"FAULT={kind}", f"FAULT_AT={at}"


def assert_same(voxcone: Program, output: str = "out.npy", steps: int = 0) -> None:
    path = voxcone.folder / output
    found = np.load(path) if output == "out.npy" else READERS[output](path).data
    expected = np.load(voxcone.folder / "whole.npy").astype(float)
    assert np.abs(found - expected).max() <= (steps or 1e-4 * np.abs(expected).max())
    assert not list(voxcone.folder.glob(".*"))


@pytest.mark.parametrize(("ranks", "output"), [(1, "out.tif"), (2, "out.zarr"), (3, "out.h5")])
def test_ranks_share_one_survey(voxcone: Program, ranks: int, output: str) -> None:
    views, flats, darks = exposures()
    write_series(voxcone.folder / "scan", np.roll(views, 1, axis=2))
    np.save(voxcone.folder / "flats.npy", np.roll(flats, 1, axis=2))
    np.save(voxcone.folder / "late.npy", np.roll(flats, 1, axis=2) + 500)
    np.save(voxcone.folder / "darks.npy", np.roll(darks, 1, axis=2))
    scan = describe(voxcone.folder / "scan/scan.ini", "view_*.tif", white_level=None)
    options = {"flat": "flats.npy", "flat_after": "late.npy", "dark": "darks.npy"}
    options |= {"center": "auto", "tilt": "auto", "drift": "air", "rings": "mean"}
    options |= {"beam_hardening": "auto", "precision": "exact"}
    alone = voxcone.reconstruct(scan, "whole.npy", **options).succeeded()
    assert abs(alone.report["center"] - (SMALL.columns + 1) / 2) < 0.5
    outcome = job(voxcone, ranks, scan, output, report="run.html", dot="run.dot", **options)
    assert outcome.succeeded().warnings == alone.warnings
    for name in ("center", "tilt", "beam-hardening", "calibration-costs", "missing-slices"):
        assert outcome.report[name] == alone.report[name]
    assert outcome.report["ranks"] == ranks
    assert outcome.stderr.count("Reconstructing") == outcome.stderr.count("Wrote") == 1
    assert (voxcone.folder / "run.html").exists() and (voxcone.folder / "run.dot").exists()
    assert_same(voxcone, output)


def test_ranks_share_an_iterative_job(voxcone: Program, scan: Path) -> None:
    whole = voxcone.volume(scan, method="mbir", threads=1).data
    assert job(voxcone, 2, scan, method="mbir", threads=1).succeeded().report["converged"]
    assert difference(np.load(voxcone.folder / "out.npy"), whole) < 0.01


def test_totals_and_shares_of_the_machine(voxcone: Program, scan: Path) -> None:
    options = {"output_type": "uint8", "output_range": "0.001,0.01", "precision": "exact"}
    alone = voxcone.reconstruct(scan, "whole.npy", **options).succeeded().report
    outcome = job(voxcone, 2, scan, **options).succeeded()
    assert outcome.report["clipped-voxels"] == alone["clipped-voxels"] > 0
    (warning,) = outcome.report["warnings"]
    assert warning["message"].startswith(f"{alone['clipped-voxels']} voxels were clipped")
    assert outcome.report["threads"] == (alone["threads"] + 1) // 2
    assert_same(voxcone, steps=1)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is one processor")
@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$0" "$@"; exit']])
def test_only_a_binding_that_was_asked_for_stays(
    voxcone: Program, scan: Path, wrapper: list[str]
) -> None:
    def threads(*binding: str) -> int:
        words = [MPI_PROGRAM, "reconstruct", scan, "-o", "ranks.npy", "--force", "--json"]
        command = ["mpirun", "--allow-run-as-root", *binding, "-n", "1", *wrapper, *words]
        asan = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
        output = subprocess.check_output(
            [*command, "--backend=cpu"], cwd=voxcone.folder, env=os.environ | asan, timeout=HANG
        )
        return int(json.loads(output)["threads"])

    assert threads() == voxcone.volume(scan, backend="cpu").report["threads"]
    assert threads("--bind-to", "hwthread") == 1


@pytest.mark.parametrize("kind", ["unreadable", "kill"])
def test_a_failed_rank_and_another_count(voxcone: Program, scan: Path, kind: str) -> None:
    options = {"slab_slices": 2, "center": "auto", "output_type": "uint16", "precision": "exact"}
    voxcone.reconstruct(scan, "whole.npy", **options).succeeded()
    if kind == "unreadable":  # after the inspection, and the views of the first two slabs
        outcome = job(voxcone, 2, scan, last=fault(kind, 4 * 24), **options)
        outcome.failed("rank 1: ", "view_")
        assert outcome.stderr.count("error:") == 1 and "--resume" in outcome.stderr
    else:
        words = ["reconstruct", scan, "-o", "out.npy", *flags(backend=BACKEND, **options)]
        assert launch(voxcone, 2, *words, last=fault(kind, 16)).returncode != 0
    assert not (voxcone.folder / "out.npy").exists()
    kept = (voxcone.folder / ".out.npy.resume").read_text().splitlines()[1].count("1")
    assert 0 < kept < 20
    if kind == "unreadable":
        assert outcome.report["finished-slices"] == kept
    resumed = job(voxcone, 3, scan, resume=True, **options).succeeded().report
    assert resumed["resumed-slices"] == kept and resumed["origins"]["center"] == "recorded"
    assert_same(voxcone, steps=1)


def test_earlier_work_is_dropped_only_by_a_job_that_can_run(voxcone: Program, scan: Path) -> None:
    voxcone.reconstruct(scan, "whole.npy", precision="exact").succeeded()
    voxcone.reconstruct(scan, part="1/2", filter="hann").succeeded()
    before = voxcone.files()
    job(voxcone, 2, scan, memory="1M").failed("the least that will do")
    assert voxcone.files() == before
    assert job(voxcone, 2, scan, precision="exact").succeeded().report["resumed-slices"] == 0
    assert_same(voxcone)


def test_a_usage_error_is_said_once(voxcone: Program, scan: Path) -> None:
    outcome = job(voxcone, 3, scan, part="1/2").failed("--part", "voxcone-mpi")
    assert outcome.stderr.count("error:") == 1


def test_watch_is_refused_from_an_ini_file_too(voxcone: Program, scan: Path) -> None:
    scan.write_text(scan.read_text() + "watch = yes\nexpect-views = 24\n")
    assert job(voxcone, 2, scan).failed("`watch`", "use voxcone").stderr.count("error:") == 1
    assert not list(voxcone.folder.glob("*out.npy*"))


def test_ranks_share_the_bench(voxcone: Program) -> None:
    scan = store(voxcone, COARSE, center_row="auto", sdd="auto:230")
    alone = voxcone.reconstruct(scan, "whole.npy", precision="exact").succeeded().report
    shared = job(voxcone, 2, scan, precision="exact").succeeded().report
    assert alone["origins"]["sdd"] == "measured"
    for name in ("sdd", "sdd-error", "center-row", "voxel-size"):
        assert shared[name] == alone[name]
    assert_same(voxcone)


def test_ranks_share_the_moves(voxcone: Program) -> None:
    scan, options = (
        write_scan(voxcone, moving(MOVING, drift=2, jitter=0.6)[0]),
        {**QUICK, "precision": "exact"},
    )
    alone = voxcone.reconstruct(scan, "whole.npy", **options).succeeded().report
    assert np.any(alone["view-shifts"])
    assert (
        job(voxcone, 2, scan, **options).succeeded().report["view-shifts"] == alone["view-shifts"]
    )
    assert_same(voxcone)
