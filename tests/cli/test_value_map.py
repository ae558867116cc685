"""value-map, output-type and output-range."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from program import Outcome, Program
from projector import Array, turn
from samples import BASE, views_of
from test_vectors import circle, project, reconstruct

HOUNSFIELD = "0:-1000,0.02:0"


def stored(voxcone: Program, scan: object, **options: object) -> tuple[Array, Outcome]:
    outcome = voxcone.reconstruct(scan, "stored.npy", force=True, **options).succeeded()
    return np.load(voxcone.folder / "stored.npy"), outcome


def test_hounsfield_units(voxcone: Program, scan: Path) -> None:
    expected = 50000 * voxcone.volume(scan).data.astype(np.float64) - 1000
    floats, outcome = stored(voxcone, scan, value_map=HOUNSFIELD)
    assert np.array_equal(floats, expected.astype(np.float32))
    assert floats[0, 0, 0] == -1000  # which is masked
    assert outcome.report["value-map"] == [0, -1000, 0.02, 0]
    integers, outcome = stored(voxcone, scan, value_map=HOUNSFIELD, output_type="int16")
    assert np.array_equal(integers, np.rint(expected))
    assert (outcome.report["clipped-voxels"], outcome.warnings) == (0, {})


@pytest.mark.parametrize("dtype", ["uint16", "int16", "uint8"])
def test_range_is_spread_and_clips(voxcone: Program, scan: Path, dtype: str) -> None:
    values, limits = 50000 * voxcone.volume(scan).data.astype(np.float64) - 1000, np.iinfo(dtype)
    options = {"value_map": HOUNSFIELD, "output_type": dtype, "output_range": "-1010,500"}
    data, outcome = stored(voxcone, scan, **options)
    expected = np.rint((values + 1010) / 1510 * (limits.max - limits.min) + limits.min)
    assert np.array_equal(data, np.clip(expected, limits.min, limits.max))
    assert expected.min() < limits.min and expected.max() > limits.max
    assert outcome.report["clipped-voxels"] == np.count_nonzero(data != expected)
    assert list(outcome.warnings) == ["clipped-voxels"]
    voxcone.refuses(scan, "clipped", codes=(1,), strict=True, **options)


def test_coarse_pass_finds_the_range(voxcone: Program) -> None:
    """The scan is large enough for the pass to bin the pixels and to leave out views."""
    geometry = replace(BASE, columns=200, rows=8, pitch=(0.48, 0.48), angles=turn(512))
    options = {"arc": 360, "input_kind": "attenuation", "slices": "3:5"}
    volume = voxcone.volume_of(views_of(geometry), geometry, **options).data
    options |= {**geometry.options(), "output_type": "uint16"}
    data, outcome = stored(voxcone, "views.npy", **options)
    low, high = outcome.report["output-range"]
    assert low < volume.min() and volume.max() < high
    assert np.ptp(data) > 0.7 * 65535
    assert np.array_equal(
        stored(voxcone, "views.npy", output_range=(low, high), **options)[0], data
    )


def test_range_of_a_blank_volume(voxcone: Program, scan: Path) -> None:
    data, outcome = stored(voxcone, scan, output_type="uint8", size=4, offset=(0, 0, 500))
    slope = outcome.report["mu-slope"]
    assert np.abs(data * slope + outcome.report["mu-intercept"]).max() <= slope / 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"value_map": "0:1,0:2"}, "two points"),
        ({"value_map": "0:1,1:1"}, "two points"),
        ({"value_map": "0:-1000,0,02:0"}, "decimal points"),
        ({"value_map": "0:-1000"}, "MU1:V1,MU2:V2"),
        ({"output_range": "0,1"}, "float32"),
        ({"output_range": "1,1", "output_type": "uint8"}, "LO below HI"),
        ({"output_range": "2,1", "output_type": "uint8"}, "LO below HI"),
    ],
)
def test_mistakes(voxcone: Program, scan: Path, options: dict[str, str], cause: str) -> None:
    voxcone.refuses(scan, cause, **options)


def test_coarse_pass_follows_each_view(voxcone: Program) -> None:
    vectors = circle(turn(512))
    vectors[:, 1] += np.random.default_rng(1).uniform(-8, 8, (512, 1)) * vectors[:, 2]
    options = {"size": (200, 200, 2), "voxel_size": 0.2}
    volume = reconstruct(voxcone, project(vectors, rows=8), vectors, **options).data
    data, outcome = stored(voxcone, "scan.ini", output_type="uint16", **options)
    low, high = outcome.report["output-range"]
    assert low < volume.min() and volume.max() < high
    assert np.ptp(data) > 0.6 * 65535
