"""What a file says of its own pixels and angles is used, or else named in a warning."""

import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from measure import difference
from program import Program, write_ini
from projector import Array, Geometry, turn
from samples import SMALL, WHITE, counts, describe, views_of, write_series
from scanners import nikon, skyscan, waygate

VIEWS = counts(views_of(SMALL))
TYPED = {**SMALL.options(), "arc": 360, "white_level": WHITE}
AS_FILED = {"center": "metadata", "tilt": "metadata"}
BOX = {"size": (28, 28, 12), "voxel_size": 1.5, "mask": "none", "precision": "exact"}
DETECTOR = "entry/instrument/detector"


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return tmp_path / "scan"


def agrees(voxcone: Program, found: Array, geometry: Geometry = SMALL) -> bool:
    """Whether that is the volume of exact views, with the geometry typed in."""
    return difference(found, voxcone.volume_of(views_of(geometry), geometry, **BOX).data) < 3e-4


def warnings(voxcone: Program, scan: object, **options: object) -> dict[str, str]:
    return voxcone.run("info", scan, **options).succeeded().warnings


# Names


@pytest.mark.parametrize(
    "name",
    [
        "a{wrapped}_n{i}.tif",
        "{falling:04}deg_{i:02}.tif",
        "t{clock:06}_{wrapped}.{tenths}_{later}.tif",
        "v{i:03}_{wrapped:03}.tif",
        "{twice}_kv90_{i}.tif",
        "v{even}_{noise}ms.tif",
    ],
)
def test_the_counter_gives_the_order(voxcone: Program, folder: Path, name: str) -> None:
    folder.mkdir()
    for i, image in enumerate(VIEWS):
        numbers = {
            "i": i,
            "later": 700 + i,
            "even": 2 * i,
            "wrapped": (100 + 15 * i) % 360,
            "tenths": i % 2 * 5,
            "falling": 345 - 15 * i,
            "twice": 30 * i % 360,
            "clock": (235000 + 71 * i) % 236000,
            "noise": 1000 + 37 * i**2 % 1009,
        }
        tifffile.imwrite(folder / name.format(**numbers), image)
    found = voxcone.volume(folder, **TYPED, **BOX)
    assert not found.warnings
    assert agrees(voxcone, found.data)
    live = voxcone.volume(folder, watch="yes", expect_views=24, **TYPED, **BOX)
    assert difference(live.data, found.data) < 1e-4


@pytest.mark.parametrize(("step", "other"), [(1, 1), (10, 2)])
def test_two_counters_that_disagree(voxcone: Program, folder: Path, step: int, other: int) -> None:
    folder.mkdir()
    for i, image in enumerate(VIEWS):
        tifffile.imwrite(folder / f"p{other * (23 - i)}_{step * i}.tif", image)
    assert "different orders" in warnings(voxcone, folder, **TYPED)["order-ambiguous"]


@pytest.mark.parametrize(
    ("views", "name", "option"),
    [
        ("view_*.tif", "open_beam_before.tif", "flat"),
        ("view_*.tif", "Darks/0.tif", "dark"),
        ("raw/view_*.tif", "raw/ff_01.tif", "flat"),
        ("raw", "flats/a.tif", "flat"),
    ],
)
def test_references_that_nobody_names(
    voxcone: Program, folder: Path, views: str, name: str, option: str
) -> None:
    write_series(folder / "raw" if views.startswith("raw") else folder, VIEWS)
    scan = describe(folder / "scan.ini", views, white_level=None)
    assert not warnings(voxcone, scan)
    (folder / name).parent.mkdir(exist_ok=True)
    tifffile.imwrite(folder / name, VIEWS[0])
    message = warnings(voxcone, scan)["references-unused"]
    assert f"`{option}`" in message
    assert name.split("/")[0] in message
    assert not warnings(voxcone, scan, **{option: folder / name})
    assert not warnings(voxcone, scan, white_level=WHITE)


