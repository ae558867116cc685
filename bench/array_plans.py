"""The array operations of libvoxcone, through ctypes, on NumPy or CuPy arrays."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from library import MAX_RANK, Array, Library

TYPES = {"float32": 7, "float64": 8, "complex64": 9, "complex128": 10}
HOST, CUDA = 0, 1

Call = Callable[[], object]


class Run(ctypes.Structure):
    """vxc_run."""

    _fields_ = (
        ("size", ctypes.c_size_t),
        ("progress", ctypes.c_void_p),
        ("user", ctypes.c_void_p),
        ("stream", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("workspace_bytes", ctypes.c_size_t),
    )


def address(array: Any) -> int:
    return int(array.data.ptr if on_device(array) else array.ctypes.data)


def on_device(array: Any) -> bool:
    return type(array).__module__.startswith("cupy")


def describe(array: Any) -> object:
    """A pointer to a vxc_array that shares the array's memory."""
    if not array.flags.c_contiguous:
        raise ValueError("the array must be contiguous")
    shape = (ctypes.c_int64 * MAX_RANK)(*array.shape)
    result = Array(address(array), TYPES[array.dtype.name], array.ndim, shape)
    if on_device(array):
        result.memory, result.device = CUDA, array.device.id
    return ctypes.byref(result)


class ArrayLibrary(Library):
    @contextmanager
    def plan(
        self,
        name: str,
        source: Any,
        target: Any,
        options: Mapping[str, object],
        allocate: Callable[[int], Any],
        stream: int | None = None,
    ) -> Iterator[Call]:
        """Yields a call that executes the operation, with a work buffer from `allocate`."""
        self._c.vxc_operation_workspace.restype = ctypes.c_size_t
        with self._job(options) as (settings, report):
            plan = ctypes.c_void_p()
            self._call(f"vxc_{name}_create", report, ctypes.byref(plan), describe(source), settings)
            try:
                size = self._c.vxc_operation_workspace(plan)
                work = allocate(max(size, 1))
                run = Run(ctypes.sizeof(Run), None, None, stream, address(work), size)
                arguments = (plan, describe(source), describe(target), ctypes.byref(run), report)
                function = self._c.vxc_operation_execute

                def execute() -> None:
                    if function(*arguments):
                        raise RuntimeError(self._c.vxc_report_error(report).decode())

                yield execute
            finally:
                self._c.vxc_operation_destroy(plan)
