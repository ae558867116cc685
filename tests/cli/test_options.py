"""Where options come from, which of them wins, and which are refused."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from program import Program, write_ini
from samples import SMALL, describe


def test_flags_beat_config_which_beats_scan_ini(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", filter="hann", cutoff=0.9, sod=190)
    write_ini(voxcone.folder / "recipe.ini", cutoff=0.8, sod=195)
    volume = voxcone.volume(scan, config="recipe.ini", sod=200)
    assert [volume.report[name] for name in ("filter", "cutoff", "sod")] == ["hann", 0.8, 200]
    direct = voxcone.volume(describe(scan, "view_*.tif"), filter="hann", cutoff=0.8)
    assert np.array_equal(volume.data, direct.data)


def test_higher_level_replaces_the_whole_group_of_angles(voxcone: Program, scan: Path) -> None:
    report = voxcone.run("info", scan, angle_step=10).succeeded().report
    assert (report["angle-step"], report["arc"]) == (10, 240)
    describe(scan, "view_*.tif", arc=None, angles="missing.txt")
    assert voxcone.run("info", scan, arc=240).succeeded().report["angle-step"] == 10


def test_angles_on_one_level_must_agree(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "arc", "angle-step", arc=360, angle_step=10)
    np.savetxt(voxcone.folder / "angles.txt", SMALL.angles)
    voxcone.refuses(scan, "arc", "angles", arc=200, angles="angles.txt")


def test_paths_in_a_file_are_relative_to_it(voxcone: Program, scan: Path) -> None:
    recipe = write_ini(voxcone.folder / "recipes/backward.ini", angles="list.txt")
    np.savetxt(recipe.with_name("list.txt"), -np.array(SMALL.angles))
    volume = voxcone.volume(scan, config="recipes/backward.ini", precision="exact")
    expected = voxcone.volume(scan, arc=-360, precision="exact")
    assert np.allclose(volume.data, expected.data, rtol=0, atol=1e-5)


def test_ini_from_another_system(voxcone: Program, scan: Path) -> None:
    expected = voxcone.volume(scan).data
    contents = "\ufeff; bench 2\n\n" + scan.read_text()
    scan.write_bytes(contents.replace("\n", "\r\n").encode())
    assert np.array_equal(voxcone.volume(scan).data, expected)


def test_both_forms_of_a_flag_and_micrometres(voxcone: Program, scan: Path) -> None:
    arguments = ("--sod", "150", "--sdd=450", "--tilt", "-1.5", "--pixel-size", "250um")
    report = voxcone.run("info", scan, *arguments).succeeded().report
    assert (report["sod"], report["sdd"], report["tilt"]) == (150, 450, -1.5)
    assert np.allclose(report["pixel-size"], 0.25)


@pytest.mark.parametrize("words", ["--voxel_size=3", "--voxel_size 3", "--Voxel-Size 3"])
def test_a_flag_may_be_spelt_as_a_keyword(voxcone: Program, scan: Path, words: str) -> None:
    report = voxcone.run("info", *words.split(), scan).succeeded().report
    assert np.all(np.equal(report["voxel-size"], 3))


def test_numbers_with_spaces_between_them(voxcone: Program, scan: Path) -> None:
    voxcone.run("info", scan, "--size", 10, 10, 5).failed("10 does not exist", "commas")


def test_the_console_counts_the_views_that_are_used(voxcone: Program, scan: Path) -> None:
    assert "from 8 views" in voxcone.reconstruct(scan, use_views="::3").succeeded().stderr


def test_unknown_option_suggests_the_nearest(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "centre", "center", centre=15)
    voxcone.refuses(
        describe(scan, "view_*.tif", voxelsize=1), "voxelsize", "voxel-size", "scan.ini"
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sharpen", 2),
        ("noise", 0.1),
    ],
)
def test_option_that_reconstruct_does_not_have(
    voxcone: Program, scan: Path, name: str, value: object
) -> None:
    voxcone.reconstruct(scan, "out.npy", **{name: value}).failed(name)


@pytest.mark.parametrize(("name", "value"), [("force", "yes"), ("output", "elsewhere.tif")])
def test_files_cannot_choose_or_replace_outputs(
    voxcone: Program, scan: Path, name: str, value: str
) -> None:
    write_ini(voxcone.folder / "recipe.ini", **{name: value})
    voxcone.refuses(scan, name, config="recipe.ini")
    voxcone.refuses(describe(scan, "view_*.tif", **{name: value}), name)


@pytest.mark.parametrize("name", ["sod", "sdd", "pixel-size"])
def test_missing_geometry(voxcone: Program, scan: Path, name: str) -> None:
    voxcone.refuses(describe(scan, "view_*.tif", **{name.replace("-", "_"): None}), name)


@pytest.mark.parametrize("sdd", [200, 150])
def test_detector_not_beyond_the_axis(voxcone: Program, scan: Path, sdd: int) -> None:
    voxcone.refuses(scan, "sdd", "sod", sdd=sdd)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("sod", value) for value in ("0", "-200", "nan", "inf", "1e999", "12x", "")),
        ("pixel-size", "1,2,3"),
        ("arc", "0"),
        ("angle-step", "0"),
        ("rotate", "45"),
        ("bin", "0"),
        ("bin", "1.5"),
        ("bin", "40"),
        ("size", "8,8"),
        ("size", "8,0,8"),
        ("roi", "0:33,0:32,0:20"),
        ("slices", "5:5"),
        ("slices", "19:21"),
        ("cutoff", "0"),
        ("cutoff", "1.5"),
        ("filter", "sharp"),
        ("white-level", "0"),
        ("threads", "0"),
        ("columns", "33"),
        ("rows", "21"),
    ],
)
def test_bad_value(voxcone: Program, scan: Path, name: str, value: str) -> None:
    voxcone.reconstruct(scan, "out.npy", **{name: value}).failed(name)
    assert os.listdir(voxcone.folder) == ["scan"]


@pytest.mark.parametrize("name", ["tilt", "cutoff", "voxel-size", "pixel-size"])
def test_decimal_comma_is_never_read_as_zero(voxcone: Program, scan: Path, name: str) -> None:
    voxcone.reconstruct(scan, "out.npy", **{name: "0,2"}).failed(name, "comma")
    voxcone.refuses(describe(scan, "view_*.tif", **{name.replace("-", "_"): "0,2"}), name, "comma")


def test_comma_that_could_be_decimal(voxcone: Program, scan: Path) -> None:
    outcome = voxcone.run("info", scan, pixel_size="3,5").succeeded()
    assert outcome.report["pixel-size"] == [3, 5]
    assert "ambiguous-comma" in outcome.warnings
    assert not voxcone.run("info", scan, pixel_size="3.0,5.0").succeeded().warnings


def test_unstated_centre_and_tilt_are_measured(voxcone: Program, scan: Path) -> None:
    found = voxcone.volume(describe(scan, "view_*.tif", center=None, center_row=None, tilt=None))
    assert not found.warnings
    names = ("center", "center-row", "tilt")
    assert [found.report[name] for name in names] == pytest.approx([15.5, 9.5, 0], abs=0.05)
    assert [found.report["origins"][name] for name in names] == ["measured", "default", "measured"]


def test_strict_makes_a_warning_a_failure(voxcone: Program, scan: Path) -> None:
    voxcone.volume(scan, strict=True)
    outcome = voxcone.refuses(describe(scan, "view_*.tif", arc=None), codes=(1,), strict=True)
    assert "arc-assumed" in outcome.warnings


def test_volume_that_cannot_fit(voxcone: Program, scan: Path) -> None:
    voxcone.refuses(scan, "no room", codes=(1,), size=60000, voxel_size=0.001)


def test_yes_may_be_left_out_before_another_flag(voxcone, scan):
    words = ["reconstruct", scan, "--outliers", "--endpoint", "-o", "out.npy", "--json"]
    report = json.loads(voxcone.plain(*words).stdout)
    assert (report["outliers"], report["endpoint"], report["output"]) == (True, True, "out.npy")
    assert json.loads(voxcone.plain("info", scan, "--json", "--outliers").stdout)["outliers"]
    assert not voxcone.run("info", scan, "--outliers", "no").succeeded().report["outliers"]
    assert voxcone.run("info", scan, "--tilt", "-1").succeeded().report["tilt"] == -1
    voxcone.run("reconstruct", scan, "--rings", "-o", "b.npy").failed("--rings needs", "mean|sort")
