"""What the missing cone does to values: the table of docs/laminography.md.

Each figure is a share of the true value, from exact views of 64 x 64 pixels, on the CPU.
"""

import tempfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone

MU, THICKNESS, VOXEL = 0.05, 6.0, 0.5
SCAN = {"views": 120, "columns": 64, "rows": 64, "sod": 200, "sdd": 400, "pixel_size": 1}

# Ellipsoids: the centre and the radii.
Part = tuple[float, ...]
BALL, DISC, BEAD = (3, -2, 0, 6, 6, 6), (0, 0, 0, 12, 12, 1.5), (4, 3, 0, 2, 2, 2)
PLATE, PATCH = (0, 0, 0, 1e4, 1e4, THICKNESS / 2), (-5, -4, 0, 6, 6, 4)


def inside(volume: NDArray[Any], part: Part) -> float:
    """The mean over the inner half of a part, in a box about the origin."""
    z, y, x = np.ix_(*((np.arange(count) - (count - 1) / 2) * VOXEL for count in volume.shape))
    level = sum(((at - part[i]) / part[3 + i]) ** 2 for i, at in enumerate((x, y, z)))
    return float(volume[level <= 0.25].mean() / MU)


def figures(lean: float, method: str) -> list[float]:
    def volume(*parts: Part, **options: Any) -> NDArray[Any]:
        with tempfile.NamedTemporaryFile(suffix=".txt") as phantom:
            np.savetxt(phantom.name, [(MU, *part, 0) for part in parts])
            options |= SCAN
            scan = voxcone.simulate(phantom=phantom.name, axis_lean=lean, **options)
        found = voxcone.reconstruct(scan.views, method=method, backend="cpu", **scan.options)
        return np.asarray(found)

    board = volume(PLATE, BEAD, thickness=THICKNESS)
    plate, bead = inside(board, PATCH), inside(board, BEAD)
    return [inside(volume(BALL), BALL), inside(volume(DISC), DISC), plate, bead - plate]


def main() -> None:
    print("| Lean | cos(lean) | `method` | Ball | Disc | Wide plate | Bead in it |")
    print("|---" * 7 + "|")
    for lean in (30, 45, 60, 75):
        for method in ("fdk", "cgls", "tv"):
            cells = " | ".join(f"{share:z.2f}" for share in figures(lean, method=method))
            print(
                f"| {lean}° | {np.cos(np.radians(lean)):.2f} | `{method}` | {cells} |", flush=True
            )


if __name__ == "__main__":
    main()
