"""Reconstruction from arrays and from files, and the calls around it."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import voxcone
from support import (
    ANGLES,
    COLUMNS,
    DETECTOR,
    GEOMETRY,
    PLACES,
    ROWS,
    SHAPE,
    VIEWS,
    assert_is_ball,
    difference,
)


def test_a_ball_has_its_place_and_value(volume):
    assert volume.dtype == np.float32
    assert_is_ball(volume)


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def in_records(array):
    records = np.zeros(array.shape, [("value", "f4"), ("tag", "u2")])
    records["value"] = array
    return records["value"]


SHARED = {
    "plain": np.copy,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=2)[:, :, ::2],
    "reversed": lambda a: a[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "float64": lambda a: a.astype(np.float64),
}
COPIED = {
    "big-endian": lambda a: a.astype(">f4"),
    "unaligned": unaligned,
    "records": in_records,
    "lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", [*SHARED, *COPIED])
def test_any_layout_gives_the_same_bits(views, volume, layout):
    given = {**SHARED, **COPIED}[layout](views)
    assert np.array_equal(voxcone.reconstruct(given, **GEOMETRY), volume)


@pytest.mark.parametrize("layout", SHARED)
def test_views_are_not_copied(views, layout):
    given, out = SHARED[layout](views), np.empty(SHAPE, np.float32)
    tracemalloc.start()
    assert voxcone.reconstruct(given, out=out, **GEOMETRY) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < views.nbytes / 2
    assert_is_ball(out)


def test_half_floats(views):
    assert_is_ball(voxcone.reconstruct(views.astype(np.float16), **GEOMETRY))


@pytest.mark.parametrize("dtype", ["uint16", ">u2", "int32", "int64"])
def test_counts_with_a_flat_and_a_dark(views, dtype):
    flat = np.linspace(2e4, 4e4, COLUMNS).round() * np.ones((ROWS, 1))
    counts = (100 + (flat - 100) * np.exp(-views)).round().astype(dtype)
    dark = np.broadcast_to(100.0, flat.shape)
    assert_is_ball(voxcone.reconstruct(counts, flat=flat, dark=dark, **PLACES))


def test_options_take_python_values(views, volume):
    def run(**options):
        return voxcone.reconstruct(views, **GEOMETRY, **options)

    crop = volume[5:9, 2:, :20]
    assert difference(run(roi=np.s_[:20, 2:, 5:9], outliers=False, tilt=None), crop) < 5e-3
    assert difference(run(roi=((0, 20), (2, 32), (5, 9)), memory=2**33), crop) < 5e-3
    assert run(size=np.array([4, 6, 8]), voxel_size="250um").shape == (8, 6, 4)
    units = run(value_map=((0, 0), (0.05, 1000)), output_type=np.int16)
    assert units.dtype == np.int16
    assert np.abs(units - volume * 2e4).max() < 0.51


def test_files(tmp_path):
    scan = voxcone.simulate(tmp_path / "scan", columns=32, views=48, counts=True)
    stated = {"center": 15.5, "tilt": 0}
    wanted = voxcone.reconstruct(scan.views, **scan.options)
    assert np.array_equal(voxcone.reconstruct(tmp_path / "scan", **stated), wanted)

    path = tmp_path / "volume.npy"
    assert voxcone.reconstruct(tmp_path / "scan", out=path, **stated) == path
    assert np.array_equal(np.load(path), wanted)
    voxcone.reconstruct(scan.views, out=tmp_path / "int16.dcm", **scan.options)
    assert len(list((tmp_path / "int16.dcm").iterdir())) == len(wanted)

    stages = []
    with pytest.raises((ValueError, OSError), match="force"):
        voxcone.reconstruct(tmp_path / "scan", out=path, progress=lambda *a: stages.append(a))
    assert not stages

    voxcone.reconstruct(
        tmp_path / "scan", out=path, force=True, watch=True, expect_views=48, **stated
    )
    assert difference(np.load(path), wanted) < 5e-3

    command = [sys.executable, "-m", "voxcone", "info", tmp_path / "scan", "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    facts = voxcone.info(tmp_path / "scan")
    assert facts["shape"] == tuple(printed["shape"]) == wanted.shape
    assert facts["voxel_size"] == printed["voxel-size"]
    assert facts["origins"]["sod"] == printed["origins"]["sod"]


def test_a_simulation_gives_its_own_options():
    scan = voxcone.simulate(columns=32, angles=ANGLES[::-1], tilt=2, size=(30, 28, 20))
    volume = voxcone.reconstruct(scan.views, **scan.options)
    assert volume.shape == scan.truth.shape == (20, 28, 30)
    assert np.corrcoef(volume.ravel(), scan.truth.ravel())[0, 1] > 0.9


def test_calibrate():
    scan = voxcone.simulate(columns=64, views=90, center=33.2)
    found = voxcone.calibrate(scan.views, **{**scan.options, "center": None})
    assert found["center"] == pytest.approx(33.2, abs=0.05)
    with pytest.warns(voxcone.VoxconeWarning), pytest.raises(voxcone.VoxconeError):
        voxcone.calibrate(0 * scan.views, **scan.options)


@pytest.mark.filterwarnings("ignore::voxcone.VoxconeWarning")
def test_the_shape_is_that_after_the_survey():
    scan = voxcone.simulate(columns=96, rows=32, views=180, center=62)
    options = {**scan.options, "center": "auto"}
    assert voxcone.reconstruct(scan.views, **options).shape == (32, 125, 125)


def test_a_plan_serves_other_scans(views, volume):
    with voxcone.Plan(views, **GEOMETRY) as plan:
        assert plan.volume_shape == SHAPE
        assert difference(plan.reconstruct(2 * views), 2 * volume) < 1e-3
        assert np.array_equal(plan.reconstruct(), volume)
        assert plan.values["sod"] == GEOMETRY["sod"]
        with pytest.raises(ValueError, match="make another plan"):
            plan.reconstruct(views[1:])


def test_live(views, tmp_path):
    with voxcone.Live(dtype=np.float32, center=15.5, input_kind="attenuation", **DETECTOR) as live:
        assert not live.read().any()
        for index in range(VIEWS - 1, 1, -1):
            live.push(index, views[index])
        assert live.missing == [0, 1]
        with pytest.raises(voxcone.VoxconeError):
            live.finish()
        for index in (5, VIEWS, 2**64):
            with pytest.raises(ValueError, match=f"view {index}"):
                live.push(index, views[0])
        live.push(0, views[0])
        live.push(np.int16(1), views[1])
        assert_is_ball(live.finish())
        assert_is_ball(np.load(live.finish(tmp_path / "volume.npy")))


def test_devices():
    backends = voxcone.devices()
    assert set(backends) == {"cpu", "cuda", "hip"}
    assert backends["cpu"].devices[0].processors >= 1
    assert all(bool(backend.devices) != bool(backend.problem) for backend in backends.values())


def test_the_transpose_of_a_file_on_its_side(views, tmp_path):
    np.save(tmp_path / "views.npy", turned := np.rot90(views, axes=(1, 2)).copy())
    options = {"rotate": 90, "precision": "exact", "center": 15.5, "tilt": 0, **GEOMETRY}
    with voxcone.Plan(tmp_path / "views.npy", **options) as plan:
        volume = plan.reconstruct()
        there = np.sum(volume * volume, dtype=np.float64)
        back = np.sum(plan.adjoint(volume) * turned, dtype=np.float64)
    assert there == pytest.approx(back, rel=1e-5)
