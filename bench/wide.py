"""The values inside a sample that is wider than the view: the figures of docs/wide-samples.md."""

import argparse
import importlib
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import voxcone

sys.path.append(str(Path(__file__).parents[1] / "tests/cli"))
from interiors import CONE, FIELD, MU, SCANS, errors, random_sample, rod, wire, with_pins

projector = importlib.import_module("projector")


def measure(
    views: NDArray[Any], phantom: Any, geometry: Any, **options: Any
) -> tuple[float, float, dict[str, Any]]:
    """The error of the mean, that of the worst patch, and the plan's values."""
    options |= {"angles": np.array(geometry.angles), "input_kind": "attenuation", "backend": "cpu"}
    options |= {"size": (64, 64, 4), "voxel_size": 1, "threads": 1}
    plan = voxcone.Plan(views.astype(np.float32), **geometry.options(), **options)
    mean, worst = errors(plan.reconstruct()[1:3].mean(axis=0), phantom)
    return mean, worst, plan.values


def print_row(name: str, phantom: Any, geometry: Any, diameter: float, **options: Any) -> None:
    views, cells = projector.project(phantom, geometry), []
    for stated in 0, diameter, "auto":
        mean, worst, values = measure(views, phantom, geometry, sample_diameter=stated, **options)
        cells.append(f"{round(mean, 3) + 0:+.1%}; {worst:.1%}")
    print(f"| {name} | {' | '.join(cells)} | {values['level_error']:.0%} |", flush=True)


def print_rods(methods: list[str]) -> None:
    print("| Sample | Without | Diameter given | `auto` | Its `level-error` |\n" + "|---" * 5 + "|")
    moved, diameter = rod(1.5, 9, -6), 3 * FIELD
    print_row("A rod 1.5 times as wide as the view", rod(), CONE, diameter)
    print_row("11 mm off the axis", moved, CONE, diameter)
    print_row("23 mm off, so that its rim is in view", rod(1.5, 20, 12), CONE, diameter)
    print_row("3 times as wide", rod(3), CONE, 2 * diameter)
    for contrast in 2, 5, 20:
        name = f"Three pins outside the view, {contrast} times as dense"
        print_row(name, with_pins(rod(), contrast), CONE, diameter)
    wall = (*rod(), wire(MU, 0, 0, 48), wire(-MU, 0, 0, 45))
    print_row("A wall of 3 mm, twice as dense", wall, CONE, diameter)
    oval = (projector.Ellipsoid(MU, (0, 0, 0), (52, 44, 1e4)),)
    print_row("An oval of 104 by 88 mm, given as 96", oval, CONE, diameter)
    print_row("The rod, given as 10% too wide", rod(), CONE, 1.1 * diameter)
    for name, geometry in list(SCANS.items())[1:]:
        print_row(f"Off the axis; {name}", moved, geometry, diameter)
    for method in methods:
        print_row(f"`{method}`", rod(), CONE, diameter, method=method)
        print_row(f"`{method}`, off the axis", moved, CONE, diameter, method=method)
        name = f"`{method}`, with the pins 5 times as dense"
        print_row(name, with_pins(rod(), 5), CONE, diameter, method=method)


def print_population(count: int) -> None:
    given, found, doubts, alarms = np.zeros((4, count))
    for seed in range(count):
        phantom = random_sample(seed)
        views = projector.project(phantom, CONE)
        views += np.random.default_rng(seed).normal(0, 0.01, views.shape)
        diameter = sum(phantom[0].radii[:2])
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            given[seed] = abs(measure(views, phantom, CONE, sample_diameter=diameter)[0])
        alarms[seed] = any("but sample-diameter is" in str(one.message) for one in raised)
        mean, _, values = measure(views, phantom, CONE, sample_diameter="auto")
        found[seed], doubts[seed] = abs(mean), values["level_error"]
    for name, sizes in ("given", given), ("auto", found), ("level-error", doubts):
        print(f"{name}: median {np.median(sizes):.1%}, worst {sizes.max():.1%}")
    print(f"within level-error: {(found <= doubts).sum()} of {count}")
    print(f"true diameters that were contradicted: {alarms.sum():.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="*", default=["mbir"])
    parser.add_argument("--samples", type=int, default=200, help="random ones")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_rods(options.methods)
    print_population(options.samples)


if __name__ == "__main__":
    main()
