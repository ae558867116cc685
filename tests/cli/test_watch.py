"""Reconstructing while a scanner writes. The tests wait for events, never for a time."""

import io
import json
import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
import tifffile

from program import BACKEND, HANG, PROGRAM, Outcome, flags
from samples import SMALL, corrected, counts, describe, exposures, views_of, write_series
from scanners import nikon, rx_solutions, skyscan, waygate

VIEWS = counts(views_of(SMALL))
COUNT = len(VIEWS)
WATCH = {"watch": True, "expect_views": COUNT, "precision": "exact"}


def encoded(image):
    stream = io.BytesIO()
    tifffile.imwrite(stream, image)
    return stream.getvalue()


class Watcher:
    """A run in the background."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.picture = folder / "out.npy.preview.png"

    def await_picture(self):
        """Waits until it has added more views, and returns their picture."""
        deadline = time.monotonic() + HANG
        while not self.picture.exists():
            assert self.process.poll() is None, self.process.communicate()[1]
            assert time.monotonic() < deadline
            time.sleep(0.01)
        data = self.picture.read_bytes()
        self.picture.unlink()
        assert data.startswith(b"\x89PNG") and data[-8:-4] == b"IEND"
        assert not (self.folder / "out.npy").exists()
        return data

    def outcome(self):
        out, errors = self.process.communicate(timeout=HANG)
        assert "Sanitizer" not in errors and "simulator: " not in errors, errors
        return Outcome(self.process.returncode, json.loads(out), errors)

    def gives(self, expected):
        outcome = self.outcome().succeeded()
        assert_same(np.load(self.folder / "out.npy"), expected)
        return outcome


def assert_same(volume, expected):
    assert np.linalg.norm(volume - expected) <= 1e-5 * np.linalg.norm(expected)


@contextmanager
def watching(voxcone, scan, **options):
    given = flags(**{"backend": BACKEND, "quiet_time": HANG, **WATCH, **options})
    with subprocess.Popen(
        [PROGRAM, "reconstruct", scan, "-o", "out.npy", "--json", *given],
        cwd=voxcone.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            while "reconstruct: " not in (line := process.stderr.readline()):
                assert line, process.stdout.read()
            yield Watcher(process, voxcone.folder)
        finally:
            process.kill()


@pytest.fixture
def expected(voxcone, scan):
    return voxcone.volume(scan, precision="exact").data


@pytest.fixture
def empty(tmp_path):
    """A scan.ini in a folder that has no images yet."""
    return describe(tmp_path / "live/scan.ini", ".")


def put(scan, indices, first=0, step=1, views=VIEWS):
    for index in indices:
        (scan.parent / f"run7_{first + index * step:04}.tif").write_bytes(encoded(views[index]))


@pytest.mark.parametrize(("first", "step"), [(0, 1), (1, 1), (9990, 1), (5, 10)])
def test_any_order_and_numbering(voxcone, empty, expected, first, step):
    early = [14, 8, 12]  # which show neither the start nor the step
    with watching(voxcone, empty) as watcher:
        put(empty, early, first, step)
        watcher.await_picture()
        order = np.random.default_rng(first).permutation(COUNT)
        put(empty, [index for index in order if index not in early], first, step)
        assert watcher.gives(expected).report["restarts"] > 0


def test_half_written_files_are_waited_for(voxcone, empty, expected):
    paths = [empty.parent / f"run7_{index + 1:04}.tif" for index in range(COUNT)]
    whole = [encoded(view) for view in VIEWS]
    size = len(whole[0])
    put(empty, [0, *range(7, COUNT)], first=1)
    paths[1].touch()
    paths[2].write_bytes(whole[2][:-300])
    paths[3].write_bytes(bytes(size))
    paths[4].write_bytes(whole[4][:-300] + bytes(300))
    paths[5].with_suffix(".tif.part").write_bytes(whole[5])
    paths[6].with_suffix(".tmp.tif").write_bytes(whole[6])
    with watching(voxcone, empty) as watcher:
        early = watcher.await_picture()
        for index in range(1, 5):
            with paths[index].open("r+b") as file:
                file.write(whole[index])
        paths[0].touch()  # as a copy does, once it is over
        paths[5].with_suffix(".tif.part").rename(paths[5])
        paths[6].with_suffix(".tmp.tif").rename(paths[6])
        assert watcher.gives(expected).report["restarts"] == 0
        assert watcher.picture.read_bytes() != early


def test_a_view_that_is_taken_again_counts_as_it_ends_up(voxcone, empty, expected):
    put(empty, [0], views=VIEWS // 2)
    with watching(voxcone, empty) as watcher:
        watcher.await_picture()
        put(empty, range(COUNT))
        assert watcher.gives(expected).report["restarts"] > 0


@pytest.mark.parametrize("references_first", [True, False])
def test_flats_and_darks_are_not_views(voxcone, references_first):
    views, flats, darks = exposures()
    expected = corrected(voxcone)
    scan = describe(voxcone.folder / "live/scan.ini", ".", white_level=None)
    with watching(voxcone, scan.parent, precision="fast") as watcher:
        if not references_first:
            put(scan, range(4), views=views)
            watcher.await_picture()
        write_series(scan.parent, darks, "dark_{}.tif")
        write_series(scan.parent, flats, "flat_{}.tif")
        put(scan, range(0 if references_first else 4, COUNT), views=views)
        watcher.outcome().succeeded()
    volume = np.load(voxcone.folder / "out.npy")
    assert np.linalg.norm(volume - expected) <= 5e-3 * np.linalg.norm(expected)


def test_a_pattern_and_a_white_level_from_the_first_view(voxcone, scan, expected):
    options = {**SMALL.options(), **WATCH, "arc": 360, "tilt": None, "watch_preview": "a.png"}
    volume = voxcone.volume("scan/view_*.tif", **options)
    assert list(volume.warnings) == ["white-level-early"]
    assert volume.report["tilt"] == 0
    assert (voxcone.folder / "a.png").exists()
    assert_same(volume.data, expected)


@pytest.mark.parametrize("write", [nikon, skyscan, waygate, rx_solutions])
def test_a_scanners_file_describes_the_scan(voxcone, write):
    path = write(voxcone.folder / "scan")
    options = {"white_level": 60000} if write is rx_solutions else {"center": 15.5}
    expected = voxcone.volume(
        path, precision="exact", **options, tilt=None if write is rx_solutions else 0
    )
    first = min(path.parent.rglob("*.tif"))
    aside = first.rename(voxcone.folder / "aside")
    with watching(voxcone, path, **options) as watcher:
        aside.rename(first)
        assert watcher.gives(expected.data).warnings.keys() == expected.warnings.keys()


def test_images_must_be_those_that_a_scanners_file_lists(voxcone):
    path = rx_solutions(voxcone.folder / "scan")
    (path.parent / "Proj/img_00000.tif").rename(path.parent / "Proj/img_00024.tif")
    voxcone.reconstruct(path, white_level=60000, **WATCH).failed("img_00000", "img_00001.tif")
    assert not (voxcone.folder / "out.npy").exists()


def test_a_quiet_folder_ends_the_run(voxcone, empty):
    voxcone.refuses(empty, "0 to 23", codes=(1,), quiet_time=0.05, **WATCH)
    put(empty, [0, 1, 2, *range(4, 20)], first=1)
    (empty.parent / "run7_0004.tif").write_bytes(encoded(VIEWS[3])[:-300] + bytes(300))
    outcome = voxcone.reconstruct(empty, quiet_time=0.2, **WATCH)
    outcome.failed("missing: 3, 20 to 23", "run7_0004.tif ends in zeros", codes=(1,))
    assert {path.name for path in voxcone.folder.iterdir()} == {"live", "out.npy.preview.png"}


def test_an_interrupt_ends_the_wait(voxcone, empty):
    with watching(voxcone, empty) as watcher:
        watcher.process.send_signal(signal.SIGINT)
        outcome = watcher.outcome()
    assert outcome.code == 1 and "cancelled" in outcome.stderr
    assert [path.name for path in voxcone.folder.iterdir()] == ["live"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"center": "auto"}, "`center auto`"),
        ({"rings": "sort"}, "`rings sort`"),
        ({"resume": True}, "`resume yes`"),
        ({"expect_views": None}, "needs `expect-views`"),
        ({"watch": None}, "is for `watch`"),
        ({"output": "out.xyz"}, "names no format"),
        ({"watch_preview": "a.jpg"}, ".png"),
    ],
)
def test_mistakes_are_refused_before_the_wait(voxcone, empty, options, cause):
    voxcone.refuses(empty, cause, **{**WATCH, **options})


def test_the_centre_must_be_stated(voxcone):
    voxcone.refuses(describe(voxcone.folder / "scan.ini", ".", center=None), "`center`", **WATCH)


def test_a_series_that_cannot_be_the_scan_is_refused(voxcone, empty):
    put(empty, range(COUNT))
    voxcone.refuses(empty, "expect-views is 23", **{**WATCH, "expect_views": COUNT - 1})
    voxcone.refuses(empty, "views is 30, but expect-views makes it 24", views=30, **WATCH)
    put(empty, [5], views=VIEWS[:, :-1])
    voxcone.reconstruct(empty, **WATCH).failed("run7_0005.tif has 32 x 19")
    assert not (voxcone.folder / "out.npy").exists()


def test_info_does_not_wait(voxcone, empty):
    assert voxcone.run("info", empty, **WATCH).succeeded().report["expect-views"] == COUNT


@pytest.mark.parametrize(
    ("output", "picture"),
    [("live/run7_0099.tif", None), ("live/flat.tif", None), ("out.npy", "live/dark.png")],
)
def test_an_output_that_would_pass_for_an_image_is_refused(voxcone, empty, output, picture):
    with watching(voxcone, empty, output=output, watch_preview=picture) as watcher:
        put(empty, [3])
        watcher.outcome().failed(f"{picture or output} would be taken for an image of the scan")
    assert sorted(path.name for path in empty.parent.iterdir()) == ["run7_0003.tif", "scan.ini"]


def test_the_picture_may_lie_among_the_views(voxcone, empty, expected):
    with watching(voxcone, empty, watch_preview="live/a1.png") as watcher:
        watcher.picture = empty.parent / "a1.png"
        put(empty, [0])
        kept = watcher.await_picture()
        watcher.picture.write_bytes(kept)
        time.sleep(0.2)  # for a look at the folder with one view and the picture
        put(empty, range(1, COUNT))
        assert watcher.gives(expected).report["restarts"] == 0
