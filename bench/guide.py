"""Draws the pictures of docs/guide.md: a simulated fault on the left, and its cure on the right."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Pair = tuple[Array, Array]

MU, SIDE, VIEWS, GREYS = 0.02, 160, 300, 64
WHITE = 4000  # of a simulated scan
CONE = "--sod=100 --sdd=200 --pixel-size=1"
WIDE, NARROW = (-0.2, 1.8), (0.7, 1.3)  # windows, as multiples of the rod's value
PINS = f"{MU} -13 -9 0 2.5 2.5 1000 0\n{MU} 16 5 0 2.5 2.5 1000 0\n"


def phantom() -> str:
    """A rod with holes and dense wires, as lines of value, centre, radii and angle."""
    parts = [(MU, 0.0, 0.0, 32.0), (-MU, -11, 7, 6), (0.15 * MU, 10, -8, 8), (-0.15 * MU, 6, 13, 5)]
    for index, turn in enumerate(np.radians(np.arange(10, 370, 45))):
        parts.append((MU if index % 2 else -MU, 25 * np.cos(turn), 25 * np.sin(turn), 1.5))
    return "".join(f"{value} {x} {y} 0 {r} {r} 1000 0\n" for value, x, y, r in parts)


@dataclass(frozen=True)
class Studio:
    program: Path
    folder: Path

    def run(self, words: str) -> None:
        command = [str(self.program), *words.split(), "--force"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def scan(
        self, flags: str = CONE, columns: int = SIDE, rows: int = 24, parts: str = ""
    ) -> Array:
        """Line integrals, [view][row][column]."""
        (self.folder / "rod.txt").write_text(parts or phantom())
        shape = f"--columns={columns} --rows={rows} --views={VIEWS} --size=4"
        self.run(f"simulate -o scan --phantom=rod.txt {shape} {flags}")
        files = sorted((self.folder / "scan").glob("view_*.tif"))
        counts = np.array([np.asarray(Image.open(file)) for file in files], float)
        return np.asarray(-np.log(counts / WHITE))

    def slice(self, views: Array, flags: str, z: float = 0) -> Array:
        np.save(self.folder / "views.npy", views.astype(np.float32))
        box = f"--size={SIDE},{SIDE},1 --offset=0,0,{z}"
        self.run(f"reconstruct views.npy -o slice.npy --input-kind=attenuation {box} {flags}")
        return np.asarray(np.load(self.folder / "slice.npy")[0] / MU)

    def pair(self, views: Array, cure: str, flags: str = f"{CONE} --arc=360", z: float = 0) -> Pair:
        flags = f"--center={(views.shape[2] - 1) / 2} --tilt=0 {flags}"
        return self.slice(views, flags, z), self.slice(views, f"{flags} {cure}", z)


def with_fringes(views: Array, area: float) -> Array:
    """Near-field propagation, where `area` is pi lambda z delta / beta in square pixels."""
    rows, columns = (np.fft.fftfreq(count) for count in views.shape[1:])
    gain = 1 + area * (rows[:, None] ** 2 + columns**2)
    return np.asarray(-np.log(np.fft.ifft2(np.fft.fft2(np.exp(-views)) * gain).real))


def geometries(studio: Studio) -> Iterator[tuple[str, Pair, tuple[float, float]]]:
    yield "center", studio.pair(studio.scan(f"{CONE} --center=83"), "--center=auto"), WIDE
    leaning = studio.scan(f"{CONE} --tilt=3", rows=SIDE)
    yield "tilt", studio.pair(leaning, "--tilt=auto", z=24), WIDE
    backward = studio.scan(f"{CONE} --direction=reversed")
    yield "direction", studio.pair(backward, "--direction=reversed"), WIDE
    centred, moved = (studio.scan(f"{CONE} --center={c}", columns=96) for c in (47.5, 15))
    flags = f"{CONE} --arc=360 --tilt=0"
    yield "offset", (studio.slice(centred, flags), studio.slice(moved, flags)), WIDE


def corrections(studio: Studio) -> Iterator[tuple[str, Pair, tuple[float, float]]]:
    clean, random = studio.scan(), np.random.default_rng(1)
    gains = random.normal(0, 0.01, clean.shape[1:])
    yield "rings", studio.pair(clean + gains, "--rings=mean"), NARROW
    zingers = random.random(clean.shape) < 0.001
    yield "outliers", studio.pair(clean - 1.5 * zingers, "--outliers"), NARROW
    hardened = -np.log(0.5 * np.exp(-0.45 * clean) + 0.5 * np.exp(-1.9 * clean))
    yield "hardening", studio.pair(hardened, "--beam-hardening=auto"), (0.6, 1.5)
    noisy = clean + random.normal(0, 0.04, clean.shape)
    yield "noise", studio.pair(noisy, "--smooth=1"), WIDE

    short = studio.scan(f"{CONE} --arc=230")
    beam = np.linspace(1, 0.7, VIEWS) * random.uniform(0.8, 1, VIEWS)
    drifting = short - np.log(beam)[:, None, None]
    yield "drift", studio.pair(drifting, "--drift=air", f"{CONE} --arc=230"), NARROW

    # The same rod, a thousand times smaller and denser.
    ratio, energy, distance, pitch = 25, 20, 2, 0.0005
    area = np.pi * 1.239842e-6 / energy * distance * ratio / pitch**2
    fringed = with_fringes(studio.scan("--beam=parallel --pixel-size=0.5 --arc=180"), area)
    cure = f"--paganin={ratio} --energy={energy} --propagation-distance={distance}"
    before, after = studio.pair(fringed, cure, f"--beam=parallel --pixel-size={pitch} --arc=180")
    yield "phase", (before / 1000, after / 1000), WIDE


def priors(studio: Studio) -> Iterator[tuple[str, Pair, tuple[float, float]]]:
    narrow, zoomed = studio.scan(columns=86), f"{CONE} --arc=360 --voxel-size=0.27"
    yield "wide", studio.pair(narrow, "--sample-diameter=64", zoomed), (0.4, 1.4)

    # Four parts of the spectrum, in which steel is 60 to 10 times as dense as the rod.
    rod, pins = studio.scan(), studio.scan(parts=PINS)
    spectrum = [(1.2, 60), (1.0, 30), (0.9, 16), (0.85, 10)]
    passed = np.mean([np.exp(-a * rod - b * pins) for a, b in spectrum], axis=0)
    yield "metal", studio.pair(-np.log(passed), "--metal=auto"), WIDE


def methods(studio: Studio) -> Iterator[tuple[str, Pair, tuple[float, float]]]:
    clean, random = studio.scan(), np.random.default_rng(1)

    def dosed(views: Array, photons: float) -> Array:
        return np.asarray(
            -np.log(np.maximum(random.poisson(photons * np.exp(-views)), 1) / photons)
        )

    yield "few-views", studio.pair(dosed(clean[::10], 30000), "--method=mbir"), WIDE
    yield "low-dose", studio.pair(dosed(clean, 300), "--method=mbir"), WIDE
    flags = f"{CONE} --arc=360 --center={(SIDE - 1) / 2} --tilt=0"
    sparse = studio.slice(dosed(clean[::25], 500), f"{flags} --method=mbir")
    yield "prior", (studio.slice(clean, flags), sparse), (0.4, 1.6)


def draw(path: Path, pair: Pair, window: tuple[float, float]) -> None:
    """Few greys keep the files small."""
    left, right = (np.interp(values[::-1], window, (0, GREYS - 1)).round() for values in pair)
    greys = np.hstack([left, np.full((SIDE, 4), GREYS - 1), right]) * 255 / (GREYS - 1)
    Image.fromarray(greys.astype(np.uint8)).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--output", type=Path, default=Path("docs/guide"), help="a folder")
    options = parser.parse_args()
    options.output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        studio = Studio(options.program.resolve(), Path(folder))
        groups = geometries, corrections, priors, methods
        for name, pair, window in (picture for group in groups for picture in group(studio)):
            draw(options.output / f"{name}.png", pair, window)


if __name__ == "__main__":
    main()
