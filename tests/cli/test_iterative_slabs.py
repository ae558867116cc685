"""However an iterative job is split, it gives the volume of one large device."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import faults
from measure import Volume, difference
from phantoms import BEADS, MU
from program import Program, flags
from projector import Ellipsoid, Geometry, turn
from samples import SMALL, describe, views_of
from test_mbir import error, noisy
from test_slabs import peak

TALL = Geometry(columns=24, rows=48, angles=turn(16), pitch=(4.0, 2.0))
METHODS = {"mbir": {}, "tv": {"iterations": 20}, "sirt": {"iterations": 10}, "cgls": {}}


def worst_slice(found: np.ndarray, whole: np.ndarray) -> float:
    return max(difference(one, other) for one, other in zip(found, whole, strict=True))


def store(voxcone: Program, geometry: Geometry, **options: object) -> Path:
    np.save(voxcone.folder / "views.npy", noisy(views_of(geometry), 3000).astype(np.float32))
    stated = {"input_kind": "attenuation", "white_level": None, "threads": 1}
    return describe(
        voxcone.folder / "scan.ini", "views.npy", **geometry.options() | stated | options
    )


@pytest.mark.parametrize("method", METHODS)
def test_slabs_devices_and_parts_leave_no_seams(voxcone: Program, method: str) -> None:
    scan = store(voxcone, TALL, method=method, **METHODS[method])
    whole = voxcone.volume(scan).data
    for options, slabs in ({"slab_slices": 16}, 3), ({"devices": "0,0"}, 2):
        found = voxcone.volume(scan, **options)
        assert found.report["slabs"] == (1 if method == "cgls" else slabs)
        assert worst_slice(found.data, whole) < 0.01
    for part in "2/2", "1/2":
        voxcone.reconstruct(scan, part=part).succeeded()
    assert worst_slice(np.load(voxcone.folder / "out.npy"), whole) < 0.01


def test_a_helix_in_slabs(voxcone: Program) -> None:
    helix = replace(SMALL, rows=10, angles=turn(80, 1440), feed=14)
    scan = store(voxcone, helix, method="mbir", arc=1440, size=(32, 32, 36))
    whole, found = voxcone.volume(scan), voxcone.volume(scan, slab_slices=12)
    assert found.report["slabs"] == 3
    assert worst_slice(found.data, whole.data) < 0.01


def test_a_killed_run_keeps_its_slabs(voxcone: Program) -> None:
    scan = store(voxcone, TALL, method="mbir")
    whole = voxcone.volume(scan).data
    _, _, calls = faults.run(voxcone, scan, "first.npy", "kill", slab_slices=16)
    code, _, _ = faults.run(voxcone, scan, "out.npy", "kill", 2 * len(calls) // 3, slab_slices=16)
    assert code == -signal.SIGKILL
    voxcone.reconstruct(scan, resume=True, mbir_weight=2).failed("mbir-weight")
    found = voxcone.volume(scan, resume=True)
    assert found.report["resumed-slices"] in (16, 32)
    assert worst_slice(found.data, whole) < 0.01


def test_a_quarter_of_the_memory(voxcone: Program) -> None:
    """The cone is wide, so no slab is much smaller than the whole."""
    geometry = Geometry(columns=128, rows=128, angles=turn(4), pitch=(1.0, 1.0), sod=70, sdd=140)
    stated = {"method": "mbir", "iterations": 1, "backend": "cpu", "size": (192, 192, 128)}
    scan = store(voxcone, geometry, **stated)
    whole = voxcone.volume(scan, backend="cpu")
    cap = int(whole.report["host-memory"]) // 4
    (voxcone.folder / "spare").mkdir()
    limits = {"memory": cap, "scratch": "spare"}
    assert voxcone.run("info", scan, **limits).succeeded().report["vectors-kept"] == "scratch"
    used = peak(voxcone, scan, "-o", "capped.npy", *flags(**limits))
    assert used <= cap or "ASAN_OPTIONS" in os.environ
    assert difference(np.load(voxcone.folder / "capped.npy"), whole.data) < 1e-5
    assert not list((voxcone.folder / "spare").iterdir())


def test_slabs_are_preferred_to_scratch_files(voxcone: Program) -> None:
    np.save(voxcone.folder / "views.npy", np.zeros((4, 256, 128), np.float32))
    scan = {"beam": "parallel", "arc": 180, "center": 63.5, "tilt": 0, "input_kind": "attenuation"}
    scan |= {"method": "mbir", "backend": "cpu", "threads": 1}
    wanted = voxcone.run("info", "views.npy", **scan).succeeded().report["host-memory"]
    report = voxcone.run("info", "views.npy", memory=int(wanted) // 3, **scan).succeeded().report
    assert report["slabs"] >= 3 and report["vectors-kept"] == "device"


def test_a_small_region_at_fine_voxels(voxcone: Program) -> None:
    """The cylinder would be 96 of those voxels wide."""
    bead = BEADS[1]
    box = {"size": 18, "voxel_size": 0.5, "offset": bead.centre}
    scan = store(voxcone, SMALL, **box)
    found = voxcone.volume(scan, method="mbir")
    assert max(found.report["solved-size"]) <= 54
    assert found.mean(bead.centre, 1.5) == pytest.approx(MU + bead.value, rel=0.1)
    assert error(found) < error(voxcone.volume(scan))


@pytest.mark.parametrize(("method", "least"), [("sirt", 0.6), ("cgls", 0.75)])
def test_slices_between_the_rays_are_warned_of(voxcone: Program, method: str, least: float) -> None:
    """Pixels are 1.5 mm at the axis."""
    geometry, rod = replace(SMALL, rows=12), (Ellipsoid(MU, (0, 0, 0), (16, 16, 1e4)),)
    views = views_of(geometry, rod)

    def thin(share: float, **options: str) -> Volume:
        box = {"size": (8, 8, 5), "voxel_size": (1.5, 1.5, 1.5 * share)}
        return voxcone.volume_of(views, geometry, method=method, **box, **options)

    for found in thin(least), thin(0.25, start_from="fdk"):
        assert found.data.mean(axis=(1, 2)) == pytest.approx(MU, rel=0.1)
        assert not found.warnings
    assert "`start-from fdk`" in thin(least - 0.05).warnings["fine-voxels"]
