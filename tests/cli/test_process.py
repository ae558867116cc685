"""The program while it runs: progress, Ctrl-C and memory."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pytest

from program import BACKEND, HANG, PROGRAM, Program, flags
from projector import Geometry

Process = subprocess.Popen[bytes]


def blank_scan(voxcone: Program, views: int, side: int, output: str) -> list[str]:
    """The command that reconstructs views of zeros, which take no room on disk."""
    path = str(voxcone.folder / "views.npy")
    with open(path, "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (views, side, side)}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 4 * views * side * side)
    options = Geometry(columns=side, rows=side).options()
    settings = flags(**options, arc=360, input_kind="attenuation", force=True)
    return [str(PROGRAM), "reconstruct", path, "-o", output, "--json", *settings]


def long_job(voxcone: Program, output: str, backend: str) -> list[str]:
    """Seconds of work for a GPU, and far longer than HANG for two cores."""
    box = flags(size=(384, 384, 256), voxel_size=0.01, backend=backend, threads=2)
    return [*blank_scan(voxcone, 400_000, 16, output), *box]


@contextmanager
def running(voxcone: Program, command: list[str], stderr: int) -> Iterator[Process]:
    with subprocess.Popen(
        command,
        cwd=voxcone.folder,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env={**os.environ, "TERM": "xterm"},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor: int, pattern: bytes) -> bytes:
    seen = b""
    while not re.search(pattern, seen):
        assert select.select([descriptor], [], [], HANG)[0], seen
        more = os.read(descriptor, 4096)
        assert more, seen
        seen += more
    return seen


def interrupt(voxcone: Program, command: list[str], number: int, pattern: bytes) -> bytes:
    """Signals a job once it has printed the pattern. Returns what it printed until then."""
    before = set(voxcone.folder.iterdir())
    with running(voxcone, command, subprocess.PIPE) as process:
        assert process.stderr
        seen = read_until(process.stderr.fileno(), pattern)
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=HANG)
    assert process.returncode == 1 and b"Sanitizer" not in stderr, stderr
    assert json.loads(stdout)["status"] == "cancelled"
    assert set(voxcone.folder.iterdir()) == before
    return seen


@pytest.mark.parametrize(
    ("number", "output"),
    [(signal.SIGINT, "out.tif"), (signal.SIGINT, "out/"), (signal.SIGTERM, "out.npy")],
)
def test_signal_stops_a_reconstruction_cleanly(voxcone: Program, number: int, output: str) -> None:
    command = long_job(voxcone, output, BACKEND)
    seen = interrupt(voxcone, command, number, rb"(?s)Reconstructing.*\d%\n")
    assert b"\r" not in seen and b"\x1b" not in seen, "a log gets plain lines"


def test_ctrl_c_stops_a_solver_cleanly(voxcone: Program) -> None:
    voxcone.run("simulate", "-o", "scan", columns=16, views=8).succeeded()
    options = flags(method="sirt", iterations=100000, center=7.5, tilt=0, backend=BACKEND)
    command = [str(PROGRAM), "reconstruct", "scan", "-o", "out.tif", "--json", *options]
    interrupt(voxcone, command, signal.SIGINT, rb"iterate: \d+%\n")


def test_ctrl_c_stops_a_simulation_cleanly(voxcone: Program) -> None:
    options = flags(columns=512, views=2000, threads=1)
    command = [str(PROGRAM), "simulate", "-o", "made", "--json", *options]
    interrupt(voxcone, command, signal.SIGINT, rb"\d%\n")


def test_terminal_gets_a_bar_with_the_time_left(voxcone: Program) -> None:
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with running(voxcone, long_job(voxcone, "out.npy", "cpu"), terminal):
        os.close(terminal)
        read_until(screen, rb"\r[^\n]*\[[#-]+\] +\d+%, \d[^\n]* left")
    os.close(screen)


# A child's peak starts from its parent's, so a small interpreter must stand between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def test_memory_does_not_grow_with_the_scan(voxcone: Program) -> None:
    def peak(views: int) -> int:
        job = blank_scan(voxcone, views, 128, "out.npy")
        options = flags(size=(8, 8, 128), backend="cpu", threads=2)
        command = [sys.executable, "-S", "-c", PEAK, *job, *options]
        return int(subprocess.check_output(command, cwd=voxcone.folder, timeout=HANG))

    added = 2048 * 128 * 128 * 4
    assert peak(512 + 2048) - peak(512) < added / 4
