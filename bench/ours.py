"""Voxcone on arrays, through its Python package."""

import importlib
from typing import Any

import numpy as np

import voxcone
from engine import Engine, Facts, InMemory


def options(engine: Engine) -> dict[str, Any]:
    """Voxcone's, for the engine's trial."""
    trial, settings = engine.trial, engine.settings
    chosen = {"backend": settings.backend, "mask": trial.mask, "precision": trial.precision}
    cpu = {"backend": "cpu", "threads": trial.cores, "instruction-set": trial.instruction_set}
    chosen["input-kind"] = "counts" if trial.counts else "attenuation"
    return {**trial.scan.options(), **chosen, **(cpu if trial.cores else {}), **settings.extra}


def describe(engine: Engine, values: Facts, sent: int = 0, fetched: int = 0) -> Facts:
    """From a run's resolved options, and the bytes that must cross the bus."""
    scan, cores, settings = engine.scan, engine.trial.cores, engine.settings
    place = (np.arange(scan.voxels) - (scan.voxels - 1) / 2) * scan.voxel_size
    radius = values["fov_radius"] if values["mask"] == "fov" else np.inf
    updates = int(np.sum(np.hypot(place, place[:, None]) <= radius)) * scan.voxels * scan.views
    limit = None
    if cores:
        limit = settings.cpu.limit(updates, cores, values["instruction_set"])
    elif settings.gpu:
        limit = settings.gpu.limit(updates, values["precision"], sent, fetched)
    return {"version": voxcone.__version__, "limit": limit}


class Host(InMemory):
    """From host memory to host memory, with the making and freeing of the plan."""

    def open(self) -> None:
        work, counts = self.work, self.trial.counts
        self.views: Any = (work.counts if counts else work.views)[: self.scan.views]
        self.volume: Any = work.volume
        self.options = options(self) | (work.fields if counts else {})

    def make_plan(self) -> voxcone.Plan:
        return voxcone.Plan(self.views, progress=False, **self.options)

    def execute(self, plan: voxcone.Plan) -> None:
        plan.reconstruct(out=self.volume, progress=False)
        self.values, self.stages = plan.values, plan.values["timings"]

    def run(self) -> None:
        with self.make_plan() as plan:
            planning = plan.values["timings"]
            self.execute(plan)
        self.stages = {**planning, **self.stages}

    def facts(self) -> Facts:
        return describe(self, self.values, self.views.nbytes, self.volume.nbytes)


class Reused(Host):
    def open(self) -> None:
        super().open()
        self.plan = self.make_plan()

    def run(self) -> None:
        self.execute(self.plan)

    def close(self) -> None:
        self.plan.close()


class Device(Reused):
    """A plan reused, with the views and the volume in CuPy arrays."""

    def open(self) -> None:
        Host.open(self)
        self.cupy, views = importlib.import_module("cupy"), self.views
        self.views = self.cupy.empty(views.shape, views.dtype)
        self.views.set(views)  # asarray would first pin as much host memory
        self.volume = self.cupy.empty(self.volume.shape, np.float32)
        self.plan = self.make_plan()

    def clear(self) -> None:
        for index in self.work.truth.indices:
            self.volume[index].fill(0)
        self.cupy.cuda.Device().synchronize()

    def run(self) -> None:
        super().run()
        self.cupy.cuda.Device().synchronize()

    def check(self) -> float:
        for index in self.work.truth.indices:
            self.work.volume[index] = self.volume[index].get()
        return super().check()

    def facts(self) -> Facts:
        return describe(self, self.values)

    def close(self) -> None:
        super().close()
        del self.views, self.volume
        self.cupy.get_default_memory_pool().free_all_blocks()
