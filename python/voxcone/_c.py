"""libvoxcone, as include/voxcone declares it. ctypes releases the GIL in every call."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

MAX_RANK = 8
HOST, CUDA, HIP = range(3)
BACKENDS = ("cpu", "cuda", "hip")  # by kind of memory
FOR_RECONSTRUCT, FOR_SIMULATE, FOR_FFT, FOR_BLUR, FOR_RESAMPLE, FOR_BATCHNORM = 1, 2, 4, 8, 16, 32
TEXT, NUMBERS, BOOLEAN, PAIRS = range(4)

_TYPE_NAMES = "uint8 uint16 uint32 int8 int16 int32 float32 float64 complex64 complex128"
TYPE_NAMES = dict(enumerate(_TYPE_NAMES.split(), 1))
TYPES = {name: code for code, name in TYPE_NAMES.items()}

Shape = c_int64 * 3
Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_char_p, c_int64, c_int64)


def struct(name: str, /, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


Array = struct(
    "vxc_array",
    data=c_void_p,
    type=c_int,
    rank=c_int32,
    shape=c_int64 * MAX_RANK,
    strides=c_int64 * MAX_RANK,
    memory=c_int,
    device=c_int32,
)
Run = struct(
    "vxc_run",
    size=c_size_t,
    progress=Callback,
    user=c_void_p,
    stream=c_void_p,
    workspace=c_void_p,
    workspace_bytes=c_size_t,
)
Input = struct("vxc_input", path=c_char_p, views=c_void_p, options=c_void_p)
_Option = struct(
    "vxc_option",
    name=c_char_p,
    argument=c_char_p,
    fallback=c_char_p,
    help=c_char_p,
    group=c_char_p,
    uses=ctypes.c_uint32,
)
OptionPointer = POINTER(_Option)
_Warning = struct("vxc_warning", code=c_char_p, message=c_char_p)
_Timing = struct("vxc_timing", stage=c_char_p, seconds=c_double)
_Value = struct(
    "vxc_value",
    name=c_char_p,
    text=c_char_p,
    origin=c_char_p,
    kind=c_int,
    count=c_int32,
    numbers=POINTER(c_double),
)
_Device = struct(
    "vxc_device_info",
    name=c_char_p,
    architecture=c_char_p,
    memory=ctypes.c_uint64,
    processors=c_int32,
    engines=c_int32,
)
_Backend = struct(
    "vxc_backend_info",
    name=c_char_p,
    built=c_char_p,
    problem=c_char_p,
    devices=c_int32,
    note=c_char_p,
    broken=c_int32,
)

# Other functions return a status. Callers give pointers and 64-bit integers as ctypes objects.
_RESULTS = {
    "version": c_char_p,
    "option_at": OptionPointer,
    "options_create": c_void_p,
    "report_create": c_void_p,
    "report_error": c_char_p,
    "report_warning": POINTER(_Warning),
    "report_value": POINTER(_Value),
    "report_timing": POINTER(_Timing),
    "devices_backend": POINTER(_Backend),
    "devices_device": POINTER(_Device),
    "operation_output": Array,
    "live_missing": c_int64,
}


def _find() -> Path:
    if named := os.environ.get("VOXCONE_LIBRARY"):
        return Path(named).absolute()
    for path in Path(__file__).parent.glob("libvoxcone.so*"):
        return path
    raise ImportError(
        "libvoxcone is not in the package; install it with pip, or set VOXCONE_LIBRARY to a "
        "build's libvoxcone.so"
    )


LIBRARY = _find()
lib = ctypes.CDLL(str(LIBRARY))
for _name, _result in _RESULTS.items():
    getattr(lib, f"vxc_{_name}").restype = _result
