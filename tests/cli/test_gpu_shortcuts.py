"""A GPU's sectors and Fourier method make the CPU's noise, voxel for voxel. test_shortcuts.py holds
the CPU's to phantoms and to `exact`. Boxes are small, for the simulated GPU."""

from dataclasses import replace

import numpy as np
import pytest

from measure import ARITHMETIC, difference
from program import Program
from projector import Array, Geometry, turn
from test_shortcuts import CONE, PARALLEL, UNEVEN, noise_for

FEW = replace(CONE, rows=40, angles=turn(150))
FLAT = replace(PARALLEL, rows=24, angles=turn(400, 180, 17))
CORNER = {"size": (19, 14, 70), "voxel_size": (0.28, 0.25, 0.14), "offset": (14, -9, 0.3)}
SLICES = {"size": (158, 149, 5), "voxel_size": (0.25, 0.27, 0.2), "offset": (3, -2, 0.1)}
HOLED = tuple(angle for angle in turn(300) if not 100 < angle < 104 and not 107 < angle < 125)

CASES = {
    "cone": (FEW, CORNER),
    "tilted": (replace(FEW, column_shift=1.3, row_shift=-2.6, tilt=0.7), CORNER),
    "leaning": (replace(FEW, lean=-2, tilt=0.7), CORNER),
    "short, in any order": (replace(FEW, angles=tuple(np.arange(150) * 37 % 150 * -1.5)), CORNER),
    "with holes, and over 256 views": (replace(FEW, angles=HOLED), CORNER),
    "off the detector": (FEW, {**CORNER, "offset": (24, 9, 4), "mask": "none"}),
    "masked in part": (FEW, {**CORNER, "offset": (17, 15, 0)}),
    "wide voxels": (FEW, {"size": (19, 14, 20), "voxel_size": (0.6, 0.6, 0.28)}),
    "a narrow box in a parallel beam": (
        replace(FLAT, angles=turn(160, 180, 17)),
        {**CORNER, "voxel_size": 0.1},
    ),
    "parallel": (FLAT, SLICES),
    "parallel, tilted": (replace(FLAT, column_shift=-2.3, row_shift=1.2, tilt=-1.5), SLICES),
    "parallel, uneven": (
        replace(FLAT, angles=UNEVEN),
        {**SLICES, "size": (200, 190, 3), "voxel_size": 0.3, "mask": "none"},
    ),
}


def made(voxcone: Program, geometry: Geometry, **options: object) -> Array:
    return voxcone.volume_of(noise_for(geometry), geometry, **options).data


@pytest.mark.parametrize("name", CASES)
def test_noise_is_the_cpus(voxcone: Program, gpu: str, name: str) -> None:
    geometry, box = CASES[name]
    cpu = made(voxcone, geometry, **box, backend="cpu")
    ours = voxcone.volume_of(noise_for(geometry), geometry, **box, backend=gpu)
    exact = made(voxcone, geometry, **box, backend="cpu", precision="exact")
    assert not ours.data[:, ~exact.any(axis=0)].any(), "a masked voxel is not 0"
    way = "fourier" if name.startswith("parallel") else "sectors"
    if way == "sectors" and ours.report["summed-by"] == "layers":
        pytest.skip("this GPU, or this build, does not sum sectors")
    assert ours.report["summed-by"] == way
    assert difference(ours.data, cpu) < ARITHMETIC["fast"]


def test_sectors_have_the_same_bits_however_they_wait(voxcone: Program, gpu: str) -> None:
    geometry, box = CASES["tilted"]
    whole = made(voxcone, geometry, **box, backend=gpu)
    other = made(voxcone, geometry, **box, backend=gpu, threads=5, batch=1, executor="streams")
    assert np.array_equal(other, whole)
    tight = made(voxcone, geometry, **box, backend=gpu, gpu_memory="1500K", slab_slices=33)
    assert difference(tight, whole) < ARITHMETIC["fast"]


def test_the_fourier_method_takes_bands_and_slabs(voxcone: Program, gpu: str) -> None:
    box = {**SLICES, "size": (150, 150, 67), "voxel_size": (0.28, 0.28, 0.09)}
    cpu = made(voxcone, FLAT, **box, backend="cpu")
    whole = voxcone.volume_of(noise_for(FLAT), FLAT, **box, backend=gpu)
    assert whole.report["summed-by"] == "fourier"
    assert difference(whole.data, cpu) < ARITHMETIC["fast"]
    part = made(voxcone, FLAT, **box, backend=gpu, slices="30:35", slab_slices=3)
    assert difference(part, cpu[30:35]) < ARITHMETIC["fast"]


@pytest.mark.parametrize("height", [0, 2.5])
def test_one_slice_from_long_sectors(voxcone: Program, gpu: str, height: float) -> None:
    """The rows that a block does not need are summed too, and must not grow from run to run."""
    geometry = replace(FEW, angles=turn(1440), tilt=0.1)
    box = {"size": (16, 16, 1), "offset": (5, 3, height)}
    exact = made(voxcone, geometry, **box, backend="cpu", precision="exact")
    assert difference(made(voxcone, geometry, **box, backend=gpu), exact) < 0.4  # for white noise


@pytest.mark.parametrize("rows", [1, 3])
def test_a_curved_detector_of_few_rows(voxcone: Program, gpu: str, rows: int) -> None:
    """Every slice is near the detector's edge, and must not be read from beyond it."""
    geometry = replace(FEW, rows=rows, curved=True)
    box = {"size": (19, 14, rows), "offset": (8, 5, 0)}
    exact = made(voxcone, geometry, **box, backend="cpu", precision="exact")
    assert difference(made(voxcone, geometry, **box, backend=gpu), exact) < ARITHMETIC["fast"]
