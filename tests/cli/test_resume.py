"""Nothing is lost to a kill, a full disk, a failed read, or another run."""

import json
import os
import random
import signal
from pathlib import Path

import numpy as np
import pytest

import faults
from program import Program
from samples import describe, exposures, write_series
from volume_readers import READERS

SLABS = {"slab_slices": 4, "force": True}  # the scan has 20 slices
EXACT = {"precision": "exact"}  # whose bits do not depend on the slabs


def outputs(voxcone: Program) -> dict[Path, bytes | None]:
    return {
        path: data
        for path, data in voxcone.files().items()
        if path.relative_to(voxcone.folder).parts[0] != "scan"
    }


def visible(files: dict[Path, bytes | None], voxcone: Program) -> dict[Path, bytes | None]:
    return {
        path: data
        for path, data in files.items()
        if not any(
            part.startswith((".out", ".voxcone")) for part in path.relative_to(voxcone.folder).parts
        )
    }


def marks(voxcone: Program) -> int:
    """The finished slices, read from the record as the manual describes it."""
    records = list(voxcone.folder.rglob(".*.resume"))
    lines = records[0].read_text().splitlines() if records else []
    return lines[1][1:].count("1") if lines else 0


def restore(voxcone: Program, files: dict[Path, bytes | None]) -> None:
    for path in sorted(outputs(voxcone), reverse=True):
        path.rmdir() if path.is_dir() else path.unlink()
    for path, data in sorted(files.items()):
        path.mkdir() if data is None else path.write_bytes(data)


