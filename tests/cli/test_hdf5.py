"""Data Exchange and NXtomo files give the volume that the same arrays give from NPY files."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from measure import difference
from program import Program, write_ini
from projector import Array
from samples import SMALL, corrected, exposures, measured

UNEVEN = replace(SMALL, angles=tuple(a + 4 * np.sin(i) for i, a in enumerate(SMALL.angles)))
VIEWS, FLATS, DARKS = exposures(UNEVEN)
ANGLES = np.array(UNEVEN.angles)
GEOMETRY = SMALL.options()
DETECTOR = "entry/instrument/detector"


def put(file: h5py.File, name: str, value: object, units: object) -> None:
    file[name] = value
    if units is not None:
        file[name].attrs["units"] = units


def exchange(
    path: Path, angles: Array | None = ANGLES, units: object = "degrees", **storage: object
) -> None:
    with h5py.File(path, "w") as file:
        for name, frames in (("data", VIEWS), ("data_white", FLATS), ("data_dark", DARKS)):
            file.create_dataset(f"exchange/{name}", data=frames, **storage)
        if angles is not None:
            put(file, "exchange/theta", angles, units)


def nxtomo(folder: Path, virtual: bool = False) -> None:
    """Flats before and after, and an invalid frame among the views. The frames are in parts/."""
    junk = np.ones_like(VIEWS[:1])
    frames = np.concatenate([DARKS, FLATS[:2], VIEWS[:9], junk, VIEWS[9:], FLATS[2:]])
    key = np.repeat([2, 1, 0, 3, 0, 1], [2, 2, 9, 1, 15, 1])
    angles = np.full(len(key), np.nan)
    angles[key == 0] = np.radians(ANGLES)
    (folder / "parts").mkdir(parents=True)
    with h5py.File(folder / "parts/frames.h5", "w") as file:
        file["frames"] = frames
    with h5py.File(folder / "scan.nxs", "w") as file:
        if virtual:
            layout = h5py.VirtualLayout(frames.shape, frames.dtype)
            layout[:] = h5py.VirtualSource("parts/frames.h5", "frames", frames.shape)
            file.create_virtual_dataset(f"{DETECTOR}/data", layout)
        else:
            file[f"{DETECTOR}/data"] = h5py.ExternalLink("parts/frames.h5", "frames")
        file[f"{DETECTOR}/image_key"] = key
        put(file, "entry/sample/rotation_angle", angles, np.bytes_("rad"))
        put(file, "entry/instrument/source/distance", -0.2, "m")
        put(file, f"{DETECTOR}/distance", np.full(len(key), 20.0), "cm")
        put(file, f"{DETECTOR}/x_pixel_size", 3000, "µm")
        put(file, f"{DETECTOR}/y_pixel_size", 3, "mm")


def check(voxcone: Program, found: Array) -> None:
    assert difference(found, corrected(voxcone, UNEVEN)) < 1e-6


@pytest.mark.parametrize(
    "storage", [{}, {"dtype": ">f8"}, {"dtype": "i8"}, {"chunks": (2, 7, 9), "compression": "gzip"}]
)
def test_data_exchange(voxcone: Program, storage: dict[str, object]) -> None:
    exchange(voxcone.folder / "scan.H5", **storage)
    volume = voxcone.volume("scan.H5", **GEOMETRY)
    assert (volume.report["flats"], volume.report["darks"], volume.warnings) == (3, 2, {})
    check(voxcone, volume.data)


def test_stored_as_sinograms(voxcone: Program) -> None:
    exchange(voxcone.folder / "scan.h5")
    with h5py.File(voxcone.folder / "scan.h5", "a") as file:
        del file["exchange/data"]
        file["exchange/data"] = VIEWS.transpose(1, 0, 2)
        file["exchange/data"].attrs["axes"] = "y:theta:x"
    check(voxcone, voxcone.volume("scan.h5", **GEOMETRY).data)


@pytest.mark.parametrize(("angles", "word"), [(ANGLES, "degrees"), (np.radians(ANGLES), "radians")])
def test_a_missing_unit_is_assumed_aloud(voxcone: Program, angles: Array, word: str) -> None:
    exchange(voxcone.folder / "scan.h5", angles, None)
    volume = voxcone.volume("scan.h5", **GEOMETRY)
    assert f"taken as {word}" in volume.warnings["unit-assumed"]
    check(voxcone, volume.data)


def test_angles_that_are_absent_or_overruled(voxcone: Program) -> None:
    exchange(voxcone.folder / "none.h5", None)
    assumed = voxcone.volume("none.h5", **GEOMETRY)
    assert "arc-assumed" in assumed.warnings
    exchange(voxcone.folder / "short.h5", ANGLES[1:])
    voxcone.refuses("short.h5", "short.h5", "23 angles", "24 views", **GEOMETRY)
    write_ini(voxcone.folder / "scan.ini", projections="short.h5", arc=360, **GEOMETRY)
    assert np.array_equal(voxcone.volume("scan.ini").data, assumed.data)
    exchange(voxcone.folder / "turns.h5", ANGLES / 360, "turns")
    voxcone.refuses("turns.h5", "turns.h5", "`turns`", "angle-unit", **GEOMETRY)


@pytest.mark.parametrize("virtual", [False, True])
def test_nxtomo_needs_no_options(voxcone: Program, virtual: bool) -> None:
    nxtomo(voxcone.folder / "raw", virtual)
    volume = voxcone.volume("raw")
    assert [volume.report[name] for name in ("sod", "sdd", "pixel-size")] == [200, 400, 3]
    assert volume.report["center"] == pytest.approx(15.5, abs=0.1)
    check(voxcone, voxcone.volume("raw", center=15.5, tilt=0).data)
    voxcone.refuses("raw", "input", output="raw/parts/", force=True)
    shutil.rmtree(voxcone.folder / "raw/parts")
    voxcone.refuses("raw", "scan.nxs", "parts/frames.h5", "missing")


def test_without_distances_the_beam_is_parallel(voxcone: Program) -> None:
    exchange(voxcone.folder / "scan.h5")
    shown = voxcone.plain("info", "scan.h5")
    assert shown.returncode == 0
    assert all(word in shown.stdout for word in ("/exchange/theta", "flats", "angle-range"))
    report = voxcone.volume("scan.h5").report
    assert (report["beam"], report["length-unit"]) == ("parallel", "pixel")
    voxcone.refuses("scan.h5", "`sod`", "`sdd`", beam="cone")
    voxcone.refuses("scan.h5", "`sdd`", "beam parallel", sod=100)
    exchange(voxcone.folder / "none.h5", None)
    voxcone.refuses("none.h5", "no angles")


def test_bare_stacks_serve_as_views_flats_and_darks(voxcone: Program) -> None:
    for name, frames in (("scan", VIEWS), ("flats", FLATS), ("darks", DARKS)):
        with h5py.File(voxcone.folder / f"{name}.h5", "w") as file:
            file["some/where"] = frames
    np.savetxt(voxcone.folder / "list.txt", ANGLES)
    check(voxcone, voxcone.volume(".", angles="list.txt", **GEOMETRY).data)
    with h5py.File(voxcone.folder / "scan.h5", "a") as file:
        file["other"] = VIEWS
    voxcone.refuses("scan.h5", "/other", "/some/where", **GEOMETRY)


def test_a_scan_is_not_taken_for_its_own_darks(voxcone: Program) -> None:
    exchange(voxcone.folder / "scan.h5")
    with h5py.File(voxcone.folder / "scan.h5", "a") as file:
        del file["exchange/data_dark"]
    voxcone.refuses("scan.h5", "scan.h5 holds no darks", dark="scan.h5", **GEOMETRY)


def test_files_that_cannot_be_read_whole(voxcone: Program) -> None:
    path = voxcone.folder / "scan.h5"
    exchange(path, compression="lzf")  # h5py's own filter
    voxcone.refuses("scan.h5", "scan.h5", "lzf", "HDF5_PLUGIN_PATH", **GEOMETRY)
    exchange(path, None, chunks=(1, 20, 32), maxshape=(None, 20, 32))
    with h5py.File(path, "a") as file:
        file["exchange/data"].resize(25, axis=0)
    voxcone.refuses("scan.h5", "scan.h5", "never written", **GEOMETRY)
    with h5py.File(path, "a", locking=True):
        voxcone.refuses("scan.h5", "scan.h5", "locked", **GEOMETRY)
    path.write_bytes(path.read_bytes()[:-100])
    outcome = voxcone.refuses("scan.h5", "scan.h5", "cut off", **GEOMETRY)
    assert "HDF5-DIAG" not in outcome.stderr


def check_sample(voxcone: Program, folder: Path, angles: Array, **stacks: Array) -> None:
    geometry = {"beam": "parallel", "size": (24, 24, 2)}
    for name, array in {"angles": angles, **stacks}.items():
        np.save(voxcone.folder / f"{name}.npy", array)
    files = {name: f"{name}.npy" for name in ("flat", "dark", "angles")}
    expected = voxcone.volume("views.npy", **files, **geometry).data
    assert expected.any()
    assert np.array_equal(voxcone.volume(folder, **geometry).data, expected)
    shown = voxcone.run("info", folder).succeeded().report
    assert [shown["views"], shown["flats"], shown["darks"]] == [*map(len, stacks.values())]


def test_measured_data_exchange(voxcone: Program) -> None:
    folder = measured("parallel-tooth")
    with h5py.File(folder / "tooth.h5") as file:
        names = ("theta", "data", "data_white", "data_dark")
        angles, views, flats, darks = (file["exchange"][name][:] for name in names)
    check_sample(voxcone, folder, angles, views=views, flat=flats, dark=darks)


def test_measured_nxtomo(voxcone: Program) -> None:
    folder = measured("nxtomo-diad")
    with h5py.File(folder / "k11-18014.nxs") as file:
        key = file["entry/instrument/imaging/image_key"][:]
        frames, angles = file["entry/imaging/data"][:], file["entry/imaging/gts_theta_value"][:]
    views, flats, darks = (frames[key == role] for role in range(3))
    check_sample(voxcone, folder, angles[key == 0], views=views, flat=flats, dark=darks)


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        ([np.s_[:18]], False),
        ([np.s_[:12], np.s_[:12]], False),
        ([np.s_[:, :, 1:]], False),
        ([np.s_[::2], np.s_[1::2]], True),
        ([np.s_[[0, 1, 5]], np.s_[2:5], np.s_[6:]], True),
    ],
)
def test_mappings_must_cover_a_virtual_dataset(
    voxcone: Program, parts: list[slice], whole: bool
) -> None:
    exchange(voxcone.folder / "scan.h5")
    with h5py.File(voxcone.folder / "scan.h5", "a") as file:
        file.move("exchange/data", "frames")
        layout = h5py.VirtualLayout(VIEWS.shape, VIEWS.dtype)
        for part in parts:
            layout[part] = h5py.VirtualSource(".", "frames", VIEWS.shape)[part]
        file.create_virtual_dataset("exchange/data", layout, fillvalue=1000)
    if whole:
        check(voxcone, voxcone.volume("scan.h5", **GEOMETRY).data)
    else:
        voxcone.refuses("scan.h5", "scan.h5", "/exchange/data", "not mapped", **GEOMETRY)


@pytest.mark.parametrize("definition", ["NXtomo", np.bytes_("NXtomo")])
def test_nxtomo_needs_its_image_key(voxcone: Program, definition: object) -> None:
    with h5py.File(voxcone.folder / "scan.nxs", "w") as file:
        file["entry/definition"] = definition
        file[f"{DETECTOR}/data"] = np.concatenate([FLATS, VIEWS])
    voxcone.refuses("scan.nxs", "scan.nxs", "image_key", **GEOMETRY)
