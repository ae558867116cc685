"""`--dot`, `devices --check` and the comparison of executors, none of which needs a real GPU."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from program import Program
from samples import SMALL, counts, describe, views_of, write_series


@pytest.fixture
def scan(voxcone: Program) -> str:
    write_series(voxcone.folder / "scan", counts(views_of(SMALL)))
    describe(voxcone.folder / "scan/scan.ini", "view_*.tif")
    return "scan"


def test_the_picture_has_a_branch_for_each_lane(voxcone: Program, scan: str) -> None:
    voxcone.run("info", scan, dot="a.dot", lanes=4, batch=2, backend="cpu").succeeded()
    text = (voxcone.folder / "a.dot").read_text()
    assert text.startswith("digraph") and text.count("{") == text.count("}")
    nodes = {n: (s, lane) for n, s, lane in re.findall(r'(\w+) \[label="(.*?)\\nlane (\d+)', text)}
    edges = Counter((nodes[a][0], nodes[b][0]) for a, b in re.findall(r"(\w+) -> (\w+)", text))
    chain = ["upload", "normalise, log, weight", "pad", "FFT", "ramp filter", "inverse FFT", "pack"]
    assert all(edges[link] == 4 for link in pairwise(chain))
    assert {lane for stage, lane in nodes.values() if stage == "FFT"} == set("1234")
    assert edges["backproject", "download"] >= 1

    voxcone.reconstruct(scan, dot="b.dot", lanes=4, batch=2).succeeded()
    assert (voxcone.folder / "b.dot").read_text() == text


def test_the_picture_is_an_output(voxcone: Program, scan: str) -> None:
    (voxcone.folder / "mine.dot").write_text("mine")
    voxcone.refuses(scan, "mine.dot", dot="mine.dot")
    voxcone.refuses(scan, "scan.ini", dot="scan/scan.ini", force=True)
    voxcone.refuses(scan, "end it with .dot", dot="out.npy")
    voxcone.refuses(scan, "out.bad", output="out.bad", dot="a.dot")
    describe(voxcone.folder / "scan/scan.ini", "view_*.tif", dot="a.dot")
    voxcone.refuses(scan, "dot")


@pytest.mark.usefixtures("simulator")
def test_the_check_passes_a_good_device(voxcone: Program) -> None:
    backends = voxcone.run("devices", check=True).succeeded().report["backends"]
    checks = {b["name"]: [device["check"] for device in b["devices"]] for b in backends}
    assert (checks["cpu"], checks["cuda"]) == (["passed"], ["passed"])


@pytest.mark.usefixtures("simulator")
def test_the_check_fails_a_device_that_computes_wrongly(
    voxcone: Program, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("VOXCONE_SIM_NO_FILTERING", "1")
    voxcone.run("devices", check=True).failed("cuda device 0", "is off by", codes=(1,))


@pytest.mark.usefixtures("simulator")
def test_bench_compares_the_executors(voxcone: Program) -> None:
    small = {"views": 30, "columns": 32, "rows": 32, "size": 32, "repeat": 1}
    report = voxcone.run("bench", job="launches", **small).succeeded().report
    assert (report["batch"], report["batches"]) == (1, 30)
    assert list(report["executors"]) == ["streams", "capture", "graph"]
    assert all(row["host-per-batch"] > 0 for row in report["executors"].values())


@pytest.mark.usefixtures("simulator")
def test_the_check_fails_a_driver_that_cannot_be_used(
    voxcone: Program, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("VOXCONE_SIM_DRIVER_VERSION", "11000")
    voxcone.run("devices").succeeded()
    voxcone.run("devices", check=True).failed("too old", codes=(1,))


@pytest.mark.usefixtures("simulator")
def test_an_operation_that_does_not_fit_takes_the_cpu(
    voxcone: Program, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("VOXCONE_SIM_MEMORY", "2000000")
    np.save(voxcone.folder / "wide.npy", np.ones((2, 100000), np.float32))
    outcome = voxcone.run("batchnorm", "wide.npy", "o.npy", mean="m.npy", variance="v.npy")
    assert outcome.succeeded().report["backend"] == "cpu"
    assert "gpu-unusable" in outcome.warnings


@pytest.mark.usefixtures("simulator")
def test_textures_on_hard_images(voxcone: Program) -> None:
    board = np.indices((16, 16)).sum(axis=0) % 2 * np.float32(2) - 1
    np.save(voxcone.folder / "board.npy", board.astype(np.float32))
    options = {"backend": "cuda", "verify": True, "force": True}
    for matrix in ("1,0,0.4,0,1,0.4", "1,0,0.3125,0,1,0.4375", "0.99,0.13,0.4,-0.13,0.99,0.4"):
        voxcone.run("resample", "board.npy", "a.npy", matrix=matrix, **options).succeeded()
    board[5, 7] = np.nan
    np.save(voxcone.folder / "board.npy", board.astype(np.float32))
    voxcone.run("resample", "board.npy", "b.npy", backend="cuda").succeeded()
    assert np.array_equal(np.load(voxcone.folder / "b.npy"), board, equal_nan=True)
