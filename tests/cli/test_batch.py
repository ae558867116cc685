"""`voxcone batch`: names, failures, a second run, memory, and the page about it all."""

import base64
import io
import json
import os
import shutil
import signal
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import faults
from program import BACKEND, HANG, PROGRAM, flags, write_ini
from samples import SMALL, counts, describe, views_of, write_series

OUT = "out/{name}.npy"
FIXED = {"center": 15.5, "tilt": 0}
SLABS = {"slab_slices": 4, "precision": "exact"}  # whose bits do not depend on the slabs


def add(voxcone, name, density=1.0, **options):
    write_series(voxcone.folder / name, counts(density * views_of(SMALL)))
    describe(voxcone.folder / name / "scan.ini", "view_*.tif", **{**FIXED, **options})
    return name


@pytest.fixture
def night(voxcone):
    """Three scans that differ, so that no volume can pass for another."""
    return [add(voxcone, name, density) for name, density in zip("abc", (1, 0.5, 1.5), strict=True)]


def batch(voxcone, *inputs, output=OUT, **options):
    return voxcone.run("batch", *inputs, "-o", output, **{"backend": BACKEND, **options})


def outcomes(outcome):
    return [scan["outcome"] for scan in outcome.report["scans"]]


def volume(voxcone, name):
    return np.load(voxcone.folder / f"out/{name}.npy")


def changes(voxcone):
    return {path: path.stat().st_mtime_ns for path in (voxcone.folder / "out").rglob("[!.]*")}


def test_each_volume_is_that_of_reconstruct(voxcone, night):
    options = {"filter": "hann", "center": "auto", "batch": 4}
    outcome = batch(voxcone, *night, **options).succeeded()
    assert outcomes(outcome) == ["made"] * 3
    for name, scan in zip(night, outcome.report["scans"], strict=True):
        alone = voxcone.volume(name, **options)
        assert np.array_equal(volume(voxcone, name), alone.data)
        assert (scan["name"], scan["input"], scan["output"]) == (name, name, f"out/{name}.npy")
        for key in ("status", "center", "shape", "filter", "batch", "warnings"):
            assert scan[key] == alone.report[key]


def test_names(voxcone):
    for name in ("night/v1.2", "night/b", "night/c", "night/d", "night/{name} $x"):
        add(voxcone, name)
    (voxcone.folder / "night/d/scan.ini").rename(voxcone.folder / "night/d/e.f.ini")
    (voxcone.folder / "link").symlink_to("night/b")
    inputs = ["night/v1.2//", "night/b/scan.ini", "night/c/view_*.tif", "night/d/e.f.ini"]
    inputs += ["link", "night/d/.", "night/{name} $x"]
    names = ["v1.2", "b", "c", "e.f", "link", "d", "{name} $x"]
    options = {**SMALL.options(), **FIXED, "arc": 360, "slices": "9:10"}
    batch(voxcone, *inputs, output="out/{name}/{name}.npy", **options).succeeded()
    found = {str(path.relative_to(voxcone.folder)) for path in voxcone.folder.glob("out/*/*.npy")}
    assert found == {f"out/{name}/{name}.npy" for name in names}


@pytest.mark.parametrize(
    ("inputs", "output", "options", "causes"),
    [
        (["a", "b", "more/a/scan.ini"], OUT, {}, ["a and more/a/scan.ini", "out/a.npy"]),
        (["a", "./a/"], OUT, {}, ["would both be written"]),
        (["a", "b"], "out/x.npy", {}, ["put {name} into"]),
        (["a", "more/a.npy/"], "more/{name}.npy", {"force": True}, ["holds, the input more/a.npy"]),
        (["a"], OUT, {"report": "mine.html"}, ["mine.html exists"]),
        (["a"], OUT, {"report": "{name}.html"}, ["one page"]),
        (["a"], OUT, {"report": "a/scan.ini", "force": True}, [".html"]),
        (["a", "b"], OUT, {"projections": "a"}, ["every scan the same views"]),
        (["a"], OUT, {"part": "1/2"}, ["--part does not apply"]),
    ],
)
def test_refusals_come_before_any_work(voxcone, inputs, output, options, causes):
    for name in ("a", "b", "more/a", "more/a.npy"):
        add(voxcone, name)
    (voxcone.folder / "mine.html").write_text("<p>notes")
    before = voxcone.files()
    batch(voxcone, *inputs, output=output, **options).failed(*causes)
    assert voxcone.files() == before


