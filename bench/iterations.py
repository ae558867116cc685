"""Usage: iterations.py

Prints the error of each iterative method with its default iterations, as a share of FDK's.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone

SOD, SDD, WIDTH = 200.0, 400.0, 96.0  # mm
FINE = 4  # rays in a pixel, and points along a voxel's side

# Elliptic rods: the attenuation, the centre and the radii.
PHANTOMS: dict[str, list[tuple[float, ...]]] = {
    "Beads": [(0.02, 0, 0, 20, 17), (0.02, 8, 3, 3, 3), (-0.01, -7, -5, 4, 2), (0.04, -3, 9, 1, 1)],
    "Shell": [(0.06, 0, 0, 17, 22), (-0.048, 0, -0.4, 16, 20.6), (-0.012, 5, 0, 3, 7)],
}
SCANS = [("Beads", 64, 96), ("Beads", 192, 288), ("Shell", 64, 96), ("Beads", 64, 25)]


def places(count: int, width: float) -> NDArray[Any]:
    return (np.arange(FINE * count) + 0.5) * width / (FINE * count) - width / 2


def views_of(name: str, columns: int, angles: NDArray[Any]) -> NDArray[Any]:
    turn = np.exp(1j * np.radians(angles))[:, None]
    source, ray = -1j * SOD * turn, (places(columns, WIDTH) + 1j * SDD) * turn
    total = np.zeros(ray.shape)
    for value, x, y, a, b in PHANTOMS[name]:
        start = (source.real - x) / a + 1j * (source.imag - y) / b
        along = ray.real / a + 1j * ray.imag / b
        miss = (start * along.conj()).imag / np.abs(along)
        total += 2 * value * np.sqrt((1 - miss**2).clip(0)) * np.abs(ray) / np.abs(along)
    return np.asarray(total.reshape(len(angles), 1, columns, FINE).mean(axis=-1))


def truth_of(name: str, side: int) -> NDArray[Any]:
    at = places(side, WIDTH * SOD / SDD)
    values = np.zeros((at.size, at.size))
    for value, x, y, a, b in PHANTOMS[name]:
        values += value * (np.hypot((at - x) / a, (at[:, None] - y) / b) <= 1)
    return np.asarray(values.reshape(side, FINE, side, FINE).mean(axis=(1, 3)))


def row(name: str, columns: int, count: int, noise: float) -> str:
    angles = np.arange(count) * 360 / count
    views, truth = views_of(name, columns, angles), truth_of(name, columns)
    views += np.random.default_rng(0).normal(0, noise, views.shape)
    scan: dict[str, Any] = {"sod": SOD, "sdd": SDD, "pixel_size": WIDTH / columns}
    scan |= {"input_kind": "attenuation", "backend": "cpu"}
    fdk, *others = (
        np.linalg.norm(voxcone.reconstruct(views, angles, method=method, **scan)[0] - truth)
        for method in ("fdk", "sirt", "cgls", "tv")
    )
    shares = " | ".join(f"{error / fdk:.2f}" for error in others)
    own = fdk / np.linalg.norm(truth)
    return f"| {name} | {columns} | {count} | {noise} | {own:.3f} | {shares} |"


def main() -> None:
    warnings.simplefilter("ignore", voxcone.VoxconeWarning)
    print("| Phantom | Columns | Views | Noise | FDK's error | `sirt` | `cgls` | `tv` |")
    print("|---" * 8 + "|")
    for scan in SCANS:
        for noise in (0, 0.03):
            print(row(*scan, noise), flush=True)


if __name__ == "__main__":
    main()
