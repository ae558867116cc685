"""Stacked scans of a long sample, from exact views with photon noise."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from program import write_ini
from projector import Array, Ellipsoid, Geometry, Phantom, project, turn

MU = 0.02
VOXEL = 0.75
# It sees 48 mm across and 30 mm along the axis, in a cone of 4.3 degrees either way.
BENCH = Geometry(columns=64, rows=40, angles=turn(60), pitch=(1.5, 1.5))
ROD = Ellipsoid(MU, (0, 0, 0), (17, 17, 4000))


def beads(count: int, low: float, high: float, seed: int = 1) -> Phantom:
    """Unequal beads, spread evenly along z, that leave the middle of the rod free."""
    chance = np.random.default_rng(seed)
    found = []
    for z in np.linspace(low, high, count):
        angle, reach, radius, value = chance.uniform((0, 11, 1.5, 0.02), (2 * np.pi, 14, 2.6, 0.05))
        centre = (reach * np.cos(angle), reach * np.sin(angle), z)
        found.append(Ellipsoid(value, centre, (radius,) * 3))
    return tuple(found)


SAMPLE = (ROD, *beads(40, -14, 56))


@dataclass(frozen=True)
class Part:
    """One scan. Its axis stands at `shift`, and its true angles are `turn` more than it says."""

    height: float
    shift: tuple[float, float] = (0, 0)
    turn: float = 0
    geometry: Geometry = BENCH

    def sees(self, phantom: Phantom) -> Phantom:
        """The part of a phantom that is near enough to be seen, in this scan's own frame."""
        cos, sin = np.cos(np.radians(self.turn)), np.sin(np.radians(self.turn))
        reach = 0.4 * self.geometry.rows * self.geometry.pitch[1] * (1 + self.geometry.parallel)
        seen = []
        for value, (x, y, z), radii, angle in phantom:
            x, y, z = x - self.shift[0], y - self.shift[1], z - self.height
            centre = (cos * x + sin * y, cos * y - sin * x, z)
            if abs(z) - radii[2] < reach:
                seen.append(Ellipsoid(value, centre, radii, angle - self.turn))
        return tuple(seen)


@lru_cache(maxsize=32)
def integrals(part: Part, phantom: Phantom) -> Array:
    return project(part.sees(phantom), part.geometry)


def expose(part: Part, phantom: Phantom, photons: float, seed: int) -> tuple[Array, Array]:
    """Views and a flat, from a detector whose gain differs from pixel to pixel and scan to scan."""
    chance = np.random.default_rng(seed)
    shape = (part.geometry.rows, part.geometry.columns)
    flat = chance.uniform(20000, 40000) * chance.uniform(0.9, 1.1, shape)
    passed = np.exp(-integrals(part, phantom))
    passed = chance.poisson(photons * passed) / photons if photons else passed
    return (flat * passed).astype(np.float32), flat.astype(np.float32)


def write_stack(
    folder: Path,
    parts: tuple[Part, ...],
    phantom: Phantom = SAMPLE,
    photons: float = 20000,
    without: tuple[str, ...] = (),
) -> list[str]:
    """Writes a folder for each scan, whose scan.ini lacks those options, and names them."""
    names = [f"part{index}" for index in range(len(parts))]
    for index, (name, part) in enumerate(zip(names, parts, strict=True)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        views, flat = expose(part, phantom, photons, index)
        np.save(folder / name / "views.npy", views)
        np.save(folder / name / "flat.npy", flat)
        options = {k: v for k, v in part.geometry.options().items() if k not in without}
        step = part.geometry.angles[1] - part.geometry.angles[0]
        files = {"projections": "views.npy", "flat": "flat.npy"}
        write_ini(folder / name / "scan.ini", **files, angle_step=step, **options)
    return names


def benched(**changes: object) -> Geometry:
    return replace(BENCH, **changes)  # type: ignore[arg-type]


# They differ in centre, tilt, place and angle.
PARTS = (
    Part(0, geometry=benched(column_shift=1.3, tilt=0.5)),
    Part(20.3, (1.1, -0.7), 2.5, benched(column_shift=-0.8, tilt=-0.4)),
    Part(41.9, (-0.6, 0.9), -1.5, benched(column_shift=0.4)),
)