# TIFF


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}])
def test_axes_of_a_stack(voxcone: Program, kind: dict[str, bool]) -> None:
    def write(axes: str, *shape: int) -> str:
        stack = VIEWS.reshape(*shape, *VIEWS.shape[1:])
        settings = {"photometric": "minisblack", "metadata": {"axes": axes + "YX"}, **kind}
        tifffile.imwrite(voxcone.folder / "stack.tif", stack, **settings)
        return "stack.tif"

    for axes in "Z", "T", "C":
        assert not warnings(voxcone, write(axes, 24), **TYPED)
    assert not warnings(voxcone, write("TZ", 1, 24), **TYPED)
    assert "several axes" in warnings(voxcone, write("TZ", 2, 12), **TYPED)["tiff-axes"]
    voxcone.refuses(write("TC", 8, 3), "stack.tif", "3 channels", **TYPED)
    voxcone.refuses(write("TZC", 3, 4, 2), "stack.tif", "2 channels", **TYPED)


def test_a_series_with_channels_in_each_file(voxcone: Program, folder: Path) -> None:
    folder.mkdir()
    for i, image in enumerate(VIEWS):
        pair = np.stack([image, image])
        tifffile.imwrite(folder / f"{i}.tif", pair, imagej=True, metadata={"axes": "CYX"})
    assert "as channels" in warnings(voxcone, folder, **TYPED)["tiff-axes"]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"cf": 0, "c0": -32768, "c1": 1}, True),
        ({"cf": 4, "c0": 0, "c1": 1}, True),
        ({"cf": 0, "c0": 0, "c1": 1}, False),
        ({"min": 5, "max": 900}, False),
    ],
)
def test_imagej_calibration(voxcone: Program, keys: dict[str, int], named: bool) -> None:
    metadata = {"axes": "ZYX", **keys}
    tifffile.imwrite(voxcone.folder / "a.tif", VIEWS, imagej=True, metadata=metadata)
    assert warnings(voxcone, "a.tif", **TYPED).keys() == ({"tiff-calibration"} if named else set())


@pytest.mark.parametrize(("kind", "shift"), [("float32", 0), ("uint8", 0), ("int16", 32768)])
def test_display_range(voxcone: Program, scan: Path, kind: str, shift: int) -> None:
    for part in "2/2", "1/2":
        voxcone.reconstruct(scan, "out.tif", output_type=kind, part=part).succeeded()
    with tifffile.TiffFile(voxcone.folder / "out.tif") as file:
        shown, data = file.imagej_metadata, file.asarray().astype(float) + shift
    assert shown is not None
    assert [shown["min"], shown["max"]] == pytest.approx([data.min(), data.max()], rel=1e-7)


# Nikon


def test_nikon_offsets_with_the_mirror(voxcone: Program, folder: Path) -> None:
    """In CIL's frame, which is ours, the detector's middle is at x = -DetectorOffsetX."""
    geometry = replace(SMALL, column_shift=1.5)
    path = nikon(folder, geometry=geometry, DetectorOffsetX=4.5)
    found = voxcone.volume(path, **AS_FILED, **BOX)
    assert (found.report["flip"], found.report["center"]) == ("columns", geometry.center)
    assert agrees(voxcone, found.data, geometry)


def test_nikon_on_its_side(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, DetectorPixelsX=20, DetectorPixelsY=32)
    for index, image in enumerate(VIEWS, 1):
        tifffile.imwrite(folder / f"part_{index:04}.tif", np.rot90(image)[:, ::-1])
    assert agrees(voxcone, voxcone.volume(path, rotate=90, **AS_FILED, **BOX).data)


