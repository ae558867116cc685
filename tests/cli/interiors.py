"""Samples that are wider than the view, the scans of their insides, and the measure of a volume."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_erosion

from projector import Array, Ellipsoid, Geometry, Phantom, sample, turn

MU, FIELD = 0.02, 32.0  # the view is about 64 mm wide, in voxels of 1 mm
CONE = Geometry(columns=64, rows=8, angles=turn(120), sod=240, sdd=480, pitch=(2.0, 2.0))
SCANS = {
    "cone": CONE,
    "parallel": replace(CONE, parallel=True, pitch=(1.0, 1.0), angles=turn(90, 180)),
    "short": replace(CONE, angles=turn(80, 200)),
    "offset": replace(CONE, columns=44, column_shift=-10.0),
    "tilted": replace(CONE, rows=12, tilt=2.0, column_shift=1.3),
    "curved": replace(CONE, curved=True),
    "helix": replace(CONE, rows=12, angles=turn(270, 1080), feed=8.0),
}


def wire(value: float, x: float, y: float, radius: float) -> Ellipsoid:
    return Ellipsoid(value, (x, y, 0), (radius, radius, 1e4))


def rod(width: float = 1.5, x: float = 0, y: float = 0) -> Phantom:
    """So many times as wide as the view, with a hole and a denser part in view."""
    return wire(MU, x, y, width * FIELD), wire(-MU, -9, 6, 4), wire(MU / 2, 10, -8, 6)


def with_pins(phantom: Phantom, contrast: float) -> Phantom:
    """Three pins outside the view, of 6 mm, that are so many times as dense as the rod."""
    places = [(40, 0), (-17, 36), (-25, -29)]
    return (*phantom, *(wire((contrast - 1) * MU, x, y, 3) for x, y in places))


def errors(plane: Array, phantom: Phantom, within: float = 0.9) -> tuple[float, float]:
    """Of a centred slice, as shares of the rod's value: the error of the mean, and the worst of any
    5 x 5 voxels. They count within that share of the field's radius, and away from edges."""
    axis = np.arange(len(plane)) - (len(plane) - 1) / 2
    truth = sample(phantom, (axis, axis, np.zeros(1)))[0]
    even = binary_erosion(np.isclose(truth, MU), iterations=2, border_value=1)
    even &= np.hypot(axis, axis[:, None]) < within * FIELD
    wrong = plane / MU - 1
    patches = np.lib.stride_tricks.sliding_window_view(np.where(even, wrong, np.nan), (5, 5))
    return float(wrong[even].mean()), float(np.nanmax(np.abs(patches.mean(axis=(2, 3)))))


def random_sample(seed: int) -> Phantom:
    """A rod of any width and place, a little oval, with holes and denser parts all over. It may
    have a denser wall."""
    random = np.random.default_rng(seed)
    radius, oval = FIELD * random.uniform(1.2, 3), random.uniform(0.95, 1)
    x, y = random.uniform(-0.15, 0.15, 2) * radius
    angle = random.uniform(0, 180)

    def layer(value: float, share: float) -> Ellipsoid:
        return Ellipsoid(value, (x, y, 0), (share * radius, share * radius * oval, 1e4), angle)

    parts = [layer(MU, 1)]
    if seed % 3 == 1:
        wall = random.uniform(0, MU)
        parts += [layer(wall, 1), layer(-wall, 0.96)]
    for _ in range(random.integers(0, 30)):
        far, around = 0.85 * radius * np.sqrt(random.random()), random.uniform(0, 2 * np.pi)
        place = x + far * np.cos(around), y + far * np.sin(around)
        parts.append(wire(random.uniform(-MU, 2 * MU), *place, random.uniform(1, 4)))
    return tuple(parts)
