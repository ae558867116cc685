"""Quick pictures of a scan, which show themselves in a notebook."""

import os
import struct
import tempfile
from collections.abc import Iterable, Mapping
from ctypes import c_size_t
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._job import Job
from ._keywords import Options, lists_options
from ._options import as_typed, c_string
from ._progress import Progress
from ._reconstruct import gather

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, repr=False)
class Preview:
    """A picture. A notebook shows it when it ends a cell, or is given to `display`."""

    png: bytes
    """The contents of a PNG file."""
    values: dict[str, Any]
    """The resolved options, as from `info`, with those that were measured, and the `window`."""

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        width, height = struct.unpack(">II", self.png[16:24])
        return f"<voxcone.Preview of {width} x {height} pixels; for a notebook, or out=FILE>"


def _variation(vary: str | Mapping[str, object]) -> tuple[bytes, bytes]:
    """An option's name and its values, as `--vary` takes them."""
    values: object
    if isinstance(vary, str) and "=" in vary:
        name, _, values = vary.partition("=")
    elif isinstance(vary, Mapping) and len(vary) == 1:
        [(name, values)] = vary.items()
    else:
        raise ValueError(
            f"vary takes one option and its values, as in {{'center': range(500, 521, 2)}} or "
            f"'filter=ram-lak,hann', not {vary!r}"
        )
    name = name.replace("_", "-")
    if isinstance(values, str):
        return c_string(name), c_string(values)
    if isinstance(values, slice):
        raise TypeError(f"vary takes a list or a range of values for {name}, not {values}")
    listed = values if isinstance(values, Iterable) else [values]
    return c_string(name), b"".join(as_typed(name, value) + b";" for value in listed)


@lists_options
def preview(
    views_or_path: object,
    angles: object = None,
    out: str | os.PathLike[str] | None = None,
    *,
    vary: str | Mapping[str, object] | None = None,
    progress: Progress = None,
    **options: "Unpack[Options]",
) -> Preview:
    """Reconstructs and draws three sections of the volume, and nothing else of it.

    The arguments are those of `reconstruct`, but `out` is a PNG file that also gets the picture.
    With `vary`, such as `{"center": range(500, 521, 2)}`, it draws one slice for each value.
    """
    job = Job(progress)
    name, values = (None, None) if vary is None else _variation(vary)
    inputs, common, _own, _views = gather(job, views_or_path, {"angles": angles, **options})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "preview.png") if out is None else Path(out)
        count = c_size_t(len(inputs))
        job.run("preview_stack", inputs, count, common.pointer, name, values, c_string(path))
        return Preview(path.read_bytes(), job.summary())
