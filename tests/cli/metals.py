"""Samples of several materials in the beam of an X-ray tube, and the measure of their streaks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_erosion, gaussian_filter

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


def denser(material: Material, factor: float) -> Material:
    return Material(factor * material.scatter, factor * material.absorption)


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


def integrals(passed: Array, photons: float = 0) -> Array:
    """A starved ray has one photon."""
    return np.asarray(-np.log(np.maximum(passed, 1 / (photons or 1e30))))


def streaks(plane: Array, parts: Sample, blur: float = 0) -> float:
    """The standard deviation over the body in a centred slice that is 48 mm wide, as a share of its
    median. It keeps 1.5 mm from other parts and from the rim of the view. `blur` is in mm."""
    voxel = 48 / len(plane)
    axis = (np.arange(len(plane)) - (len(plane) - 1) / 2) * voxel
    even = even_part(parts, (axis, axis, np.zeros(1)), round(1.5 / voxel))[0]
    even &= np.hypot(axis, axis[:, None]) < 22
    level = np.median(plane[even])
    return float(
        gaussian_filter(np.where(even, plane - level, 0), blur / voxel)[even].std() / level
    )


def overlap(plane: Array, part: Ellipsoid) -> float:
    """Dice's coefficient of a part and of the voxels near it that have over half its value."""
    axis = (np.arange(len(plane)) - (len(plane) - 1) / 2) * 48 / len(plane)
    true = sample((part,), (axis, axis, np.zeros(1)))[0] > 0
    near = np.hypot(axis - part.centre[0], axis[:, None] - part.centre[1]) < part.radii[0] + 2
    found = near & (plane > np.median(plane[true]) / 2)
    return float(2 * (found & true).sum() / (found.sum() + true.sum()))


def random_scan(seed: int, metal: Material | None = None) -> tuple[Array, Geometry]:
    """Counts of a body with holes, bone and aluminium, at 60 to 160 kV, with an open beam of 60000.
    Some are a bone in the air or in foam, wider than the view, or seen in few views or with a dead
    column. `metal` adds a pin of 2 to 6 mm."""
    random = np.random.default_rng(seed)
    geometry = Geometry(
        columns=64, rows=2, angles=turn(30 if seed % 7 == 3 else 72), pitch=(1.5, 1.5)
    )
    radius = 34 if seed % 7 == 5 else random.uniform(17, 22)
    body = {1: BONE, 6: Material(0.001, 0.0001)}.get(seed % 7, (WATER, PLASTIC)[seed % 2])
    parts = [(body, Ellipsoid(1, (0, 0, 0), (radius, radius * random.uniform(0.9, 1), 1e4)))]
    inner = (WATER, PLASTIC) if seed % 7 == 6 else (BONE, BONE, ALUMINIUM, AIR)
    for place in range(random.integers(1, 6)):
        around = 2 * np.pi * place / 5 + seed
        shape = wire(10 * np.cos(around), 10 * np.sin(around), random.uniform(1, 5))
        parts.append((inner[random.integers(len(inner))], shape))
    photons, volts = 10 ** random.uniform(3, 5), random.uniform(60, 160)
    if metal:
        parts.append((metal, wire(1, -1, random.uniform(1, 3))))
    counts = np.minimum(expose(parts, geometry, photons, volts) * 60000, 65535).astype(np.uint16)
    counts[:, :, 20] *= seed % 7 != 2
    return counts, geometry


def held_scan(seed: int, metal: Material | None = None) -> tuple[Array, Geometry]:
    """Counts as above, of one to three pieces of bone or rock in foam that has 5 to 25% of the
    density of plastic. `metal` adds a pin of 3 mm."""
    random = np.random.default_rng(seed)
    geometry = Geometry(columns=64, rows=2, angles=turn(72), pitch=(1.5, 1.5))
    parts = [(denser(PLASTIC, random.uniform(0.05, 0.25)), wire(0, 0, 22))]
    for around in 2 * np.pi * np.arange(random.integers(1, 4)) / 3 + seed:
        shape = wire(11 * np.cos(around), 11 * np.sin(around), random.uniform(2, 8))
        parts.append(((BONE, ALUMINIUM)[seed % 2], shape))
    photons, volts = 10 ** random.uniform(3, 5), random.uniform(60, 160)
    if metal:
        parts.append((metal, wire(0, 0, 1.5)))
    counts = np.minimum(expose(parts, geometry, photons, volts) * 60000, 65535)
    return counts.astype(np.uint16), geometry
