"""Every way to state angles, and scans whose angles are short, uneven, repeated or shuffled."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from measure import ROUNDING, Volume, blur, difference
from program import Program
from projector import turn
from samples import BASE, SMALL, describe, views_of

THIN = replace(BASE, rows=4)
ANGLES = {
    "closing-view": (*turn(180), 360.0),
    "two-turns": turn(360, 720),
    "turn-and-a-half": turn(270, 540),
    "one-half-denser": (*turn(180, 180), *turn(90, 180, 180)),
    "repeated": (*turn(180), *(40.0,) * 30),
    "shuffled": tuple(np.random.default_rng(1).permutation(turn(180))),
    "jittered": tuple(np.random.default_rng(2).uniform(-0.8, 0.8, 180) + turn(180)),
    "short": turn(220, 220),
    "short-reversed": turn(220, -220),
    "short-across-0": turn(220, 220, -100),
    "short-reversed-across-0": turn(220, -220, 70),
    "short-wrapped-at-360": tuple(angle % 360 for angle in turn(220, 220, 250)),
    "short-shuffled": tuple(np.random.default_rng(3).permutation(turn(220, 220, 30))),
}


def middle_plane(voxcone: Program, angles: tuple[float, ...], **options: object) -> Volume:
    geometry = replace(THIN, angles=angles)
    return voxcone.volume_of(views_of(geometry), geometry, size=(96, 96, 1), **options)


@pytest.mark.parametrize("name", ANGLES)
def test_as_the_even_full_scan(voxcone: Program, precision: str, name: str) -> None:
    volume = middle_plane(voxcone, ANGLES[name], precision=precision)
    even = middle_plane(voxcone, turn(180), precision=precision)
    volume.check_values()
    assert difference(blur(volume.data), blur(even.data), even.radius() < 22) < 0.005
    assert not volume.warnings


@pytest.mark.parametrize(
    ("angles", "options"),
    [
        (turn(180), {"angle_step": 2}),
        (turn(180), {"arc": 360, "angle_step": 2}),
        (turn(180, -360), {"arc": -360}),
        (turn(180, -360), {"angle_step": -2}),
        (turn(180, -360), {"arc": 360, "direction": "reversed"}),
        (turn(180, 360, 37), {"arc": 360, "start_angle": 37}),
        (turn(180, -360, -37), {"arc": 360, "start_angle": 37, "direction": "reversed"}),
        (turn(61, 366), {"arc": 360, "endpoint": "yes"}),
        (turn(111, -222, 70), {"arc": -220, "start_angle": 70, "endpoint": "yes"}),
    ],
    ids=lambda value: ",".join(f"{k}={v}" for k, v in value.items()) if type(value) is dict else "",
)
def test_even_angles_from_options(
    voxcone: Program, precision: str, angles: tuple[float, ...], options: dict[str, object]
) -> None:
    geometry = replace(BASE, angles=angles)
    voxcone.volume_of(views_of(geometry), geometry, precision=precision, **options).check()


def test_too_little_arc_is_named_with_the_arc_needed(voxcone: Program) -> None:
    message = middle_plane(voxcone, turn(170, 170), arc=170).warnings["arc-too-short"]
    needed = 180 + 2 * np.degrees(np.arctan(48 / THIN.sdd))
    assert any(abs(float(n) - needed) < 1.5 for n in re.findall(r"\d+\.?\d*", message)), message


def test_gaps_in_the_angles_warn(voxcone: Program) -> None:
    angles = tuple(angle for angle in turn(180) if not (50 < angle < 80 or 200 < angle < 240))
    assert "angle-gap" in middle_plane(voxcone, angles).warnings


def test_no_angles_mean_a_full_turn_and_a_warning(voxcone: Program, scan: Path) -> None:
    stated = voxcone.volume(scan)
    assumed = voxcone.volume(describe(scan, "view_*.tif", arc=None))
    assert set(assumed.warnings) == {"arc-assumed"}
    assert np.array_equal(assumed.data, stated.data)


LINES = [f"{angle:g}" for angle in SMALL.angles]


@pytest.mark.parametrize(
    "contents",
    [
        "\n".join(LINES),
        "\n\n" + "\n\n".join(LINES) + "\n \n\n",
        "\r\n".join(LINES) + "\r\n",
        '"angle"\n' + "".join(f'"{line}"\n' for line in LINES),
        "angle (degrees)\n" + "\n".join(LINES) + "\n",
        "\ufeff" + "\n".join(LINES) + "\n",
        "\ufeffAngle\r\n\r\n" + "".join(f" {angle:+.6e}\t\r\n" for angle in SMALL.angles),
    ],
    ids=["no-last-newline", "blank-lines", "crlf", "quoted", "header", "byte-order-mark", "all"],
)
def test_angle_file(voxcone: Program, scan: Path, contents: str) -> None:
    (voxcone.folder / "angles.txt").write_bytes(contents.encode())
    listed = voxcone.volume(scan, angles="angles.txt", precision="exact")
    stated = voxcone.volume(scan, precision="exact")
    assert difference(listed.data, stated.data) < ROUNDING


def test_reversed_angles_from_an_npy_file(voxcone: Program, scan: Path) -> None:
    np.save(voxcone.folder / "angles.npy", -np.array(SMALL.angles))
    listed = voxcone.volume(scan, angles="angles.npy", direction="reversed", precision="exact")
    stated = voxcone.volume(scan, precision="exact")
    assert difference(listed.data, stated.data) < ROUNDING


def test_radians_must_be_stated(voxcone: Program, scan: Path) -> None:
    np.savetxt(voxcone.folder / "angles.txt", np.radians(SMALL.angles))
    voxcone.refuses(scan, "rad", angles="angles.txt")
    listed = voxcone.volume(scan, angles="angles.txt", angle_unit="rad", precision="exact")
    stated = voxcone.volume(scan, precision="exact")
    assert difference(listed.data, stated.data) < ROUNDING
    assert "arc-too-short" in voxcone.volume(scan, angles="angles.txt", angle_unit="deg").warnings


@pytest.mark.parametrize(
    ("lines", "causes"),
    [
        (LINES[:-1], ("23", "24")),
        ([*LINES, "360", "375"], ("26", "24")),
        ([*LINES[:5], "seventy", *LINES[6:]], ("angles.txt",)),
        ([*LINES[:5], "nan", *LINES[6:]], ("angles.txt",)),
        ([*LINES[:5], "75,5", *LINES[6:]], ("angles.txt",)),
        ([], ("angles.txt",)),
    ],
    ids=["too-few", "too-many", "word", "nan", "decimal-comma", "empty"],
)
def test_bad_angle_file(
    voxcone: Program, scan: Path, lines: list[str], causes: tuple[str, ...]
) -> None:
    (voxcone.folder / "angles.txt").write_text("\n".join(lines))
    voxcone.refuses(scan, *causes, angles="angles.txt")