def test_it_goes_on_after_failures(voxcone, night):
    """One scan fails in its headers, and one only once its pixels are read."""
    write_series(voxcone.folder / "b", counts(0 * views_of(SMALL)))
    inputs = ["absent", *night]
    outcome = batch(voxcone, *inputs, center="auto", strict=True)
    outcome.failed("2 of 4 scans failed", codes=(1,))
    assert outcomes(outcome) == ["failed", "made", "failed", "made"]
    for scan in outcome.report["scans"][::2]:
        assert scan["status"] == "error" and scan["error"] in outcome.stderr
    assert outcome.stderr.index("absent failed") < outcome.stderr.index("Reconstructing a")

    add(voxcone, "b")
    done = voxcone.plain("batch", *inputs, "-o", OUT, "--center=auto", f"--backend={BACKEND}")
    rows = [line.split() for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [row[1] for row in rows[:-1]] == ["Outcome", "failed", "kept", "made", "kept"]
    assert rows[3][:7] == ["b", "made", "32", "x", "32", "x", "20"]
    assert outcome.report["scans"][0]["error"] in done.stdout
    assert done.stdout.splitlines()[-1].startswith("1 made, 2 kept, 1 failed")


@pytest.mark.parametrize("output", ["out/{name}.tif", "out/{name}/", "out/{name}.zarr"])
def test_a_second_run_keeps_what_is_finished(voxcone, night, output):
    first = batch(voxcone, "a", "b", output=output).succeeded()
    before = changes(voxcone)
    second = batch(voxcone, *night, output=output, threads=1, memory="200M").succeeded()
    assert outcomes(second) == ["kept", "kept", "made"]
    assert before.items() <= changes(voxcone).items()
    assert second.report["scans"][0]["timings"] == first.report["scans"][0]["timings"]
    assert outcomes(batch(voxcone, *night, output=output, force=True)) == ["made"] * 3


def test_volumes_of_another_recipe_or_other_files(voxcone, night):
    batch(voxcone, *night).succeeded()
    describe(voxcone.folder / "a/scan.ini", "view_*.tif", **FIXED, filter="hann")
    add(voxcone, "b", 0.7)
    before = voxcone.files()
    outcome = batch(voxcone, *night)
    assert (outcome.code, outcomes(outcome)) == (1, ["failed", "failed", "kept"])
    assert "`filter` was the default, and now is hann; give --update" in outcome.stderr
    assert "`input files` was" in outcome.report["scans"][1]["error"]
    assert voxcone.files() == before

    assert outcomes(batch(voxcone, *night, update=True).succeeded()) == ["made", "made", "kept"]
    for name in night:
        assert np.array_equal(volume(voxcone, name), voxcone.volume(name).data)


def test_one_scans_settings_are_no_recipe(voxcone, night):
    voxcone.run("calibrate", "a", write_ini="a.ini").succeeded()
    outcome = batch(voxcone, *night, config="a.ini")
    assert outcomes(outcome) == ["made", "failed", "failed"]
    assert "remove `projections`" in outcome.report["scans"][1]["error"]
    for own in "a", "a/scan.ini", "./a/view_*.tif":
        assert "input-overridden" not in voxcone.run("info", own, config="a.ini").warnings
    for other in "b", "b/scan.ini", "a/view_00*.tif":
        assert "input-overridden" in voxcone.run("info", other, config="a.ini").warnings


def test_both_files_of_a_pair_must_be_whole(voxcone, night):
    batch(voxcone, *night, output="{name}.vgi").succeeded()
    (voxcone.folder / "a.vol").unlink()
    os.truncate(voxcone.folder / "b.vol", 100)
    assert outcomes(batch(voxcone, *night, output="{name}.vgi")) == ["failed", "failed", "kept"]


def test_outputs_beside_the_views(voxcone):
    """Nothing that a batch leaves there passes for a view."""
    write_series(voxcone.folder / "a", counts(views_of(SMALL)), "view_{:04}.tif")
    options = {**SMALL.options(), **FIXED, "arc": 360, "output": "{name}/volume.nrrd"}
    assert outcomes(batch(voxcone, "a", **options).succeeded()) == ["made"]
    assert outcomes(batch(voxcone, "a", **options).succeeded()) == ["kept"]


def test_files_that_are_not_the_batchs_are_left_alone(voxcone, night):
    batch(voxcone, "a", "c").succeeded()
    voxcone.reconstruct("a", "out/a.npy", force=True, center=15).succeeded()
    (voxcone.folder / "out/b.npy").write_text("mine")
    (voxcone.folder / "out/.c.npy.batch.json").write_text('{"version": 1, "fini')
    before = voxcone.files()
    outcome = batch(voxcone, *night, update=True, filter="hann")
    errors = [scan["error"] for scan in outcome.report["scans"]]
    assert "has changed since" in errors[0]
    assert all("exists already" in error for error in errors[1:])
    assert voxcone.files() == before


def disturbed(voxcone, inputs, fault, at=0):
    """A batch that is struck at one of its calls, and a function that lists those."""
    if not faults.LIBRARY.exists():
        pytest.skip("the library of faults was not built")
    shutil.rmtree(voxcone.folder / "out", ignore_errors=True)
    log = voxcone.folder / "calls.log"
    log.write_text("")
    env = {"LD_PRELOAD": faults.LIBRARY, "FAULT": fault, "FAULT_AT": at, "FAULT_LOG": log}
    env["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    process = subprocess.Popen(
        [PROGRAM, "batch", *inputs, "-o", OUT, "--json", *flags(backend=BACKEND, **SLABS)],
        cwd=voxcone.folder,
        env=os.environ | {name: str(value) for name, value in env.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    return process, lambda: log.read_text().splitlines()


def calls_of(voxcone, inputs):
    process, calls = disturbed(voxcone, inputs, "kill")
    process.communicate(timeout=HANG)
    return calls()


def halfway(calls):
    writes = [i for i, call in enumerate(calls) if call.endswith("/.a.npy.partial")]
    return writes[3 * len(writes) // 4]


def test_a_kill_at_any_point_loses_nothing(voxcone):
    inputs = [add(voxcone, "a")]
    calls = calls_of(voxcone, inputs)
    whole, seen = volume(voxcone, "a"), []
    appears = calls.index("rename out/a.npy") + 1
    for at in [appears // 4, halfway(calls), *range(appears, len(calls) + 1)]:
        process, _ = disturbed(voxcone, inputs, "kill", at)
        process.communicate(timeout=HANG)
        assert process.returncode == -signal.SIGKILL
        [scan] = batch(voxcone, *inputs, **SLABS).succeeded().report["scans"]
        assert np.array_equal(volume(voxcone, "a"), whole), at
        seen.append((scan["outcome"], *(warning["code"] for warning in scan["warnings"])))
    assert seen[1] == ("resumed",) and seen[-1] == ("kept", "report-lost")


def test_slices_of_another_recipe_are_dropped(voxcone):
    inputs = [add(voxcone, "a")]
    disturbed(voxcone, inputs, "kill", halfway(calls_of(voxcone, inputs)))[0].communicate()
    outcome = batch(voxcone, "a", filter="hann", **SLABS).succeeded()
    assert outcomes(outcome) == ["made"] and "afresh" in outcome.stderr
    assert np.array_equal(volume(voxcone, "a"), voxcone.volume("a", filter="hann", **SLABS).data)


def test_ctrl_c(voxcone, night):
    calls = calls_of(voxcone, night)
    process, _ = disturbed(voxcone, night, "stop", calls.index("rename out/.a.npy.batch.json") + 1)
    os.waitpid(process.pid, os.WUNTRACED)
    process.send_signal(signal.SIGINT)
    process.send_signal(signal.SIGCONT)
    report = json.loads(process.communicate(timeout=HANG)[0])
    assert (process.returncode, report["status"]) == (1, "cancelled")
    assert [scan["outcome"] for scan in report["scans"]][::2] == ["stopped", "waiting"]
    assert not changes(voxcone)
    assert set(outcomes(batch(voxcone, *night, **SLABS).succeeded())) <= {"made", "resumed"}


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="ASan takes memory too")
def test_a_cap_holds_for_the_process(voxcone):
    """Two large volumes, each twice the cap, between small ones that go side by side."""
    sizes = {"a": 32, "b": 32, "c": "400,400,200", "d": "400,400,200", "e": 32}
    for name, size in sizes.items():
        add(voxcone, name, size=size, voxel_size=0.1)
    options = flags(memory="64M", backend="cpu", report="index.html", json=True, threads=2)
    command = ["/usr/bin/time", "--format=%M", PROGRAM, "batch", *sizes, "-o", OUT, *options]
    done = subprocess.run(command, cwd=voxcone.folder, capture_output=True, text=True, check=True)
    shutil.rmtree(voxcone.folder / "out")
    assert 40 << 10 < int(done.stderr.split()[-1]) <= 64 << 10
    caps = [scan["memory"] >> 20 for scan in json.loads(done.stdout)["scans"]]
    assert caps == [32, 32, 64, 64, 32]


def test_a_scan_that_outgrows_its_half_gets_the_whole_cap(voxcone):
    """Its centre shows an offset detector, which widens the volume. Even all is too little here."""
    voxcone.run("simulate", "-o", "wide", columns=96, rows=8, views=90, center=14).succeeded()
    geometry = {"sod": 112.32, "sdd": 224.64, "pixel_size": 1, "arc": 360, "white_level": 4000}
    write_ini(
        voxcone.folder / "wide/scan.ini",
        projections="view_*.tif",
        voxel_size=(0.025, 0.025, 9),
        **geometry,
    )
    outcome = batch(
        voxcone, "wide", add(voxcone, "a"), memory="140M", backend="cpu", tilt=0, threads=1
    )
    wide, small = outcome.report["scans"]
    assert (small["outcome"], small["memory"]) == ("made", 70 << 20)
    assert "memory 140M is too small" in wide["error"]
    assert outcome.stderr.count("Reconstructing wide") == 2


@pytest.mark.usefixtures("simulator")
def test_the_driver_starts_once(voxcone, night, monkeypatch):
    monkeypatch.setenv("VOXCONE_SIM_TRACE", "1")
    outcome = batch(voxcone, *night, backend="cuda", precision="exact").succeeded()
    assert [scan["device"] for scan in outcome.report["scans"]] == ["Simulated GPU"] * 3
    lines = outcome.stderr.splitlines()
    for call in ("cuInit", "cuDevicePrimaryCtxRetain", "cuModuleLoadData"):
        assert lines.count(f"driver: {call}") == 1
    for name in night:
        cpu = voxcone.volume(name, backend="cpu", precision="exact").data
        assert np.linalg.norm(volume(voxcone, name) - cpu) < 2e-5 * np.linalg.norm(cpu)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.pictures = set(), "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *dict(attributes)}
        if tag == "img":
            png = base64.b64decode(dict(attributes)["src"].partition(",")[2], validate=True)
            self.pictures.append(np.asarray(Image.open(io.BytesIO(png))))

    def handle_data(self, data):
        self.text += data


def test_the_index(voxcone):
    hostile = "<script>x<img src=x onerror='y'> &amp; \"$é"
    inputs = [add(voxcone, hostile, arc=None), add(voxcone, "b", center="auto")]
    inputs += ["<iframe>absent", add(voxcone, os.fsdecode(b"caf\xe9"))]
    for wanted in ("made", "kept"):
        outcome = batch(voxcone, *inputs, report="out/index.html")
        scans, page = outcome.report["scans"], Page(voxcone.folder / "out/index.html")
        assert outcomes(outcome) == [wanted, wanted, "failed", wanted], outcome.stderr
        assert not page.tags & {"script", "iframe", "onerror"}
        assert f"3 {wanted}, 1 failed" in page.text and f"out/{hostile}.npy" in page.text
        assert scans[0]["warnings"][0]["message"] in page.text and scans[2]["error"] in page.text
        assert f"center{scans[1]['center']:.6g}" in page.text
        assert len(page.pictures) == 3

    # The first tile is the volume's middle slice, enlarged, with its first row at the bottom.
    low, high = scans[1]["window"]
    greys = 255 * np.clip((volume(voxcone, "b")[10, ::-1] - low) / (high - low), 0, 1)
    tiles = np.lib.stride_tricks.sliding_window_view(page.pictures[1][::16, ::16], greys.shape)
    assert np.abs(tiles - greys).mean(axis=(2, 3)).min() < 1.5
