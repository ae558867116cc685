"""The error of FDK against the cone's angle, on a stack of discs: the table of docs/helices.md."""

import tempfile
from typing import Any

import numpy as np

import voxcone

ROWS, COLUMNS, RADIUS, HALF, SPACING, HEIGHT = 48, 96, 36, 4, 16, 33


def errors(cone: float, pitch: float) -> tuple[float, float]:
    """The mean and the worst error over the discs' inner parts, in percent of their value."""
    sod = ROWS / 2 / np.tan(np.radians(cone))
    turns = (HEIGHT + 1.5 * ROWS) / (pitch * ROWS) if pitch else 1
    scan: dict[str, Any] = {"sod": sod, "sdd": 2 * sod, "pixel_size": 2, "angle_step": 2}
    scan["feed"] = pitch * ROWS
    with tempfile.NamedTemporaryFile(suffix=".txt") as phantom:
        discs = [(1, 0, 0, SPACING * k, RADIUS, RADIUS, HALF, 0) for k in range(-8, 9)]
        np.savetxt(phantom.name, discs)
        made = voxcone.simulate(
            phantom=phantom.name, views=round(180 * turns), rows=ROWS, columns=COLUMNS, **scan
        )
    box: dict[str, Any] = {"size": (2 * RADIUS, 2 * RADIUS, HEIGHT), "voxel_size": 1}
    volume = voxcone.reconstruct(made.views, input_kind="attenuation", backend="cpu", **scan, **box)
    place = np.arange(2 * RADIUS) - RADIUS + 0.5
    inner = volume[::SPACING, np.hypot(place, place[:, None]) < 0.7 * RADIUS]
    return 100 * float(inner.mean() - 1), 100 * float(np.abs(inner - 1).max())


def main() -> None:
    pitches = 0.3, 0.75, 1.2, 0
    print("| Cone | Feed 0.3 | 0.75 | 1.2 | A circle |\n|---|---|---|---|---|")
    for cone in 1, 2.5, 5, 10, 15:
        cells = ("{:+.1f}%; {:.1f}%".format(*errors(cone, pitch)) for pitch in pitches)
        print(f"| ±{cone}° | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
