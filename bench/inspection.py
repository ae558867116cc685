"""Usage: inspection.py [SCANS [FIRST_SEED]]

Prints how often inspection warns of a sound scan, and how often it misses each fault. Every seed
gives one sound scan, projected exactly, and that scan with each fault that it can have.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone

Array = NDArray[Any]
Ellipsoid = tuple[float, tuple[float, ...], tuple[float, ...]]  # attenuation, centre, radii
TALL = 1e4
KINDS = ("noisy", "noiseless", "faint", "dense", "lopsided", "short", "offset", "flickering")
CODES = {
    *("saturated", "air-mismatch", "too-bright", "stray-reference", "bad-views", "dim-views"),
    *(
        "blank-views",
        "repeated-views",
        "negative-images",
        "not-attenuation",
        "truncated",
        "sample-moved",
    ),
    *("torn-views", "dark-too-bright", "stage-stuck", "angles-contradicted"),
}


@dataclass(frozen=True)
class Scan:
    """Lengths are in pixels as seen at the axis."""

    kind: str
    seed: int
    parts: list[Ellipsoid]
    shape: tuple[int, int, int]
    arc: float
    sod: float  # infinite for a parallel beam
    center: float
    beam: float  # counts
    drift: tuple[float, float] = (0, 0)  # of the sample over the scan, along x and z


def sample(random: np.random.Generator, radius: float, rows: int) -> list[Ellipsoid]:
    """A rod, a tube, a plate, a ball or a foam, with grains that show its height."""
    form, place = random.integers(5), random.uniform(-0.1, 0.1, 2) * radius
    a, b = 0.85 * radius, radius * (0.1 if form == 2 else random.uniform(0.6, 0.85))
    parts: list[Ellipsoid] = [(1, (*place, 0), (a, b, rows / 2 if form == 3 else TALL))]
    if form == 1:
        parts.append((-1, (*place, 0), (0.8 * a, 0.8 * b, TALL)))
    for _ in range(30 if form == 4 else 6):
        x, y, z = random.uniform(-0.55, 0.55, 3) * (a, b, 0.6 * rows)
        size = min(random.uniform(1.5, 3.5), 0.4 * b + 1)
        parts.append((-0.3 if form == 4 else 3, (place[0] + x, place[1] + y, z), (size,) * 3))
    return parts


def draw(seed: int) -> Scan:
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    shape = (int(random.choice([60, 90, 121])), int(random.choice([24, 32, 48])), 64 + seed % 33)
    columns = shape[2]
    shift = {"lopsided": 0.09, "offset": random.uniform(0.25, 0.4)}.get(kind, 0.02) * columns
    radius = (columns / 2 + (shift if kind == "offset" else -shift)) * random.uniform(0.5, 0.92)
    depth = {"faint": random.uniform(0.03, 0.1), "dense": random.uniform(4, 9)}.get(kind, 1)
    scale = depth * random.uniform(0.5, 1.5) / (1.7 * radius)
    sod = random.choice([np.inf, 3 * columns, 8 * columns])
    return Scan(
        kind=kind,
        seed=seed,
        parts=[(value * scale, *rest) for value, *rest in sample(random, radius, shape[1])],  # type: ignore[misc]
        shape=shape,
        arc=(180 if np.isinf(sod) else 215) if kind == "short" else 360,
        sod=sod,
        center=(columns - 1) / 2 + shift * random.choice([-1, 1]),
        beam=random.choice([200, 1000] if kind == "noisy" else [4000, 30000]),
    )


def integrals(scan: Scan) -> Array:
    views, rows, columns = scan.shape
    turn = np.radians(np.arange(views) * scan.arc / views)[:, None, None]
    across = np.arange(columns) - scan.center
    z = ((rows - 1) / 2 - np.arange(rows))[:, None]
    point = np.broadcast_arrays(across * np.cos(turn), across * np.sin(turn), z)
    ahead = (-np.sin(turn), np.cos(turn), 0)
    ray = [step + at / scan.sod for step, at in zip(ahead, point, strict=True)]
    time = np.linspace(-0.5, 0.5, views)[:, None, None]
    moved = (scan.drift[0] * time, 0, scan.drift[1] * time)
    total = np.zeros(scan.shape)
    for value, center, radii in scan.parts:
        start = [(point[k] - center[k] - moved[k]) / radii[k] for k in range(3)]
        step = [ray[k] / radii[k] for k in range(3)]
        a, b, c = (
            sum(map(np.multiply, *pair)) for pair in [(step,) * 2, (start, step), (start,) * 2]
        )
        total += 2 * value * np.sqrt(np.maximum(b * b - a * (c - 1), 0)) / a
    return np.asarray(total * np.sqrt(sum(part**2 for part in ray)))


def expose(scan: Scan, lines: Array, gain: Array | float = 1) -> Array:
    random = np.random.default_rng((scan.seed, len(lines)))
    if scan.kind == "flickering":
        gain = gain * (1 + 0.05 * random.standard_normal((len(lines), 1, 1)))
    mean = scan.beam * gain * np.exp(-lines)
    return np.asarray(np.rint(mean) if scan.kind == "noiseless" else random.poisson(mean), "f4")


def flats(scan: Scan, gain: Array | float = 1) -> Array:
    return expose(scan, np.zeros((5, *scan.shape[1:])), gain)


def codes(scan: Scan, views: Array, **options: Any) -> set[str]:
    if "input_kind" not in options and "white_level" not in options:
        options.setdefault("flat", flats(scan))
    cone: dict[str, Any] = {"sod": scan.sod, "sdd": 2 * scan.sod}
    beam = {"beam": "parallel"} if np.isinf(scan.sod) else cone
    pitch = 1 if np.isinf(scan.sod) else 2
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        voxcone.info(
            views, inspect=True, arc=scan.arc, center=scan.center, pixel_size=pitch,
            backend="cpu", threads=1, **beam, **options,
        )  # fmt: skip
    return {getattr(warning.message, "code", "") for warning in caught} & CODES


def one_view(scan: Scan, count: int, gain: float) -> Array:
    """A gain for each of so many images, of which one is off."""
    return np.where(np.arange(count) == scan.seed % count, gain, 1)[:, None, None]


def repeated(scan: Scan, lines: Array) -> set[str]:
    views, at = expose(scan, lines), 1 + scan.seed % (len(lines) - 1)
    views[at] = views[at - 1]
    return codes(scan, views)


def half_black(scan: Scan, lines: Array) -> set[str]:
    views, half = expose(scan, lines), scan.shape[2] // 2
    views[
        scan.seed % len(views), :, slice(0, half) if scan.seed // 8 % 2 else slice(half, None)
    ] = 0
    return codes(scan, views)


def saturated(scan: Scan, lines: Array) -> Array:
    gains = np.random.default_rng(scan.seed).normal(1, 0.02, scan.shape[1:])
    ceiling = round(0.9 * scan.beam)
    return np.asarray(-np.log(expose(scan, lines, gains).clip(1, ceiling) / gains / ceiling), "f4")


def too_wide(scan: Scan, lines: Array) -> set[str]:
    reach = max(scan.center, scan.shape[2] - scan.center) * (1.15 + scan.seed % 5 / 5)
    value, _, radii = scan.parts[0]
    body = (value * radii[0] / reach, (0, 0, 0), (reach, reach, TALL))
    return codes(scan, expose(scan, integrals(replace(scan, parts=[body])) + lines / 4))


def moved(scan: Scan, drift: tuple[float, float]) -> set[str]:
    return codes(scan, expose(scan, integrals(replace(scan, drift=drift))))


Fault = Callable[[Scan, Array], set[str] | None]  # None where the scan cannot have it
FAULTS: dict[str, tuple[set[str], Fault]] = {
    "Saturated at 90% of the beam": (
        {"saturated", "air-mismatch"},
        lambda s, p: codes(s, expose(s, p).clip(0, round(0.9 * s.beam)), white_level="auto")
        if s.kind not in ("noiseless", "faint")
        else None,
    ),
    "The same, as line integrals through uneven gains": (
        {"saturated"},
        lambda s, p: codes(s, saturated(s, p), input_kind="attenuation")
        if s.kind not in ("noiseless", "faint")
        else None,
    ),
    "Flat 1.5 times too bright": (
        {"air-mismatch"},
        lambda s, p: codes(s, expose(s, p), flat=flats(s, 1.5)),
    ),
    "One of five flats at half strength": (
        {"stray-reference"},
        lambda s, p: codes(s, expose(s, p), flat=flats(s, one_view(s, 5, 0.5))),
    ),
    "One black view": ({"bad-views"}, lambda s, p: codes(s, expose(s, p, one_view(s, len(p), 0)))),
    "One view at half strength": (
        {"bad-views"},
        lambda s, p: codes(s, expose(s, p, one_view(s, len(p), 0.5))),
    ),
    "One view black at one side": ({"bad-views"}, half_black),
    "The stage never turned": ({"stage-stuck"}, lambda s, p: codes(s, expose(s, p[:1] + 0 * p))),
    "One view repeated": ({"repeated-views"}, repeated),
    "Negatives": (
        {"negative-images"},
        lambda s, p: codes(s, 1.5 * s.beam - expose(s, p), white_level="auto"),
    ),
    "Transmissions as attenuation": (
        {"not-attenuation"},
        lambda s, p: codes(s, expose(s, p) / np.float32(s.beam), input_kind="attenuation"),
    ),
    "1.15 to 2 times as wide as the view": ({"truncated"}, too_wide),
    "Two thirds of a turn, given as a whole one, with `center` stated": (
        {"angles-contradicted", "sample-moved"},
        lambda s, p: codes(s, expose(s, p[: 2 * len(p) // 3])) if s.arc == 360 else None,
    ),
    "Rises by 4 pixels": ({"sample-moved"}, lambda s, p: moved(s, (0, 4))),
    "Moves aside by 4 pixels, full turn": (
        {"sample-moved"},
        lambda s, p: moved(s, (4, 0)) if s.arc == 360 else None,
    ),
}


def alarms(scan: Scan, lines: Array) -> set[str]:
    """The sound scan is given with flats, with no flats, and as line integrals."""
    views = expose(scan, lines)
    given = -np.log(np.maximum(views, 1) / np.float32(scan.beam))
    return (
        codes(scan, views)
        | codes(scan, views, white_level="auto")
        | codes(scan, given, input_kind="attenuation")
    )


def main() -> None:
    count, first = (*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :])
    tried, misnamed, missed = Counter[str](), Counter[str](), Counter[str]()
    false = 0
    for scan in map(draw, range(first, first + count)):
        lines = integrals(scan)
        if found := alarms(scan, lines):
            false += 1
            print(f"Seed {scan.seed}, {scan.kind}: {', '.join(found)}", file=sys.stderr)
        for name, (wanted, fault) in FAULTS.items():
            if (told := fault(scan, lines)) is not None:
                tried[name] += 1
                missed[name] += not told
                misnamed[name] += bool(told) and not told & wanted
                if not told & wanted:
                    print(f"Seed {scan.seed}, {scan.kind}: {name} gives {told}", file=sys.stderr)
    print(f"False alarms: {false} of {count} sound scans\n")
    print("| Fault | Scans | No warning | Only another warning |\n|---|---|---|---|")
    for name in FAULTS:
        print(f"| {name} | {tried[name]} | {missed[name]} | {misnamed[name]} |")


if __name__ == "__main__":
    main()
