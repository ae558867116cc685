"""Images of numpy.ma, as arrays in which the masked pixels' values count for nothing.

The library mends a NaN from its neighbours after flat-fielding, which is best. That cannot serve
for integers, or deep inside a masked patch, so those pixels are interpolated here.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def masked(value: object) -> Any:
    """The value as a masked array, if it or an entry of a list of arrays masks anything."""
    if isinstance(value, list | tuple) and any(isinstance(v, np.ma.MaskedArray) for v in value):
        value = np.ma.stack(value)
    return value if isinstance(value, np.ma.MaskedArray) and value.mask.any() else None


def _bridge_rows(image: NDArray[Any], mask: Mask) -> None:
    """Joins the ends of each masked run along a row by a line. Rows that are all masked stay."""
    rows, columns = np.nonzero(mask & ~mask.all(axis=1, keepdims=True))
    if not rows.size:
        return
    starts = np.r_[True, (np.diff(rows) != 0) | (np.diff(columns) != 1)]
    run = np.cumsum(starts) - 1
    left, right = columns[starts][run] - 1, columns[np.r_[starts[1:], True]][run] + 1
    share = (columns - left) / (right - left)
    left, right = np.where(left < 0, right, left), np.where(right < mask.shape[1], right, left)
    values = (1 - share) * image[rows, left] + share * image[rows, right]
    image[rows, columns] = values if image.dtype.kind == "f" else np.rint(values)


def _mend(image: NDArray[Any], mask: Mask, name: str) -> None:
    if mask.all():
        raise ValueError(f"{name}: the mask hides every pixel; leave that image out")
    _bridge_rows(image, mask)
    _bridge_rows(image.T, np.broadcast_to(mask.all(axis=1), mask.T.shape))
    if image.dtype.kind == "f":
        rows, columns = np.nonzero(mask)
        around, deep = np.pad(mask, 1, constant_values=True), np.ones(rows.size, bool)
        for down, across in np.ndindex(3, 3):
            deep &= around[rows + down, columns + across]
        image[rows[~deep], columns[~deep]] = np.nan


def _require_images(array: Any, what: str) -> None:
    if array.ndim not in (2, 3) or array.dtype.kind not in "uif":
        raise ValueError(
            f"{what}: a mask needs real images, [row, column] or a stack of them, not "
            f"{array.dtype} {array.shape}"
        )


def mended(array: Any, what: str, *, floats: bool) -> NDArray[Any]:
    """A copy of masked views. Integers become float32 if `floats` allows."""
    _require_images(array, what)
    converts = floats and array.dtype.kind != "f"
    images = np.array(array.data, np.float32 if converts else array.dtype, order="C")
    stack = images.reshape(-1, *images.shape[-2:])
    for index, mask in enumerate(np.broadcast_to(array.mask, array.shape).reshape(stack.shape)):
        if mask.any():
            _mend(stack[index], mask, f"{what}[{index}]" if array.ndim == 3 else what)
    return images


def mended_references(array: Any, what: str) -> NDArray[Any]:
    """The same for flats or darks. A pixel's mean is that of the frames that do not mask it."""
    _require_images(array, what)
    stack = array.reshape(-1, *array.shape[-2:])
    mean = mended(stack.mean(axis=0, dtype=np.float64), what, floats=True).astype(np.float32)
    return np.where(stack.mask, mean, stack.data.astype(np.float32))
