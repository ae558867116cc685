"""A 2-D array of views is a sinogram, [view, column]: the scan of a detector with one row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._masks import masked
from ._options import PATH_TYPES, REFERENCES


def _shape(value: object) -> tuple[int, ...]:
    """() for what is no array. A list counts as its first item does."""
    if isinstance(value, list | tuple | range):
        return (len(value), *(_shape(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))


def with_one_row(array: Any) -> Any:
    """Gives an array of one or two axes an axis of rows. Others are returned as they are."""
    if len(_shape(array)) not in (1, 2):
        return array
    if not hasattr(array, "shape"):
        array = np.asarray(array) if (hidden := masked(array)) is None else hidden
    return array[..., None, :]


def unfold(views: object, stated: Mapping[str, object]) -> tuple[object, dict[str, object]]:
    """The views as [view, row, column], and the options that have to change with them."""
    shape, angles = _shape(views), int(np.prod(_shape(stated.get("angles")) or 0))
    if len(shape) != 2 or angles == 1:  # with one angle, it is that view
        return views, {}
    if angles and angles != shape[0]:
        remedy = "give its transpose" if angles == shape[1] else "give an angle for each view"
        raise ValueError(
            f"views: an array of the shape {shape} is a sinogram, [view, column], of {shape[0]} "
            f"views, but there are {angles} angles; {remedy}"
        )
    changes: dict[str, object] = {"layout": "views"}
    for name in REFERENCES:
        images = stated.get(name.replace("-", "_"))
        if images is not None and not isinstance(images, PATH_TYPES):
            changes[name.replace("-", "_")] = with_one_row(images)
    return with_one_row(views), changes
