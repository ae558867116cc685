"""What `voxcone view` serves, and what it refuses. The page and volumes have their own tests."""

import json
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from measure import ARITHMETIC, difference
from program import HANG, Program
from projector import Ellipsoid, turn
from samples import BASE, SMALL, WHITE, counts, describe, views_of, write_series
from stacks import PARTS, write_stack
from viewer import viewing

SHIFTED = replace(BASE, column_shift=1.3, angles=turn(120))


@pytest.fixture
def shifted(tmp_path: Path) -> Path:
    """A scan whose centre and tilt have to be measured."""
    write_series(tmp_path / "scan", counts(views_of(SHIFTED)))
    options = {**SHIFTED.options(), "center": None, "tilt": None}
    return describe(tmp_path / "scan/scan.ini", "view_*.tif", **options)


def test_sections_are_those_of_the_command(voxcone: Program, shifted: Path) -> None:
    settings = {"center": "48.6", "filter": "hann", "rings": "mean"}
    with viewing(voxcone.folder, shifted, output_type="int16") as viewer:
        first = viewer.values()
        assert first["center"]["numbers"] == [pytest.approx(SHIFTED.center, abs=0.1)]
        changed = viewer.values(**settings)
        assert changed["tilt"] == {**first["tilt"], "origin": "recorded"}
        assert viewer.values(direction="reversed")["tilt"]["origin"] != "recorded"
        sections = [viewer.section(normal, 20 + normal, **settings) for normal in range(3)]
        coarse = viewer.section(2, 22, step=4, **settings)
        cut = {"normal": 2, "index": 22, "first": [7, 30], "count": [40, 9], "step": 1}
        part = viewer.ask("section", settings={**settings, "roi": "50:60,50:60,1:2"}, **cut)
        command = viewer.ask("state", settings=settings, output="it's.npy")["command"]
        viewer.ask("save", settings=settings, name="saved.ini")
        viewer.ask("start", settings=settings, name="run.npy")
        assert viewer.run_ends()["status"] == "done"

    assert voxcone.plain(*shlex.split(command)[1:]).returncode == 0
    volume = np.load(voxcone.folder / "it's.npy")
    for normal, section in enumerate(sections):
        assert difference(section, volume.take(20 + normal, 2 - normal)) < ARITHMETIC["fast"]
    assert difference(part, volume[22, 30:39, 7:47]) < ARITHMETIC["fast"]
    blocks = volume[22].reshape(24, 4, 24, 4).mean((1, 3))
    assert coarse.sum() == pytest.approx(blocks.sum(), rel=0.01)
    assert center_of_mass(coarse) == pytest.approx(center_of_mass(blocks), abs=0.05)
    assert np.array_equal(np.load(voxcone.folder / "run.npy"), volume)
    assert np.array_equal(voxcone.volume("saved.ini").data, volume)


def test_what_one_side_has_measured_outlasts_the_other_and_crops(
    voxcone: Program, scan: Path
) -> None:
    measuring, stated = {"center": "auto"}, {"center": "15", "tilt": "0.1"}
    with viewing(voxcone.folder, scan) as viewer:
        for settings in measuring, stated:
            viewer.section(2, 9, **settings)
        for end in range(2, 8):
            viewer.values(**stated, slices=f"0:{end}")
        assert viewer.values(**measuring, filter="hann")["center"]["origin"] == "recorded"


def test_a_stack_is_shown_and_joined(voxcone: Program) -> None:
    names = write_stack(voxcone.folder, PARTS[:2])
    with viewing(voxcone.folder, *names) as viewer:
        section = viewer.section(0, 30)
        assert "part0 part1 -o" in viewer.ask("state", output="a.npy")["command"]
        assert "one scan" in viewer.post("save", name="a.ini")[1]["error"]
        viewer.ask("start", name="joined.npy")
        assert viewer.run_ends()["status"] == "done"
    joined = np.load(voxcone.folder / "joined.npy")
    assert difference(section, joined[:, :, 30]) < ARITHMETIC["fast"]


def test_an_iterative_method_is_shown(voxcone: Program, scan: Path) -> None:
    with viewing(voxcone.folder, scan) as viewer:
        section = viewer.section(1, 11, method="sirt", iterations="3")
    assert np.array_equal(section, voxcone.volume(scan, method="sirt", iterations=3).data[:, 11])