@pytest.mark.parametrize(
    "own", [{"flip": "columns"}, {"flip": "none"}, {"direction": "reversed"}, {"center": 15.5}]
)
def test_own_orientation_is_kept(voxcone: Program, folder: Path, own: dict[str, object]) -> None:
    path = nikon(folder)
    found = voxcone.volume(path, **{**AS_FILED, **own}, **BOX)
    assert f"`{next(iter(own))}` is set" in found.warnings["orientation-overridden"]
    typed = voxcone.volume("scan/*.tif", **{**TYPED, **own}, **BOX)
    assert difference(found.data, typed.data) < 1e-6


@pytest.mark.parametrize(
    ("use", "initial", "listed", "first"),
    [("True", 40, 0, 40), ("True", 40, 40, 40), (None, 350, 0, 350), ("False", 40, 200, 40)],
)
def test_nikon_listed_angles(
    voxcone: Program, folder: Path, use: str | None, initial: int, listed: int, first: int
) -> None:
    geometry = replace(SMALL, angles=turn(24, start=first))
    path = nikon(folder, geometry=geometry, InitialAngle=initial)
    path.write_text(path.read_text() + (f"[CTPro]\nAngleFile_Use={use}\n" if use else ""))
    assert ("metadata-inconsistent" in warnings(voxcone, path)) == (use == "True")
    lines = [f"{i + 1}: {listed + 15 * i}\n" for i in range(24)]
    (folder / "part.ang").write_text("Proj Angle\n" + "".join(lines))
    found = voxcone.volume(path, **AS_FILED, **BOX)
    assert not found.warnings
    assert agrees(voxcone, found.data, geometry)


def test_nikon_later_reconstructions(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, "run_7")
    text = path.read_text()
    (folder / "run_7_01.xtekct").write_text(text)
    (folder / "run_7_02.xtekct").write_text(text.replace("Name=run_7", "Name=run_7_02"))
    for scan in folder, folder / "run_7_02.xtekct":
        report = voxcone.run("info", scan).succeeded().report
        assert "run_7_[0-9]" in report["projections"]
    assert voxcone.run("info", folder).report["metadata"].endswith("run_7.xtekct")
    nikon(folder, "run_7_03")
    voxcone.refuses(folder, "several scanner files", "run_7_03.xtekct")


# SkyScan and Waygate


def test_only_a_1172_counts_one_file_more(voxcone: Program, folder: Path) -> None:
    def write(model: str, files: int) -> Path:
        path = skyscan(folder, **{"Number Of Files": files})
        path.write_bytes(
            path.read_bytes().replace(b"[System]", f"[System]\nScanner={model}".encode())
        )
        return path

    found = voxcone.volume(write("SkyScan1172", 25), **AS_FILED, **BOX)
    assert not found.warnings
    assert agrees(voxcone, found.data)
    voxcone.refuses(write("SkyScan1172", 26), "26 views")
    voxcone.refuses(write("SkyScan1275", 25), "25 views")


@pytest.mark.parametrize(
    ("name", "named"),
    [("a_2dtransform.CSV", True), ("a__TS.csv", True), ("ab_TS.csv", False), ("a_bmd.csv", False)],
)
def test_skyscan_shifts(voxcone: Program, folder: Path, name: str, named: bool) -> None:
    path = skyscan(folder, "a_")
    (folder / name).write_text("0, 1, 1\n")
    (folder / "Rec").mkdir()
    for log in path, shutil.copy(path, folder / "Rec/a__rec.log"):
        assert (name in warnings(voxcone, log).get("shifts-unused", "")) == named


@pytest.mark.parametrize(("active", "scans", "named"), [(1, 3, True), (0, 3, False), (1, 1, False)])
def test_waygate_stack(
    voxcone: Program, folder: Path, active: int, scans: int, named: bool
) -> None:
    path = waygate(folder)
    path.write_text(f"{path.read_text()}[Multiscan]\nActive={active}\nNrScans={scans}\nDist=8.5\n")
    assert ("8.5 mm" in warnings(voxcone, path).get("connected-scans", "")) == named


