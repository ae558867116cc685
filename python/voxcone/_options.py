"""Keywords as vxc_options. The library's table knows their names, and checks their values."""

import os
from collections.abc import Mapping
from ctypes import byref, c_size_t, c_void_p
from typing import Any

import numpy as np

from . import _c
from ._arrays import borrow
from ._handle import Handle
from ._job import Job, created

PathLike = str | bytes | os.PathLike[Any]
PATH_TYPES = (str, bytes, os.PathLike)

_IMAGES = ("flat", "flat-after", "dark", "volume")
_NUMBER_OR_ARRAY = ("gamma", "beta")


def c_string(value: PathLike) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} holds a null character")
    return encoded


def _range(name: str, part: slice | range) -> str:
    if part.step not in (None, 1):
        raise ValueError(f"{name} cannot take a step")
    return ":".join("" if end is None else str(end) for end in (part.start, part.stop))


def _as_text(name: str, value: Any) -> PathLike | None:
    if isinstance(value, PATH_TYPES):
        return value
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, np.dtype | type):
        return str(np.dtype(value).name)
    parts = value if isinstance(value, tuple | list) else [value]
    spans = (slice, range) if name in ("slices", "roi") else slice  # elsewhere a range is a list
    if parts and all(isinstance(part, spans) for part in parts):
        return ",".join(_range(name, part) for part in parts)
    return None


def _set(job: Job, options: Handle, name: str, value: object) -> None:
    key = name.encode()
    if (text := _as_text(name, value)) is not None:
        return job.call("options_set", options.pointer, key, c_string(text))
    shared = borrow(value, name, host=True)
    if name in _IMAGES or (name in _NUMBER_OR_ARRAY and shared.shape):
        options.needs.append(shared)
        return job.call("options_set_array", options.pointer, key, shared.pointer)
    if np.iscomplexobj(shared.array):
        raise TypeError(f"{name} must be real")
    if name == "angles" and shared.array.squeeze().ndim > 1:
        raise ValueError(f"angles has the shape {shared.shape}; give one for each view")
    if name == "vectors" and shared.shape[1:] not in ((), (12,), (4, 3)):
        raise ValueError(f"vectors has the shape {shared.shape}; give 12 numbers for each view")
    numbers = np.ascontiguousarray(shared.array, np.float64)
    data, count = c_void_p(numbers.ctypes.data), c_size_t(numbers.size)
    return job.call("options_set_numbers", options.pointer, key, data, count)


def make_options(job: Job, given: Mapping[str, object], uses: int) -> Handle:
    """`uses` is the FOR_ bit of the job. A value of None leaves its option unset."""
    options = created("options")
    for keyword, value in given.items():
        row = _c.OptionPointer()
        try:
            job.call("option_find", byref(row), c_string(keyword))
        except ValueError as error:
            raise TypeError(*error.args) from None
        if not row.contents.uses & uses:
            raise TypeError(f"the option `{keyword}` does not apply to this function")
        if value is not None:
            _set(job, options, row.contents.name.decode(), value)
    return options
