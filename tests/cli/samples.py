"""The scans that the tests share, in memory and on disk."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import tifffile

from phantoms import PHANTOM
from program import write_ini
from projector import Array, Geometry, Phantom, project, turn

BASE = Geometry()

# The same field of view in few pixels and views, for tests of files and options.
SMALL = Geometry(columns=32, rows=20, angles=turn(24), pitch=(3.0, 3.0))

WHITE = 60000


@lru_cache(maxsize=16)
def views_of(geometry: Geometry, phantom: Phantom = PHANTOM) -> Array:
    views = project(phantom, geometry)
    views.flags.writeable = False
    return views


def counts(views: Array, white: float | Array = WHITE, dtype: str = "uint16") -> Array:
    exact = white * np.exp(-views)
    return np.asarray(exact if dtype.startswith("float") else np.rint(exact)).astype(dtype)


def write_series(folder: Path, images: Array, name: str = "view_{:04}.tif") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(images):
        tifffile.imwrite(folder / name.format(index), image)


def describe(path: Path, projections: str, **changes: object) -> Path:
    """Writes a scan.ini for SMALL. A change to None leaves that key out."""
    options = {**SMALL.options(), "arc": 360, "white_level": WHITE, **changes}
    stated = {name: value for name, value in options.items() if value is not None}
    return write_ini(path, projections=projections, **stated)
