"""Scans of a phantom."""

from contextlib import closing
from ctypes import byref
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c
from ._arrays import borrow
from ._c import lib
from ._handle import Handle, Resource
from ._job import Job, created
from ._options import PathLike, c_string, make_options
from ._progress import Progress


class Simulation(Resource):
    """What `simulate` returns. Each array is computed when it is first asked for."""

    def __init__(
        self, *, counts: bool = False, progress: Progress = None, **options: object
    ) -> None:
        self._type = "uint16" if counts else "float32"
        self._progress, self._angles = progress, options.get("angles")
        job = Job()
        given = make_options(job, options, _c.FOR_SIMULATE)
        self._handle = Handle("simulation", given)
        job.call("simulation_create", byref(self._handle.pointer), given.pointer)
        self._shapes = _c.Shape(), _c.Shape()
        lib.vxc_simulation_shapes(self._handle.pointer, *self._shapes)

    def _run(self, function: str, argument: object) -> None:
        with self._handle.use() as simulation:
            Job(self._progress).run(function, simulation, argument)

    @cached_property
    def views(self) -> NDArray[Any]:
        """[view, row, column]: float32 line integrals, or 12-bit counts in uint16."""
        views = np.empty(tuple(self._shapes[0]), self._type)
        self._run("simulation_project", borrow(views, "views").pointer)
        return views

    @cached_property
    def truth(self) -> NDArray[np.float32]:
        """[z, y, x]: the phantom's mean over each voxel, in 1/mm."""
        volume = np.empty(tuple(self._shapes[1]), np.float32)
        self._run("simulation_truth", borrow(volume, "volume").pointer)
        return volume

    @cached_property
    def options(self) -> dict[str, Any]:
        """The keywords with which `reconstruct` turns `views` into `truth`."""
        job, options = Job(quiet=True), created("options")
        with self._handle.use() as simulation:
            job.call("simulation_options", simulation, _c.TYPES[self._type], options.pointer)
        # Options can be read only from a report. One blank view stands for all.
        blank = np.zeros(self._shapes[0][1:], self._type)
        views = borrow(np.broadcast_to(blank, tuple(self._shapes[0])), "views")
        with closing(Handle("scan")) as scan:
            job.call("scan_wrap", byref(scan.pointer), views.pointer, options.pointer)
        angles = {} if self._angles is None else {"angles": self._angles}
        return {**job.values("given"), **angles}


def simulate(
    out: PathLike | None = None,
    *,
    counts: bool = False,
    progress: Progress = None,
    **options: object,
) -> Simulation:
    """A scan of a phantom, with its `views`, its `truth` and the `options` to reconstruct it.

    Every option has a default. `counts` gives 12-bit counts in place of line integrals. `out` is a
    folder in which to write what `voxcone simulate` does.
    """
    simulation = Simulation(counts=counts, progress=progress, **options)
    if out is not None:
        simulation._run("simulation_write", c_string(out))
    return simulation