def test_views_are_shown_raw_and_corrected_and_stay_in_memory(voxcone: Program, scan: Path) -> None:
    exact = views_of(SMALL)
    with viewing(voxcone.folder, scan) as viewer:
        assert np.array_equal(
            viewer.ask("image", sinogram=False, index=5, corrected=False), counts(exact)[5]
        )
        assert np.array_equal(
            viewer.ask("image", sinogram=True, index=7, corrected=False), counts(exact)[:, 7]
        )
        viewer.section(0, 16)
        for path in scan.parent.glob("*.tif"):
            path.write_bytes(b"")
        doubled = {"beam-hardening": "2", "bin": "2"}
        found = viewer.ask("image", settings=doubled, sinogram=True, index=9, corrected=True)
        binned = np.exp(-exact[:, 8:10]).reshape(-1, 2, 16, 2).mean((1, 3))
        assert difference(found, -2 * np.log(binned)) < 1e-3
        status, answer = viewer.post("image", sinogram=False, index=24, corrected=False)
        assert (status, answer) == (422, {"error": "there is no view 24; give one from 0 to 23"})


def test_it_starts_where_the_sample_is(voxcone: Program) -> None:
    ball = Ellipsoid(0.03, (11, -1, 9), (4, 4, 4))
    write_series(voxcone.folder / "scan", counts(views_of(SHIFTED, (ball,))))
    scan = describe(voxcone.folder / "scan/scan.ini", "view_*.tif", **SHIFTED.options())
    voxcone.reconstruct(scan, "volume.tif").succeeded()
    place = pytest.approx([69.5, 48, 49.5], abs=1.5)
    drawn = voxcone.run("preview", scan, "-o", "sections.png").succeeded().report
    assert [drawn[f"preview-{axis}"] for axis in "xyz"] == place
    drawn = voxcone.run("preview", scan, "-o", "sheet.png", vary="bin=1,2").succeeded().report
    assert drawn["preview-z"] == pytest.approx(49.5 / 2, abs=1.5)
    for source in scan, "volume.tif":
        with viewing(voxcone.folder, source) as viewer:
            assert viewer.ask("locate") == place


def test_warnings_last_until_they_are_cured(voxcone: Program) -> None:
    write_series(voxcone.folder / "scan", counts(views_of(replace(SHIFTED, sod=60, sdd=120))))
    options = {**SHIFTED.options(), "sod": 60, "sdd": 120, "center": None, "arc": -360}
    scan = describe(voxcone.folder / "scan/scan.ini", "view_*.tif", **options)
    expected = voxcone.volume(scan, white_level=1.3 * WHITE).warnings.keys()
    assert len(expected) > 1
    with viewing(voxcone.folder, scan) as viewer:

        def codes(**settings: str) -> set[str]:
            return {each["code"] for each in viewer.ask("state", settings=settings)["warnings"]}

        wrong = {"white-level": str(1.3 * WHITE)}
        assert codes(**wrong) == codes(**wrong, filter="hann") == expected
        assert codes(direction="reversed") == set()


