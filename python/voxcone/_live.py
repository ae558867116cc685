"""Reconstruction while the scan is being acquired."""

import operator
from ctypes import byref, c_int64
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _c
from ._arrays import borrow, result, usable_type
from ._c import lib
from ._handle import Handle, Resource
from ._job import Job
from ._kinds import NumPy
from ._masks import masked, mended
from ._options import PATH_TYPES, c_string, make_options
from ._progress import Progress


class Live(Resource):
    """A volume to which views of `dtype` are added as they are pushed.

    The options state `views` or `angles`, `columns`, `rows` and the geometry, with `center`.
    With the path `out`, a helix or a stack of circles streams: its slices are written as they are
    finished, and the file appears with `finish()`.
    """

    volume_shape: tuple[int, ...]
    """Of the volume, [z, y, x]."""
    values: dict[str, Any]
    """The resolved options."""
    finished_slices: int
    """Those that have been streamed to `out`."""

    def __init__(
        self,
        angles: object = None,
        *,
        dtype: DTypeLike = "uint16",
        out: object = None,
        **options: object,
    ) -> None:
        pixels = _c.TYPES[usable_type(np.dtype(dtype).name, "the views")]
        if angles is not None and not isinstance(angles, PATH_TYPES):
            options.setdefault("views", borrow(angles, "angles", host=True).array.size)
        if out is not None and not isinstance(out, PATH_TYPES):
            raise TypeError("out must be a path; give an array to finish()")
        self._out, self.finished_slices = out, 0
        job = Job()
        given = make_options(job, {"angles": angles, **options}, _c.FOR_RECONSTRUCT)
        self._handle = Handle("live", given)
        path = None if out is None else c_string(out)
        job.run("live_create_for", byref(self._handle.pointer), pixels, path, given.pointer)
        lib.vxc_live_volume_shape(self._handle.pointer, shape := _c.Shape())
        self.volume_shape, self.values = tuple(shape), job.summary()

    def push(self, index: int, view: object) -> None:
        """Copies a view [row, column]. They count from 0, and may come in any order."""
        place = c_int64(operator.index(index))
        if place.value != index:
            raise ValueError(f"there is no view {index}")
        job = Job(False)
        if (hidden := masked(view)) is not None:
            view = mended(hidden, f"view {index}", floats=False)
            job.warn_of_interpolation("view", view)
        image = borrow(view, "view", host=True)
        with self._handle.use() as live:
            job.run("live_push", live, place, image.pointer)
            if self._out is not None:
                self.finished_slices = job.values().get("finished_slices", 0)

    @property
    def missing(self) -> list[int]:
        """The views that have yet to be pushed."""
        with self._handle.use() as live:
            count = lib.vxc_live_missing(live, None, c_int64(0))
            lib.vxc_live_missing(live, indices := (c_int64 * count)(), c_int64(count))
        return list(indices)

    def read(self, out: object = None) -> Any:
        """The volume so far, in 1/mm, times views / pushed."""
        return self._fill(Job(False), "live_read", out, "float32")

    def finish(self, out: object = None, *, progress: Progress = None) -> Any:
        """The whole volume, as from `reconstruct`. Raises VoxconeError while views are missing."""
        out = self._out if out is None else out
        if not isinstance(out, PATH_TYPES):
            return self._fill(Job(progress), "live_finish", out, self.values["output_type"])
        with self._handle.use() as live:
            Job(progress).run("live_write", live, c_string(out))
        return out

    def _fill(self, job: Job, function: str, out: object, dtype: str) -> Any:
        volume, out = result(out, NumPy(), self.volume_shape, dtype)
        with self._handle.use() as live:
            job.run(function, live, volume.pointer)
        return out
