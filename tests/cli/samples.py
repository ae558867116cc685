"""The scans that the tests share, in memory and on disk."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
import pytest
import tifffile

from phantoms import PHANTOM
from program import Program, write_ini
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


def measured(name: str) -> Path:
    """A file or folder among the measured samples. Skips the test if there are none."""
    data = os.environ.get("VOXCONE_TEST_DATA")
    if not data:
        pytest.skip("VOXCONE_TEST_DATA is not set")
    return Path(data).resolve() / name


def exposures(geometry: Geometry = SMALL) -> tuple[Array, Array, Array]:
    """Views, flats and darks, such that leaving out any one frame changes the volume."""
    generator = np.random.default_rng(1)
    shape = (geometry.rows, geometry.columns)
    flats = generator.integers(40000, 50000, (3, *shape)).astype(np.uint16)
    darks = generator.integers(1000, 3000, (2, *shape)).astype(np.uint16)
    dark = darks.mean(axis=0)
    views = dark + counts(views_of(geometry), flats.mean(axis=0) - dark)
    return views.astype(np.uint16), flats, darks


def corrected(voxcone: Program, geometry: Geometry = SMALL) -> Array:
    """The volume of those exposures, from NPY files that are then removed."""
    views, flats, darks = exposures(geometry)
    np.save(voxcone.folder / "flats.npy", flats)
    np.save(voxcone.folder / "darks.npy", darks)
    volume = voxcone.volume_of(views, geometry, flat="flats.npy", dark="darks.npy")
    for name in ("views.npy", "flats.npy", "darks.npy", "angles.txt"):
        (voxcone.folder / name).unlink()
    return volume.data
