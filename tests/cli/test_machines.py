"""Quotas, file systems in memory, and locks that are missing or stay within a machine.

The library of faults shows the program another machine's /proc and /sys.
"""

import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import h5py
import numpy as np
import pytest

import faults
from program import Program
from samples import SMALL, counts, describe, views_of

Pretend = Callable[[str, str], None]
SLABS = {"slab_slices": 4, "precision": "exact", "center": 15.5, "tilt": 0, "force": True}


@pytest.fixture
def pretend(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Pretend:
    if not faults.LIBRARY.exists():
        pytest.skip("the library of faults was not built")
    root = tmp_path_factory.mktemp("root")
    monkeypatch.setenv("LD_PRELOAD", str(faults.LIBRARY))
    monkeypatch.setenv("FAULT_ROOT", str(root))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")

    def put(name: str, text: str) -> None:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")

    return put


@pytest.fixture
def tmpfs() -> Iterator[Path]:
    if " /dev/shm tmpfs " not in Path("/proc/mounts").read_text():
        pytest.skip("/dev/shm is no tmpfs")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def test_threads_keep_to_a_quota(voxcone: Program, scan: Path, pretend: Pretend) -> None:
    pretend("proc/self/cgroup", "0::/pod")
    pretend("sys/fs/cgroup/pod/cpu.max", "50000 100000")
    assert voxcone.volume(scan).report["threads"] == 1
    assert voxcone.volume(scan, threads=3).report["threads"] == 3


def test_an_output_on_a_tmpfs_takes_memory(
    voxcone: Program, scan: Path, pretend: Pretend, tmpfs: Path
) -> None:
    options = {"size": (512, 512, 40), "voxel_size": 0.1, "center": 15.5, "tilt": 0}
    volume = 40 << 20
    pretend("proc/meminfo", f"MemAvailable: {39 << 10} kB")
    voxcone.refuses(scan, "tmpfs", "disk", output=tmpfs / "out.npy", codes=(1,), **options)
    assert not list(tmpfs.iterdir())
    pretend("proc/meminfo", f"MemAvailable: {70 << 10} kB")
    report = voxcone.reconstruct(scan, tmpfs / "out.npy", **options).succeeded().report
    assert report["host-memory"] + volume < 70 << 20


def test_scratch_on_a_tmpfs_takes_memory(
    voxcone: Program, tmpfs: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    views = np.full((200, 256, 256), 900, np.uint16)  # 50 MiB once they are corrected
    np.save(voxcone.folder / "views.npy", views)
    scan = describe(voxcone.folder / "scan.ini", "views.npy", columns=None, rows=None)
    options = {"rings": "sort", "size": (4, 4, 64), "voxel_size": 6, "white_level": 1000}
    options |= {"center": 127.5, "center_row": 127.5, "tilt": 0, "pixel_size": 3}
    voxcone.refuses(scan, "tmpfs", str(tmpfs), scratch=tmpfs, memory="40M", **options)
    voxcone.volume(scan, scratch=tmpfs, memory="200M", **options)
    monkeypatch.setenv("TMPDIR", str(tmpfs))
    voxcone.volume(scan, memory="40M", **options)


@pytest.fixture
def no_locks(pretend: Pretend, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("FAULT_NO_LOCKS", "1")


def mount(pretend: Pretend, folder: Path, options: str) -> None:
    device = folder.stat().st_dev
    line = f"30 1 {os.major(device)}:{os.minor(device)} / / rw - lustre host:/data rw,{options}"
    pretend("proc/self/mountinfo", f"29 1 4095:9 / /other rw - nfs host:/ rw,nolock\n{line}")


def stopped(voxcone: Program, scan: Path, **options: object) -> subprocess.Popen[str]:
    """A run that has been stopped among its first slices."""
    _, _, calls = faults.run(voxcone, scan, "out.npy", "stop", **SLABS, **options)
    for path in voxcone.folder.glob("*out.npy*"):
        path.unlink()
    at = next(i for i, call in enumerate(calls) if call.startswith("write") and "partial" in call)
    process = faults.start(voxcone, scan, "out.npy", "stop", at + 2, **SLABS, **options)
    assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    return process


def go_on(process: subprocess.Popen[str]) -> tuple[int, str]:
    process.send_signal(signal.SIGCONT)
    _, messages = process.communicate()
    return process.returncode, messages


@pytest.mark.usefixtures("no_locks")
def test_hdf5_needs_no_locks(voxcone: Program, scan: Path) -> None:
    with h5py.File(voxcone.folder / "views.h5", "w") as file:
        file["exchange/data"] = counts(views_of(SMALL))
    other = describe(voxcone.folder / "other.ini", "views.h5")
    voxcone.reconstruct(other, "out.h5").succeeded()
    with h5py.File(voxcone.folder / "out.h5") as file:
        assert np.array_equal(file["volume"], voxcone.volume(scan).data)


@pytest.mark.usefixtures("no_locks")
def test_without_locks_a_second_run_is_still_turned_away(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan, **SLABS).data
    voxcone.refuses(scan, "no locks", codes=(1,), part="1/2")
    first = stopped(voxcone, scan)
    try:
        for options in ({"filter": "hann"}, {"resume": True}):
            voxcone.refuses(scan, "another run", codes=(1,), **SLABS, **options)
    finally:
        code, _ = go_on(first)
    assert code == 0 and np.array_equal(np.load(voxcone.folder / "out.npy"), expected)


@pytest.mark.usefixtures("no_locks")
def test_a_run_that_another_machine_displaces_spoils_nothing(
    voxcone: Program, scan: Path, pretend: Pretend
) -> None:
    expected = voxcone.volume(scan, filter="hann", **SLABS).data
    first = stopped(voxcone, scan)
    try:
        pretend("proc/sys/kernel/hostname", "second")
        faults.run(voxcone, scan, "out.npy", "kill", 14, filter="hann", **SLABS)
        assert "second" in (voxcone.folder / ".out.npy.resume").read_text()
    finally:
        code, messages = go_on(first)
    assert code == 1 and "taken over" in messages
    assert np.array_equal(voxcone.volume(scan, filter="hann", resume=True, **SLABS).data, expected)


@pytest.mark.parametrize("option", ["localflock", "local_lock=all", "flock,local_lock=none"])
def test_parts_on_two_machines_need_shared_locks(
    voxcone: Program, scan: Path, pretend: Pretend, option: str
) -> None:
    expected = voxcone.volume(scan, **SLABS).data
    mount(pretend, voxcone.folder, option)
    pretend("proc/sys/kernel/hostname", "first")
    first = stopped(voxcone, scan, part="1/3")
    try:
        voxcone.reconstruct(scan, part="2/3", **SLABS).succeeded()
        pretend("proc/sys/kernel/hostname", "second")
        if option.startswith("local"):
            voxcone.refuses(scan, "first", option, codes=(1,), part="3/3", **SLABS)
        else:
            voxcone.reconstruct(scan, part="3/3", **SLABS).succeeded()
        pretend("proc/sys/kernel/hostname", "first")
    finally:
        code, messages = go_on(first)
    assert code == 0, messages
    if option.startswith("local"):  # now that no part is at work, any machine may go on
        pretend("proc/sys/kernel/hostname", "second")
        voxcone.reconstruct(scan, part="3/3", **SLABS).succeeded()
    assert np.array_equal(np.load(voxcone.folder / "out.npy"), expected)
