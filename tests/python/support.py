"""A ball off the axis, whose line integrals are worked out here from docs/geometry.md."""

import numpy as np

VIEWS, ROWS, COLUMNS = 48, 24, 32
SOD, SDD = 80.0, 160.0
CENTRE, RADIUS, VALUE = np.array([2.0, -1.5, 1.0]), 3.0, 0.05
ANGLES = np.arange(VIEWS) * 360 / VIEWS
PLACES = {"angles": ANGLES, "sod": SOD, "sdd": SDD, "pixel_size": 1}
GEOMETRY = {**PLACES, "input_kind": "attenuation"}
DETECTOR = {**PLACES, "columns": COLUMNS, "rows": ROWS}
SHAPE = (ROWS, COLUMNS, COLUMNS)


def integrals(source, pixels, centre=CENTRE, radius=RADIUS):
    ray = pixels - source
    ray /= np.linalg.norm(ray, axis=-1, keepdims=True)
    miss = np.linalg.norm(np.cross(centre - source, ray), axis=-1)
    return (2 * VALUE * np.sqrt((radius**2 - miss**2).clip(0))).astype(np.float32)


def ball_views():
    t = np.radians(ANGLES)[:, None, None]
    outward = np.stack([np.sin(t), -np.cos(t), 0 * t], -1)
    across = np.stack([np.cos(t), np.sin(t), 0 * t], -1)
    a = (np.arange(COLUMNS) - (COLUMNS - 1) / 2)[:, None]
    b = ((ROWS - 1) / 2 - np.arange(ROWS))[:, None, None]
    return integrals(SOD * outward, (SOD - SDD) * outward + a * across + b * np.array([0, 0, 1]))


def distances(shape=SHAPE, voxel=(0.5, 0.5, 0.5), offset=(0, 0, 0)):
    """Of each voxel from the ball's centre. `voxel` and `offset` are x, y, z."""
    z, y, x = (np.arange(n) - (n - 1) / 2 for n in shape)
    axes = x, y[:, None], z[:, None, None]
    return np.sqrt(sum((axes[i] * voxel[i] + offset[i] - CENTRE[i]) ** 2 for i in range(3)))


def assert_is_ball(volume, away=None):
    away = distances() if away is None else away
    assert volume.shape == away.shape
    assert np.abs(volume[away < RADIUS - 1] / VALUE - 1).max() < 0.05
    assert np.abs(volume[(away > RADIUS + 1) & (away < RADIUS + 2)]).mean() < 0.03 * VALUE


def difference(found, wanted):
    return np.linalg.norm(np.subtract(found, wanted, dtype=np.float64)) / np.linalg.norm(wanted)


def noise(shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)
