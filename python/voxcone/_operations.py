"""The array operations. Each returns an array of its input's kind and on its device, or `out`."""

from collections.abc import Mapping
from contextlib import closing
from ctypes import byref
from typing import Any

from . import _c
from ._arrays import borrow, common_stream, result
from ._c import lib
from ._handle import Handle
from ._job import Job
from ._options import make_options


def _apply(
    name: str, uses: int, array: object, out: object, given: Mapping[str, object], extras: int = 0
) -> tuple[Any, ...]:
    job, source = Job(), borrow(array, "input")
    options = make_options(job, given, uses)
    with closing(Handle("operation")) as handle:
        job.call(f"{name}_create", byref(handle.pointer), source.pointer, options.pointer)
        made = lib.vxc_operation_output(handle.pointer)
        shape, dtype = tuple(made.shape[: made.rank]), _c.TYPE_NAMES[made.type]
        results = [result(out, source.kind, shape, dtype)]
        results += [result(None, source.kind, shape[1:] or (1,), "float32") for _ in range(extras)]
        arrays = [source, *(shared for shared, _ in results)]
        stream = common_stream(*arrays)
        with handle.use(stream) as operation:
            function = "batchnorm_execute" if extras else "operation_execute"
            job.run(function, operation, *(shared.pointer for shared in arrays), stream=stream)
    return tuple(returned for _, returned in results)


def fft(array: object, out: object = None, **options: object) -> Any:
    """Transforms the last `rank` axes. Real input gives the half spectrum.

    `inverse=True` transforms back, and with `real=N` gives real rows of that length.
    """
    return _apply("fft", _c.FOR_FFT, array, out, options)[0]


def blur(array: object, out: object = None, **options: object) -> Any:
    """Smooths with a Gaussian of `sigma` pixels, or takes its derivative of `order` on `axis`."""
    return _apply("blur", _c.FOR_BLUR, array, out, options)[0]


def resample(array: object, out: object = None, **options: object) -> Any:
    """An image of `size` (W, H), whose pixel (x, y) reads the input at `matrix` @ (x, y, 1)."""
    return _apply("resample", _c.FOR_RESAMPLE, array, out, options)[0]


def batchnorm(
    array: object, out: object = None, *, statistics: bool = False, **options: object
) -> Any:
    """gamma * (x - mean) / sqrt(variance + epsilon) + beta, over the first axis.

    With `statistics`, this returns the result, the mean and the variance.
    """
    results = _apply("batchnorm", _c.FOR_BATCHNORM, array, out, options, 2 if statistics else 0)
    return results if statistics else results[0]
