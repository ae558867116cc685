#!/usr/bin/env python3
"""How far `precision draft` and `fast` are from `exact`, on a GPU.

It takes white noise, exact views of balls and beads at the edge of the field, and any scans that
are named. Set PYTHONPATH to python/ and VOXCONE_LIBRARY to the library.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import curve_fit
from scipy.special import erfc

import voxcone
from scans import JOBS, Doubles, Floats, Scan
from tables import table

PRECISIONS = ("exact", "fast", "draft")
BALL, BEAD, MARGIN = 6.0, 1.5, 3  # radii, and the space around them, in voxels

Figures = dict[str, float]


def distance(found: Floats, exact: Floats) -> float:
    return float(
        np.linalg.norm((found - exact).astype(float)) / np.linalg.norm(exact.astype(float))
    )


def blurred_distance(found: Floats, exact: Floats) -> float:
    return distance(gaussian_filter(found, 1.0), gaussian_filter(exact, 1.0))


def places(scan: Scan) -> Doubles:
    """Points (x, y, z) on a spiral just inside the field of view, in voxels from the middle."""
    turns, reach = 2.4 * np.arange(24), 0.485 * scan.voxels - BALL - MARGIN
    heights = np.linspace(-0.3, 0.3, len(turns)) * scan.voxels
    return np.stack([reach * np.cos(turns), reach * np.sin(turns), heights], axis=1)


def around(volume: Floats, place: Doubles, radius: float) -> tuple[Doubles, Doubles]:
    """The voxels within that radius: their offsets (x, y, z) from the place, and their values."""
    middle, reach = place + (len(volume) - 1) / 2, int(radius) + 1
    box = np.indices((2 * reach + 1,) * 3).reshape(3, -1).T + np.rint(middle).astype(int) - reach
    box = box[np.linalg.norm(box - middle, axis=1) <= radius]
    return box - middle, volume[tuple(box.T[::-1])].astype(float)


def edge(radius: Doubles, sigma: float, place: float, height: float) -> Doubles:
    return np.asarray(height * erfc((radius - place) / (sigma * np.sqrt(2))) / 2)


def shapes(volume: Floats, spiral: Doubles) -> Iterator[tuple[float, ...]]:
    """For each ball its value and its edge's sigma, and for each bead its peak and its centre."""
    for index in range(0, len(spiral), 2):
        ball, bead = spiral[index], spiral[index + 1]
        offsets, values = around(volume, ball, BALL + MARGIN)
        fit, _ = curve_fit(edge, np.linalg.norm(offsets, axis=1), values, (0.5, BALL, 1))
        offsets, values = around(volume, bead, BEAD + MARGIN)
        yield fit[2], fit[0], values.max(), *(values @ offsets / values.sum())


def on_shapes(scan: Scan, options: dict[str, Any]) -> Iterator[Figures]:
    spiral = places(scan)
    with TemporaryDirectory() as folder:
        rows = [[*spiral[i], *[BEAD if i % 2 else BALL] * 3] for i in range(len(spiral))]
        phantom = Path(folder, "phantom.txt")
        np.savetxt(phantom, [[1, *np.multiply(row, scan.voxel_size), 0] for row in rows])
        scanner: dict[str, Any] = {**scan.options(), **scan.detector(), "phantom": phantom}
        views = voxcone.simulate(**scanner).views
    exact, *others = (
        np.array(list(shapes(voxcone.reconstruct(views, precision=name, **options), spiral)))
        for name in PRECISIONS
    )
    for found in others:
        change = found[:, :3] / exact[:, :3] - 1
        yield {
            "A ball's value, at worst, %": 100 * np.abs(change[:, 0]).max(),
            "The widening of a ball's edge, on average, %": 100 * change[:, 1].mean(),
            "The same at worst, %": 100 * change[:, 1].max(),
            "The peak of a bead 3 voxels wide, at worst, %": 100 * np.abs(change[:, 2]).max(),
            "A bead's place, at worst, voxels": np.linalg.norm(
                (found - exact)[:, 3:], axis=1
            ).max(),
        }


def on_views(name: str, views: object, options: dict[str, Any]) -> Iterator[Figures]:
    """Compares some slices, a third of the way up."""
    exact, *others = (
        voxcone.reconstruct(views, precision=precision, **options) for precision in PRECISIONS
    )
    band = slice(len(exact) // 3, len(exact) // 3 + 16)
    for found in others:
        yield {
            f"{name}, %": 100 * distance(found[band], exact[band]),
            f"{name}, after a blur of one voxel, %": 100
            * blurred_distance(found[band], exact[band]),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scans", nargs="*", type=Path, help="each a scan.ini")
    parser.add_argument("--shrink", type=int, default=1, help="divides job B's sides")
    arguments = parser.parse_args()
    scan = JOBS["B"].shrunk(arguments.shrink)
    common = {"backend": "cuda", "progress": False}
    options = {**scan.options(), **common, "input-kind": "attenuation"}
    noise = np.random.default_rng(1).random((scan.views, scan.pixels, scan.pixels), np.float32)
    noise -= 0.5
    parts = [on_shapes(scan, options), on_views("White noise", noise, options)]
    parts += [on_views(path.parent.name, path, common) for path in arguments.scans]
    rows = []
    for fast, draft in parts:
        rows += [[name, f"{fast[name]:.2g}", f"{draft[name]:.2g}"] for name in fast]
    print(table(["Difference from `exact`", "`fast`", "`draft`"], rows))


if __name__ == "__main__":
    main()
