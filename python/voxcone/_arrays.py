"""Arrays as vxc_array. They are shared wherever the library can read them as they are."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from . import _c
from ._kinds import CuPy, NumPy, Stream, kind_of
from ._masks import masked

# As for NPY files.
_STAND_INS = {
    "bool": "uint8",
    "float16": "float32",
    "bfloat16": "float32",
    "int64": "float64",
    "uint64": "float64",
    "float128": "float64",
    "complex32": "complex64",
    "complex256": "complex128",
}

_Tensor = _c.struct(
    "DLTensor",
    data=c_void_p,
    device_type=c_int32,
    device=c_int32,
    rank=c_int32,
    type=c_uint32,
    shape=POINTER(c_int64),
    strides=POINTER(c_int64),
    byte_offset=c_uint64,
)
_MEMORY = {1: _c.HOST, 2: _c.CUDA, 3: _c.HOST, 10: _c.HIP, 11: _c.HOST, 13: _c.CUDA}
_open_capsule = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_CUDA_LEGACY_STREAM = 1


def usable_type(name: str, what: str) -> str:
    """The library's type that holds the values of this one."""
    if name not in _c.TYPES and name not in _STAND_INS:
        raise TypeError(f"{what} must hold numbers, not {name}")
    return _STAND_INS.get(name, name)


class Shared:
    """An array and its vxc_array, `c`, which is valid for as long as this lives."""

    widened = False  # these floats stand for masked integers

    def __init__(self, kind: NumPy, array: Any, what: str) -> None:
        self.kind, self.array, self.what = kind, array, what
        self.shape: tuple[int, ...] = tuple(array.shape)
        rank = len(self.shape)
        if rank > _c.MAX_RANK:
            raise ValueError(f"{what}: the array has {rank} axes, and {_c.MAX_RANK} is the most")
        self.c = _c.Array(None, _c.TYPES[kind.type_name(array)], rank, self.shape)
        self.pointer = ctypes.byref(self.c)
        self._size = np.dtype(kind.type_name(array)).itemsize
        if isinstance(array, np.ndarray):
            self.c.data = array.ctypes.data
            self.c.strides[:rank] = [stride // self._size for stride in array.strides]
        else:
            self._import(array, rank)

    def _import(self, array: Any, rank: int) -> None:
        device_type = int(array.__dlpack_device__()[0])
        if device_type not in _MEMORY:
            raise TypeError(f"{self.what}: the array must be on the host, or on a CUDA or HIP GPU")
        self.c.memory = _MEMORY[device_type]
        # The work joins the producer's own stream, so -1 asks it for no synchronisation. The
        # capsule stays unconsumed, and so lets go of the array when it is collected.
        with self.kind.current():
            self._capsule = array.__dlpack__(stream=-1) if self.c.memory else array.__dlpack__()
        tensor = _open_capsule(self._capsule, b"dltensor").contents
        self.c.data = (tensor.data or 0) + tensor.byte_offset
        self.c.device = tensor.device if self.c.memory else 0
        step = 1
        for axis in reversed(range(rank)):
            self.c.strides[axis] = tensor.strides[axis] if tensor.strides else step
            step *= self.shape[axis]

    @property
    def repeats(self) -> bool:
        """Whether it is broadcast along an axis."""
        return any(n > 1 and not self.c.strides[axis] for axis, n in enumerate(self.shape))

    @property
    def placement(self) -> dict[str, object]:
        """The options that compute where the array lies; none for the host."""
        if not self.c.memory:
            return {}
        return {"backend": _c.BACKENDS[self.c.memory], "devices": self.c.device}

    def _span(self) -> tuple[int, int]:
        steps = [self.c.strides[axis] * (n - 1) * self._size for axis, n in enumerate(self.shape)]
        start = self.c.data or 0
        return (
            start + sum(min(step, 0) for step in steps),
            start + sum(max(step, 0) for step in steps) + self._size,
        )

    def refuse_overlap(self, other: "Shared") -> None:
        (low, high), (other_low, other_high) = self._span(), other._span()
        if self.c.memory == other.c.memory and low < other_high and other_low < high:
            raise ValueError(f"{self.what} shares memory with the {other.what}; give another array")


def _is_plain(kind: NumPy, array: Any) -> bool:
    if isinstance(kind, CuPy):  # it does not export other strides reliably
        return all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
    if not isinstance(array, np.ndarray):
        return True
    whole = all(stride % array.itemsize == 0 for stride in array.strides)
    return bool(whole and array.dtype.isnative and array.flags.aligned)


def _refuse_mask(value: object, what: str) -> None:
    if (array := masked(value)) is not None:
        raise ValueError(
            f"{what} has a mask over {np.count_nonzero(array.mask)} values, and only views, "
            "flats and darks may have one; give a plain array, as from its `filled(value)`"
        )


def borrow(value: object, what: str, *, floats: bool = False, host: bool = False) -> Shared:
    """An array to read. `floats` makes it contiguous float32, and `host` fetches it from a GPU."""
    _refuse_mask(value, what)
    kind, array = kind_of(value)
    name = kind.type_name(array)
    wanted = usable_type(name, what)
    if floats and wanted.startswith("complex"):
        raise TypeError(f"{what} must be real, not {name}")
    if floats or wanted != name or not _is_plain(kind, array):
        array = kind.packed(array, "float32" if floats else wanted)
    if host:
        kind, array = NumPy(), kind.to_host(array)
    shared = Shared(kind, array, what)
    if shared.repeats and not any(shared.c.strides):  # which the library takes for contiguous
        return Shared(kind, kind.packed(array, wanted), what)
    return shared


def result(out: object, kind: NumPy, shape: tuple[int, ...], dtype: str) -> tuple[Shared, Any]:
    """The array to write, and what to return: `out`, or else a new one of that kind."""
    if out is None:
        array = kind.empty(shape, dtype)
        return Shared(kind, array, "out"), array
    _refuse_mask(out, "out")
    kind, array = kind_of(out)
    if type(kind) is NumPy and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if kind.type_name(array) not in _c.TYPES or not _is_plain(kind, array):
        raise TypeError(f"out must be an aligned array of native {dtype}, not {array.dtype}")
    shared = Shared(kind, array, "out")
    if shared.repeats or (isinstance(out, np.ndarray) and not out.flags.writeable):
        raise ValueError("out is read-only or broadcast; give an array that can be written")
    if getattr(out, "requires_grad", False):
        raise ValueError("out requires a gradient; use voxcone.torch")
    return shared, out


def settle(*arrays: Shared) -> None:
    """Waits for the work that is queued on the arrays' streams."""
    for stream in {array.kind.stream() for array in arrays}:
        if stream:
            stream.wait()


def common_stream(*arrays: Shared) -> Stream | None:
    """The stream on which to queue work on these arrays. If there is none, they are made ready."""
    streams = {array.kind.stream() for array in arrays}
    stream = streams.pop()
    if stream and not streams:
        if stream.handle:
            return stream
        if arrays[0].c.memory == _c.CUDA:  # to the library, 0 is no stream
            return Stream(stream.device, _CUDA_LEGACY_STREAM, stream.wait)
    settle(*arrays)
    return None
