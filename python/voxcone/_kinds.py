"""What differs between NumPy, PyTorch and CuPy. The last two are never imported here."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Stream:
    """A device's stream, by its native handle. `wait` returns once its work is over."""

    device: int
    handle: int
    wait: Callable[[], None] = field(compare=False)


class NumPy:
    """The kind of one array, and where that lies."""

    def type_name(self, array: Any) -> str:
        return str(array.dtype.name)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return np.empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        """The array itself if it is contiguous and of that type, or else such a copy."""
        return np.require(array, np.dtype(dtype), ["C", "A"])

    def to_host(self, array: Any) -> Any:
        return array

    def current(self) -> AbstractContextManager[object]:
        """Makes the array's device the current one."""
        return nullcontext()

    def stream(self) -> Stream | None:
        """The stream on which the array's library would now work on it."""
        return None


class Torch(NumPy):
    def __init__(self, torch: Any, tensor: Any) -> None:
        self._torch, self._device = torch, tensor.device
        self._on_gpu = tensor.device.type == "cuda"  # as ROCm's builds say too

    def type_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def packed(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self._torch, dtype)).contiguous()

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def current(self) -> AbstractContextManager[object]:
        return self._torch.cuda.device(self._device) if self._on_gpu else nullcontext()

    def stream(self) -> Stream | None:
        if not self._on_gpu:
            return None
        stream = self._torch.cuda.current_stream(self._device)
        return Stream(self._device.index, stream.cuda_stream, stream.synchronize)


class CuPy(NumPy):
    def __init__(self, cupy: Any, array: Any) -> None:
        self._cupy, self._device = cupy, array.device.id

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self.current():
            return self._cupy.empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        with self.current():
            return array.astype(dtype, order="C", copy=False)

    def to_host(self, array: Any) -> Any:
        return array.get()

    def current(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self._cupy.cuda.Device(self._device)
        return device

    def stream(self) -> Stream:
        with self.current():
            stream = self._cupy.cuda.get_current_stream()

        def wait() -> None:
            with self.current():
                stream.synchronize()

        return Stream(self._device, stream.ptr, wait)


def kind_of(value: Any) -> tuple[NumPy, Any]:
    """The kind of an array, and its values as an array of that kind."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if isinstance(value, getattr(torch, "Tensor", ())):
        return Torch(torch, value), value.detach().resolve_conj().resolve_neg()
    if isinstance(value, getattr(cupy, "ndarray", ())):
        return CuPy(cupy, value), value
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return NumPy(), np.from_dlpack(value)
    return NumPy(), np.asarray(value)
