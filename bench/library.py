"""The part of libvoxcone that the benchmarks call, through ctypes."""

import ctypes
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from scans import Floats

MAX_RANK = 8
FLOAT32 = 7


class Array(ctypes.Structure):
    """vxc_array."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_int),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * MAX_RANK),
        ("strides", ctypes.c_int64 * MAX_RANK),
        ("memory", ctypes.c_int),
        ("device", ctypes.c_int32),
    )


def borrow(array: Floats) -> object:
    """A pointer to a vxc_array that shares the array's memory."""
    if array.dtype != np.float32 or not array.flags.c_contiguous:
        raise ValueError("the array must be contiguous float32")
    shape = (ctypes.c_int64 * MAX_RANK)(*array.shape)
    return ctypes.byref(Array(array.ctypes.data, FLOAT32, array.ndim, shape))


class Library:
    """A loaded libvoxcone. Failed calls raise RuntimeError with the library's message."""

    def __init__(self, path: Path) -> None:
        self._c = ctypes.CDLL(str(path.resolve()))
        self._c.vxc_version.restype = ctypes.c_char_p
        self._c.vxc_report_create.restype = ctypes.c_void_p
        self._c.vxc_options_create.restype = ctypes.c_void_p
        self._c.vxc_report_error.restype = ctypes.c_char_p
        self.version: str = self._c.vxc_version().decode()

    def project(self, options: Mapping[str, object], views: Floats) -> None:
        """Fills `views` with the line integrals of a simulated scan."""
        self._simulate("vxc_simulation_project", options, views)

    def truth(self, options: Mapping[str, object], volume: Floats) -> None:
        """Fills `volume` with the phantom of a simulated scan."""
        self._simulate("vxc_simulation_truth", options, volume)

    def _simulate(self, function: str, options: Mapping[str, object], result: Floats) -> None:
        with self._job(options) as (settings, report):
            simulation = ctypes.c_void_p()
            self._call("vxc_simulation_create", report, ctypes.byref(simulation), settings)
            try:
                self._call(function, report, simulation, borrow(result), None)
            finally:
                self._c.vxc_simulation_destroy(simulation)

    @contextmanager
    def _job(
        self, options: Mapping[str, object]
    ) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_void_p]]:
        report = ctypes.c_void_p(self._c.vxc_report_create())
        settings = ctypes.c_void_p(self._c.vxc_options_create())
        try:
            for name, value in options.items():
                self._call("vxc_options_set", report, settings, name.encode(), str(value).encode())
            yield settings, report
        finally:
            self._c.vxc_options_destroy(settings)
            self._c.vxc_report_destroy(report)

    def _call(self, function: str, report: ctypes.c_void_p, *arguments: object) -> None:
        if self._c[function](*arguments, report) != 0:
            raise RuntimeError(f"{function}: {self._c.vxc_report_error(report).decode()}")
