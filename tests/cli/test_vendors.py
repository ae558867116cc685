"""Scanners' own files: what they give, what beats them, and what is wrong with them."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

from measure import difference
from program import Program, write_ini
from projector import Array, Geometry, turn
from samples import SMALL, WHITE, counts, views_of
from scanners import nikon, rtk, rx_solutions, skyscan, waygate, write_metaimage

Writer = Callable[..., Path]
every_vendor = pytest.mark.parametrize("write", [nikon, skyscan, waygate, rx_solutions, rtk])
BOX = {"size": (28, 28, 12), "voxel_size": 1.5, "mask": "none", "precision": "exact"}
AS_FILED = {"center": "metadata", "tilt": "metadata"}


def read(voxcone: Program, scan: Path, **options: object) -> Array:
    if any(scan.parent.rglob("geom.csv")):  # RX Solutions states no white level
        options["white_level"] = WHITE
    return voxcone.volume(scan, **BOX, **options).data


def check(voxcone: Program, scan: Path, geometry: Geometry = SMALL, **options: object) -> None:
    """The scan gives the volume that its views give with the geometry typed in."""
    found = read(voxcone, scan, **options)
    assert difference(found, voxcone.volume_of(views_of(geometry), geometry, **BOX).data) < 3e-4


def edit(path: Path, pattern: bytes, replacement: bytes) -> None:
    data, count = re.subn(pattern, replacement, path.read_bytes())
    assert count
    path.write_bytes(data)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    return tmp_path / "scan"


@every_vendor
def test_a_folder_needs_no_geometry(voxcone: Program, folder: Path, write: Writer) -> None:
    path = write(folder)
    (folder / "notes.log").write_text("not a scanner's")
    (folder / "other.xml").write_text("<other/>")
    check(voxcone, folder)
    assert not voxcone.run("info", path).succeeded().warnings


@every_vendor
def test_messy_files_give_the_same_bits(voxcone: Program, folder: Path, write: Writer) -> None:
    clean = read(voxcone, write(folder))
    path = write(voxcone.folder / "é [a]* b", "pièce [1]*? %s_")
    for file in [path, *path.parent.glob("*.csv")]:
        text = re.sub(rb'(?<!version=")(?<=\d)\.(?=\d+[\r;<])', b",", file.read_bytes())
        if file.suffix not in (".xml", ".csv"):
            lines = [b" \t" + line.replace(b"=", b"  =  ") for line in text.upper().splitlines()]
            text = b"\n\n".join([*lines, b"Comment=" + b"\xb5" * 100_000])
        file.write_bytes(b"\xef\xbb\xbf" + text)
    path = path.rename(path.with_suffix(path.suffix.upper()))
    assert np.array_equal(read(voxcone, path.parent), clean)


@every_vendor
def test_written_ini_gives_the_same_bits(voxcone: Program, folder: Path, write: Writer) -> None:
    path = write(folder, "a [b] #c_", replace(SMALL, column_shift=0.7))
    expected = read(voxcone, path, cutoff=0.7)
    voxcone.run("info", path, write_ini="scan/scan.ini", cutoff=0.7).succeeded()
    voxcone.run("info", path, write_ini="scan/scan.ini").failed("scan.ini", "force")
    path.unlink()
    assert np.array_equal(read(voxcone, folder.rename(folder.with_name("moved"))), expected)


@every_vendor
def test_a_cut_off_file_is_named(voxcone: Program, folder: Path, write: Writer) -> None:
    path = write(folder)
    path.write_bytes(path.read_bytes()[:120])
    voxcone.refuses(path, path.name, "cut off")
    os.truncate(path, 65 << 20)
    voxcone.run("info", path).failed(path.name, "limit")


def test_too_many_views(voxcone: Program, folder: Path) -> None:
    path = rtk(folder)
    edit(path, b"</RTK", b"<Projection/>" * 1_000_000 + b"</RTK")
    voxcone.run("info", path).failed(path.name, "1000000")
    path = rx_solutions(folder)
    (folder / "geom.csv").write_bytes(b"a;1\n" * 1_000_003)
    voxcone.run("info", path).failed("geom.csv", "1000000")


def test_a_file_that_ends_within_a_number(voxcone: Program, folder: Path) -> None:
    path = nikon(folder)
    edit(path, rb"(?s)(?<=AngularStep=1)5.*", b"")
    assert "AngularStep=1 " in voxcone.run("info", path).warnings["metadata-inconsistent"]


@every_vendor
def test_info_needs_no_images(voxcone: Program, folder: Path, write: Writer) -> None:
    path = write(folder)
    for image in [*folder.rglob("*.tif"), *folder.glob("*.mha")]:
        image.unlink()
    info = voxcone.run("info", folder, write_ini="draft.ini").succeeded()
    assert "no-images" in info.warnings
    expected = {"views": 24, "sod": 200, "sdd": 400}
    if write is not rtk:
        expected |= {"columns": 32, "rows": 20, "pixel-size": 3}
    for report in info.report, voxcone.run("info", "draft.ini").succeeded().report:
        assert {key: report[key] for key in expected} == expected
    assert re.search(rf"sod +200 +{path.name} line \d", voxcone.plain("info", path).stdout)
    voxcone.refuses(path, "no images")


@pytest.mark.parametrize("write", [nikon, skyscan, waygate, rx_solutions])
def test_corrections_are_shown(voxcone: Program, folder: Path, write: Writer) -> None:
    shown = voxcone.plain("info", write(folder)).stdout
    assert re.search(r"not applied\n(  scanner-.*\n)*  scanner-beam-hardening", shown)


@pytest.mark.parametrize(("write", "name"), [(nikon, "part_0025"), (waygate, "part00025")])
def test_a_closing_frame_is_dropped(
    voxcone: Program, folder: Path, write: Writer, name: str
) -> None:
    path = write(folder)
    expected = read(voxcone, path)
    tifffile.imwrite(folder / f"{name}.tif", counts(views_of(SMALL))[5])
    voxcone.run("info", path, write_ini="copy.ini").succeeded()
    for scan in path, voxcone.folder / "copy.ini":
        assert np.array_equal(read(voxcone, scan), expected)
    assert voxcone.volume(path, closing_frame="keep").report["views"] == 25
    assert voxcone.volume(path, arc=360, endpoint="yes").report["views"] == 25


def test_the_files_centre_only_starts_the_search(voxcone: Program, folder: Path) -> None:
    path = waygate(folder, cx=18)
    assert voxcone.run("info", path).succeeded().report["center"] == "auto"
    found = voxcone.volume(path)
    assert found.report["center"] == pytest.approx(SMALL.center, abs=0.1)
    assert "center 18" in found.warnings["center-contradicted"]
    assert voxcone.volume(path, center="metadata").report["center"] == 18
    for image in folder.glob("*.tif"):
        tifffile.imwrite(image, np.full_like(tifffile.imread(image), WHITE))
    empty = voxcone.volume(path, center="auto")
    assert empty.report["center"] == 18
    assert "center-assumed" in empty.warnings


def test_images_that_the_file_does_not_describe(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, DetectorPixelsX=40, CentreOfRotationTop=3, CentreOfRotationBottom=3)
    info = voxcone.run("info", path, **AS_FILED).succeeded()
    assert "40 columns" in info.warnings["metadata-mismatch"]
    assert (info.report["columns"], info.report["center"]) == (32, 14.5)  # once it is mirrored
    nikon(folder)
    (folder / "part_0024.tif").unlink()
    assert "24 views" in voxcone.run("info", path).succeeded().warnings["metadata-mismatch"]
    voxcone.refuses(path, "part.xtekct", "`views 23`")
    assert voxcone.volume(path, views=23).report["angle-step"] == 15


def test_levels(voxcone: Program, folder: Path) -> None:
    nikon(folder, ObjectOffsetX=1.5)
    write_ini(folder / "scan.ini", metadata="part.xtekct", sod=190, sdd=390, arc=-360, center=14)
    write_ini(voxcone.folder / "recipe.ini", sdd=380)
    report = voxcone.run("info", folder, config="recipe.ini").succeeded().report
    expected = {"sod": 190, "sdd": 380, "pixel-size": 3, "angle-step": -15, "center": 14}
    assert {key: report[key] for key in expected} == expected
    assert report["projections"].endswith("part_[0-9]*.tif")
    assert voxcone.run("info", folder, center="metadata").succeeded().report["center"] == 14.5
    np.save(voxcone.folder / "stack.npy", counts(views_of(SMALL)))
    check(voxcone, voxcone.folder / "stack.npy", metadata="scan/part.xtekct", center=15.5)
    voxcone.refuses("stack.npy", "tilt is `metadata`", tilt="metadata", sod=1, sdd=2, pixel_size=1)
    voxcone.refuses("stack.npy", "recipe.ini", "not a scanner file", metadata="recipe.ini")


def test_several_scans_in_a_folder(voxcone: Program, folder: Path) -> None:
    waygate(folder, "part2", replace(SMALL, column_shift=2))
    check(voxcone, waygate(folder))
    voxcone.refuses(folder, "part.pca", "part2.pca")


@pytest.mark.parametrize(
    ("write", "keys"),
    [
        (nikon, {"ObjectOffsetX": 1.5, "ObjectRoll": -2, "DetectorOffsetY": -3}),
        (
            nikon,
            {
                "CentreOfRotationTop": 3 + 30 * np.tan(np.radians(2)),
                "CentreOfRotationBottom": 3 - 30 * np.tan(np.radians(2)),
                "DetectorOffsetY": -3,
            },
        ),
        (skyscan, {"Postalignment": 1, "Image Rotation": 2, "Optical Axis (line)": 8.5}),
        (waygate, {"cx": 16, "CalibValue": 0.5, "DetectorRot": 2, "cy": 8.5}),
    ],
)
def test_alignment_has_the_documented_signs(
    voxcone: Program, folder: Path, write: Writer, keys: dict[str, object]
) -> None:
    path = write(folder, **keys)
    info = voxcone.run("info", path, **AS_FILED).succeeded()
    expected = [14.5, 8.5, -2] if write is nikon else [16.5, 8.5, 2]  # Nikon's are mirrored
    assert [info.report[k] for k in ("center", "center-row", "tilt")] == pytest.approx(expected)
    assert info.warnings.keys() == {"sign-unverified"}
    typed = voxcone.run("info", path, center=16, center_row=9, tilt=0).succeeded()
    assert typed.warnings.keys() == ({"orientation-overridden"} if write is nikon else set())


@pytest.mark.parametrize(
    ("write", "keys"),
    [
        (nikon, {"RegionPixelsX": 64}),
        (nikon, {"Units": "in"}),
        (nikon, {"srctoobject": 100}),
        (skyscan, {"Camera Pixel Size (um)": 1038}),
        (skyscan, {"Rotation Step (deg)": 10}),
        (waygate, {"Magnification": 2.1}),
        (waygate, {"PixelsizeX": 1.5}),
    ],
)
def test_a_file_contradicts_itself(
    voxcone: Program, folder: Path, write: Writer, keys: dict[str, object]
) -> None:
    info = voxcone.run("info", write(folder, **keys)).succeeded()
    assert "part." in info.warnings["metadata-inconsistent"]
    assert (info.report["sod"], info.report["pixel-size"]) == (200, 3)


@pytest.mark.parametrize(
    "keys",
    [{"SrcToObject": "2x0"}, {"SrcToObject": 0}, {"Projections": 2e6}, {"DetectorPixelsX": 70000}],
)
def test_a_bad_value_is_named(voxcone: Program, folder: Path, keys: dict[str, object]) -> None:
    voxcone.refuses(nikon(folder, **keys), "part.xtekct line", *keys)


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        ("part.ang", "Proj\tAngle\n", "{}:  {}\n"),
        ("_ctdata.txt", "Projections\tFrames\n24\t1\nProjection\tAngle\tTime\n", "{}\t{}\t7.5\n"),
    ],
)
def test_nikon_angle_files(
    voxcone: Program, folder: Path, name: str, header: str, line: str
) -> None:
    uneven = replace(SMALL, angles=tuple(a + 20 + 5 * (i % 3) for i, a in enumerate(turn(24))))
    path = nikon(folder, geometry=uneven)
    lines = [line.format(i, a) for i, a in enumerate([*uneven.angles, 380], 1)]
    (folder / name).write_text(header + "".join(lines))
    check(voxcone, path, uneven)
    voxcone.run("info", path, write_ini="copy.ini").succeeded()
    assert np.array_equal(read(voxcone, voxcone.folder / "copy.ini"), read(voxcone, path))
    (folder / name).write_text(header + "".join(lines[:9]))
    assert "9 angles" in voxcone.run("info", path).succeeded().warnings["metadata-inconsistent"]
    (folder / name).write_text(header + "".join(lines[:9]) + "10\tx\n")
    voxcone.refuses(path, name, "not a number")


@pytest.mark.parametrize("named", ["views", "D:\\CT\\Views\\", "\\\\server.invalid\\ct\\views"])
def test_nikon_image_folder_is_found_beside_the_file(
    voxcone: Program, folder: Path, named: str
) -> None:
    path = nikon(folder / "Views", InputFolderName=named).rename(folder / "part.xtekct")
    assert not voxcone.run("info", path).succeeded().warnings


def test_an_absolute_path_is_not_followed(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, InputFolderName=f"/{folder}")
    (voxcone.folder / "a").mkdir()
    assert "no-images" in voxcone.run("info", shutil.copy(path, voxcone.folder / "a")).warnings


def test_skyscan_clockwise_short_scan(voxcone: Program, folder: Path) -> None:
    geometry = replace(SMALL, angles=turn(24, -216))
    keys = {"Rotation Step (deg)": 9, "Rotation Direction": "CW", "Use 360 Rotation": "NO"}
    path = skyscan(folder, geometry=geometry, **keys)
    check(voxcone, path, geometry, **AS_FILED)
    (folder / "part_TS.csv").write_text("\n" * 5 + "0, 0.5, 1\n")
    assert voxcone.run("info", path).warnings.keys() == {"shifts-unused"}


def test_a_skyscan_spiral_needs_its_feed(voxcone: Program, folder: Path) -> None:
    geometry = replace(SMALL, angles=turn(48, 720), feed=12)
    keys = {"Rotation Step (deg)": 15, "Number Of Files": 48, "Scanning Trajectory": "SPIRAL"}
    path = skyscan(folder, geometry=geometry, **keys)
    voxcone.refuses(path, "SPIRAL", "`feed`")
    check(voxcone, path, geometry, feed=12, **AS_FILED)


def test_skyscan_connected_scans(voxcone: Program, folder: Path) -> None:
    keys = {"Number of connected scans": 2}
    other = replace(SMALL, angles=turn(24, start=90))
    skyscan(folder, "part_~00", **keys)
    second = skyscan(folder, "part_~01", other, **keys)
    shutil.copy(second, folder / "part_.log")
    shutil.copy(second, folder / "part__rec.log")
    for scan in folder, folder / "part_.log", folder / "part__rec.log":
        info = voxcone.run("info", scan).succeeded()
        assert "part_~00[" in info.report["projections"]
        assert "part_~01.log" in info.warnings["connected-scans"]
    check(voxcone, second, other, start_angle=90)


def test_rx_solutions_per_view_geometry(voxcone: Program, folder: Path) -> None:
    geometry = replace(SMALL, angles=turn(24, start=10), column_shift=1.3, row_shift=-2)
    path = rx_solutions(folder, geometry=geometry, height=-150)
    check(voxcone, path, geometry, offset=(0, 0, -150))
    assert abs(voxcone.run("info", path).succeeded().report["offset"][2] + 153) < 1e-6
    table = folder / "geom.csv"
    table.write_bytes(table.read_bytes()[:-40])
    voxcone.refuses(path, "geom.csv line 26")
    table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:20]))
    voxcone.refuses(path, "geom.csv", "cut off")
    table.unlink()
    assert "geometry-assumed" in voxcone.run("info", path).succeeded().warnings


def test_metaimage_forms(voxcone: Program, folder: Path) -> None:
    path = rtk(folder)
    views = views_of(SMALL).astype(">f4")
    write_metaimage(folder / "volume.mha", views[:5])
    check(voxcone, path)
    (folder / "part.mha").unlink()
    downward = {"TransformMatrix": "1 0 0 0 -1 0 0 0 1", "Offset": "-46.5 28.5 0"}
    write_metaimage(folder / "a.mhd", views, **downward, ElementDataFile="C:\\data\\A.raw")
    check(voxcone, path)
    write_metaimage(folder / "b.mha", counts(views)[:, ::-1])
    voxcone.refuses(path, "a.mhd", "b.mha", "projections")
    check(voxcone, folder / "b.mha", metadata=path, white_level=WHITE)
    np.save(folder / "c.npy", views[:, ::-1])
    voxcone.refuses(path, "pixel-size", projections="scan/c.npy")
    check(voxcone, path, projections="scan/c.npy", pixel_size=3)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"DimSize": "32 20 25"}, "cut off"),
        ({"DimSize": "65536 65536 1000000"}, "cut off"),
        ({"DimSize": "70000 1 1"}, "65536"),
        ({"CompressedData": True}, "compression"),
        ({"ElementNumberOfChannels": 3}, "grey"),
        ({"ElementType": "MET_STRING"}, "MET_STRING"),
        ({"ElementSpacing": "3,5 3,5 1"}, "decimal point"),
        ({"ElementDataFile": "LIST"}, "LIST"),
    ],
)
def test_bad_metaimage(voxcone: Program, folder: Path, keys: dict[str, object], cause: str) -> None:
    path = rtk(folder)
    write_metaimage(folder / "part.mha", views_of(SMALL).astype("<f4"), **keys)
    voxcone.refuses(path, "part.mha", cause)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'version="3"', b'version="4"', "version 4"),
        (b"ProjectionOffsetX>-0.0</ProjectionOffsetX", b"Matrix>1 2</Matrix", "Matrix"),
        (
            b"ProjectionOffsetX>-0.0</ProjectionOffsetX",
            b"RadiusCylindricalDetector>400</RadiusCylindricalDetector",
            "cylindrical",
        ),
        (b"RTKGEOMETRY", b'a [<!ENTITY b "c">]', "DOCTYPE"),
        (b"<Projection>.*\n", b"", "no <Projection>"),
        (b"<Projection>", b"<a>" * 100, "deeper"),
    ],
)
def test_bad_rtk_geometry(
    voxcone: Program, folder: Path, old: bytes, new: bytes, cause: str
) -> None:
    path = rtk(folder)
    edit(path, old, new)
    voxcone.refuses(path, "geometry.xml", cause)


def test_rtk_matrix_is_compared(voxcone: Program, folder: Path) -> None:
    path = rtk(folder)
    edit(path, rb"(?<=>0\.0</GantryAngle>)", b"<Matrix>-400 0 0 0 0 -400 0 0 0 0 1 -200</Matrix>")
    assert not voxcone.run("info", path).succeeded().warnings
    edit(path, b"<Matrix>-400", b"<Matrix>400")
    assert "Matrix" in voxcone.run("info", path).succeeded().warnings["metadata-inconsistent"]


@pytest.mark.parametrize(
    ("name", "values", "warnings"),
    [
        ("nikon/settings.xtekct", (3142, 2000, 2000, 76.71925, 1127.464, 0.2), set()),
        (
            "nikon/radiogram.xtekct",
            (3142, 1500, 2000, 76.7512, 1127.464, 0.2),
            {"metadata-inconsistent"},
        ),
        ("rxsolutions/Al-part", (1120, 1432, 2872, 306.416, 807.249, 0.15), set()),
        ("rxsolutions/theiere-Fe-10mm", (1504, 2872, 2872, 400.88, 858.354, 0.15), set()),
    ],
)
def test_real_files(
    voxcone: Program, name: str, values: tuple[float, ...], warnings: set[str]
) -> None:
    data = os.environ.get("VOXCONE_TEST_DATA")
    if not data:
        pytest.skip("VOXCONE_TEST_DATA is not set")
    info = voxcone.run("info", Path(data).resolve() / f"vendor-{name}").succeeded()
    found = [info.report[key] for key in ("views", "columns", "rows", "sod", "sdd", "pixel-size")]
    assert found == pytest.approx(values, rel=1e-5)
    assert info.warnings.keys() == {"no-images", *warnings}


CLOSED = replace(SMALL, angles=(*SMALL.angles, 360.0))


@pytest.mark.parametrize(
    ("write", "name"),
    [(nikon, "part_0001.tif"), (skyscan, "part00000000.tif"), (waygate, "part00001.tif")],
)
def test_a_lost_first_image(voxcone: Program, folder: Path, write: Writer, name: str) -> None:
    path = write(folder, geometry=CLOSED)
    (folder / name).unlink()
    assert name in voxcone.run("info", path).succeeded().warnings["metadata-mismatch"]
    voxcone.refuses(path, path.name, name, "`views 24`")
    check(voxcone, path, views=24, start_angle=15)


def test_only_the_users_list_allows_a_hole(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, geometry=CLOSED)
    (folder / "part_0010.tif").unlink()
    lines = [f"{i}: {a}\n" for i, a in enumerate(SMALL.angles, 1)]
    (folder / "part.ang").write_text("Proj Angle\n" + "".join(lines))
    voxcone.refuses(path, "part_00")
    np.savetxt(voxcone.folder / "mine.txt", np.delete(CLOSED.angles, 9))
    voxcone.reconstruct(path, angles="mine.txt").succeeded()


def test_an_incomplete_scan_is_not_written(voxcone: Program, folder: Path) -> None:
    path = nikon(folder, geometry=replace(SMALL, angles=SMALL.angles[:20]))
    voxcone.run("info", path, write_ini="copy.ini").failed("copy.ini", "24 views", "`views 20`")
    assert not (voxcone.folder / "copy.ini").exists()
    voxcone.run("info", path, write_ini="copy.ini", views=20).succeeded()


@pytest.mark.parametrize("flip", ["none", "columns", "rows"])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_alignment_follows_the_image(
    voxcone: Program, folder: Path, rotate: int, flip: str
) -> None:
    path = waygate(folder, cx=18, cy=7, DetectorRot=2, Tilt=1, VoxelSizeY=1.25)
    marked = np.zeros((20, 32))
    marked[7, 18] = 1
    marked = np.rot90(marked, -rotate // 90)
    marked = {"none": marked, "columns": marked[:, ::-1], "rows": marked[::-1]}[flip]
    row, column = np.argwhere(marked)[0]
    options: dict[str, object] = {"rotate": rotate, "flip": flip}
    lean = -1 if (rotate == 180) != (flip == "rows") else 1
    if rotate % 180:
        voxcone.run("info", path, **options).failed("part.pca", "give `axis-lean`")
        options["axis_lean"] = lean
    report = voxcone.run("info", path, **options, **AS_FILED).succeeded().report
    found = [report[key] for key in ("center", "center-row", "tilt", "axis-lean")]
    assert found == pytest.approx([column, row, 2 if flip == "none" else -2, lean])
    assert report["pixel-size"] == ([2.5, 3] if rotate % 180 else [3, 2.5])
    report = voxcone.run("info", path, center=10, **options).succeeded().report
    assert (report["center"], report["center-row"]) == (10, row)


def test_rx_solutions_rows_name_the_images(voxcone: Program, folder: Path) -> None:
    path = rx_solutions(folder)
    table = folder / "geom.csv"
    lines = table.read_bytes().splitlines(keepends=True)
    table.write_bytes(b"".join(lines[:2] + lines[2::2] + lines[3::2]))
    voxcone.refuses(path, "geom.csv line 4", "img_00002", "img_00001.tif")
    voxcone.refuses(path, "geom.csv line 15", "order", projections="scan/Proj")
    table.write_bytes(b"".join(lines))
    (folder / "Proj/img_00000.tif").rename(folder / "Proj/img_00024.tif")
    voxcone.refuses(path, "geom.csv line 3", "img_00000", "img_00001.tif")


def test_the_data_of_a_metaimage_is_an_input(voxcone: Program, folder: Path) -> None:
    path = rtk(folder)
    (folder / "part.mha").unlink()
    write_metaimage(folder / "a.mhd", views_of(SMALL).astype("<f4"), ElementDataFile="a.vol")
    (folder / "a.raw").rename(folder / "a.vol")
    voxcone.refuses(path, "a.vol", "input", output="scan/a.vgi", force=True)