@pytest.mark.parametrize(("fall", "named"), [(0.005, False), (0.08, True)])
def test_waygate_open_beam(voxcone: Program, folder: Path, fall: float, named: bool) -> None:
    path = waygate(folder)
    lines = [f"{i}\t{15 * i}\t{WHITE * (1 - fall * i / 24):.1f}\t9\n" for i in range(24)]
    (folder / "part.pcp").write_text("ImgNr\tRotPos\tMeanGV\tDevGV\n" + "".join(lines))
    assert ("part.pcp" in warnings(voxcone, path).get("metadata-unused", "")) == named
    assert not warnings(voxcone, path, drift="air")


# HDF5


def put(file: h5py.File, name: str, value: object, **attributes: object) -> None:
    file[name] = value
    file[name].attrs.update(attributes)


def nxtomo(path: Path, views: Array = VIEWS, marked: tuple[int, ...] = ()) -> h5py.File:
    """SMALL, with a junk frame that is marked for alignment before each of those views."""
    control = np.insert(np.zeros(24, int), marked, -1)
    frames = np.insert(views, marked, 1, axis=0)
    file = h5py.File(path, "w")
    file[f"{DETECTOR}/data"] = [np.full_like(views[0], WHITE), *frames]
    file[f"{DETECTOR}/image_key"] = [1, *np.zeros_like(control)]
    file[f"{DETECTOR}/image_key_control"] = [1, *control]
    put(file, "entry/sample/rotation_angle", [0, *np.insert(SMALL.angles, marked, 90)], units="deg")
    put(file, "entry/instrument/source/distance", -200, units="mm")
    put(file, f"{DETECTOR}/distance", 200, units="mm")
    put(file, f"{DETECTOR}/x_pixel_size", 3, units="mm")
    return file


def rotation(file: h5py.File, name: str, angle: object, axis: object, **more: object) -> None:
    attributes = {"transformation_type": "rotation", "vector": axis, "units": "deg", **more}
    put(file, name if "/" in name else f"{DETECTOR}/transformations/{name}", angle, **attributes)


def is_upright(voxcone: Program, scan: str) -> bool:
    """The axis is measured, since a number for it would keep the images as they are stored."""
    nxtomo(voxcone.folder / "plain.nx").close()
    found, expected = voxcone.volume(scan, **BOX), voxcone.volume("plain.nx", **BOX)
    return found.warnings == expected.warnings and np.array_equal(found.data, expected.data)


def test_alignment_frames_anywhere(voxcone: Program) -> None:
    nxtomo(voxcone.folder / "a.nx", marked=(0, 7, 7, 24)).close()
    assert agrees(voxcone, voxcone.volume("a.nx", center=15.5, tilt=0, **BOX).data)


X, Y, Z = np.eye(3)


@pytest.mark.parametrize(
    ("rotations", "flipped"),
    [
        ([(180, X), (180, Y)], (1, 2)),
        ([(-180, Z)], (1, 2)),
        ([(180, -2 * Y), (0, X)], (2,)),
        ([(180, Z), (180, Y)], (1,)),
        ([(90, X), (90, X)], (1,)),
        ([(180, X), (np.full(25, 180), X)], ()),
    ],
)
def test_rotations_of_the_detector(
    voxcone: Program, rotations: list[tuple[object, Array]], flipped: tuple[int, ...]
) -> None:
    with nxtomo(voxcone.folder / "a.nx", np.flip(VIEWS, flipped)) as file:
        for index, (angle, axis) in enumerate(rotations):
            rotation(file, f"r{index}", angle, axis)
    assert is_upright(voxcone, "a.nx")
    voxcone.run("info", "a.nx", write_ini="copy.ini").succeeded()
    assert is_upright(voxcone, "copy.ini")
    kept = voxcone.run("info", "a.nx", center=15.5).succeeded()
    assert (kept.report["flip"], kept.report["rotate"]) == ("none", 0)
    assert ("orientation-overridden" in kept.warnings) == bool(flipped)