@pytest.mark.parametrize("output", READERS)
def test_kills(voxcone: Program, scan: Path, output: str) -> None:
    """Eight seeded points for each format, three of them in the last steps."""
    voxcone.reconstruct(scan, output, filter="hann").succeeded()
    older = outputs(voxcone)
    _, _, calls = faults.run(voxcone, scan, output, "kill", **SLABS)
    whole, chance, kept = outputs(voxcone), random.Random(output), []
    assert whole != older and whole == visible(whole, voxcone)
    moving = next(i for i, call in enumerate(calls) if call.startswith("rename"))
    points = [chance.randint(moving * k // 5 + 1, moving * (k + 1) // 5) for k in range(5)]
    for at in [*points, moving + 1, chance.randint(moving + 1, len(calls)), len(calls)]:
        restore(voxcone, older)
        code, _, done = faults.run(voxcone, scan, output, "kill", at, **SLABS)
        assert code == -signal.SIGKILL
        if not any(
            call.startswith(("rename", "remove")) and "partial" not in call and "second" not in call
            for call in done
        ):
            assert visible(outputs(voxcone), voxcone) == older, at
        elif output not in ("out/", "out.zarr", "out.vgi"):
            assert visible(outputs(voxcone), voxcone) in (older, whole), at
        kept.append(marks(voxcone))
        outcome = voxcone.reconstruct(scan, output, resume=True, **SLABS).succeeded()
        assert outcome.report["resumed-slices"] == kept[-1]
        assert outputs(voxcone) == whole, at
    assert kept[-1] == 20


def interrupt(voxcone: Program, scan: Path, output: str = "out.npy", **options: object) -> int:
    """Leaves some slabs finished, by failing to read the views for the last."""
    options = {**SLABS, **options}
    _, _, calls = faults.run(voxcone, scan, "trial.npy", "unreadable", **options)
    (voxcone.folder / "trial.npy").unlink()
    code, messages, _ = faults.run(voxcone, scan, output, "unreadable", len(calls) - 3, **options)
    assert code == 2 and "view_" in messages and "--resume" in messages, messages
    assert marks(voxcone) == 16 and not (voxcone.folder / output).exists()
    return 16


@pytest.mark.parametrize("output", ["out.tif", "out.h5", "out/", "out.zarr", "out.vgi"])
def test_a_failed_read_costs_one_slab(voxcone: Program, scan: Path, output: str) -> None:
    voxcone.reconstruct(scan, output, **EXACT).succeeded()
    whole = outputs(voxcone)
    restore(voxcone, {})
    kept = interrupt(voxcone, scan, output, **EXACT)
    report = voxcone.reconstruct(scan, output, resume=True, threads=1, **EXACT).succeeded().report
    assert (report["resumed-slices"], report["slab-slices"]) == (kept, 20 - kept)
    assert outputs(voxcone) == whole


@pytest.mark.parametrize("output", ["out.nrrd", "out/"])
def test_a_disk_that_fills(voxcone: Program, scan: Path, output: str) -> None:
    _, _, calls = faults.run(voxcone, scan, output, "fail", **SLABS, **EXACT)
    whole = outputs(voxcone)
    last = max(i for i, call in enumerate(calls) if call.startswith("rename")) + 1
    for at in [1, *random.Random(1).sample(range(2, last), 5), last - 1, last]:
        restore(voxcone, {})
        code, messages, _ = faults.run(voxcone, scan, output, "fail", at, **SLABS, **EXACT)
        assert code == 1 and "No space" in messages, messages
        assert not visible(outputs(voxcone), voxcone)
        voxcone.reconstruct(scan, output, resume=True, **EXACT).succeeded()
        assert outputs(voxcone) == whole


def test_data_are_synced_before_they_are_recorded(voxcone: Program, scan: Path) -> None:
    _, _, calls = faults.run(voxcone, scan, "out.npy", "kill", slab_slices=20)
    steps = [(call.split()[0], Path(call).suffix) for call in calls if "out.npy" in call]
    steps = [step for i, step in enumerate(steps) if i == 0 or steps[i - 1] != step]
    data, record = [("write", ".partial"), ("sync", ".partial")], [("write", ".resume")]
    start = steps.index(data[0])
    assert steps[start : start + 8] == [
        *data, *record, ("sync", ".resume"), *data, *record, ("rename", ".npy"),
    ]  # fmt: skip


def test_other_inputs_or_options_are_refused(voxcone: Program, scan: Path) -> None:
    kept = interrupt(voxcone, scan)
    voxcone.refuses(scan, "filter", "hann", resume=True, filter="hann")
    voxcone.refuses(scan, "center", "15.25", resume=True, center=15.25)
    voxcone.refuses(scan, "precision", part="1/2", precision="exact")
    view = scan.with_name("view_0007.tif")
    before = view.stat()
    os.utime(view)
    voxcone.refuses(scan, "input files", "view_0007.tif", resume=True)
    os.utime(view, ns=(before.st_atime_ns, before.st_mtime_ns))
    scan.write_text(scan.read_text() + "memory = 1G\nfilter = ram-lak\n")
    outcome = voxcone.reconstruct("scan", resume=True).succeeded()
    assert outcome.report["resumed-slices"] == kept


def test_without_resume_or_a_record_all_is_made(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan, filter="hann", resume=True)
    assert expected.report["resumed-slices"] == 0
    interrupt(voxcone, scan)
    assert np.array_equal(voxcone.volume(scan, filter="hann").data, expected.data)
    interrupt(voxcone, scan)
    (voxcone.folder / ".out.npy.partial").unlink()
    assert voxcone.volume(scan, resume=True).report["resumed-slices"] == 0
    assert not outputs(voxcone)


def test_damage_is_refused(voxcone: Program, scan: Path) -> None:
    interrupt(voxcone, scan)
    record = voxcone.folder / ".out.npy.resume"
    text = record.read_text()
    for damaged, cause in [
        (text[:-9], "damaged"),
        (text[:40], "damaged"),
        (text.replace('"version":1', '"version":2'), "later"),
    ]:
        record.write_text(damaged)
        voxcone.refuses(scan, record.name, cause, resume=True)
    record.write_text(text)
    os.truncate(voxcone.folder / ".out.npy.partial", 1000)
    voxcone.refuses(scan, "cut off", resume=True)


def test_measured_values_are_taken_from_the_record(voxcone: Program, scan: Path) -> None:
    options = {"center": "auto", "white_level": "auto", "output_type": "uint16", **EXACT}
    expected = voxcone.reconstruct(scan, "whole.npy", **options).succeeded().report
    voxcone.reconstruct(scan, part="1/2", **options).succeeded()
    header = json.loads((voxcone.folder / ".out.npy.resume").read_text().splitlines()[0])
    report = voxcone.reconstruct(scan, part="2/2", **options).succeeded().report
    for name in ("center", "white-level", "output-range"):
        assert report[name] == header["record"][name] == expected[name]
        assert report["origins"][name] == "recorded"
    assert np.array_equal(*(np.load(voxcone.folder / name) for name in ("out.npy", "whole.npy")))


def test_a_second_run_is_turned_away(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan, **SLABS).data
    _, _, calls = faults.run(voxcone, scan, "out.npy", "stop", **SLABS)
    (voxcone.folder / "out.npy").unlink()
    at = next(i for i, call in enumerate(calls) if call.startswith("write") and "partial" in call)
    first = faults.start(voxcone, scan, "out.npy", "stop", at + 2, **SLABS)
    try:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        for options in ({"filter": "hann", "force": True}, {"resume": True}, {"part": "1/2"}):
            voxcone.refuses(scan, "another run", codes=(1,), **options)
    finally:
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert first.returncode == 0
    assert np.array_equal(np.load(voxcone.folder / "out.npy"), expected)


def test_strict_keeps_no_slab_that_it_objects_to(voxcone: Program, scan: Path) -> None:
    options = {"output_type": "uint8", "output_range": "1,2", "strict": True, "slab_slices": 4}
    voxcone.refuses(scan, "clipped", codes=(1,), **options)


@pytest.mark.parametrize("output", ["out.npy", "out.zarr", "out/"])
def test_a_broken_link_is_refused_at_once(voxcone: Program, scan: Path, output: str) -> None:
    link = voxcone.folder / output
    link.symlink_to("unmounted/volume")
    voxcone.run("reconstruct", scan, "-o", output).failed("a link that leads nowhere")
    assert link.is_symlink() and not list(voxcone.folder.glob(".out*"))


def hidden(voxcone: Program) -> list[Path]:
    return [path for path in voxcone.folder.rglob(".*") if not path.name.startswith(".z")]


@pytest.mark.parametrize("locks", [True, False])
@pytest.mark.parametrize("output", ["out.h5", "out.vgi", "out/", "old/", "out.zarr"])
def test_no_litter_survives_a_second_run(
    voxcone: Program, scan: Path, output: str, locks: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    """The first is killed at each step that removes or renames a file."""
    if not locks:
        monkeypatch.setenv("FAULT_NO_LOCKS", "1")
    (voxcone.folder / "old").mkdir()
    empty = outputs(voxcone)
    options = {"slices": "9:11", "dot": "graph.dot", "center": 15.5, "tilt": 0, "force": True}
    _, _, calls = faults.run(voxcone, scan, output, "kill", **options)
    littered = 0
    for at, call in enumerate(calls, 1):
        if not call.startswith(("remove", "rename")) or ".partial/" in call:
            continue
        restore(voxcone, empty)
        assert faults.run(voxcone, scan, output, "kill", at, **options)[0] == -signal.SIGKILL
        littered += bool(hidden(voxcone))
        code, messages, _ = faults.run(
            voxcone, scan, output, "kill", resume=bool(at % 2) or None, **options
        )
        assert code == 0 and not hidden(voxcone), (call, messages)
    assert littered > 3


def test_a_refused_run_clears_up_after_one_that_was_all_but_over(
    voxcone: Program, scan: Path
) -> None:
    _, _, calls = faults.run(voxcone, scan, "out.npy", "kill")
    restore(voxcone, {})
    faults.run(voxcone, scan, "out.npy", "kill", len(calls))
    assert hidden(voxcone)
    voxcone.reconstruct(scan).failed("exists already")
    assert not hidden(voxcone)


def test_only_litter_is_removed(voxcone: Program, scan: Path) -> None:
    """A process's number does not protect its litter, and a run at work keeps its files."""
    others = [".out.npy.1-2.partial.bak", ".out.npy.a-2.partial", ".other.npy.1-2.partial"]
    for name in [*others, f".out.npy.{os.getpid()}-0.partial"]:
        (voxcone.folder / name).touch()
    first = faults.start(voxcone, scan, "out.npy", "stop", 2, force=True)
    try:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        voxcone.reconstruct(scan).succeeded()
        left = {path.name for path in hidden(voxcone)}
    finally:
        first.send_signal(signal.SIGCONT)
        first.communicate()
    assert left == {*others, f".out.npy.{first.pid}-0.partial"}


@pytest.fixture
def references(voxcone: Program) -> Path:
    """A scan, and beside it the folders a, b and c, whose frames agree in name, size and time."""
    views, flats, darks = exposures()
    write_series(voxcone.folder / "scan", views)
    for name, frames in ("a", flats[:2]), ("b", flats[1:]), ("c", darks):
        write_series(voxcone.folder / name, frames, "{}.tif")
        for path in (voxcone.folder / name).iterdir():
            os.utime(path, (1e9, 1e9))
    return describe(voxcone.folder / "scan/scan.ini", "view_*.tif", white_level=None)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"flat": "a", "flat_after": "b"}, {"flat": "b", "flat_after": "a"}),
        ({"flat": "a", "dark": "c"}, {"flat": "a", "flat_after": "c"}),
        ({"flat": "a/0.tif", "dark": "c/1.tif"}, {"flat": "a"}),
        ({"flat": "a"}, {"flat": "b"}),
    ],
)
def test_each_input_keeps_its_role(
    voxcone: Program, references: Path, first: dict[str, str], second: dict[str, str]
) -> None:
    axis = {"center": 15.5, "tilt": 0}
    voxcone.reconstruct(references, part="1/2", **first, **axis).succeeded()
    voxcone.refuses(references, "input roles", resume=True, **second, **axis)
    voxcone.refuses(references, "input roles", part="2/2", **second, **axis)
    outcome = voxcone.reconstruct(references, resume=True, **first, **axis).succeeded()
    assert outcome.report["resumed-slices"] == 10


def test_a_record_without_roles_is_held_to_its_options(voxcone: Program, references: Path) -> None:
    options = {"flat": "a", "center": 15.5, "tilt": 0}
    voxcone.reconstruct(references, part="1/2", dark="c", **options).succeeded()
    record = voxcone.folder / ".out.npy.resume"
    head, state = record.read_text().splitlines()
    header = json.loads(head)
    del header["identity"]["input roles"]
    record.write_text(f"{json.dumps(header)}\n{state}\n")
    voxcone.refuses(references, "`flat-after`", resume=True, flat_after="c", **options)
    outcome = voxcone.reconstruct(references, resume=True, dark="c", **options).succeeded()
    assert outcome.report["resumed-slices"] == 10
