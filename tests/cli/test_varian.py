"""Varian's XIM files: their pixels, and the geometry that each holds."""

import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from headers import write_xim
from measure import difference
from motions import project_moved
from phantoms import PHANTOM
from program import Program
from projector import Array, Geometry, turn
from samples import SMALL, WHITE, counts, measured, views_of

UNDEFINED = float(np.finfo(np.float32).max)


def write_scan(
    folder: Path, views: Array, geometry: Geometry, shifts: Array = 0, **changes: object
) -> Path:
    """As RTK reads a scan: rows grow upward, and the offsets, in cm, are those of the middle."""
    rays = np.zeros((len(views), 2)) + shifts + (geometry.column_shift, geometry.row_shift)
    for i, (view, angle, ray) in enumerate(zip(views, geometry.angles, rays, strict=True)):
        properties = {
            "ImageSourceId": "KVModule",
            "MLCLeafsA": [1.0, 2.0],
            "KVNormChamber": 90870,
            "KVSourceRtn": (180 - angle) % 360,
            "KVSourceVrt": geometry.sod / 10,
            "KVDetectorVrt": (geometry.sod - geometry.sdd) / 10,
            "KVDetectorLat": -ray[0] * geometry.pitch[0] / 10,
            "KVDetectorLng": ray[1] * geometry.pitch[1] / 10,
            "PixelWidth": geometry.pitch[0] / 10,
            "PixelHeight": geometry.pitch[1] / 10,
        }
        write_xim(folder / f"Proj_{i + 1:05}.xim", view[::-1], **(properties | changes))
    return folder


def test_an_offset_detector_that_sags_needs_nothing_typed(voxcone: Program) -> None:
    geometry = Geometry(columns=72, angles=turn(120, -360, 40), column_shift=13.5, row_shift=-2)
    radians = np.radians(geometry.angles)
    shifts = np.transpose([1.5 * np.sin(2 * radians), 1.2 * np.cos(3 * radians)])
    views = counts(project_moved(PHANTOM, geometry, shifts), dtype="int32")
    folder = write_scan(voxcone.folder / "scan", views, geometry, shifts)
    for empty in ("Proj_00000.xim", "Proj_00121.xim"):
        write_xim(folder / empty, np.zeros((0, 0), "i4"), packed=False)
    volume = voxcone.volume("scan")
    volume.check()
    assert not volume.warnings


@pytest.mark.parametrize(("dtype", "packed"), [("i4", True), ("i2", True), ("i4", False)])
def test_pixels(voxcone: Program, dtype: str, packed: bool) -> None:
    """The noise needs differences of all three lengths. Thin slabs read some rows only."""
    geometry, white = replace(SMALL, pitch=(3.0, 2.5)), 30000 if dtype == "i2" else 900000
    noise = np.random.default_rng(0).uniform(0.9, 1, views_of(geometry).shape)
    views = counts(views_of(geometry), white * noise, dtype)
    write_scan(voxcone.folder / "scan", views, geometry, packed=packed)
    options = {"white_level": white, "precision": "exact", "slab_slices": 3, "tilt": 0}
    expected = voxcone.volume_of(views, geometry, **options)
    assert difference(voxcone.volume("scan", **options).data, expected.data) < 1e-5


def test_what_the_properties_lack(voxcone: Program) -> None:
    views, folder = counts(views_of(SMALL), dtype="int32"), voxcone.folder / "scan"
    voxcone.refuses(write_scan(folder, views, SMALL, ImageSourceId="MVModule"), "`sod`")
    write_scan(folder, views, SMALL, KVSourceLat=0.2)
    assert "2 mm" in voxcone.run("info", folder).succeeded().warnings["metadata-unused"]
    write_scan(folder, views[:1], replace(SMALL, angles=(0,)), KVSourceRtn=UNDEFINED)
    voxcone.refuses(folder, "view 0", "`angles`")
    voxcone.volume(folder, arc=-360, white_level=WHITE)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:300], "cut off"),
        (lambda data: data[:-9], "properties"),
        (lambda data: data[:36] + b"\xff" + data[37:], "pixels"),
        (lambda data: data[:12] + struct.pack("<2i", 60000, 60000) + data[20:], "header"),
        (lambda data: b"other" + data[5:], "not a Varian"),
    ],
)
def test_damage_is_named(voxcone: Program, change: object, cause: str) -> None:
    folder = write_scan(voxcone.folder / "scan", counts(views_of(SMALL), dtype="int32"), SMALL)
    path = folder / "Proj_00009.xim"
    path.write_bytes(change(path.read_bytes()))
    voxcone.refuses(folder, path.name, cause)


def test_a_real_file(voxcone: Program) -> None:
    path = measured("vendor-varian/FilterBowtie.xim")
    report = voxcone.run("info", path).succeeded().report
    assert [report[key] for key in ("columns", "rows", "sod", "sdd")] == pytest.approx(
        [1024, 768, 1000, 1500], abs=0.03
    )
    assert report["center"] == pytest.approx(511.5 + 160 / 0.388, abs=0.01)
