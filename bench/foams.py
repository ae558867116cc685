"""Noisy scans of balls, with their truth. The views are exact line integrals, so no engine meets
its own projector. Lengths are in voxels, and the geometry is job B's, scaled."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SUBPIXELS = (-0.25, 0.25)


@dataclass(frozen=True)
class Ball:
    """A smooth one falls from `value` at its centre as (1 - r² / radius²)²."""

    centre: tuple[float, ...]
    radius: float
    value: float
    smooth: bool = False


def foam(side: int, seed: int = 1) -> list[Ball]:
    """One large ball, with 400 holes and dense grains that do not touch."""
    random, value = np.random.default_rng(seed), 2 / side
    places: Array = np.zeros((0, 3))
    radii: Array = np.zeros(0)
    balls = [Ball((0, 0, 0), 0.4 * side, value)]
    while len(radii) < 400:
        radius = side * (0.004 + 0.05 * random.random() ** 3)
        at = random.uniform(-0.4 * side, 0.4 * side, 3)
        apart = np.linalg.norm(places - at, axis=1) > radius + radii + 1
        if np.linalg.norm(at) + radius < 0.39 * side and apart.all():
            places, radii = np.vstack([places, at]), np.append(radii, radius)
            balls.append(Ball(tuple(at), radius, random.choice([-1, -1, 0.3, 1]) * value))
    return balls


def gradients(side: int, seed: int = 1) -> list[Ball]:
    """One large ball, whose density swells and sinks smoothly."""
    random, value = np.random.default_rng(seed), 2 / side
    balls = [Ball((0, 0, 0), 0.4 * side, 0.6 * value), Ball((0, 0, 0), 0.4 * side, value, True)]
    for _ in range(12):
        radius, way = side * random.uniform(0.08, 0.2), random.normal(size=3)
        at = way / np.linalg.norm(way) * (0.39 * side - radius) * random.uniform(0.5, 1)
        balls.append(Ball(tuple(at), radius, random.choice([-0.4, 0.8]) * value, True))
    return balls


def source_distance(side: int) -> float:
    return 2400 * side / 1024


def window(middle: float, half: float, side: int) -> slice:
    at = middle + (side - 1) / 2
    return slice(max(int(at - half) - 1, 0), max(int(at + half) + 3, 0))


def integrals(balls: list[Ball], side: int, views: int) -> Array:
    """Each pixel is the mean of four rays. The detector is taken to be at the axis."""
    sod, axis = source_distance(side), np.arange(side) - (side - 1) / 2
    result = np.zeros((views, side, side), np.float32)
    across = (axis + np.array(SUBPIXELS)[:, None])[None, :, None, :]
    upward = (-axis + np.array(SUBPIXELS)[:, None])[:, None, :, None]

    def project(view: Array, angle: float) -> None:
        sine, cosine = np.sin(angle), np.cos(angle)
        for ball in balls:
            x, y, z = ball.centre
            x, y = x * cosine + y * sine, y * cosine - x * sine + sod
            half = 1.1 * ball.radius * sod / y
            rows, columns = window(-z * sod / y, half, side), window(x * sod / y, half, side)
            a, h = across[..., columns], upward[:, :, rows]
            miss = x * x + y * y + z * z - (x * a + y * sod + z * h) ** 2 / (a * a + h * h + sod**2)
            inside = np.maximum(1 - miss / ball.radius**2, 0)
            chords = 2 * np.sqrt(inside) * (8 / 15 * inside**2 if ball.smooth else 1)
            view[rows, columns] += ball.value * ball.radius * chords.mean(axis=(0, 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(project, result, np.arange(views) * 2 * np.pi / views))
    return result


def counts(lines: Array, photons: float) -> Array:
    return np.random.default_rng(1).poisson(photons * np.exp(-lines)).astype(np.uint16)


def truth(balls: list[Ball], side: int) -> Array:
    """An edge is a ramp, one voxel wide."""
    axis = (np.arange(side) - (side - 1) / 2).astype(np.float32)
    result = np.zeros((side, side, side), np.float32)
    for ball in balls:
        spans = [window(at, ball.radius + 1, side) for at in ball.centre]
        x, y, z = ((axis[span] - at) ** 2 for span, at in zip(spans, ball.centre, strict=True))
        square = x + y[:, None] + z[:, None, None]
        if ball.smooth:
            share = np.maximum(1 - square / ball.radius**2, 0) ** 2
        else:
            share = np.clip(ball.radius + 0.5 - np.sqrt(square), 0, 1)
        result[spans[2], spans[1], spans[0]] += ball.value * share
    return result


def options(side: int, photons: float) -> dict[str, Any]:
    sod = source_distance(side)
    scan = {"sod": sod, "sdd": 2 * sod, "arc": 360, "pixel_size": 2, "white_level": photons}
    return scan | {"size": side, "voxel_size": 1, "center": (side - 1) / 2, "tilt": 0}


def error(volume: Array, expected: Array) -> float:
    """Relative L2."""
    squares = [
        (np.square(a - b).sum(), np.square(b).sum()) for a, b in zip(volume, expected, strict=True)
    ]
    wrong, whole = (sum(map(float, each)) for each in zip(*squares, strict=True))
    return float(np.sqrt(wrong / whole))
