"""Measurements on a reconstructed volume, with the tolerances that the product promises."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import curve_fit
from scipy.special import erfc

from phantoms import BEADS, MU, PATCH_RADIUS, PATCHES
from projector import Array, Ellipsoid, Triple, sample

# Relative L2 errors: of each precision's arithmetic, and of `fast` after a blur of one voxel.
ARITHMETIC = {"exact": 2e-4, "fast": 5e-3}
BLURRED = 0.02
# What float32 leaves of a smooth phantom, which is less than `exact` promises for any data.
ROUNDING = 2e-5


def difference(found: Array, expected: Array, where: Array | None = None) -> float:
    """Relative L2, optionally over the part of each slice that a [y][x] mask selects."""
    assert found.shape == expected.shape
    if where is not None:
        found, expected = found[:, where], expected[:, where]
    expected = expected.astype(np.float64)
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def blur(data: Array) -> Array:
    return np.asarray(gaussian_filter(data, 1.0))


@dataclass(frozen=True)
class Volume:
    """Voxels, [z][y][x], placed by the voxel size and the offset that the program reported."""

    data: Array
    report: dict[str, Any]
    warnings: dict[str, str]

    @property
    def voxel(self) -> Array:
        return np.broadcast_to(self.report["voxel-size"], 3).astype(np.float64)

    @property
    def axes(self) -> list[Array]:
        """The coordinates along x, y and z."""
        sides = zip(self.data.shape[::-1], self.voxel, self.report["offset"], strict=True)
        return [(np.arange(count) - (count - 1) / 2) * step + at for count, step, at in sides]

    def radius(self, x: float = 0, y: float = 0) -> Array:
        """Each voxel's distance from a line along z, [y][x]."""
        return np.asarray(np.hypot(self.axes[0] - x, self.axes[1][:, None] - y))

    def mean(self, centre: Triple, radius: float) -> float:
        """Over the voxels in a ball."""
        inside = sample((Ellipsoid(1, centre, (radius, radius, radius)),), self.axes) > 0
        return float(self.data[inside].mean())

    def source_plane(self) -> Array:
        nearest = np.argmin(np.abs(self.axes[2]))
        assert abs(self.axes[2][nearest]) <= 0.501 * self.voxel[2]
        return np.asarray(self.data[nearest])

    def check_values(self, limit: float = 0.01) -> None:
        """The body's attenuation is right within that fraction, all over the source's plane."""
        plane = self.source_plane()
        means = [plane[self.radius(x, y) <= PATCH_RADIUS].mean() for x, y in PATCHES]
        assert np.abs(np.array(means) / MU - 1).max() < limit, means

    def check_beads(self, limit: float = 0.02) -> None:
        """Each bead has its mass within that fraction, and its place within a tenth of a voxel."""
        for bead in BEADS:
            reach = bead.radii[0] + 2 * self.voxel.max()
            points, values = self._around(bead, reach - bead.radii[0] + 1.5)
            inside = np.linalg.norm(points, axis=1) <= reach
            excess = values[inside] - np.median(values[~inside])
            mass = excess.sum() * self.voxel.prod()
            assert abs(mass / (4 / 3 * np.pi * np.prod(bead.radii) * bead.value) - 1) < limit, bead
            error = excess @ points[inside] / excess.sum() / self.voxel
            assert np.linalg.norm(error) < 0.1, (bead, error)

    def check(self) -> None:
        self.check_values()
        self.check_beads()

    def edge_width(self, ellipsoid: Ellipsoid, reach: float = 1.5) -> float:
        """The sigma, in mm, of the blurred step that best fits an ellipsoid's surface."""
        points, values = self._around(ellipsoid, reach)
        matrix = ellipsoid.to_unit_ball()
        unit = points @ matrix.T
        level = np.linalg.norm(unit, axis=1)
        depth = (level - 1) * level / np.maximum(np.linalg.norm(unit @ matrix, axis=1), 1e-12)
        near = (np.abs(depth) < reach) & (level > 0.3)

        def step(x: Array, sigma: float, place: float, height: float, floor: float) -> Array:
            return np.asarray(floor + height * erfc((x - place) / (sigma * np.sqrt(2))) / 2)

        fit, _ = curve_fit(step, depth[near], values[near] / ellipsoid.value, (reach / 4, 0, 1, 0))
        return abs(float(fit[0]))

    def _around(self, ellipsoid: Ellipsoid, margin: float) -> tuple[Array, Array]:
        """The voxels in a box around an ellipsoid: places relative to its centre, and values."""
        places = [axis - at for axis, at in zip(self.axes, ellipsoid.centre, strict=True)]
        kept = [np.abs(p) <= r + margin for p, r in zip(places, ellipsoid.radii, strict=True)]
        z, y, x = np.meshgrid(*(places[i][kept[i]] for i in (2, 1, 0)), indexing="ij")
        values = self.data[np.ix_(*kept[::-1])].astype(np.float64)
        return np.stack([x, y, z], axis=-1).reshape(-1, 3), values.ravel()
