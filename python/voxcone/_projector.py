"""Forward projection and its exact adjoint."""

import importlib
import math
import os
from ctypes import byref
from typing import Any

import numpy as np

from . import _c
from ._arrays import Shared, borrow, common_stream, result
from ._c import lib
from ._handle import Handle, Resource
from ._job import Job
from ._masks import masked
from ._options import PATH_TYPES, make_options
from ._progress import Progress

_BY_VIEW = ("angles", "vectors", "shifts", "rolls", "angle_errors")


class Projector(Resource):
    """The line integrals of a volume, and the adjoint of that map.

    It takes the options that place the views and the volume, with `columns`, `rows`, and `angles`,
    `vectors` or `views`. `precision` is `exact` and `mask` is `none` unless they are stated. Arrays
    on a GPU are computed there. A projector can be pickled, and outlives a fork.
    """

    views_shape: tuple[int, ...]
    volume_shape: tuple[int, ...]
    options: dict[str, Any]
    """As they were given, with those two defaults."""
    values: dict[str, Any]
    """The resolved options."""

    def __init__(self, angles: object = None, **options: object) -> None:
        self.options = {"precision": "exact", "mask": "none"}
        for name, value in {"angles": angles, **options}.items():
            if name in _BY_VIEW and not isinstance(value, (*PATH_TYPES, type(None))):
                value = borrow(value, name, host=True).array.copy()  # it is read again later
            if value is not None:
                self.options[name] = value
        self._closed = False
        job = Job()
        first = self._create(job, {})
        self.values = job.summary()
        lib.vxc_projector_shapes(first.pointer, views := _c.Shape(), volume := _c.Shape())
        self.views_shape, self.volume_shape = tuple(views), tuple(volume)
        # By process and placement. The first serves the host, and the device that it chose.
        chosen = (self.values.get("backend"), self.values.get("devices", 0))
        self._handles: dict[tuple[object, ...], Handle] = {
            (os.getpid(),): first,
            (os.getpid(), *chosen): first,
        }

    def _create(self, job: Job, placement: dict[str, object]) -> Handle:
        options = make_options(job, {**placement, **self.options}, _c.FOR_RECONSTRUCT)
        handle = Handle("projector", options)
        job.call("projector_create", byref(handle.pointer), options.pointer)
        return handle

    def _handle_for(self, array: Shared) -> Handle:
        if self._closed:
            raise ValueError("this projector is closed")
        key = (os.getpid(), *array.placement.values())
        if key not in self._handles:
            self._handles.setdefault(key, self._create(Job(quiet=True), array.placement))
        return self._handles[key]

    def close(self) -> None:
        self._closed = True
        for handle in list(self._handles.values()):
            handle.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_handles": {}}

    def _apply(
        self, function: str, source: Shared, shape: tuple[int, ...], out: object, job: Job
    ) -> Any:
        target, out = result(out, source.kind, shape, "float32")
        target.refuse_overlap(source)
        stream = common_stream(source, target)
        with self._handle_for(source if source.c.memory else target).use(stream) as projector:
            job.run(function, projector, source.pointer, target.pointer, stream=stream)
        return out

    def forward(self, volume: object, out: object = None, *, progress: Progress = None) -> Any:
        """The float32 line integrals [view, row, column] of a volume [z, y, x] in 1/mm."""
        source = borrow(volume, "volume", floats=True)
        return self._apply("projector_forward", source, self.views_shape, out, Job(progress))

    def adjoint(self, views: object, out: object = None, *, progress: Progress = None) -> Any:
        """The adjoint of `forward`: backprojection with no filter. Masked rays add nothing."""
        if (hidden := masked(views)) is not None:
            views = hidden.filled(0)
        source = borrow(views, "views", floats=True)
        return self._apply("projector_adjoint", source, self.volume_shape, out, Job(progress))

    def linear_operator(self) -> Any:
        """A scipy.sparse.linalg.LinearOperator, from flattened volumes to flattened views."""
        return importlib.import_module("scipy.sparse.linalg").LinearOperator(
            (math.prod(self.views_shape), math.prod(self.volume_shape)),
            matvec=lambda x: self.forward(np.asanyarray(x).reshape(self.volume_shape)).ravel(),
            rmatvec=lambda y: self.adjoint(np.asanyarray(y).reshape(self.views_shape)).ravel(),
            dtype=np.float32,
        )
