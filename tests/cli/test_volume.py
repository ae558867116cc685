"""The box of voxels: its defaults, crops, offsets and mask; and that runs repeat."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from measure import ARITHMETIC, difference
from program import BACKEND, Program
from projector import Geometry, turn
from reference import check_against_reference, reference
from samples import BASE, SMALL, WHITE, counts, views_of

REAL = replace(BASE, column_shift=1.3, row_shift=2.6, tilt=1.2, angles=turn(91))


def test_default_box_spans_the_detector_whatever_the_centre(voxcone: Program) -> None:
    for shift in (0, 1.7):
        geometry = replace(SMALL, column_shift=shift)
        volume = voxcone.volume_of(views_of(geometry), geometry)
        assert volume.data.shape == (20, 32, 32)
        assert volume.report["shape"] == [20, 32, 32]
        assert volume.report["size"] == [32, 32, 20]
        assert np.allclose(volume.voxel, 1.5)
        assert volume.report["offset"] == [0, 0, 0]


def test_default_box_follows_the_central_row_unless_sized(voxcone: Program) -> None:
    geometry = replace(SMALL, row_shift=4)
    assert voxcone.volume_of(views_of(geometry), geometry).report["offset"] == [0, 0, 6]
    sized = voxcone.volume_of(views_of(geometry), geometry, size=(5, 6, 7))
    assert sized.report["offset"] == [0, 0, 0]
    assert sized.data.shape == (7, 6, 5)
    assert np.allclose(sized.voxel, 1.5), "size does not change the voxel"


def test_default_box_keeps_its_span_with_other_voxels(voxcone: Program) -> None:
    assert voxcone.volume_of(views_of(SMALL), SMALL, voxel_size=3).data.shape == (10, 16, 16)


def test_offset(voxcone: Program, precision: str) -> None:
    box = {"size": (71, 66, 53), "offset": (1.3, -0.9, 1.1)}
    volume = voxcone.volume_of(views_of(REAL), REAL, precision=precision, **box)
    assert volume.report["offset"] == [1.3, -0.9, 1.1]
    volume.check()


@pytest.mark.parametrize("size", [(1, 1, 1), (17, 1, 3), (2, 33, 1), (1, 1, 35)], ids=str)
def test_small_boxes_off_the_axis(voxcone: Program, precision: str, size: object) -> None:
    box = {"size": size, "offset": (8, 3, 4)}
    volume = voxcone.volume_of(views_of(BASE), BASE, precision=precision, **box)
    check_against_reference(volume, reference(views_of(BASE), BASE, volume))


@pytest.mark.parametrize("geometry", [BASE, REAL], ids=["upright", "real"])
def test_crops_are_parts_of_the_whole(voxcone: Program, precision: str, geometry: Geometry) -> None:
    views = views_of(geometry)
    whole = voxcone.volume_of(views, geometry, precision=precision).data
    for options, part in (
        ({"roi": "3:60,41:96,7:30"}, whole[7:30, 41:96, 3:60]),
        ({"roi": "50:51,40:41,33:34"}, whole[33:34, 40:41, 50:51]),
        ({"slices": "31:32"}, whole[31:32]),
        ({"slices": "0:5"}, whole[:5]),
        ({"slices": "45:64"}, whole[45:]),
    ):
        crop = voxcone.volume_of(views, geometry, precision=precision, **options)
        assert crop.report["shape"] == list(part.shape)
        assert difference(crop.data, part) < ARITHMETIC[precision], options


def test_mask_zeroes_one_cylinder_and_changes_nothing_inside(
    voxcone: Program, precision: str
) -> None:
    views = views_of(BASE)
    masked = voxcone.volume_of(views, BASE, precision=precision)
    whole = voxcone.volume_of(views, BASE, mask="none", precision=precision)
    measured = BASE.sod * np.sin(np.arctan(48 / BASE.sdd))
    inside, outside = masked.radius() < measured - 0.5, masked.radius() > measured + 0.5
    assert not masked.data[:, outside].any()
    assert masked.source_plane()[inside].all()
    assert whole.source_plane()[outside].all()
    assert difference(masked.data, whole.data, inside) < ARITHMETIC[precision]


@pytest.mark.parametrize("geometry", [BASE, REAL], ids=["upright", "real"])
def test_runs_repeat_bit_for_bit_on_any_number_of_threads(
    voxcone: Program, precision: str, geometry: Geometry
) -> None:
    views = counts(views_of(geometry))
    first, *others = (
        voxcone.volume_of(views, geometry, threads=threads, precision=precision)
        for threads in (2, 2, 1, 7)
    )
    first.check_values()
    for other in others:
        assert other.data.tobytes() == first.data.tobytes(), other.report["threads"]


@pytest.mark.parametrize("instruction_set", ["avx512", "avx2", "portable"])
def test_instruction_set(voxcone: Program, precision: str, instruction_set: str) -> None:
    flag = {"avx512": "avx512f", "avx2": "avx2"}.get(instruction_set)
    if flag and flag not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"the processor has no {flag}")
    options = {"backend": "cpu", "instruction_set": instruction_set, "precision": precision}
    voxcone.volume_of(views_of(REAL), REAL, **options).check()


@pytest.mark.skipif(BACKEND == "cpu", reason="executors belong to GPUs")
def test_executors_give_the_same_bits(voxcone: Program, precision: str) -> None:
    views, options = counts(views_of(REAL)), {"white_level": WHITE, "precision": precision}
    first, *others = (
        voxcone.volume_of(views, REAL, executor=executor, batch=16, **options)
        for executor in ("streams", "capture", "graph")
    )
    first.check()
    for other in others:
        assert other.data.tobytes() == first.data.tobytes(), other.report["executor"]
