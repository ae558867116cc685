"""Scans in arrays or in files: reconstructing, calibrating and describing them."""

import os
from collections.abc import Mapping
from contextlib import closing
from ctypes import byref, c_size_t, c_void_p, cast
from typing import TYPE_CHECKING, Any

from . import _c
from ._arrays import Shared, borrow, common_stream, result, settle
from ._c import lib
from ._handle import Handle, Resource
from ._job import Job
from ._keywords import Options, lists_options
from ._kinds import NumPy
from ._masks import masked, mended
from ._options import PATH_TYPES, c_string, make_options
from ._progress import Progress
from ._sinograms import unfold, with_one_row

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _is_scan(item: object) -> bool:
    """As opposed to one view in a list of views."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping):
        return True
    return isinstance(item, PATH_TYPES) or len(getattr(item, "shape", ())) == 3


def _input(
    job: Job, source: object, given: Mapping[str, object], own: Mapping[str, object]
) -> tuple[Any, Handle, Shared | None]:
    """A vxc_input, and the options and the views that it points to."""
    views = None
    if not isinstance(source, PATH_TYPES):
        stated, widened = {**given, **own}, False
        source, changes = unfold(source, stated)
        own = {**own, **changes}
        if (hidden := masked(source)) is not None:
            source, widened = mended(hidden, "views", floats=True), hidden.dtype.kind != "f"
            if widened and stated.get("input_kind") is None and stated.get("config") is None:
                own = {**own, "input_kind": "counts"}  # as the integers would have been taken
        views = borrow(source, "views")
        views.widened = widened
        own = {**{k: v for k, v in views.placement.items() if k not in given}, **own}
        settle(views)  # a survey may read them
    options = make_options(job, own, _c.FOR_RECONSTRUCT)
    path = c_string(source) if isinstance(source, PATH_TYPES) else None
    return _c.Input(path, views and cast(views.pointer, c_void_p), options.pointer), options, views


def _options(job: Job, given: Mapping[str, object], out: object) -> Handle:
    """With the defaults of the output's format, if `out` is a path."""
    options = make_options(job, given, _c.FOR_RECONSTRUCT)
    if isinstance(out, PATH_TYPES):
        _c.lib.vxc_options_suit_output(options.pointer, c_string(out))
    return options


def gather(
    job: Job, source: object, given: Mapping[str, object], out: object = None
) -> tuple[Any, Handle, list[Handle], list[Shared]]:
    """An array of vxc_input, the options of all, and the options and views that it points to."""
    stacked = isinstance(source, list | tuple) and any(map(_is_scan, source))
    items = source if stacked and isinstance(source, list | tuple) else [(source, {})]
    pairs = [item if isinstance(item, tuple) else (item, {}) for item in items]
    inputs, own, views = zip(*(_input(job, item, given, each) for item, each in pairs), strict=True)
    options = _options(job, given, out)
    return (_c.Input * len(inputs))(*inputs), options, list(own), [each for each in views if each]