def test_a_chain_is_followed(voxcone: Program) -> None:
    with nxtomo(voxcone.folder / "a.nx", VIEWS[:, :, ::-1]) as file:
        file[f"{DETECTOR}/depends_on"] = "transformations/shift"
        links = {"transformation_type": "translation", "vector": Z, "depends_on": "/entry/arm/yaw"}
        put(file, f"{DETECTOR}/transformations/shift", 180, units="mm", **links)
        rotation(file, "entry/arm/yaw", np.pi, Y, units="rad", depends_on=".")
        rotation(file, "unused", 180, X)
    assert is_upright(voxcone, "a.nx")


def test_flips_as_booleans(voxcone: Program) -> None:
    with nxtomo(voxcone.folder / "a.nx", VIEWS[:, ::-1]) as file:
        file[f"{DETECTOR}/x_flipped"], file[f"{DETECTOR}/y_flipped"] = False, True
    assert is_upright(voxcone, "a.nx")


@pytest.mark.parametrize(("angle", "axis"), [(90, Z), (1.5, Z), (180, X + Y), (180, 0 * X)])
def test_other_rotations_are_named(voxcone: Program, angle: float, axis: Array) -> None:
    with nxtomo(voxcone.folder / "a.nx") as file:
        rotation(file, "roll", angle, axis)
    assert "transformations/roll" in warnings(voxcone, "a.nx")["metadata-unused"]


def test_a_pitch_at_the_sample_is_magnified(voxcone: Program) -> None:
    with nxtomo(voxcone.folder / "a.nx") as file:
        put(file, "entry/sample/x_pixel_size", 0.25, units="mm")
    assert voxcone.run("info", "a.nx").report["pixel-size"] == 0.5
    assert voxcone.run("info", "a.nx", beam="parallel").report["pixel-size"] == 0.25


@pytest.mark.parametrize(("text", "pitch"), [("1.25", 2.5), ("n/a", 3), ("2 or 4", 3)])
def test_a_length_as_text(voxcone: Program, text: str, pitch: float) -> None:
    with nxtomo(voxcone.folder / "a.nx") as file:
        put(file, "entry/sample/x_pixel_size", text, units="mm")
    info = voxcone.run("info", "a.nx").succeeded()
    assert info.report["pixel-size"] == pitch
    assert (text in info.warnings.get("metadata-unused", "")) == (pitch == 3)


def exchange(path: Path, dark: int = 0) -> h5py.File:
    file = h5py.File(path, "w")
    file["exchange/data"] = VIEWS + dark
    file["exchange/data_white"] = np.full_like(VIEWS[:2], WHITE + dark)
    put(file, "exchange/theta", SMALL.angles, units="deg")
    return file


@pytest.mark.parametrize(("value", "named"), [(6.5e-6, False), (0.65, True)])
def test_exchange_lengths_are_metres(voxcone: Program, value: float, named: bool) -> None:
    with exchange(voxcone.folder / "a.h5") as file:
        file["measurement/instrument/detector/pixel_size_x"] = 1e-3
        file["measurement/instrument/detector/actual_pixel_size_x"] = value
    info = voxcone.run("info", "a.h5").succeeded()
    assert info.report["pixel-size"] == pytest.approx(1000 * value)
    assert ("unit-assumed" in info.warnings) == named


@pytest.mark.parametrize("has_frames", [False, True])
def test_a_constant_dark(voxcone: Program, has_frames: bool) -> None:
    with exchange(voxcone.folder / "a.h5", dark=4000) as file:
        file["process/acquisition/dark_fields/dark_field_value"] = [9 if has_frames else 4000]
        if has_frames:
            file["exchange/data_dark"] = np.full_like(VIEWS[:1], 4000)
    write_ini(voxcone.folder / "a.ini", projections="a.h5", **SMALL.options())
    voxcone.run("info", "a.ini", write_ini="copy.ini").succeeded()
    for scan in "a.ini", "copy.ini":
        assert agrees(voxcone, voxcone.volume(scan, **BOX).data)
