"""Seeded scans of plates, tubes, rods and foams, projected exactly in the frame of
docs/geometry.md. Lengths are in pixels as seen at the axis."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
MAGNIFICATION = 2


class Solid(NamedTuple):
    """A box, an elliptic cylinder along z, or a ball. Where solids overlap, their values add."""

    shape: Literal["box", "cylinder", "ball"]
    value: float
    place: tuple[float, float, float]
    radii: tuple[float, float]  # along its own x and y
    angle: float = 0  # radians about z


class Orbit(NamedTuple):
    name: str
    parallel: bool
    arc: float
    offset: bool = False


SAMPLES = ("plate", "tube", "rod", "foam")
ORBITS = (
    Orbit("parallel 180°", True, 180),
    Orbit("cone 215°", False, 215),
    Orbit("cone 360°", False, 360),
    Orbit("parallel 360°", True, 360),
    Orbit("cone 180°", False, 180),
    Orbit("parallel 215°", True, 215),
    Orbit("cone 360°, offset", False, 360, offset=True),
    Orbit("parallel 360°, offset", True, 360, offset=True),
    Orbit("parallel 180°", True, 180),  # these two are the hardest of the usual ones
    Orbit("cone 215°", False, 215),
)


@dataclass(frozen=True)
class Scan:
    seed: int
    sample: str
    path: Orbit
    solids: tuple[Solid, ...]
    views: int
    rows: int
    columns: int
    center: float
    tilt: float = 0  # degrees
    sod: float = 400
    photons: int = 0  # in a pixel of air; 0 for no noise
    rays: int = 1  # across a pixel, whose line integrals are averaged
    truncated: bool = False
    flawed: bool = False  # by beam hardening, stripes and a flickering tube

    def options(self) -> dict[str, object]:
        """What the program is told: all but the centre and the tilt."""
        cone = {"sod": self.sod, "sdd": MAGNIFICATION * self.sod, "pixel-size": MAGNIFICATION}
        beam = {"beam": "parallel"} if self.path.parallel else cone
        return {**beam, "arc": self.path.arc, "input-kind": "attenuation"}

    def __str__(self) -> str:
        return (
            f"{self.seed} {'truncated ' * self.truncated}{self.sample}, {self.path.name}, "
            f"{self.views}x{self.rows}x{self.columns}, {self.photons or 'endless'} photons"
            f"{', flawed' * self.flawed}"
        )


def draw_solids(rng: np.random.Generator, sample: str, radius: float, rows: int) -> list[Solid]:
    """A sample within that radius of the axis. One in four is centred on it."""
    away = 0 if rng.random() < 0.25 else radius * rng.uniform(0.02, 0.45)
    bearing, angle = rng.uniform(0, 2 * np.pi, 2)
    if rng.random() < 0.4:  # people mount samples square to the beam
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.02)
    x, y, size = away * np.cos(bearing), away * np.sin(bearing), radius - away
    value = rng.uniform(0.5, 2.5) / (2 * size)
    shape: Literal["box", "cylinder"] = "cylinder"
    grains = int(rng.choice([0, 2, 5]))
    if sample == "plate":
        shape = "box" if rng.random() < 0.5 else "cylinder"
        radii = (size, size * rng.uniform(0.03, 0.2))
    else:
        size *= rng.uniform(0.3, 1) if sample == "rod" else 1
        radii = (size, size * (1 if rng.random() < 0.5 else rng.uniform(0.7, 1)))
    solids = [Solid(shape, value, (x, y, 0), radii, angle)]
    wall = rng.uniform(0.05, 0.3)
    if sample == "tube":
        bore = (radii[0] * (1 - wall), radii[1] * (1 - wall))
        solids.append(Solid(shape, -value, (x, y, 0), bore, angle))
    for _ in range(200 if sample == "foam" else grains):
        depth = 1 - wall / 2 if sample == "tube" else 0.85 * np.sqrt(rng.random())
        spot = depth * np.exp(2j * np.pi * rng.random())
        spot = (radii[0] * spot.real + 1j * radii[1] * spot.imag) * np.exp(1j * angle)
        place = (x + spot.real, y + spot.imag, rng.uniform(-rows / 2, rows / 2))
        width = rng.uniform(1.5, 5) if sample == "foam" else rng.uniform(1, 2.5)
        balls = [solid for solid in solids if solid.shape == "ball"]
        gaps = (np.linalg.norm(np.subtract(place, b.place)) - b.radii[0] for b in balls)
        if len(balls) < 60 and all(gap > width for gap in gaps):
            filling = -value if sample == "foam" else 2 * value
            solids.append(Solid("ball", filling, place, (width, width)))
    return solids


def draw_scan(seed: int) -> Scan:
    """Any 40 seeds in a row pair every sample with every orbit."""
    rng = np.random.default_rng(seed)
    sample, path = SAMPLES[seed % 4], ORBITS[seed // 4 % len(ORBITS)]
    columns, rows = int(rng.choice([96, 128, 160])), int(rng.choice([8, 16, 24]))
    share = (
        rng.choice([-1, 1]) * rng.uniform(0.25, 0.4) if path.offset else rng.uniform(-0.08, 0.08)
    )
    field = columns * (0.5 + abs(share) if path.offset else 0.5 - abs(share))
    truncated = rng.random() < 0.2
    radius = field * (rng.uniform(1.1, 1.5) if truncated else rng.uniform(0.55, 0.92))
    return Scan(
        seed,
        sample,
        path,
        tuple(draw_solids(rng, sample, radius, rows)),
        views=int(rng.choice([90, 120, 180])),
        rows=rows,
        columns=columns,
        center=(columns - 1) / 2 + share * columns,
        tilt=float(rng.choice([0, rng.uniform(-1, 1)])),
        sod=columns * rng.uniform(2, 6),
        photons=int(rng.choice([0, 40000, 40000, 5000])),
        rays=int(rng.choice([1, 2])),
        truncated=truncated,
        flawed=rng.random() < 0.25,
    )


def prism_lengths(solid: Solid, start: Array, step: Array) -> Array:
    """The range of t over which start + t step is inside. Points of the plane are complex."""
    turn = np.exp(-1j * solid.angle)
    start, step = (start - complex(*solid.place[:2])) * turn, step * turn
    x, y = start.real / solid.radii[0], start.imag / solid.radii[1]
    dx, dy = step.real / solid.radii[0], step.imag / solid.radii[1]
    if solid.shape == "cylinder":
        a = dx * dx + dy * dy
        return np.asarray(2 * np.sqrt(np.maximum(a - (x * dy - y * dx) ** 2, 0)) / a)
    dx, dy = (np.where(d == 0, 1e-30, d) for d in (dx, dy))
    enter = np.maximum(-x / dx - 1 / abs(dx), -y / dy - 1 / abs(dy))
    return np.asarray(np.maximum(np.minimum(1 / abs(dx) - x / dx, 1 / abs(dy) - y / dy) - enter, 0))


def project(scan: Scan, angles: Array) -> Array:
    """Line integrals, [view][row][column], at these angles in degrees."""
    a = (np.arange(scan.columns * scan.rays) + 0.5) / scan.rays - 0.5 - scan.center
    b = ((scan.rows - 1) / 2 - np.arange(scan.rows))[:, None]
    cos, sin = np.cos(np.radians(scan.tilt)), np.sin(np.radians(scan.tilt))
    across, along = a * cos - b * sin, a * sin + b * cos
    # A ray passes (across, 0, along) in the view's frame, in the unit direction (u, v, w).
    spread = 0 if scan.path.parallel else 1 / scan.sod
    v = 1 / np.sqrt(1 + (across**2 + along**2) * spread**2)
    u, w = across * spread * v, along * spread * v
    turns = np.exp(1j * np.radians(angles))[:, None, None]
    views = np.zeros((len(angles), *across.shape))
    for solid in scan.solids:
        if solid.shape != "ball":
            views += solid.value * prism_lengths(solid, across * turns, (u + 1j * v) * turns)
            continue
        # Only the rays near a ball's image are traced.
        seen, z, radius = complex(*solid.place[:2]) / turns, solid.place[2], solid.radii[0]
        scale = 1 / (1 + seen.imag * spread)
        rows = np.flatnonzero(
            (abs(along - z) < (radius + 1) * scale.max() + abs(z) / 2).any(axis=1)
        )
        count = min(int(2 * (1.1 * radius * scale.max() + 2) * scan.rays), len(a))
        first = np.searchsorted(a, seen.real * scale) - count // 2
        at = (rows[:, None], np.clip(first, 0, len(a) - count) + np.arange(count))
        x, y, z_ = seen.real - across[at], seen.imag, z - along[at]
        miss = x * x + y * y + z_ * z_ - (x * u[at] + y * v[at] + z_ * w[at]) ** 2
        chord = 2 * np.sqrt(np.maximum(radius**2 - miss, 0))
        views[(np.arange(len(angles))[:, None, None], *at)] += solid.value * chord
    return np.asarray(views.reshape(len(angles), scan.rows, scan.columns, scan.rays).mean(axis=3))


def expose(scan: Scan, angles: Array | None = None) -> Array:
    """The views with their photons' noise. The angles default to even steps along the arc."""
    views = project(
        scan, np.arange(scan.views) * scan.path.arc / scan.views if angles is None else angles
    )
    rng = np.random.default_rng([scan.seed, 1])
    if scan.flawed:
        views = 5 * np.log1p(views / 5) + rng.normal(0, 0.005, scan.columns)
        views += rng.normal(0, 0.02, (len(views), 1, 1))
    if scan.photons:
        counts = rng.poisson(scan.photons * np.exp(-views))
        views = -np.log(np.maximum(counts, 1) / scan.photons)
    return views.astype(np.float32)
