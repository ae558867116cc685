"""Ownership of the library's objects."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from typing import TypeVar

from ._c import lib
from ._kinds import Stream


def _destroy(
    kind: str, pointer: c_void_p, process: int, queued: list[Stream], needs: list[object]
) -> None:
    if process != os.getpid():  # a forked child has none of the threads that this would join
        return
    for stream in queued:
        stream.wait()
    getattr(lib, f"vxc_{kind}_destroy")(pointer)
    needs.clear()


class Handle:
    """A vxc_KIND, whose `pointer` a create function fills. It keeps its `needs` alive."""

    def __init__(self, kind: str, *needs: object) -> None:
        self.pointer = c_void_p()
        self.needs = list(needs)
        self._kind, self._process = kind, os.getpid()
        self._lock, self._busy = threading.RLock(), False
        self._queued: list[Stream] = []
        self._destroy = weakref.finalize(
            self, _destroy, kind, self.pointer, self._process, self._queued, self.needs
        )
        self._destroy.atexit = False  # a daemon thread may still be using it

    @contextmanager
    def use(self, stream: Stream | None = None) -> Iterator[c_void_p]:
        """Gives the pointer to one thread, and one stream, at a time."""
        if self._process != os.getpid():
            raise RuntimeError(f"this {self._kind} was made before a fork; make another")
        with self._alone():
            if not self._destroy.alive:
                raise ValueError(f"this {self._kind} is closed")
            for earlier in self._queued:
                if earlier != stream:
                    earlier.wait()
            self._queued[:] = [stream] if stream else []
            yield self.pointer

    def close(self) -> None:
        if self._process == os.getpid():
            with self._alone():
                self._destroy()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._lock:
            if self._busy:
                raise RuntimeError(f"this {self._kind} cannot be used from its own callback")
            try:
                self._busy = True
                yield
            finally:
                self._busy = False

    def __reduce__(self) -> str:
        raise TypeError(f"a {self._kind} cannot be copied or pickled; make another")


Self = TypeVar("Self", bound="Resource")


class Resource:
    """What holds memory and threads until it is closed, leaves a `with`, or is collected."""

    _handle: Handle

    def close(self) -> None:
        """Frees it, once any call in another thread has ended."""
        self._handle.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
