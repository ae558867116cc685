"""Voxcone, ASTRA and LEAP behind one interface, from host memory to host memory.

Making an engine loads it and lays out its views. Only `run` is timed, and it does everything else:
geometry, planning, device memory, copies and clean-up.
"""

import importlib
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol
from unittest.mock import patch

import numpy as np

from library import Library
from scans import Floats, Scan


class Engine(Protocol):
    def run(self, volume: Floats) -> tuple[Floats, str]:
        """Fills `volume`. Returns a view of it in Voxcone's frame, and a remark for the log."""


class Voxcone:
    def __init__(
        self, scan: Scan, views: Floats, library: Library, options: Mapping[str, object]
    ) -> None:
        self._library = library
        self._options = {**scan.options(), "input-kind": "attenuation", **options}
        self._views = views

    def run(self, volume: Floats) -> tuple[Floats, str]:
        stages = self._library.reconstruct(self._options, self._views, volume)
        return volume, ", ".join(f"{stage} {seconds:.3f}" for stage, seconds in stages.items())


class Astra:
    """ASTRA has Voxcone's frame. Its views are [row][view][column], with row 0 at the bottom."""

    def __init__(self, scan: Scan, views: Floats) -> None:
        self._astra = importlib.import_module("astra")
        if not self._astra.use_cuda():
            raise RuntimeError("ASTRA finds no GPU")
        self._scan = scan
        self._views = np.empty((scan.pixels, scan.views, scan.pixels), np.float32)
        with ThreadPoolExecutor() as pool:
            list(pool.map(np.copyto, self._views, views.swapaxes(0, 1)[::-1]))

    def run(self, volume: Floats) -> tuple[Floats, str]:
        astra, count, half = self._astra, self._scan.voxels, self._scan.width / 2
        box = astra.create_vol_geom(count, count, count, *(-half, half) * 3)
        config = astra.astra_dict("FDK_CUDA")
        config["ProjectionDataId"] = astra.data3d.link("-sino", self._geometry(), self._views)
        config["ReconstructionDataId"] = astra.data3d.link("-vol", box, volume)
        algorithm = astra.algorithm.create(config)
        astra.algorithm.run(algorithm)
        astra.algorithm.delete(algorithm)
        astra.data3d.delete([config["ProjectionDataId"], config["ReconstructionDataId"]])
        return volume, f"version {astra.__version__}"

    def _geometry(self) -> object:
        scan, create = self._scan, self._astra.create_proj_geom
        behind = scan.sdd - scan.sod
        if scan.upright:
            angles = np.radians(scan.angles)
            return create("cone", 1.0, 1.0, scan.pixels, scan.pixels, angles, scan.sod, behind)
        ray, right, up = scan.frames()
        middle = behind * ray - scan.column_shift * right + scan.row_shift * up
        vectors = np.hstack([-scan.sod * ray, middle, right, up])
        return create("cone_vec", scan.pixels, scan.pixels, vectors)


def leap_model() -> Any:
    """LEAP's one object, from a conda environment or from its packages unpacked on PYTHONPATH."""
    # LEAP imports PyTorch if it can, which takes seconds and is of no use with NumPy arrays.
    modules: dict[str, Any] = sys.modules
    modules["torch"] = None
    try:
        leap = importlib.import_module("leapctype")
    finally:
        del modules["torch"]
    # conda-forge's build looks for its library only under sys.prefix.
    folder = Path(str(leap.__file__)).parent
    unpacked = (folder / "lib" / "libleapct.so").exists()
    with patch.object(sys, "prefix", str(folder) if unpacked else sys.prefix):
        return leap.tomographicModels()


class Leap:
    """LEAP, with its faster, voxel-driven backprojector and the Ram-Lak filter.

    Its rows grow upward. Given Voxcone's views as they are, it sees the scan mirrored in z: the
    tilt changes sign and the volume comes out upside down.
    """

    RAM_LAK = 12

    def __init__(self, scan: Scan, views: Floats, *, gpu: bool) -> None:
        self._model = leap_model()
        if gpu and self._model.number_of_gpus() < 1:
            raise RuntimeError("LEAP finds no GPU")
        self._model.set_gpu(0 if gpu else -1)
        self._scan = scan
        self._views = views

    def run(self, volume: Floats) -> tuple[Floats, str]:
        scan, model = self._scan, self._model
        accepted = model.set_conebeam(
            numAngles=scan.views,
            numRows=scan.pixels,
            numCols=scan.pixels,
            pixelHeight=1.0,
            pixelWidth=1.0,
            centerRow=scan.center_row,
            centerCol=scan.center,
            phis=scan.angles.astype(np.float32),
            sod=scan.sod,
            sdd=scan.sdd,
            tiltAngle=-scan.tilt,
        ) and model.set_volume(*(scan.voxels,) * 3, scan.voxel_size, scan.voxel_size)
        model.set_projector("VD")
        model.set_rampFilter(self.RAM_LAK)
        if not accepted or model.FBP(self._views, volume) is None:
            raise RuntimeError("LEAP refused the job")
        return volume[::-1], f"version {model.version()}"
