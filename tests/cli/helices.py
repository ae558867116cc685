"""A long sample, the helices that scan it, and the measure of its volume."""

from dataclasses import replace

import numpy as np

from measure import Volume
from phantoms import MU
from projector import Ellipsoid, Geometry, Phantom, turn

# Voxels are 1 mm. The detector sees 28 mm of the axis, in a cone of 5 degrees each way.
BENCH = Geometry(columns=64, rows=28, sod=160, sdd=320, pitch=(2.0, 2.0))
SEEN = 28
BODY = Ellipsoid(MU, (1, -2, 0), (27, 24, 1e4))
BEADS = tuple(
    Ellipsoid(MU, (16 * np.cos(2.4 * k), 15 * np.sin(2.4 * k) - 1, 8.3 * k), (3, 3, 3))
    for k in range(-2, 3)
)
LONG: Phantom = (BODY, *BEADS)
LENGTH = 44  # of the part that is checked


def helix(pitch: float, views: int = 120, sense: int = 1, **changes: object) -> Geometry:
    """A scan of that part, with a feed of `pitch` times what the detector sees."""
    turns = (LENGTH + SEEN) / abs(pitch * SEEN)
    count = int(np.ceil(turns * views))
    angles = turn(count, sense * 360 * count / views, 17)
    return replace(BENCH, **{"angles": angles, "feed": pitch * SEEN, **changes})


def errors(volume: Volume, patch: float = 4) -> tuple[float, float]:
    """The worst error of the body's value in a patch of any three slices, as a share, and the
    worst of a bead's place, in voxels."""
    x, y, z = volume.axes
    value = 0.0
    for a, b in [(0, 0), (20, -2), (-18, -2), (1, 14), (1, -18), (13, 9), (-12, -14)]:
        means = volume.data[:, volume.radius(a, b) <= patch].mean(axis=1)
        means = np.convolve(means, np.ones(3) / 3, "same")
        clear = np.abs(z) <= LENGTH / 2
        for bead in BEADS:
            if np.hypot(a - bead.centre[0], b - bead.centre[1]) < patch + 5:
                clear &= np.abs(z - bead.centre[2]) > 6
        value = max(value, np.abs(means[clear] / MU - 1).max())
    place = 0.0
    points = np.stack(np.meshgrid(z, y, x, indexing="ij")[::-1], axis=-1)
    for bead in BEADS:
        near = np.linalg.norm(points - bead.centre, axis=-1) <= 5
        excess = volume.data[near] - MU
        middle = excess @ points[near] / excess.sum()
        place = max(place, np.linalg.norm((middle - bead.centre) / volume.voxel))
    return float(value), float(place)
