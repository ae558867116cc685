"""The scans that the benchmarks reconstruct, and the phantom in them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

# Value, centre and radii, with the volume's width as the unit, so that counts get through at any
# size; degrees about z. No flip or transposition maps this phantom onto itself, so a wrongly
# oriented volume fails its check.
PHANTOM = (
    (3.0, 0.00, 0.00, 0.00, 0.42, 0.36, 0.40, 20.0),
    (3.0, 0.17, 0.08, 0.06, 0.11, 0.15, 0.20, -30.0),
    (-1.8, -0.16, -0.10, -0.07, 0.13, 0.08, 0.18, 50.0),
    (1.5, -0.08, 0.18, 0.10, 0.06, 0.06, 0.12, 0.0),
)


@dataclass(frozen=True)
class Scan:
    """A scan at magnification 2 on a square detector of 1 mm pixels, and a cubic volume."""

    voxels: int
    pixels: int
    views: int
    tilt: float = 0.0
    column_shift: float = 0.0
    row_shift: float = 0.0
    arc: float = 360.0

    @property
    def width(self) -> float:
        """The edge of the volume in mm: the detector, as seen at the axis."""
        return self.pixels / 2

    @property
    def voxel_size(self) -> float:
        return self.width / self.voxels

    @property
    def sod(self) -> float:
        return 2.34 * self.width

    @property
    def sdd(self) -> float:
        return 2 * self.sod

    @property
    def center(self) -> float:
        return (self.pixels - 1) / 2 + self.column_shift

    @property
    def center_row(self) -> float:
        return (self.pixels - 1) / 2 + self.row_shift

    @property
    def upright(self) -> bool:
        return self.tilt == self.column_shift == self.row_shift == 0

    @property
    def angles(self) -> Doubles:
        """Of each view, in degrees."""
        return np.linspace(0.0, self.arc, self.views, endpoint=False, dtype=np.float64)

    def __str__(self) -> str:
        return (
            f"{self.voxels}^3 from {self.views} views of {self.pixels}^2, arc {self.arc:g}, "
            f"tilt {self.tilt:g}, center {self.center:g}, center-row {self.center_row:g}"
        )

    def tilted(self, column_shift: float, row_shift: float) -> "Scan":
        """The same job as a real bench would take it, with none of the ideal scan's symmetries."""
        return replace(
            self, views=self.views + 1, tilt=0.7, column_shift=column_shift, row_shift=row_shift
        )

    def short(self, degrees: float) -> "Scan":
        """The first views of a full turn, which cover that arc."""
        views = math.ceil(self.views * degrees / 360)
        return replace(self, views=views, arc=360 * views / self.views)

    def full_turn(self) -> "Scan":
        return replace(self, views=round(self.views * 360 / self.arc), arc=360.0)

    def shrunk(self, factor: int) -> "Scan":
        """A full turn that many times smaller each way. An odd number of views stays odd."""
        views = self.views // factor // 2 * 2 + self.views % 2
        shifts = self.column_shift / factor, self.row_shift / factor
        return Scan(self.voxels // factor, self.pixels // factor, views, self.tilt, *shifts)

    def detector(self) -> dict[str, object]:
        """The shape of the views, as Voxcone's options."""
        return {"views": self.views, "columns": self.pixels, "rows": self.pixels}

    def options(self) -> dict[str, object]:
        """The geometry and the volume, as Voxcone's options."""
        return {
            "sod": self.sod,
            "sdd": self.sdd,
            "pixel-size": 1,
            "arc": self.arc,
            "center": self.center,
            "center-row": self.center_row,
            "tilt": self.tilt,
            "voxel-size": self.voxel_size,
            "size": self.voxels,
        }

    def phantom(self) -> str:
        """The text of a phantom file."""
        width = self.width
        rows = ((row[0] / width, *(width * x for x in row[1:7]), row[7]) for row in PHANTOM)
        return "".join(" ".join(map(str, row)) + "\n" for row in rows)

    def frames(self) -> tuple[Doubles, Doubles, Doubles]:
        """Unit vectors of each view: along the central ray, along a row, and up a column."""
        turn, tilt = np.radians(self.angles), np.radians(self.tilt)
        ray = np.stack([-np.sin(turn), np.cos(turn), 0 * turn], axis=1)
        across = np.stack([np.cos(turn), np.sin(turn), 0 * turn], axis=1)
        axis = np.array([0.0, 0.0, 1.0])
        right = np.cos(tilt) * across + np.sin(tilt) * axis
        up = np.cos(tilt) * axis - np.sin(tilt) * across
        return ray, right, up


JOBS = {"A": Scan(512, 512, 720), "B": Scan(1024, 1024, 1440), "C": Scan(2048, 2048, 2880)}
CPU_JOB = Scan(256, 384, 360)
