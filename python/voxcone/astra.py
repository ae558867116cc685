"""ASTRA's geometries and data, as Voxcone's. ASTRA itself is not needed.

Volumes need no conversion: both have [z, y, x], in the same frame. Lengths are taken for mm.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._kinds import Torch, kind_of

__all__ = ["options", "sinogram", "views"]


def options(projections: Mapping[str, Any], volume: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords for `reconstruct` or `Projector`, for a scan of a volume.

    Its type is `cone`, `cone_vec`, `parallel3d` or `parallel3d_vec`.
    """
    kind = projections.get("type")
    scan: dict[str, Any] = {"beam": "parallel"} if kind in ("parallel3d", "parallel3d_vec") else {}
    if kind == "cone":
        sod = projections["DistanceOriginSource"]
        scan = {"sod": sod, "sdd": sod + projections["DistanceOriginDetector"]}
    if kind in ("cone", "parallel3d"):
        scan |= {
            "pixel_size": (projections["DetectorSpacingX"], projections["DetectorSpacingY"]),
            "angles": np.degrees(np.asanyarray(projections["ProjectionAngles"], np.float64)),
            "angle_unit": "deg",
        }
    elif kind in ("cone_vec", "parallel3d_vec"):
        vectors = np.array(projections["Vectors"], np.float64, subok=True)
        vectors[:, 9:] *= -1  # `views` reverses the rows
        scan["vectors"] = vectors
    else:
        raise ValueError(
            f"the geometry must be cone, cone_vec, parallel3d or parallel3d_vec, not {kind}"
        )
    if "GridSliceCount" not in volume:
        raise ValueError("the volume's geometry must have three dimensions")

    size = tuple(int(volume[f"Grid{name}Count"]) for name in ("Col", "Row", "Slice"))
    window = volume.get("option", volume.get("options", {}))
    sides = [
        (window.get(f"WindowMin{axis}", -n / 2), window.get(f"WindowMax{axis}", n / 2), n)
        for axis, n in zip("XYZ", size, strict=True)
    ]
    return {
        **scan,
        "columns": int(projections["DetectorColCount"]),
        "rows": int(projections["DetectorRowCount"]),
        "size": size,
        "voxel_size": tuple((high - low) / n for low, high, n in sides),
        "offset": tuple((high + low) / 2 for low, high, _ in sides),
        "input_kind": "attenuation",
        "mask": "none",
    }


def _reverse_rows(array: Any) -> Any:
    if len(array.shape) != 3:
        raise ValueError(f"the data have the shape {tuple(array.shape)}; give three axes")
    return array.flip(1) if isinstance(kind_of(array)[0], Torch) else array[:, ::-1]


def views(data: Any) -> Any:
    """ASTRA's [row, view, column], with rising rows, as views. Only a tensor is copied."""
    return _reverse_rows(data.swapaxes(0, 1))


def sinogram(data: Any) -> Any:
    """The inverse of `views`. ASTRA links only a contiguous copy of it."""
    return _reverse_rows(data).swapaxes(0, 1)