def test_strict_stops_the_run_and_no_picture(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", arc=100, strict=True)
    with viewing(voxcone.folder, scan) as viewer:
        state = viewer.ask("state", output="a.npy")
        assert "arc-too-short" in {each["code"] for each in state["warnings"]}
        assert "--strict" not in state["command"]
        assert viewer.section(2, 8).any()
        viewer.ask("start", name="a.npy")
        assert "strict" in viewer.run_ends()["outcome"]["error"]


def test_a_live_run_is_followed(voxcone: Program, scan: Path) -> None:
    volume = voxcone.volume(scan).data
    last = Path(shutil.move(scan.parent / "view_0023.tif", voxcone.folder))
    with viewing(voxcone.folder, scan, watch=True, expect_views=24, output="live.tif") as viewer:
        while viewer.send("live", b"{}")[0] == 404:
            assert viewer.ask("status")["run"]["status"] == "running"
        assert viewer.send("live", b"{}")[1].startswith(b"\x89PNG")
        shutil.move(last, scan.parent)
        assert viewer.run_ends()["status"] == "done"
        assert difference(viewer.section(2, 9), volume[9]) < ARITHMETIC["fast"]


def test_work_that_is_no_longer_wanted_is_dropped(voxcone: Program, scan: Path) -> None:
    endless = {"method": "sirt", "iterations": "1000000"}
    cut = {"normal": 2, "index": 0, "first": [0, 0], "count": [8, 8], "step": 1}
    with viewing(voxcone.folder, scan) as viewer, ThreadPoolExecutor() as pool:
        with viewer.asking("section", settings=endless, **cut):
            deadline = time.monotonic() + HANG
            while viewer.ask("status")["stage"] != "iterate":
                assert time.monotonic() < deadline
        viewer.ask("save", name="next.ini")

        # Two windows take turns, and neither undoes the other's work.
        slow = [{"method": "sirt", "iterations": count} for count in ("9", "10")]
        asked = [pool.submit(viewer.post, "section", settings=each, **cut) for each in slow]
        assert [each.result()[0] for each in asked] == [200, 200]

        viewer.ask("start", settings=endless, name="never.npy")
        assert "under way" in viewer.post("start", name="other.npy")[1]["error"]
        viewer.ask("cancel")
        assert viewer.run_ends()["status"] == "cancelled"
        assert not (voxcone.folder / "never.npy").exists()
        viewer.ask("start", name="never.npy")
        assert viewer.run_ends()["status"] == "done"


def test_only_its_own_page_is_answered(voxcone: Program, scan: Path) -> None:
    with viewing(voxcone.folder, scan) as viewer, viewing(voxcone.folder, scan) as other:
        own = urlsplit(viewer.address)
        assert own.hostname == "127.0.0.1"
        listening = f"0100007F:{own.port:04X} 00000000:0000 0A"
        assert listening in Path("/proc/net/tcp").read_text()
        assert viewer.send("")[0] == viewer.send("main.js")[0] == 200
        for path in "/", "/main.js", own.path[:-2] + "/", urlsplit(other.address).path:
            assert viewer.send(path)[0] == viewer.send(path + "about", b"{}")[0] == 403
        for host in "example.test", "127.0.0.1.example.test", "localhost:1@example.test":
            assert viewer.send("", Host=host)[0] == 403
        for origin in "null", "http://example.test", "http://127.0.0.1:1":
            assert viewer.send("about", b"{}", Origin=origin)[0] == 403
        tunnel = {"Host": "localhost:9", "Origin": "http://localhost:9"}
        assert viewer.send("about", b"{}", **tunnel)[0] == 200
        assert viewer.send("../scan/scan.ini")[0] == 404
        assert viewer.send("about", b"", **{"Content-Length": "70000"})[0] == 413
        assert viewer.send("about", b"[")[0] == viewer.send("section", b"{}")[0] == 400
        cut = {"normal": 2, "index": 0, "first": [2**31 - 1, 0], "count": [8, 8], "step": 1}
        assert viewer.post("section", **cut)[0] == 422
        taken = voxcone.run("view", scan, port=own.port)
        taken.failed(f"port {own.port}", codes=(1,))


def test_the_page_reads_and_writes_no_other_files(voxcone: Program, scan: Path) -> None:
    home = voxcone.folder / "home"
    home.mkdir()
    (home / "old.ini").write_text("mine")
    (home / "link.ini").symlink_to(voxcone.folder / "outside.ini")
    (home / "pair.vol").write_text("mine")
    before = voxcone.files()
    with viewing(home, scan) as viewer:
        for name in "projections", "flat", "config", "report", "scratch", "force", "raw-shape":
            assert viewer.post("state", settings={name: "1"})[0] == 400
        for name in "../a.ini", str(home / "a.ini"), "sub/a.ini", ".ini", "", "link.ini":
            for request in "save", "start":
                assert viewer.post(request, name=name, replace=True)[0] == 422
        assert viewer.post("save", name="old.ini")[0] == 409
        assert viewer.post("start", name="old.ini")[0] == 409
        assert viewer.post("start", name="pair.vgi") == (409, {"error": "pair.vol exists"})
        assert voxcone.files() == before
        viewer.ask("save", name="old.ini", replace=True)
    assert "sod" in (home / "old.ini").read_text()

    with viewing(scan.parent, "scan.ini") as viewer:
        assert viewer.post("save", name="scan.ini", replace=True)[0] == 422
        viewer.ask("start", name="view_0003.tif", replace=True)
        assert viewer.run_ends()["status"] == "failed"
    assert all(path.read_bytes() == before[path] for path in scan.parent.iterdir())


def test_what_is_neither_scan_nor_volume_is_refused(voxcone: Program, scan: Path) -> None:
    scan.write_text(scan.read_text().replace("sod", "sdo"))
    voxcone.run("view", scan.parent).failed("sdo")
    voxcone.run("view", "missing.ini").failed("missing.ini")
    assert json.loads(voxcone.plain("view", ".", "--port=x", "--json").stdout)["error"].startswith(
        "port"
    )
