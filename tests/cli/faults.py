"""Runs that are killed, or whose calls fail, at a chosen point. See tests/faults/faults.c."""

import os
import subprocess

import pytest

from program import BACKEND, HANG, PROGRAM, Program, flags

LIBRARY = PROGRAM.parent / "libfaults.so"


def start(
    voxcone: Program, scan: object, output: str, fault: str, at: int = 0, **options: object
) -> subprocess.Popen[str]:
    """Starts a reconstruction, which lists its calls in calls.log beside the program's folder.

    A tuple of scans is a stack.
    """
    if not LIBRARY.exists():
        pytest.skip("the library of faults was not built")
    log = voxcone.folder.with_name(voxcone.folder.name + "-calls.log")
    log.unlink(missing_ok=True)
    settings = {"LD_PRELOAD": LIBRARY, "FAULT": fault, "FAULT_AT": at, "FAULT_LOG": log}
    settings["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    inputs = map(str, scan if isinstance(scan, tuple) else [scan])
    return subprocess.Popen(
        [PROGRAM, "reconstruct", *inputs, "-o", output, *flags(**{"backend": BACKEND} | options)],
        cwd=voxcone.folder,
        env=os.environ | {name: str(value) for name, value in settings.items()},
        stderr=subprocess.PIPE,
        text=True,
    )


def run(
    voxcone: Program, scan: object, output: str, fault: str, at: int = 0, **options: object
) -> tuple[int, str, list[str]]:
    """The exit status, the messages, and the calls up to the end."""
    process = start(voxcone, scan, output, fault, at, **options)
    _, messages = process.communicate(timeout=HANG)
    assert "Sanitizer" not in messages, messages
    log = voxcone.folder.with_name(voxcone.folder.name + "-calls.log")
    return process.returncode, messages, log.read_text().splitlines()
