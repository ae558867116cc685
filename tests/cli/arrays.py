"""Runs the array operations on arrays in memory."""

from pathlib import Path
from typing import Any

import numpy as np

from program import BACKEND, Outcome, Program
from projector import Array


def noise(*shape: int, dtype: Any = np.float32, seed: int = 1) -> Array:
    """Integers fill their range; floats and complex numbers are normal."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return random.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)
    values = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return values.astype(dtype)


def error(result: Array, truth: Array) -> float:
    assert result.shape == truth.shape
    return float(np.linalg.norm(result - truth) / np.linalg.norm(truth))


def operate(voxcone: Program, command: str, *files: object, **options: object) -> Outcome:
    return voxcone.run(command, *files, **{"backend": BACKEND, **options})


def apply(voxcone: Program, command: str, source: Array | Path | str, **options: object) -> Array:
    """The result for an array or a file."""
    if isinstance(source, np.ndarray):
        np.save(voxcone.folder / "in.npy", source)
        source = "in.npy"
    operate(voxcone, command, source, "out.npy", force=True, **options).succeeded()
    return np.load(voxcone.folder / "out.npy")


def refuses(voxcone: Program, line: str, *causes: str, **options: object) -> None:
    """Checks that a command line is refused with those causes, and changes no file."""
    before = voxcone.files()
    operate(voxcone, *line.split(), **options).failed(*causes)
    assert voxcone.files() == before
