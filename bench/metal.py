"""What `metal` leaves of streaks, and when `auto` finds metal: the figures of docs/metal.md."""

import argparse
import importlib
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone

sys.path.append(str(Path(__file__).parents[1] / "tests/cli"))
from metals import (
    ALUMINIUM,
    BODY,
    CONE,
    FAINT,
    STEEL,
    TITANIUM,
    expose,
    held_scan,
    integrals,
    overlap,
    random_scan,
    streaks,
    wire,
    with_pins,
)

turn = importlib.import_module("projector").turn

Array = NDArray[Any]


def plan(views: Array, geometry: Any, **options: Any) -> voxcone.Plan:
    options |= {"angles": np.array(geometry.angles), "backend": "cpu", "threads": 1}
    return voxcone.Plan(views, **geometry.options(), **options)


def middle(parts: Any, geometry: Any, photons: float, **options: Any) -> Array:
    """The parts are wires, so all rows of a tall detector are given the same rays."""
    seen = replace(geometry, rows=1) if geometry.rows > 16 else geometry
    views = integrals(expose(parts, seen, photons, rays=3), photons).astype(np.float32)
    views = np.broadcast_to(views, (len(views), geometry.rows, geometry.columns)).copy()
    side = max(geometry.columns, 96)
    options |= {"size": (side, side, 1), "voxel_size": 48 / side, "input_kind": "attenuation"}
    return np.asarray(plan(views, geometry, **options).reconstruct()[0])


def contrast(plane: Array) -> float:
    """Of the faint part between the pins, against the body above and below it."""
    axis = (np.arange(len(plane)) - (len(plane) - 1) / 2) * 48 / len(plane)
    far = np.hypot(axis - FAINT.centre[0], axis[:, None] - FAINT.centre[1])
    return float(plane[far < 1.4].mean() / np.median(plane[(far > 4) & (far < 6)]) - 1)


def print_streaks() -> None:
    pins, rod = with_pins(), (ALUMINIUM, wire(6, 10, 4))
    fine = replace(CONE, columns=384, rows=64, pitch=(0.25, 0.25), angles=turn(540))
    cases: list[tuple[Any, ...]] = [
        ("Two steel pins of 4 mm", pins, CONE, 0),
        ("With 20,000 photons", pins, CONE, 2e4),
        ("Pins of 7 mm, which starve 3,000 photons", with_pins(radius=3.5), CONE, 3e3),
        ("Titanium pins", with_pins(TITANIUM), CONE, 0),
        ("Two of steel and one of titanium", (*pins, (TITANIUM, wire(0, -7, 2.5))), CONE, 0),
        ("Beside 8 mm of aluminium", with_pins(body=(*BODY, rod)), CONE, 0),
        ("Steel wires of 1.2 mm", with_pins(radius=0.6), CONE, 0),
        ("Parallel beam", pins, replace(CONE, parallel=True, pitch=(0.5, 0.5)), 0),
        ("Short scan", pins, replace(CONE, angles=turn(120, 200)), 0),
        ("Offset detector", pins, replace(CONE, columns=64, column_shift=-16), 0),
        ("Helix", pins, replace(CONE, rows=12, angles=turn(540, 1080), feed=4), 0),
        ("60 views", pins, replace(CONE, angles=turn(60)), 0),
        ("384 columns, with a prior half as fine", pins, fine, 0),
        ("The same with `filter hann`", pins, fine, 0, {"filter": "hann"}),
        ("`mbir`, with 20,000 photons", pins, CONE, 2e4, {"method": "mbir"}),
    ]
    print("| Scan | Streaks | Without the metal | Bands | Shape | Faint part kept |")
    print("|---" * 6 + "|")
    for name, parts, geometry, photons, *more in cases:
        options = dict(*more)
        pair = [middle(parts, geometry, photons, metal=m, **options) for m in ("none", "auto")]
        clean = middle(BODY, geometry, photons, **options)
        cells = [
            " → ".join(f"{streaks(plane, parts):.1%}" for plane in pair),
            f"{streaks(clean, parts):.1%}",
            " → ".join(f"{streaks(plane, parts, 0.5):.1%}" for plane in pair),
            " → ".join(f"{overlap(plane, parts[-1][1]):.2f}" for plane in pair),
            f"{contrast(pair[1]) / contrast(clean):.0%}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def finds(scan: tuple[Array, Any]) -> bool:
    return bool(plan(*scan, white_level=60000, metal="auto").values["metal"] != "none")


def print_findings(count: int) -> None:
    for name, metal in ("no metal", None), ("steel", STEEL), ("titanium", TITANIUM):
        found = [seed for seed in range(count) if finds(random_scan(seed, metal))]
        in_bone = sum(seed % 7 == 1 for seed in found), len(range(1, count, 7))
        print(
            f"With {name}: found in {len(found)} of {count};", "in bone, {} of {}".format(*in_bone)
        )
        held = sum(finds(held_scan(seed, metal)) for seed in range(count))
        print(f"With {name}, in foam: found in {held} of {count}")


def print_times() -> None:
    geometry = replace(CONE, columns=512, rows=256, pitch=(0.1875, 0.1875), angles=turn(400))
    for name, parts, metal in ("", BODY, "none"), ("no", BODY, "auto"), ("", with_pins(), "auto"):
        row = (expose(parts, replace(geometry, rows=1)) * 60000).astype(np.uint16)
        views = np.broadcast_to(row, (400, 256, 512)).copy()
        start = time.process_time()
        made = plan(views, geometry, white_level=60000, metal=metal)
        surveyed = time.process_time()
        made.reconstruct()
        times = surveyed - start, time.process_time() - surveyed
        print(f"metal {metal}, {name} pins:", "survey {:.1f} s, run {:.1f} s".format(*times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=350, help="for the findings of auto")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_streaks()
    print_findings(options.samples)
    print_times()


if __name__ == "__main__":
    main()
