"""Help, version, JSON, and the commands beside reconstruct and simulate."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from program import BACKEND, Program
from samples import SMALL, WHITE, counts, describe, views_of

COMMANDS = ("demo", "simulate", "reconstruct", "info", "devices", "bench")


def test_help_lists_the_commands(voxcone: Program) -> None:
    done = voxcone.plain("--help")
    assert done.returncode == 0
    assert set(COMMANDS) <= set(done.stdout.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_help_of_a_command_does_no_work(voxcone: Program, command: str) -> None:
    done = voxcone.plain(command, "--help")
    assert done.returncode == 0
    assert f"voxcone {command}" in done.stdout and "--json" in done.stdout
    assert not voxcone.files()


def test_version(voxcone: Program) -> None:
    version = voxcone.run("devices").report["version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    done = voxcone.plain("--version")
    assert (done.returncode, done.stdout) == (0, f"voxcone {version}\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ("reconstrukt",),
        ("reconstruct", "-o", "out.tif"),
        ("reconstruct", "scan"),
        ("reconstruct", "scan", "scan", "-o", "out.tif"),
        ("reconstruct", "scan", "-o", "out.tif", "--sod"),
        ("simulate",),
        ("info",),
        ("devices", "scan"),
    ],
    ids=" ".join,
)
def test_bad_usage(voxcone: Program, scan: Path, arguments: tuple[str, ...]) -> None:
    done = voxcone.plain(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert "error" in done.stderr


def test_json_holds_every_resolved_option(voxcone: Program, scan: Path) -> None:
    report = voxcone.reconstruct(scan).succeeded().report
    expected = {
        "warnings": [],
        "views": 24,
        "columns": 32,
        "rows": 20,
        "resumed-slices": 0,
        "bad-pixels": 0,
        "shape": [20, 32, 32],
        "beam": "cone",
        "sod": 200,
        "sdd": 400,
        "pixel-size": 3,
        "center": 15.5,
        "center-row": 9.5,
        "tilt": 0,
        "arc": 360,
        "angle-step": 15,
        "start-angle": 0,
        "direction": "normal",
        "rotate": 0,
        "flip": "none",
        "white-level": WHITE,
        "input-kind": "counts",
        "bin": 1,
        "voxel-size": 1.5,
        "size": [32, 32, 20],
        "offset": [0, 0, 0],
        "mask": "fov",
        "filter": "ram-lak",
        "cutoff": 1,
        "backend": BACKEND,
        "precision": "fast",
    }
    assert {name: report.get(name) for name in expected} == expected
    assert "error" not in report
    assert report["seconds"] > 0 and report["threads"] >= 1


@pytest.mark.parametrize("options", [{"sod": "far"}, {"unknown": 1}, {"sdd": 100}], ids=str)
def test_json_on_failure(voxcone: Program, scan: Path, options: dict[str, object]) -> None:
    report = voxcone.reconstruct(scan, "out.npy", **options).failed().report
    assert {"status", "version", "warnings", "error", "seconds", "resumed-slices"} <= set(report)


def test_json_on_a_late_failure_keeps_what_was_resolved(voxcone: Program, scan: Path) -> None:
    (voxcone.folder / "out.npy").write_text("")
    outcome = voxcone.refuses(describe(scan, "view_*.tif", arc=None), codes=(1, 2))
    assert [outcome.report[name] for name in ("views", "columns", "rows")] == [24, 32, 20]
    assert outcome.warnings["arc-assumed"]


def test_json_survives_a_name_that_is_not_utf8(voxcone: Program) -> None:
    voxcone.run("info", 'sc"an\\\udce9.ini').failed()


def test_messages_go_to_standard_error_in_plain_lines(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", arc=None)
    done = voxcone.plain("reconstruct", scan, "-o", "out.tif", "--backend", BACKEND)
    assert (done.returncode, done.stdout) == (0, "")
    assert "warning" in done.stderr and "out.tif" in done.stderr
    assert "\x1b" not in done.stderr


def test_summary_names_where_the_time_went(voxcone: Program, scan: Path) -> None:
    outcome = voxcone.reconstruct(scan).succeeded()
    stages = outcome.report["timings"]
    assert len(stages) > 1
    assert max(stages, key=stages.get) in outcome.stderr


def test_info_gives_values_and_their_origins(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", white_level=None)
    before = voxcone.files()
    report = voxcone.run("info", scan, sdd=600).succeeded().report
    assert (report["views"], report["sdd"], report["shape"]) == (24, 600, [20, 32, 32])
    assert report["white-level"] == "auto", "info measures nothing"
    printed = voxcone.plain("info", scan, "--sdd", 600).stdout
    assert re.search(r"sod\b.*200.*scan\.ini", printed)
    assert re.search(r"sdd\b.*600", printed) and not re.search(r"sdd\b.*scan\.ini", printed)
    assert "memory" in printed.lower()
    assert voxcone.files() == before


def test_info_reads_headers_only(voxcone: Program) -> None:
    for index, view in enumerate(counts(views_of(SMALL))):
        tifffile.imwrite(voxcone.folder / f"view_{index}.tif", view, compression="zlib")
    damaged = voxcone.folder / "view_12.tif"
    damaged.write_bytes(damaged.read_bytes()[:-200] + b"\xff" * 200)
    scan = describe(voxcone.folder / "scan.ini", "view_*.tif")
    voxcone.run("info", scan).succeeded()
    voxcone.refuses(scan, "view_12.tif")


def test_info_without_images_warns_and_succeeds(voxcone: Program) -> None:
    outcome = voxcone.run("info", describe(voxcone.folder / "scan.ini", "view_*.tif")).succeeded()
    assert "no-images" in outcome.warnings
    assert outcome.report["sod"] == 200


def test_devices(voxcone: Program) -> None:
    backends = {entry["name"]: entry for entry in voxcone.run("devices").report["backends"]}
    printed = voxcone.plain("devices").stdout
    assert {"cpu", "cuda", "hip"} <= set(backends)
    assert "AMD card" in backends["hip"]["note"] and backends["hip"]["note"] in printed
    assert not backends["cpu"]["note"]
    assert not any(entry["problem"].startswith(name) for name, entry in backends.items())
    for name in {"cpu", BACKEND}:
        device = backends[name]["devices"][0]
        assert device["name"] and device["name"] in printed
        assert device["architecture"] and device["architecture"] in printed
        assert device["memory"] > 0 and "engines" in device


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_without_a_gpu_its_back_end_is_an_error_and_auto_is_the_cpu(
    voxcone: Program, scan: Path, monkeypatch: pytest.MonkeyPatch, backend: str
) -> None:
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    outcome = voxcone.refuses(scan, codes=(1, 2), backend=backend)
    assert backend in outcome.report["error"].lower()
    assert voxcone.volume(scan, backend=None).report["backend"] == "cpu"


def test_demo(voxcone: Program) -> None:
    done = voxcone.plain("demo", "-o", "shown", "--backend", BACKEND)
    assert done.returncode == 0, done.stderr
    assert "error" in done.stdout.lower() and "GUPS" in done.stdout
    volume = tifffile.imread(voxcone.folder / "shown/volume.tif")
    assert volume.dtype == np.float32 and volume.ndim == 3
    assert np.isfinite(volume).all() and volume.max() > 0
    picture = np.asarray(Image.open(voxcone.folder / "shown/sections.png").convert("L"))
    sections = np.array_split(picture, 3, axis=1)
    assert all(section.std() > 10 for section in sections)
    assert len({section.tobytes() for section in sections}) == 3


def test_bench(voxcone: Program) -> None:
    report = voxcone.run("bench", repeat=1, backend=BACKEND).succeeded().report
    row = report["host-to-host"]
    updates = np.prod(report["shape"], dtype=float) * report["views"]
    assert row["gups"] == pytest.approx(updates / row["seconds"] / 1e9)
    assert not voxcone.files()
