"""Scans in arrays or in files: reconstructing, calibrating and describing them."""

from collections.abc import Mapping
from contextlib import closing
from ctypes import byref
from typing import Any

from . import _c
from ._arrays import Shared, borrow, common_stream, result, settle
from ._c import lib
from ._handle import Handle, Resource
from ._job import Job
from ._kinds import NumPy
from ._options import PATH_TYPES, c_string, make_options
from ._progress import Progress


def _open(job: Job, source: object, given: Mapping[str, object]) -> tuple[Handle, Shared | None]:
    """The scan, and its views if they are an array."""
    if isinstance(source, PATH_TYPES):
        options = make_options(job, given, _c.FOR_RECONSTRUCT)
        scan = Handle("scan", options)
        job.call("scan_open", byref(scan.pointer), c_string(source), options.pointer)
        return scan, None
    views = borrow(source, "views")
    options = make_options(job, {**views.placement, **given}, _c.FOR_RECONSTRUCT)
    scan = Handle("scan", options, views)
    settle(views)  # a survey may read them
    job.call("scan_wrap", byref(scan.pointer), views.pointer, options.pointer)
    return scan, views


class Plan(Resource):
    """A scan made ready for one back end, to reconstruct it or others of its shape and type.

    What is measured, such as `center="auto"`, is measured once, in the scan given here.
    """

    volume_shape: tuple[int, ...]
    """Of the volume, [z, y, x]."""
    values: dict[str, Any]
    """The resolved options, as from `info`, with the facts and `timings` of the latest run."""

    def __init__(
        self,
        views_or_path: object,
        angles: object = None,
        *,
        progress: Progress = None,
        **options: object,
    ) -> None:
        job = Job(progress)
        self._make(job, *_open(job, views_or_path, {"angles": angles, **options}))

    def _make(self, job: Job, scan: Handle, views: Shared | None) -> None:
        self._handle, self._views = Handle("plan", scan), views
        try:
            job.run("plan_create", byref(self._handle.pointer), scan.pointer)
        except BaseException:  # Ctrl-C, or a warning raised as an error, can follow a success
            self._handle.close()
            raise
        lib.vxc_scan_volume_shape(scan.pointer, shape := _c.Shape())
        self.volume_shape, self.values = tuple(shape), job.summary()

    def close(self) -> None:
        super().close()
        self._views = None

    def reconstruct(
        self, views: object = None, out: object = None, *, progress: Progress = None
    ) -> Any:
        """As `voxcone.reconstruct`, for other views or else for the plan's own."""
        return self._run(Job(progress), views, out)

    def _run(self, job: Job, views: object, out: object) -> Any:
        other = None if views is None else borrow(views, "views")
        source = other or self._views
        inputs = [source] if source else []
        if isinstance(out, PATH_TYPES):
            if other:
                raise ValueError("a plan writes only its own scan to a file; give out an array")
            settle(*inputs)
            with self._handle.use() as plan:
                job.run("plan_write", plan, c_string(out))
        else:
            kind = source.kind if source else NumPy()
            volume, out = result(out, kind, self.volume_shape, self.values["output_type"])
            if source:
                volume.refuse_overlap(source)
            stream = common_stream(volume, *inputs)
            with self._handle.use(stream) as plan:
                job.run(
                    "plan_execute", plan, other and other.pointer, volume.pointer, stream=stream
                )
        latest = job.summary()
        origins = {**self.values["origins"], **latest["origins"]}
        self.values = {**self.values, **latest, "origins": origins}
        return out

    def adjoint(self, volume: object, out: object = None, *, progress: Progress = None) -> Any:
        """The adjoint of FDK, from a volume to views: for `exact` plans of line integrals."""
        source = borrow(volume, "volume", floats=True)
        sides = ("columns", "rows") if int(self.values["rotate"]) % 180 else ("rows", "columns")
        own = self._views
        shape = own.shape if own else tuple(self.values[name] for name in ("views", *sides))
        views, out = result(out, source.kind, shape, "float32")
        views.refuse_overlap(source)
        stream = common_stream(source, views)
        with self._handle.use(stream) as plan:
            Job(progress).run("plan_adjoint", plan, source.pointer, views.pointer, stream=stream)
        return out


def reconstruct(
    views_or_path: object,
    angles: object = None,
    out: object = None,
    *,
    progress: Progress = None,
    **options: object,
) -> Any:
    """Returns the volume [z, y, x], in 1/mm, as an array of the views' kind and on their device.

    `views_or_path` is an array [view, row, column], or any INPUT of the command. `angles` are in
    degrees. `out` is an array to fill or a path to write, and is returned.
    """
    job = Job(progress)
    scan, views = _open(job, views_or_path, {"angles": angles, **options})
    with closing(scan):
        if isinstance(out, PATH_TYPES):
            if isinstance(views_or_path, PATH_TYPES) and job.values().get("watch"):
                given = make_options(job, {"angles": angles, **options}, _c.FOR_RECONSTRUCT)
                job.run("watch", c_string(views_or_path), c_string(out), given.pointer)
                return out
            job.call("scan_check_output", scan.pointer, c_string(out))
        plan = Plan.__new__(Plan)
        plan._make(job, scan, views)
        with plan:
            return plan._run(job, None, out)


def calibrate(
    views_or_path: object, angles: object = None, *, progress: Progress = None, **options: object
) -> dict[str, Any]:
    """Measures `center` and `tilt`.

    They come among the values of `info`, with `center_confidence`, `tilt_confidence` and
    `direction_check`. Raises VoxconeError if the centre cannot be found.
    """
    job = Job(progress)
    scan, _ = _open(job, views_or_path, {"angles": angles, **options})
    with closing(scan):
        job.run("scan_calibrate", scan.pointer)
    return job.summary()


def info(views_or_path: object, angles: object = None, **options: object) -> dict[str, Any]:
    """The resolved options, their `origins`, and the volume's `shape`, from headers alone."""
    job = Job()
    scan, _ = _open(job, views_or_path, {"angles": angles, **options})
    with closing(scan):
        job.call("scan_describe", scan.pointer)
    return job.summary()
