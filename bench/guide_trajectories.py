"""Draws the trajectories of docs/guide.md: the source's way, one view, and the sample."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Array = NDArray[Any]
WIDTH, HEIGHT, FINE = 240, 180, 4
WAY, BEAM, PANEL, SAMPLE = "#d9480f", "#f3c9a8", "#1c64a8", "#868e96"


class Sketch:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * FINE, HEIGHT * FINE), "white")
        self.pen = ImageDraw.Draw(self.image)

    @staticmethod
    def flat(points: Array) -> list[tuple[float, float]]:
        """As seen from a little above."""
        return [
            (FINE * (WIDTH / 2 + 90 * x), FINE * (HEIGHT / 2 - 90 * (z + 0.25 * y)))
            for x, y, z in points
        ]

    def line(self, points: Array, colour: str, width: float = 1) -> None:
        self.pen.line(self.flat(points), colour, round(FINE * width), joint="curve")

    def ring(self, radius: float, heights: Array | float, colour: str, turns: int = 1) -> None:
        angles = np.linspace(0, 2 * np.pi * turns, 96 * turns + 1) + 3.6
        circle = radius * np.cos(angles), radius * np.sin(angles), heights + 0 * angles
        self.line(np.stack(circle, 1), colour, 1.5)

    def sample(self, radius: float, half: float) -> None:
        for side in -1, 1:
            self.ring(radius, side * half, SAMPLE)
            self.line(np.array([(side * radius, 0, -half), (side * radius, 0, half)]), SAMPLE, 1.5)

    def view(self, half: float, lean: float = 0, curved: bool = False) -> None:
        back = np.array([np.cos(3.6) * np.cos(lean), np.sin(3.6) * np.cos(lean), np.sin(lean)])
        right = np.array([-np.sin(3.6), np.cos(3.6), 0])
        up, fan = np.cross(back, right), np.linspace(-1, 1, 33)[:, None] * (0.5 if curved else 0.3)
        edge = back - 1.8 * (back * (np.cos(fan) if curved else 1) + right * np.sin(fan))
        outline = np.vstack([edge + half * up, edge[::-1] - half * up, edge[:1] + half * up])
        for corner in outline[[0, 32, 33, 65]]:
            self.line(np.array([back, corner]), BEAM)
        self.line(outline, PANEL, 2)
        ((x, y),) = self.flat(back[None])
        self.pen.ellipse((x - 4 * FINE, y - 4 * FINE, x + 4 * FINE, y + 4 * FINE), WAY)


def draw(name: str) -> Image.Image:
    sketch, lean = Sketch(), np.radians(35 if name == "laminography" else 0)
    long = name in ("helix", "stack")
    sketch.view(0.25 if long or name == "curved" else 0.4, lean, name == "curved")
    sketch.sample(*((0.5, 0.02) if lean else (0.2, 0.75 if long else 0.12)))
    if name == "helix":
        sketch.ring(1, np.linspace(-0.62, 0.62, 96 * 4 + 1), WAY, 4)
    else:
        for height in (-0.45, 0, 0.45) if long else (np.sin(lean),):
            sketch.ring(np.cos(lean), height, WAY)
    return sketch.image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS).quantize(128)


if __name__ == "__main__":
    for kind in "circle", "helix", "stack", "curved", "laminography":
        draw(kind).save(Path("docs/guide", f"{kind}.png"), optimize=True)