def _open(
    job: Job, source: object, given: Mapping[str, object], out: object = None
) -> tuple[Handle, list[Shared]]:
    """The scan or the stack of scans, and those views that are arrays."""
    inputs, options, own, views = gather(job, source, given, out)
    scan = Handle("scan", options, *own, *views)
    job.call("scan_open_stack", byref(scan.pointer), inputs, c_size_t(len(inputs)), options.pointer)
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
        **options: "Unpack[Options]",
    ) -> None:
        job = Job(progress)
        self._make(job, *_open(job, views_or_path, {"angles": angles, **options}))

    def _make(self, job: Job, scan: Handle, views: list[Shared]) -> None:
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
        self._views = []

    def reconstruct(
        self, views: object = None, out: object = None, *, progress: Progress = None
    ) -> Any:
        """As `voxcone.reconstruct`, for other views or else for the plan's own."""
        return self._run(Job(progress), views, out)

    def _borrow_alike(self, job: Job, views: object) -> Shared:
        """A plan of masked integers holds floats, so other views become floats too."""
        if self.values["rows"] == 1:
            views = with_one_row(views)
        floats = any(own.widened for own in self._views)
        if (hidden := masked(views)) is not None:
            views = mended(hidden, "views", floats=floats)
            job.warn_of_interpolation("views", views)
        return borrow(views, "views", floats=floats)

    def _run(self, job: Job, views: object, out: object) -> Any:
        other = None if views is None else self._borrow_alike(job, views)
        inputs = [other] if other else self._views
        if isinstance(out, PATH_TYPES):
            if other:
                raise ValueError("a plan writes only its own scan to a file; give out an array")
            settle(*inputs)
            with self._handle.use() as plan:
                job.run("plan_write", plan, c_string(out))
        else:
            kind = inputs[0].kind if inputs else NumPy()
            volume, out = result(out, kind, self.volume_shape, self.values["output_type"])
            for source in inputs:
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
        shape = own[0].shape if own else tuple(self.values[name] for name in ("views", *sides))
        views, out = result(out, source.kind, shape, "float32")
        views.refuse_overlap(source)
        stream = common_stream(source, views)
        with self._handle.use(stream) as plan:
            Job(progress).run("plan_adjoint", plan, source.pointer, views.pointer, stream=stream)
        return out


@lists_options
def reconstruct(
    views_or_path: object,
    angles: object = None,
    out: object = None,
    *,
    progress: Progress = None,
    **options: "Unpack[Options]",
) -> Any:
    """Returns the volume [z, y, x], in 1/mm, as an array of the views' kind and on their device.

    `views_or_path` is an array [view, row, column], or any INPUT of the command. `angles` are in
    degrees. `out` is an array to fill or a path to write, and is returned.

    A 2-D array is a sinogram, [view, column], and gives a volume of one slice. Its flats and darks
    are [column] or [frame, column].

    A list of such arrays or paths is a stack of scans, which `heights` places. An item may also be
    a pair, of the scan and a dictionary of options for it alone.
    """
    job = Job(progress)
    scan, views = _open(job, views_or_path, {"angles": angles, **options}, out)
    with closing(scan):
        if isinstance(out, PATH_TYPES):
            if isinstance(views_or_path, PATH_TYPES) and job.values().get("watch"):
                given = _options(job, {"angles": angles, **options}, out)
                job.run("watch", c_string(views_or_path), c_string(out), given.pointer)
                return out
            job.call("scan_check_output", scan.pointer, c_string(out))
        plan = Plan.__new__(Plan)
        plan._make(job, scan, views)
        with plan:
            return plan._run(job, None, out)


@lists_options
def calibrate(
    views_or_path: object,
    angles: object = None,
    *,
    write_ini: str | os.PathLike[str] | None = None,
    progress: Progress = None,
    **options: "Unpack[Options]",
) -> dict[str, Any]:
    """Measures `center` and `tilt`, and with `align` also `view_shifts`.

    They come among the values of `info`, with `center_confidence`, `tilt_confidence` and
    `direction_check`. `write_ini` saves all that is found. Raises VoxconeError if the centre cannot
    be found.
    """
    job = Job(progress)
    scan, _ = _open(job, views_or_path, {"angles": angles, **options})
    with closing(scan):
        if write_ini is None:
            job.run("scan_calibrate", scan.pointer)
        else:
            job.run("scan_calibrate_to_ini", scan.pointer, os.fsencode(write_ini))
    return job.summary()


@lists_options
def info(
    views_or_path: object,
    angles: object = None,
    *,
    inspect: bool = False,
    **options: "Unpack[Options]",
) -> dict[str, Any]:
    """The resolved options, their `origins`, and the volume's `shape`, from headers alone.

    With `inspect` it also reads pixels, measures what is `auto`, and warns of faults in the views.
    """
    job = Job()
    scan, _ = _open(job, views_or_path, {"angles": angles, **options})
    with closing(scan):
        if inspect:
            job.run("scan_inspect", scan.pointer)
        job.call("scan_describe", scan.pointer)
    return job.summary()
