"""A GPU corrects views as the host does. test_corrections.py holds the host's to the truth."""

from dataclasses import replace

import numpy as np
import pytest

from measure import Volume, difference
from program import Program
from projector import Array, Geometry, turn
from samples import counts, views_of

SCAN = Geometry(columns=53, rows=22, angles=turn(150), pitch=(1.9, 1.9), column_shift=1.3)
PHASE = {"paganin": 3000, "energy": 5, "propagation_distance": 2000}
ALL = {"outliers": True, "drift": "air", "rings": "sort", "beam_hardening": "1,0.1", "smooth": 0.7}
ROUNDING = 1e-4


def faulty(geometry: Geometry) -> Array:
    """Noisy counts with stripes of each kind, zingers, dead pixels and a beam that fades."""
    random, views = np.random.default_rng(1), views_of(geometry).copy()
    views[:, :, [14, 33]] *= 1.3
    views[:, :, 40] = 0.3
    views += np.linspace(0, 0.1, len(views))[:, None, None] + random.normal(
        0, 0.02, views.shape[1:]
    )
    readings = random.poisson(counts(views, 9000)).astype(np.uint16)
    readings[random.random(views.shape) < 0.002] *= 3
    readings[:, ::7, 20] = 0
    return readings


def both(voxcone: Program, gpu: str, scan: Geometry, **options: object) -> tuple[Volume, Volume]:
    """By the GPU, and by the CPU."""
    options = {"white_level": 9000, "precision": "exact", "size": (20, 20, 22), **options}
    on_cpu = options | {"devices": None, "gpu_memory": None}
    ours, cpu = (
        voxcone.volume_of(faulty(scan), scan, **(options if name == gpu else on_cpu), backend=name)
        for name in (gpu, "cpu")
    )
    assert difference(ours.data, cpu.data) < ROUNDING
    assert ours.report["bad-pixels"] == cpu.report["bad-pixels"] > 0
    return ours, cpu


@pytest.mark.parametrize(
    "options",
    [
        {"outliers": True},
        {"drift": "air"},
        {"rings": "mean"},
        {"rings": "sort"},
        {"rings": "sort", "ring_width": 13},
        {"beam_hardening": "1,0.1,-0.02"},
        {"smooth": 1.3},
        PHASE,
        ALL | PHASE,
        ALL | {"bin": 2, "size": (12, 12, 9)},
        ALL | {"slices": "3:5"},
    ],
    ids=str,
)
def test_each_stage_runs_on_the_device(voxcone: Program, gpu: str, options: dict) -> None:
    ours, _ = both(voxcone, gpu, SCAN, **options)
    assert ours.report["corrected-on"] == "device"
    plain = {name: options[name] for name in options.keys() & {"bin", "size", "slices"}}
    plain = {"white_level": 9000, "size": (20, 20, 22), "backend": "cpu", **plain}
    assert difference(ours.data, voxcone.volume_of(faulty(SCAN), SCAN, **plain).data) > 0.01


def test_flats_are_blended(voxcone: Program, gpu: str) -> None:
    random = np.random.default_rng(2)
    for name in "before", "after":
        np.save(voxcone.folder / name, random.uniform(8500, 9500, (SCAN.rows, SCAN.columns)))
    flats = {"flat": "before.npy", "flat_after": "after.npy", "white_level": None}
    ours, _ = both(voxcone, gpu, SCAN, **flats, use_views="3:150:2")
    assert ours.report["corrected-on"] == "device"


@pytest.mark.parametrize("views", [9, 33, 128, 1100])
def test_any_number_of_views_is_sorted(voxcone: Program, gpu: str, views: int) -> None:
    row = replace(SCAN, rows=1, angles=turn(views))
    both(voxcone, gpu, row, rings="sort", size=(20, 20, 1))


def test_a_detector_of_one_row(voxcone: Program, gpu: str) -> None:
    both(voxcone, gpu, replace(SCAN, rows=1), outliers=True, smooth=1, **PHASE, size=(20, 20, 1))


def test_slabs_hold_their_own_rows_and_then_leave_it_to_the_host(
    voxcone: Program, gpu: str
) -> None:
    tall = replace(SCAN, rows=120, pitch=(1.9, 0.3), sod=900, sdd=1800)
    box = {"size": (20, 20, 120), "voxel_size": (2, 2, 0.15), "outliers": True, "smooth": 0.5}
    for cap, place in ("3M", "device"), ("400K", "host"):
        ours, _ = both(voxcone, gpu, tall, **box, gpu_memory=cap)
        assert (ours.report["corrected-on"], ours.report["slabs"] > 1) == (place, True)
    ours, _ = both(voxcone, gpu, tall, **box, rings="sort", devices="0,0")
    assert ours.report["corrected-on"] == "device"


def test_a_stage_without_a_kernel_keeps_all_on_the_host(voxcone: Program, gpu: str) -> None:
    ours, _ = both(voxcone, gpu, SCAN, outliers=True, sample_diameter=70)
    assert ours.report["corrected-on"] == "host"
