"""As centers.py, for seeded helices, curved detectors and laminography. Lengths are in pixels as
seen at the axis, in the frame of docs/geometry.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from centers import TOLERANCE, VERDICTS
from specimens import MAGNIFICATION, Array

KINDS = (
    "helix, cone",
    "helix, parallel",
    "helix, curved",
    "helix, offset",
    "circle, curved",
    "laminography, cone",
    "laminography, parallel",
    "laminography, offset",
)


class Ellipsoid(NamedTuple):
    value: float
    place: Array
    radii: Array
    axes: Array  # its own, as rows


@dataclass(frozen=True)
class Scan:
    seed: int
    kind: str
    angles: Array  # degrees
    rows: int
    columns: int
    center: float
    tilt: float
    sod: float  # infinite for a parallel beam
    curved: bool
    photons: int
    flawed: bool  # by beam hardening, stripes, uneven gains and a flickering tube
    feed: float = 0
    lean: float = 0
    sample: str = ""
    solids: tuple[Ellipsoid, ...] = ()

    def flags(self) -> list[str]:
        cone = [f"--sod={self.sod}", f"--sdd={MAGNIFICATION * self.sod}"]
        return [
            *(
                [*cone, f"--pixel-size={MAGNIFICATION}"]
                if self.sod < np.inf
                else ["--beam=parallel"]
            ),
            *["--detector=curved"] * self.curved,
            f"--feed={self.feed}",
            f"--axis-lean={self.lean}",
        ]

    def __str__(self) -> str:
        return (
            f"{self.seed} {self.kind}, {self.sample}, {len(self.angles)}x{self.rows}x{self.columns}"
            f", center {self.center:.2f}, tilt {self.tilt:.2f}, feed {self.feed / self.rows:.2f}, "
            f"lean {self.lean:.0f}, {self.photons or 'endless'} photons{', flawed' * self.flawed}"
        )


def frames(angles: Array, lean: float) -> Array:
    """For each angle, the unit vectors across the axis, along the central ray, and up."""
    cos, sin = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    run, rise = np.cos(np.radians(lean)) + 0 * cos, np.sin(np.radians(lean)) + 0 * cos
    rows = [[cos, sin, 0 * cos], [-sin * run, cos * run, -rise], [-sin * rise, cos * rise, run]]
    return np.moveaxis(np.array(rows), -1, 0)


def grains(rng: np.random.Generator, body: Ellipsoid, count: int, span: float) -> list[Ellipsoid]:
    """Dense balls and voids in a body, within `span` of its middle along its own z."""
    made = []
    for _ in range(count):
        spot = 0.85 * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random())
        own = np.array([spot.real * body.radii[0], spot.imag * body.radii[1], 0])
        own[2] = rng.uniform(-span, span)
        value = body.value * rng.choice([-1, 2])
        radii = np.full(3, rng.uniform(1.2, 4))
        made.append(Ellipsoid(value, body.place + own @ body.axes, radii, np.eye(3)))
    return made


def draw_long(rng: np.random.Generator, scan: Scan, field: float) -> Scan:
    """A rod or a tube that stands a little askew, and may end inside a helix."""
    length = abs(scan.feed) * np.ptp(scan.angles) / 360 + scan.rows
    radius = field * (rng.uniform(1.1, 1.4) if rng.random() < 0.2 else rng.uniform(0.5, 0.9))
    away = radius * rng.uniform(0, 0.3) * np.exp(2j * np.pi * rng.random())
    size = radius - abs(away)
    short = scan.feed != 0 and rng.random() < 0.35
    half = length * rng.uniform(0.1, 0.3) if short else 20 * length
    place = np.array([away.real, away.imag, rng.uniform(-0.2, 0.2) * length * short])
    radii = np.array([size, size * rng.uniform(0.4, 1), half])
    axes = frames(rng.uniform(0, 360, 1), rng.normal(0, 1.5))[0]
    body = Ellipsoid(rng.uniform(0.5, 2.5) / (2 * size), place, radii, axes)
    solids, tube = [body], rng.random() < 0.3
    if tube:
        solids.append(Ellipsoid(-body.value / 1.5, place, 0.8 * radii, axes))
    span = 0.5 * min(half, length)
    count = min(int(rng.choice([0, 3, 10, 30]) * 2 * span / scan.rows + 0.5), 150)
    sample = f"{'short' if short else 'long'} {'tube' if tube else 'rod'}, {count} grains"
    return replace(scan, sample=sample, solids=(*solids, *grains(rng, body, count, span)))


def draw_flat(rng: np.random.Generator, scan: Scan, field: float) -> Scan:
    """A plate that lies a little askew. Three in four are wider than the view."""
    wide = rng.random() < 0.75
    radius = field * (rng.uniform(2, 3) if wide else rng.uniform(0.6, 0.9))
    half = rng.uniform(3, 12)
    place = np.array([*rng.uniform(-0.1, 0.1, 2) * field, rng.uniform(-0.1, 0.1) * scan.rows])
    axes = frames(rng.uniform(0, 360, 1), rng.normal(0, 1))[0]
    value = min(rng.uniform(0.3, 1) / (2 * half), 2 / radius / np.cos(np.radians(scan.lean)) ** 4)
    body = Ellipsoid(value, place, np.array([radius, radius * rng.uniform(0.7, 1), half]), axes)
    count = int(rng.choice([6, 20, 60]) * (4 if wide else 1))
    sample = f"{'wide' if wide else 'small'} plate, {count} grains"
    return replace(scan, sample=sample, solids=(body, *grains(rng, body, count, 0.6 * half)))


def draw_scan(seed: int) -> Scan:
    rng = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    helix, leaning, offset = "helix" in kind, "laminography" in kind, "offset" in kind
    columns = int(rng.choice([96, 128, 160]))
    rows = int(rng.choice([64, 96] if leaning else [16, 24, 48]))
    share = rng.choice([-1, 1]) * rng.uniform(0.25, 0.4) if offset else rng.uniform(-0.08, 0.08)
    curved = "curved" in kind or (helix and offset and rng.random() < 0.3)
    sod = columns / 2 / np.radians(rng.uniform(10, 35) if "curved" in kind else rng.uniform(4, 14))
    if "parallel" in kind or (offset and not curved and rng.random() < 0.4):
        sod = np.inf
    steps = int(rng.choice([90, 120, 180]))
    turns = rng.uniform(2, 6) if helix else 1
    if not (helix or leaning) and rng.random() < 0.4:
        turns = (185 + np.degrees(columns / sod)) / 360
    places = np.arange(int(steps * turns), dtype=float)
    places += rng.uniform(-0.3, 0.3, len(places)) * (rng.random() < 0.25)
    scan = Scan(
        seed,
        kind,
        rng.uniform(0, 360) + rng.choice([-1, 1]) * places * 360 / steps,
        rows,
        columns,
        center=(columns - 1) / 2 + share * columns,
        tilt=float(rng.choice([0, rng.uniform(-1, 1)])),
        sod=sod,
        curved=curved,
        photons=int(rng.choice([0, 40000, 40000, 5000])),
        flawed=rng.random() < 0.25,
        feed=helix * rng.choice([-1, 1]) * rng.uniform(0.1, 0.8 if offset else 1.4) * rows,
        lean=leaning * rng.choice([-1, 1]) * rng.uniform(3, 75),
    )
    field = columns * (0.5 + abs(share) if offset else 0.5 - abs(share))
    field = sod * np.sin(field / sod) if sod < np.inf else field
    return (draw_flat if leaning else draw_long)(rng, scan, field)


def rays_of(scan: Scan) -> tuple[Array, Array]:
    """A point on each pixel's ray and its unit direction, [row][column][3], in a view's frame."""
    a, b = np.meshgrid(
        np.arange(scan.columns) - scan.center, (scan.rows - 1) / 2 - np.arange(scan.rows)
    )
    depth = scan.sod * (np.cos(a / scan.sod) if scan.curved else np.ones_like(a))
    a = scan.sod * np.sin(a / scan.sod) if scan.curved else a
    cos, sin = np.cos(np.radians(scan.tilt)), np.sin(np.radians(scan.tilt))
    across, along = a * cos - b * sin, a * sin + b * cos
    if scan.sod == np.inf:
        return np.stack([across, 0 * a, along], -1), np.stack([0 * a, 1 + 0 * a, 0 * a], -1)
    rays = np.stack([across, depth, along], -1)
    sources = np.stack([0 * a, 0 * a - scan.sod, 0 * a], -1)
    return sources, rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def chords(starts: Array, steps: Array) -> Array:
    """The range of t over which start + t step is in the unit ball."""
    a, b, c = (
        np.einsum("...i,...i", p, q) for p, q in [(steps,) * 2, (starts, steps), (starts,) * 2]
    )
    return np.asarray(2 * np.sqrt(np.maximum(b * b - a * (c - 1), 0)) / a)


def project(scan: Scan) -> Array:
    starts, steps = rays_of(scan)
    axes = frames(scan.angles, scan.lean)
    rises = scan.feed * (scan.angles - (scan.angles[0] + scan.angles[-1]) / 2) / 360
    views = np.zeros((len(axes), scan.rows, scan.columns))
    for solid in scan.solids:
        places = np.einsum("vij,vj->vi", axes, solid.place - rises[:, None] * [0, 0, 1])
        if np.ptp(solid.radii):
            for view, frame, place in zip(views, axes, places, strict=True):
                matrix = frame @ solid.axes.T / solid.radii
                view += solid.value * chords((starts - place) @ matrix, steps @ matrix)
            continue
        # Only the rays near a ball's image are traced.
        x, y, z = places.T
        scale = 1 / np.maximum(1 + y / scan.sod, 0.3)
        fan = np.arctan(x * scale / scan.sod) if scan.curved else 0 * x
        a, b = scan.sod * fan if scan.curved else x * scale, z * scale * np.cos(fan)
        tilt = np.radians(scan.tilt)
        column, row = scan.center + a + b * tilt, (scan.rows - 1) / 2 - b + a * tilt
        reach = int(1.1 * solid.radii[0] * scale.max() + 2)
        seen = np.flatnonzero(
            (np.minimum(row, column) > -reach)
            & (np.maximum(row - scan.rows, column - scan.columns) < reach)
        )
        rows, columns = (
            np.clip(at[seen].round().astype(int) - reach, 0, max(size - 2 * reach - 1, 0))[:, None]
            + np.arange(min(2 * reach + 1, size))
            for at, size in [(row, scan.rows), (column, scan.columns)]
        )
        near = rows[:, :, None], columns[:, None, :]
        offsets = (starts[near] - places[seen, None, None]) / solid.radii[0]
        views[(seen[:, None, None], *near)] += solid.value * chords(
            offsets, steps[near] / solid.radii[0]
        )
    return views


def expose(scan: Scan) -> Array:
    views = project(scan)
    rng = np.random.default_rng([scan.seed, 1])
    if scan.flawed:
        views = 5 * np.log1p(np.maximum(views, -1) / 5) + rng.normal(0, 0.005, scan.columns)
        views += rng.normal(0, 0.005, views.shape[1:]) + rng.normal(0, 0.02, (len(views), 1, 1))
    if scan.photons:
        counts = rng.poisson(scan.photons * np.exp(-views))
        views = -np.log(np.maximum(counts, 1) / scan.photons)
    return views.astype(np.float32)


class Result(NamedTuple):
    scan: Scan
    error: float  # pixels; infinite if no centre was found
    tilt_error: float  # degrees
    codes: tuple[str, ...]

    @property
    def doubts_tilt(self) -> bool:
        return any(code.startswith("tilt-") for code in self.codes)

    @property
    def verdict(self) -> str:
        warned = any(not code.startswith("tilt-") for code in self.codes)
        if abs(self.error) <= TOLERANCE:
            return "right, warned" if warned else "right"
        return "wrong, warned" if warned else "wrong, silent"

    def __str__(self) -> str:
        errors = f"{self.error:+.2f} px, {self.tilt_error:+.2f}°"
        return f"{self.scan}: {errors}, {self.verdict} {' '.join(self.codes)}"


def calibrate(program: Path, scan: Scan, folder: Path) -> Result:
    """Views that are already in the folder are used again."""
    views, angles = folder / f"{scan.seed}.npy", folder / f"{scan.seed}.txt"
    if not views.exists():
        np.savetxt(angles, scan.angles)
        np.save(views, expose(scan))
    command = [str(program), "calibrate", str(views), f"--angles={angles}", *scan.flags()]
    command += ["--input-kind=attenuation", "--threads=1", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    # The others are about the geometry, which is as stated.
    own = ("center-", "tilt-", "direction-", "angles-", "feed-contradicted", "closing-")
    codes = tuple(w["code"] for w in report["warnings"] if w["code"].startswith(own))
    if report["status"] == "ok":
        return Result(scan, report["center"] - scan.center, report["tilt"] - scan.tilt, codes)
    if "center-not-found" not in codes:
        raise RuntimeError(f"{scan}: {report['error']}")
    return Result(scan, np.inf, np.inf, codes)


def row(name: str, results: list[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    sure = [result for result in results if result.verdict in {"right", "wrong, silent"}]
    centers = [abs(result.error) for result in sure] or [np.nan]
    tilts = [abs(result.tilt_error) for result in sure if not result.doubts_tilt] or [np.nan]
    cells = [name, len(results), *(counts[verdict] for verdict in VERDICTS)]
    cells += [f"{np.median(centers):.2f}, {max(centers):.2f}"]
    cells += [f"{np.median(tilts):.2f}°, {max(tilts):.2f}°", sum(r.doubts_tilt for r in sure)]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/voxcone"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=160)
    parser.add_argument("--kind", default="", help="only the kinds whose name holds this")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the views")
    options = parser.parse_args()
    scans = map(draw_scan, range(options.first, options.first + options.count))
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for scan in (scan for scan in scans if options.kind in scan.kind):
            results.append(result := calibrate(options.program.resolve(), scan, folder))
            if result.codes or abs(result.error) > 0.15 or abs(result.tilt_error) > 0.2:
                print(result, flush=True)
    heads = ["Count", *VERDICTS, "Centre's error", "Tilt's error", "Tilt warned"]
    print("| Scans | " + " | ".join(heads) + " |\n" + "|---" * 9 + "|")
    for kind in KINDS:
        if options.kind in kind:
            print(row(kind, [result for result in results if result.scan.kind == kind]))
    print(row("flawed", [result for result in results if result.scan.flawed]))
    print(row("all", results))
    sys.exit(any(result.verdict == "wrong, silent" for result in results))


if __name__ == "__main__":
    main()
