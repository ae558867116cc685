"""Calls that share a vxc_report, which becomes exceptions, warnings and dictionaries."""

import ctypes
import itertools
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from . import _c
from ._c import lib
from ._handle import Handle
from ._kinds import Stream
from ._progress import Progress, watching


class VoxconeError(RuntimeError):
    """A back end failed, the views do not show what was to be measured, or `strict` objected."""


class VoxconeWarning(UserWarning):
    """A doubt about a scan. Its `code` is stable, and ends its text."""

    code = ""


_ERRORS: dict[int, type[Exception]] = {1: ValueError, 2: MemoryError, 3: OSError}


def text(value: bytes) -> str:
    return os.fsdecode(value)


def entries(function: Any, *arguments: object) -> Iterator[Any]:
    """The structs that a function gives for 0, 1 and so on, until it gives NULL."""
    pointers = (function(*arguments, ctypes.c_size_t(i)) for i in itertools.count())
    return (pointer.contents for pointer in itertools.takewhile(bool, pointers))


def created(kind: str) -> Handle:
    handle = Handle(kind)
    handle.pointer.value = getattr(lib, f"vxc_{kind}_create")()
    if not handle.pointer:
        raise MemoryError
    return handle


def _warn(code: str, message: str) -> None:
    warning = VoxconeWarning(f"{message} [{code}]")
    warning.code = code
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


def _plain(value: Any) -> object:
    if value.kind == _c.TEXT:
        return text(value.text)
    if value.kind == _c.BOOLEAN:
        return bool(value.numbers[0])
    numbers = tuple(int(x) if x.is_integer() else x for x in value.numbers[: value.count])
    if value.kind == _c.PAIRS:
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))
    return numbers[0] if len(numbers) == 1 else numbers


class Job:
    def __init__(self, progress: Progress = None, *, quiet: bool = False) -> None:
        self._report = created("report")
        self._progress, self._quiet = progress, quiet
        self._warned: set[tuple[str, str]] = set()

    def call(self, function: str, *arguments: object) -> None:
        """Calls vxc_FUNCTION, with the report last."""
        self._conclude(getattr(lib, f"vxc_{function}")(*arguments, self._report.pointer))

    def run(self, function: str, *arguments: object, stream: Stream | None = None) -> None:
        """The same for a long call, which takes a vxc_run before the report."""
        with watching(self._progress) as callback:
            run = _c.Run(ctypes.sizeof(_c.Run), callback, None, stream.handle if stream else None)
            status = getattr(lib, f"vxc_{function}")(
                *arguments, ctypes.byref(run), self._report.pointer
            )
        self._conclude(status)

    def warn_of_interpolation(self, what: str, views: Any) -> None:
        """The library never learns of the masked pixels of integer views, so cannot tell."""
        if views.dtype.kind != "f":
            _warn(
                "bad-pixels",
                f"{what}: the counts under the mask are interpolated before flat-fielding, which "
                "may leave faint rings; to mend them after it, set up with float32 views",
            )

    def values(self, origin: str | None = None) -> dict[str, Any]:
        """The resolved options and the facts of the job, or those of one origin."""
        return {
            text(value.name).replace("-", "_"): _plain(value)
            for value in entries(lib.vxc_report_value, self._report.pointer)
            if origin in (None, text(value.origin))
        }

    def summary(self) -> dict[str, Any]:
        """The values, with their origins and the stages' seconds, as `--json` gives them."""
        report = self._report.pointer
        origins = {
            text(value.name).replace("-", "_"): text(value.origin)
            for value in entries(lib.vxc_report_value, report)
        }
        timings = {text(t.stage): t.seconds for t in entries(lib.vxc_report_timing, report)}
        return {**self.values(), "origins": origins, "timings": timings}

    def _conclude(self, status: int) -> None:
        for entry in entries(lib.vxc_report_warning, self._report.pointer):
            warning = (text(entry.code), text(entry.message))
            if warning not in self._warned and not self._quiet:
                self._warned.add(warning)
                _warn(*warning)
        if status:
            message = text(lib.vxc_report_error(self._report.pointer))
            message = message.replace("give --force", "give force=True")
            raise _ERRORS.get(status, VoxconeError)(message)
