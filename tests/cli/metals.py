"""Samples of several materials in the beam of an X-ray tube, and the measure of their streaks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_erosion

from projector import Array, Ellipsoid, Geometry, project, sample, turn


class Material(NamedTuple):
    """Attenuation in 1/mm at 60 keV: a part that is the same at all energies, and one that falls
    as their cube. These are rough models of the materials that they are named for."""

    scatter: float
    absorption: float

    def at(self, energy: float) -> float:
        return self.scatter + self.absorption * (60 / energy) ** 3


AIR, PLASTIC, WATER = Material(0, 0), Material(0.0195, 0.002), Material(0.0175, 0.0027)
BONE, ALUMINIUM = Material(0.0317, 0.0282), Material(0.0418, 0.033)
TITANIUM, STEEL = Material(0.067, 0.277), Material(0.122, 0.826)

# The first part is the body, and each other takes its place. Those must not overlap.
Sample = Sequence[tuple[Material, Ellipsoid]]

CONE = Geometry(columns=96, rows=8, angles=turn(180))  # voxels of 0.5 mm


def wire(x: float, y: float, radius: float) -> Ellipsoid:
    return Ellipsoid(1, (x, y, 0), (radius, radius, 1e4))


FAINT = wire(0, 0.5, 2)  # between the pins
BODY: Sample = (
    (PLASTIC, Ellipsoid(1, (0, 0, 0), (21, 18, 1e4))),
    (Material(0.0234, 0.0024), FAINT),
    (AIR, wire(-3, 10, 2.5)),
    (BONE, wire(6, -10, 2)),
)


def with_pins(metal: Material = STEEL, radius: float = 2, body: Sample = BODY) -> Sample:
    return (*body, (metal, wire(-9.1, -1.2, radius)), (metal, wire(8.7, 2.3, radius)))


def expose(
    parts: Sample, geometry: Geometry, photons: float = 0, volts: float = 120, rays: int = 1
) -> Array:
    """Transmissions under Kramers' spectrum of that many kV, behind 3 mm of aluminium. Each is the
    mean of some rays across its pixel. With `photons` in the open beam, they have their noise."""
    fine = replace(
        geometry,
        columns=geometry.columns * rays,
        pitch=(geometry.pitch[0] / rays, geometry.pitch[1]),
        column_shift=geometry.column_shift * rays,
    )
    body, paths = parts[0][0], np.zeros((2, len(fine.angles), fine.rows, fine.columns))
    for index, (material, shape) in enumerate(parts):
        change = np.subtract(material, body if index else AIR)
        paths += change[:, None, None, None] * project((shape,), fine)
    energies = np.linspace(20, volts, 21)[:-1]
    weights = (volts - energies) * np.exp(-3 * ALUMINIUM.at(energies))
    passed = sum(
        weight * np.exp(-paths[0] - paths[1] * (60 / energy) ** 3)
        for energy, weight in zip(energies, weights / weights.sum(), strict=True)
    )
    passed = passed.reshape(*passed.shape[:2], -1, rays).mean(axis=-1)
    return np.random.default_rng(1).poisson(passed * photons) / photons if photons else passed


def even_part(parts: Sample, axes: Sequence[Array], margin: int = 3) -> Array:
    """The voxels of the body that are some way from any other part, [z][y][x]."""
    shapes = tuple(shape._replace(value=1 if i else 0.5) for i, (_, shape) in enumerate(parts))
    flat = np.ones((1, 3, 3), bool)
    return np.asarray(binary_erosion(sample(shapes, axes) == 0.5, flat, iterations=margin))
