"""ASTRA and LEAP, from host memory to host memory.

A run does everything but lay out the views: geometry, device memory, copies and clean-up.
"""

import importlib
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from engine import Facts, InMemory
from scans import Floats, Scan


def astra_geometry(scan: Scan) -> object:
    """ASTRA has Voxcone's frame."""
    create, behind = importlib.import_module("astra").create_proj_geom, scan.sdd - scan.sod
    if scan.upright:
        angles = np.radians(scan.angles)
        return create("cone", 1.0, 1.0, scan.pixels, scan.pixels, angles, scan.sod, behind)
    ray, right, up = scan.frames()
    middle = behind * ray - scan.column_shift * right + scan.row_shift * up
    vectors = np.hstack([-scan.sod * ray, middle, right, up])
    return create("cone_vec", scan.pixels, scan.pixels, vectors)


def run_astra(name: str, scan: Scan, data: Floats, volume: Floats, iterations: int = 1) -> Floats:
    """Runs FP3D_CUDA into `data`, [row][view][column], or a reconstruction into `volume`."""
    astra = importlib.import_module("astra")
    count, half, forward = scan.voxels, scan.width / 2, name == "FP3D_CUDA"
    box, cone = astra.create_vol_geom(count, count, count, *(-half, half) * 3), astra_geometry(scan)
    linked = [astra.data3d.link("-sino", cone, data), astra.data3d.link("-vol", box, volume)]
    config = astra.astra_dict(name)
    config["ProjectionDataId"] = linked[0]
    config["VolumeDataId" if forward else "ReconstructionDataId"] = linked[1]
    if name == "FDK_CUDA" and scan.arc < 360:
        config["option"] = {"ShortScan": True}
    algorithm = astra.algorithm.create(config)
    astra.algorithm.run(algorithm, iterations)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete(linked)
    return data if forward else volume


class Astra(InMemory):
    def open(self) -> None:
        self.astra = importlib.import_module("astra")
        if not self.astra.use_cuda():
            raise RuntimeError("ASTRA finds no GPU")
        if self.scan.voxels**3 > 2**31:  # left to itself, it then gives wrong values
            self.astra.set_gpu_index([0], memory=12 << 30)
        self.data = self.work.sinograms(self.scan.views)

    def run(self) -> None:
        run_astra("FDK_CUDA", self.scan, self.data, self.work.volume)

    def facts(self) -> Facts:
        return {"version": self.astra.__version__}


def leap_model() -> Any:
    # LEAP imports PyTorch if it can, which takes seconds and is of no use with NumPy arrays.
    modules: dict[str, Any] = sys.modules
    modules["torch"] = None
    try:
        leap = importlib.import_module("leapctype")
    finally:
        del modules["torch"]
    return model_of(leap)


def model_of(leap: Any) -> Any:
    """LEAP's one object, from a conda environment or from its packages unpacked on PYTHONPATH."""
    # conda-forge's build looks for its library only under sys.prefix.
    folder = Path(str(leap.__file__)).parent
    unpacked = (folder / "lib" / "libleapct.so").exists()
    with patch.object(sys, "prefix", str(folder) if unpacked else sys.prefix):
        return leap.tomographicModels()


class Leap(InMemory):
    """LEAP, with its faster, voxel-driven backprojector and the Ram-Lak filter.

    Its rows grow upward. Given Voxcone's views as they are, it sees the scan mirrored in z: the
    tilt changes sign and the volume comes out upside down. It weights a short scan unasked.
    """

    RAM_LAK = 12

    def open(self) -> None:
        self.model, gpu = leap_model(), self.settings.backend != "cpu"
        if gpu and self.model.number_of_gpus() < 1:
            raise RuntimeError("LEAP finds no GPU")
        self.model.set_gpu(0 if gpu else -1)
        self.views = self.work.views[: self.scan.views]

    def run(self) -> None:
        scan, model = self.scan, self.model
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
        if not accepted or model.FBP(self.views, self.work.volume) is None:
            raise RuntimeError("LEAP refused the job")

    def check(self) -> float:
        return self.work.truth.check(self.work.volume[::-1])

    def facts(self) -> Facts:
        return {"version": self.model.version()}
