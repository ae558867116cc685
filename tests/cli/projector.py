"""Exact projections of ellipsoids in float64, from the documented conventions alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Triple = tuple[float, float, float]


class Ellipsoid(NamedTuple):
    value: float  # 1/mm; where ellipsoids overlap, their values add
    centre: Triple
    radii: Triple
    angle: float = 0.0  # degrees about z, counter-clockwise

    def to_unit_ball(self) -> Array:
        """The matrix that takes a vector from the centre to one in a ball of radius 1."""
        cos, sin = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return np.asarray(turn / np.array(self.radii)[:, None])

    def line(self) -> str:
        """As a phantom file states it."""
        return " ".join(map(str, (self.value, *self.centre, *self.radii, self.angle)))


Phantom = tuple[Ellipsoid, ...]


def turn(views: int, arc: float = 360.0, start: float = 0.0) -> tuple[float, ...]:
    """Even angles that stop one step short of the end of the arc."""
    return tuple(start + arc * view / views for view in range(views))


FULL_TURN = turn(180)


@dataclass(frozen=True)
class Geometry:
    """The defaults give voxels of 0.5 mm in a box of 48 x 48 x 32 mm."""

    columns: int = 96
    rows: int = 64
    angles: tuple[float, ...] = FULL_TURN
    sod: float = 200.0
    sdd: float = 400.0
    pitch: tuple[float, float] = (1.0, 1.0)  # from column to column, from row to row
    column_shift: float = 0.0  # of the central ray from the detector's middle, in pixels
    row_shift: float = 0.0
    tilt: float = 0.0
    axis_shift: float = 0.0
    parallel: bool = False  # then the distances mean nothing
    lean: float = 0.0  # degrees by which the top of the axis leans toward the source
    feed: float = 0.0  # the rise in a turn; the angles must be unwrapped
    curved: bool = False
    lifts: tuple[float, ...] = ()  # a further rise for each view, which only vectors() tells

    @property
    def center(self) -> float:
        return (self.columns - 1) / 2 + self.column_shift

    @property
    def center_row(self) -> float:
        return (self.rows - 1) / 2 + self.row_shift

    def options(self) -> dict[str, Any]:
        """All but the angles, as the program's options."""
        return {
            **({"beam": "parallel"} if self.parallel else {"sod": self.sod, "sdd": self.sdd}),
            "pixel_size": self.pitch,
            "center": self.center,
            "center_row": self.center_row,
            "tilt": self.tilt,
            **({"axis_shift": self.axis_shift} if self.axis_shift else {}),
            **({"axis_lean": self.lean} if self.lean else {}),
            **({"feed": self.feed} if self.feed else {}),
            **({"detector": "curved"} if self.curved else {}),
        }

    def pixels(self) -> tuple[Array, Array]:
        """How far each pixel, [row][column], lies across the axis and along it."""
        a = (np.arange(self.columns) - self.center) * self.pitch[0]
        a = self.sdd * np.sin(a / self.sdd) if self.curved else a
        b = (self.center_row - np.arange(self.rows))[:, None] * self.pitch[1]
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        return a * cos - b * sin, a * sin + b * cos

    def depths(self) -> Array:
        """How far each column lies from the source, along the central ray."""
        a = (np.arange(self.columns) - self.center) * self.pitch[0]
        return self.sdd * (np.cos(a / self.sdd) if self.curved else np.ones_like(a))

    def rises(self) -> Array:
        """How far each view's source and detector are above the circle."""
        angles = np.array(self.angles)
        rises = self.feed * (angles - (angles[0] + angles[-1]) / 2) / 360
        return np.asarray(rises + (self.lifts or 0))

    def vectors(self) -> Array:
        """Each view's source (or ray), its detector's middle, and its steps to the next column and
        row. A curved detector is given unrolled."""
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        column = self.pitch[0] * np.array([cos, 0, sin])
        row = self.pitch[1] * np.array([sin, 0, -cos])
        source = [0, 1, 0] if self.parallel else [-self.axis_shift, -self.sod, 0]
        central = np.array([-self.axis_shift, 0 if self.parallel else self.sdd - self.sod, 0])
        middle = central - self.column_shift * column - self.row_shift * row
        bench = np.array([source, middle, column, row])
        vectors = np.stack([bench @ frame(angle, self.lean) for angle in self.angles])
        vectors[:, int(self.parallel) : 2, 2] += self.rises()[:, None]
        return vectors.reshape(-1, 12)


def frame(angle: float, lean: float = 0.0) -> Array:
    """Rows: the unit vectors across the axis, along the central ray, and up the axis's image."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    run, rise = np.cos(np.radians(lean)), np.sin(np.radians(lean))
    return np.array([[cos, sin, 0], [-sin * run, cos * run, -rise], [-sin * rise, cos * rise, run]])


def project(phantom: Phantom, geometry: Geometry) -> Array:
    """Line integrals to the pixels' centres, [view][row][column]."""
    across, along = geometry.pixels()
    rays = np.stack(np.broadcast_arrays(across, geometry.depths(), along)).reshape(3, -1)
    sources = np.array([[0], [-geometry.sod], [0]])
    if geometry.parallel:
        sources, rays = rays * [[1], [0], [1]], rays * [[0], [1], [0]]
    sources = sources - [[geometry.axis_shift], [0], [0]]
    rays /= np.linalg.norm(rays, axis=0)
    views = np.zeros((len(geometry.angles), rays.shape[1]))
    for ellipsoid in phantom:
        matrix = ellipsoid.to_unit_ball()
        for view, angle, rise in zip(views, geometry.angles, geometry.rises(), strict=True):
            axes = frame(angle, geometry.lean)
            centre = np.array(ellipsoid.centre) - [0, 0, rise]
            start = matrix @ (axes.T @ sources - centre[:, None])
            step = matrix @ axes.T @ rays
            # The chord is the distance between the roots of |start + t step| = 1.
            a, b = np.einsum("ij,ij->j", step, step), np.sum(start * step, axis=0)
            c = np.sum(start * start, axis=0) - 1
            view += 2 * ellipsoid.value * np.sqrt(np.maximum(b * b - a * c, 0)) / a
    return views.reshape(-1, geometry.rows, geometry.columns)


def sample(phantom: Phantom, axes: Sequence[Array]) -> Array:
    """The phantom at the points of a grid, [z][y][x], given its x, y and z coordinates."""
    z, y, x = np.meshgrid(axes[2], axes[1], axes[0], indexing="ij")
    points = np.stack([x, y, z], axis=-1)
    values = np.zeros(x.shape)
    for ellipsoid in phantom:
        unit = (points - ellipsoid.centre) @ ellipsoid.to_unit_ball().T
        values += ellipsoid.value * (np.sum(unit * unit, axis=-1) <= 1)
    return values
