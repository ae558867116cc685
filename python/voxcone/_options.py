"""Keywords as vxc_options. The library's table knows their names, and checks their values."""

import os
from collections.abc import Iterable, Mapping
from ctypes import byref, c_size_t, c_void_p
from typing import Any

import numpy as np

from . import _c
from ._arrays import borrow
from ._handle import Handle
from ._job import Job, created
from ._masks import masked, mended_references

PathLike = str | bytes | os.PathLike[Any]
PATH_TYPES = (str, bytes, os.PathLike)

REFERENCES = ("flat", "flat-after", "dark")
_IMAGES = (*REFERENCES, "volume")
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


def _views(name: str, value: Any) -> str:
    """From a number, a slice or a range, or several. For `use_views` a tuple is a slice's parts."""
    if isinstance(value, slice | range):
        parts = (value.start, value.stop, value.step or 1)
        return ":".join("" if part is None else str(part) for part in parts)
    if isinstance(value, str | int | np.integer):
        return str(value)
    if not isinstance(value, Iterable) or getattr(value, "dtype", None) == np.bool_:
        raise TypeError(f"{name} takes the numbers of views, slices or ranges, not {value!r}")
    if name == "use-views" and isinstance(value, tuple) and len(value) in (2, 3):
        return _views(name, slice(*value))
    return ",".join(_views(name, part) for part in value)


def _as_text(name: str, value: Any) -> PathLike | None:
    if isinstance(value, PATH_TYPES):
        return value
    if name in ("use-views", "skip-views"):
        return _views(name, value)
    if name == "allow":
        return ",".join(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, np.dtype | type):
        return str(np.dtype(value).name)
    parts = value if isinstance(value, tuple | list) else [value]
    spans = (slice, range) if name in ("slices", "roi") else slice  # elsewhere a range is a list
    if parts and all(isinstance(part, spans) for part in parts):
        return ",".join(_range(name, part) for part in parts)
    return None


def as_typed(name: str, value: Any) -> bytes:
    """As a flag takes it."""
    text = _as_text(name, value)
    return c_string(",".join(map(str, np.ravel(value))) if text is None else text)


def _set(job: Job, options: Handle, name: str, value: object) -> None:
    key = name.encode()
    if (text := _as_text(name, value)) is not None:
        if not text and name in ("skip-views", "allow"):
            return None
        return job.call("options_set", options.pointer, key, c_string(text))
    if name in REFERENCES and (images := masked(value)) is not None:
        value = mended_references(images, name)
    shared = borrow(value, name, host=True)
    if name in _IMAGES or (name in _NUMBER_OR_ARRAY and shared.shape):
        options.needs.append(shared)
        return job.call("options_set_array", options.pointer, key, shared.pointer)
    if np.iscomplexobj(shared.array):
        raise TypeError(f"{name} must be real")
    if name in ("angles", "rolls", "angle-errors") and shared.array.squeeze().ndim > 1:
        raise ValueError(f"{name} has the shape {shared.shape}; give one for each view")
    if name == "vectors" and shared.shape[1:] not in ((), (12,), (4, 3)):
        raise ValueError(f"vectors has the shape {shared.shape}; give 12 numbers for each view")
    if name == "shifts" and shared.shape[1:] != (2,):
        raise ValueError(f"shifts has the shape {shared.shape}; give 2 numbers for each view")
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
