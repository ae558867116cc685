"""A body with grains in a wide cone, and its exact views with photon noise."""

import numpy as np

from projector import Array, Ellipsoid, Geometry, Phantom, frame, project, turn

# The cone opens by 17 degrees to each side, and sees 64 mm of the axis.
WIDE = Geometry(128, 128, turn(120), sod=104.7, sdd=209.4)
WHITE = 20000


def grainy(seed: int, height: float = 22, count: int = 60, body: float = 0.02) -> Phantom:
    """The body, which is `height` mm high on each side of its middle, and then its grains."""
    generator = np.random.default_rng(seed)
    radii = (generator.uniform(19, 24), generator.uniform(16, 20), height)
    whole = Ellipsoid(body, (*generator.uniform(-2, 2, 2), 0), radii, generator.uniform(0, 180))
    places = generator.uniform(-1, 1, (8 * count, 3)) * (24, 24, min(height, 60))
    inside = places[np.linalg.norm(places @ whole.to_unit_ball().T, axis=1) < 0.85][:count]
    return whole, *(
        Ellipsoid(generator.choice([-body, 0.03, 0.05]), tuple(place + whole.centre), (size,) * 3)
        for place, size in zip(inside, generator.uniform(0.7, 2, len(inside)), strict=True)
    )


def project_balls(balls: Phantom, geometry: Geometry) -> Array:
    """As `project`, but each ball is traced only near its shadow."""
    across, along = geometry.pixels()
    rays = np.stack(np.broadcast_arrays(across, geometry.depths(), along), axis=-1)
    sources = np.broadcast_to([0, -geometry.sod, 0], rays.shape)
    if geometry.parallel:
        sources, rays = rays * [1, 0, 1], rays * [0, 1, 0]
    sources = sources - [geometry.axis_shift, 0, 0]
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    frames = np.array([frame(angle, geometry.lean) for angle in geometry.angles])
    views = np.zeros((len(frames), geometry.rows, geometry.columns))

    def gaps(centres: Array, rows: Array, columns: Array) -> Array:
        """The squared distances of some rays of each view from its centre."""
        to = centres[:, None, None] - sources[rows, columns]
        lengths = np.einsum("...i,...i", to, rays[rows, columns])
        return np.asarray(np.einsum("...i,...i", to, to) - lengths**2)

    for ball in balls:
        centres = np.einsum(
            "vij,vj->vi", frames, ball.centre - np.outer(geometry.rises(), [0, 0, 1])
        )
        depths = centres[:, 1] + geometry.sod
        scales = np.ones(len(frames)) if geometry.parallel else geometry.sdd / depths
        u, v = (centres[:, 0] + geometry.axis_shift) * scales, centres[:, 2] * scales
        if geometry.curved:
            fan = np.arctan(u / geometry.sdd)
            u, v = geometry.sdd * fan, v * np.cos(fan)
        spots = (u + 1j * v) * np.exp(-1j * np.radians(geometry.tilt))
        reach = int(1.25 * ball.radii[0] * scales.max() / min(geometry.pitch)) + 2
        near = np.arange(-reach, reach + 1)
        rows = np.rint(geometry.center_row - spots.imag / geometry.pitch[1]).astype(int)
        columns = np.rint(geometry.center + spots.real / geometry.pitch[0]).astype(int)
        rows = np.clip(rows[:, None, None] + near[:, None], 0, geometry.rows - 1)
        columns = np.clip(columns[:, None, None] + near, 0, geometry.columns - 1)
        chords = 2 * np.sqrt(np.maximum(ball.radii[0] ** 2 - gaps(centres, rows, columns), 0))
        # A pixel that the clipping repeats is still added to only once.
        views[np.arange(len(frames))[:, None, None], rows, columns] += ball.value * chords
    return views


def exact(phantom: Phantom, geometry: Geometry) -> Array:
    balls = tuple(part for part in phantom if len(set(part.radii)) == 1)
    others = tuple(part for part in phantom if len(set(part.radii)) > 1)
    return project(others, geometry) + project_balls(balls, geometry)


def photons(views: Array, seed: int, white: float = WHITE) -> Array:
    return np.random.default_rng(seed).poisson(white * np.exp(-views)).astype(np.uint16)
