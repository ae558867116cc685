#!/usr/bin/env python3
"""How well stacked scans are registered, and how even their noise is across the joint.

Set PYTHONPATH to python/ and VOXCONE_LIBRARY to the library.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import voxcone

COLUMNS, ROWS, VOXEL, SAMPLES = 128, 80, 0.375, 6
GEOMETRY: dict[str, Any] = {"sod": 200, "sdd": 400, "pixel_size": 2 * VOXEL, "arc": 360}
SHIFT, TURN = np.array([0.9, -0.6]), 2.0


def scan(beads: Any, height: float, noise: float, seed: int) -> Any:
    """A rod with beads. At any height but 0, the scan is shifted and turned too."""
    turn, shift = (np.radians(TURN), SHIFT) if height else (0.0, np.zeros(2))
    back = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    rows = [(0.02, *back @ -shift, 0, 17, 17, 4000, 0)]
    rows += [(v, *back @ ((x, y) - shift), z - height, r, r, r, 0) for v, x, y, z, r in beads]
    with TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "phantom.txt", rows)
        sizes: dict[str, Any] = {"columns": COLUMNS, "rows": ROWS, "views": 120}
        return voxcone.simulate(phantom=path, noise=noise, seed=seed, **sizes, **GEOMETRY).views


def errors(overlap: float, noise: float, seed: int) -> tuple[float, float, float, bool] | None:
    """Of the height and the shift in voxels, and of the turn in degrees; and whether it warned."""
    chance = np.random.default_rng(seed)
    beads = chance.uniform((0.01, -10, -10, -16, 0.8), (0.04, 10, 10, 44, 1.8), (80, 5))
    step = (ROWS * (1 - overlap) + chance.uniform(-0.5, 0.5)) * VOXEL * (-1) ** seed
    beads[:, 3] *= np.sign(step)
    scans = [scan(beads, 0, noise, 2 * seed), scan(beads, step, noise, 2 * seed + 1)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = voxcone.calibrate(scans, input_kind="attenuation", **GEOMETRY)
        except voxcone.VoxconeError:
            return None
    return (
        abs(found["heights"][1] - step) / VOXEL,
        float(np.abs(found["stack_shifts"][2:] - SHIFT).max()) / VOXEL,
        abs(found["stack_turns"][1] - TURN),
        any("[undetermined]" in str(warning.message) for warning in caught),
    )


def noise_across_joint() -> Any:
    """In each slice near the joint, against the mean of those slices."""
    places = {"heights": (0, 21.2), "stack_shifts": (0, 0, *SHIFT), "stack_turns": (0, TURN)}
    options: dict[str, Any] = {"input_kind": "attenuation", **places, **GEOMETRY}
    noisy, clean = (
        voxcone.reconstruct([scan([], 0, noise, 1), scan([], 21.2, noise, 2)], **options)
        for noise in (0.02, 0)
    )
    middle = len(clean) // 2
    spread = (noisy - clean)[middle - 14 : middle + 14, 34:94, 34:94].std(axis=(1, 2))
    return spread / spread.mean()


def main() -> None:
    print("| Overlap | Noise | Refused | Warned | Height | Sideways | Angle |\n" + "|---" * 7 + "|")
    for overlap, noise in (0.3, 0.005), (0.3, 0.05), (0.15, 0.005), (0.1, 0.005), (-0.1, 0.005):
        found = [each for seed in range(SAMPLES) if (each := errors(overlap, noise, seed))]
        worst = [f"{max(each[i] for each in found):.3f}" if found else "" for i in range(3)]
        counts = SAMPLES - len(found), sum(each[3] for each in found)
        print("|", " | ".join(map(str, (f"{overlap:.0%}", noise, *counts, *worst))), "|")
    spread = noise_across_joint()
    print(f"\nNoise in 28 slices about the joint: {spread.min():.2f} to {spread.max():.2f}")


if __name__ == "__main__":
    main()
