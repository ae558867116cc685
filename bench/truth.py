"""A scan's exact line integrals, and the check of a volume against its phantom."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from library import Library
from scans import Floats, Scan

# The error at the phantom's edges is a few percent, and up to 9% on a small scan for an engine that
# does not interpolate. Any flip or transposition gives over 25%.
TOLERANCE = 0.10

# Where volumes are checked, in widths of the volume: heights on both sides of the source's
# plane, and a radius that lies inside every engine's field of view.
HEIGHTS = (0.0, 0.1, 0.2)
RADIUS = 0.45


class WrongVolumeError(Exception):
    """A volume that is not the phantom."""


@dataclass(frozen=True)
class Truth:
    """A few slices of the phantom, in pairs that mirror each other."""

    indices: list[int]
    slices: Floats

    def check(self, volume: Floats) -> float:
        """The relative L2 error of a volume [z][y][x], which must be within the tolerance."""
        found = volume[self.indices]
        error = self._error(found)
        if error <= TOLERANCE:
            return error
        least, name = min((self._error(turned), name) for name, turned in orientations(found))
        scale, shift = self.fit(volume)
        raise WrongVolumeError(
            f"error {error:.1%}; the best orientation is {name}, with {least:.1%}; "
            f"the values fit {scale:.4g} x truth {shift:+.3g}"
        )

    def fit(self, volume: Floats) -> tuple[float, float]:
        """The scale and shift with which the truth comes closest to the volume."""
        truth, found = self._inside(self.slices), self._inside(volume[self.indices])
        scale = np.mean((truth - truth.mean()) * found) / truth.var()
        return float(scale), float(found.mean() - scale * truth.mean())

    def _error(self, found: Floats) -> float:
        truth = self._inside(self.slices)
        return float(np.linalg.norm(self._inside(found) - truth) / np.linalg.norm(truth))

    @staticmethod
    def _inside(slices: Floats) -> Floats:
        count = slices.shape[-1]
        place = (np.arange(count) - (count - 1) / 2) / count
        return slices[:, np.hypot(place, place[:, None]) < RADIUS]


def orientations(slices: Floats) -> Iterator[tuple[str, Floats]]:
    """Every flip of the slices, with and without x and y swapped, and its name."""
    for swap, *flips in itertools.product((False, True), repeat=4):
        axes = tuple(axis for axis in range(3) if flips[axis])
        steps = ["swap x and y"] * swap + [f"flip {'zyx'[axis]}" for axis in axes]
        turned = np.flip(slices.swapaxes(1, 2) if swap else slices, axes)
        yield " + ".join(steps) or "the given one", turned


@contextmanager
def simulation(scan: Scan) -> Iterator[dict[str, object]]:
    """The options that simulate the scan, while its phantom's file lasts."""
    with TemporaryDirectory() as folder:
        phantom = Path(folder, "phantom.txt")
        phantom.write_text(scan.phantom())
        yield {**scan.options(), **scan.detector(), "phantom": phantom}


def project(library: Library, scan: Scan) -> Floats:
    """The scan's line integrals, [view][row][column]."""
    views = np.empty((scan.views, scan.pixels, scan.pixels), np.float32)
    with simulation(scan) as options:
        library.project(options, views)
    return views


def phantom_slices(library: Library, scan: Scan) -> Truth:
    count = scan.voxels
    upper = [count // 2 + round(height * count) for height in HEIGHTS]
    indices = sorted({*upper, *(count - 1 - index for index in upper)})
    slices = np.empty((len(indices), count, count), np.float32)
    with simulation(scan) as options:
        for place, index in enumerate(indices):
            height = (index - (count - 1) / 2) * scan.voxel_size
            box = {"size": f"{count},{count},1", "offset": f"0,0,{height}"}
            library.truth({**options, **box}, slices[place : place + 1])
    return Truth(indices, slices)


def simulate(library: Library, scan: Scan) -> tuple[Floats, Truth]:
    return project(library, scan), phantom_slices(library, scan)
