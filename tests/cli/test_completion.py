"""Bash completion, tried by pressing Tab in a real shell."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

from program import HANG

SCRIPT = Path(__file__).parents[2] / "packaging/completion.bash"


def completed(line: str, folder: Path) -> str:
    """The arguments that a stand-in for the program receives, after the keys of `line`."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f". '{SCRIPT}'; voxcone() {{ echo \"$*\"; exit; }}\n{line}\n".encode())
    try:
        return subprocess.run(
            ["bash", "--norc", "-i"],
            cwd=folder,
            env={"TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": ""},
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=terminal,
            start_new_session=True,
            text=True,
            timeout=HANG,
            check=True,
        ).stdout.strip()
    finally:
        os.close(keyboard)
        os.close(terminal)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("rec\t", "reconstruct"),
        ("--json cal\t", "--json calibrate"),
        ("--vers\t", "--version"),
        ("reconstruct my\t--pixel\t", "reconstruct my scan.ini --pixel-size"),
        ("reconstruct --filter sh\t", "reconstruct --filter shepp-logan"),
        ("reconstruct --filter=sh\t", "reconstruct --filter=shepp-logan"),
        ("reconstruct --filter \tr\t", "reconstruct --filter ram-lak"),
        ("reconstruct --threads=\t", "reconstruct --threads=auto"),
        ("reconstruct --config=my\t", "reconstruct --config=my scan.ini"),
        ("preview --var\t", "preview --vary"),
        ("bench --job l\t", "bench --job launches"),
        ("blur --sig\t", "blur --sigma"),
        ("fft --sig\t", "fft --sig"),
    ],
)
def test_tab(tmp_path: Path, keys: str, expected: str) -> None:
    (tmp_path / "my scan.ini").touch()
    assert completed(f"voxcone {keys}", tmp_path) == expected
