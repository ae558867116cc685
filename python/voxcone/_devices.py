"""The back ends, and their devices on this machine."""

from contextlib import closing
from ctypes import byref, c_size_t
from dataclasses import dataclass

from ._c import lib
from ._handle import Handle
from ._job import Job, entries, text


@dataclass(frozen=True)
class Device:
    name: str
    architecture: str
    memory: int  # bytes
    processors: int  # CPU threads, or GPU multiprocessors
    engines: int  # asynchronous copy engines


@dataclass(frozen=True)
class Backend:
    built: str  # what this build holds code for; "" if it was left out
    problem: str  # why it has no devices
    note: str  # what to know before relying on it
    devices: tuple[Device, ...]


def devices() -> dict[str, Backend]:
    """Each back end, by the name that `backend` takes. This starts the GPUs' drivers."""
    backends = {}
    with closing(Handle("devices")) as found:
        Job().call("devices_list", byref(found.pointer))
        for index, backend in enumerate(entries(lib.vxc_devices_backend, found.pointer)):
            own = tuple(
                Device(text(d.name), text(d.architecture), d.memory, d.processors, d.engines)
                for d in entries(lib.vxc_devices_device, found.pointer, c_size_t(index))
            )
            backends[text(backend.name)] = Backend(
                text(backend.built), text(backend.problem), text(backend.note), own
            )
    return backends
