"""What a notebook's user meets: previews, help, and single sinograms."""

import ast
import io
import json
import pydoc
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import voxcone
from support import ANGLES, CENTRE, COLUMNS, GEOMETRY, RADIUS, VALUE

PROGRAM = voxcone._c.LIBRARY.with_name("voxcone")
PARALLEL = {"beam": "parallel", "pixel_size": 0.5}


def test_a_preview_shows_the_volume(views, volume, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = voxcone.preview(views, **GEOMETRY)
    assert not list(tmp_path.iterdir())
    picture = Image.open(io.BytesIO(shown._repr_png_()))
    assert f"{picture.width} x {picture.height}" in repr(shown)

    # Each section is enlarged 16 times, with its first row at the bottom.
    low, high = shown.values["window"]
    greys = 255 * np.clip((volume[:, ::-1] - low) / (high - low), 0, 1)
    tiles = np.lib.stride_tricks.sliding_window_view(np.array(picture)[::16, ::16], greys[0].shape)
    lit = [image for image in greys if image.max() > 200]
    assert min(np.abs(tiles - image).mean(axis=(2, 3)).min() for image in lit) < 1.5


@pytest.mark.parametrize(
    ("vary", "typed"),
    [
        (None, None),
        ({"center": np.arange(14.5, 17)}, "center=14.5,15.5,16.5"),
        ({"voxel_size": [(1, 1, 2), (2, 2, 2)]}, "voxel-size=1,1,2;2,2,2"),
        ({"use_views": [np.s_[0:48:2], np.s_[::3]]}, "use-views=0:48:2,::3"),
        ({"offset": np.array([[0, 0, 1]])}, "offset=0,0,1;"),
        ({"outliers": [False, True]}, "outliers=no,yes"),
        ("filter=ram-lak,hann", "filter=ram-lak,hann"),
    ],
)
def test_a_preview_is_the_commands(tmp_path, vary, typed):
    voxcone.simulate(tmp_path / "scan", columns=32, views=48)
    shown = voxcone.preview(tmp_path / "scan", out=tmp_path / "a.png", vary=vary, size=32)
    command = [PROGRAM, "preview", "scan", "-o", "b.png", "--size=32"]
    subprocess.run(command + [f"--vary={typed}"] * bool(typed), cwd=tmp_path, check=True)
    assert shown.png == (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
    with pytest.raises(ValueError, match="exists already; give force=True"):
        voxcone.preview(tmp_path / "scan", out=tmp_path / "a.png")


@pytest.mark.parametrize("vary", ["center", {}, {"center": [1], "tilt": [0]}])
def test_vary_takes_one_option(views, vary):
    with pytest.raises(ValueError, match="one option and its values"):
        voxcone.preview(views, vary=vary, **GEOMETRY)


def test_help_and_the_stub_list_every_option():
    table = json.loads(subprocess.check_output([PROGRAM, "reconstruct", "--help", "--json"]))
    options = {option["name"].replace("-", "_"): option for option in table["options"]}
    shown = pydoc.plain(pydoc.render_doc(voxcone.reconstruct))
    for name, option in options.items():
        assert f"  {name}=" in shown
        assert "".join(option["help"].split()) in "".join(shown.split())
    stub = ast.parse(Path(voxcone.__file__).with_name("_keywords.pyi").read_text())
    typed = {node.target.id for node in ast.walk(stub) if isinstance(node, ast.AnnAssign)}
    assert typed | {"angles"} == options.keys()


def disc_sinogram():
    t, across = np.radians(ANGLES)[:, None], (np.arange(COLUMNS) - (COLUMNS - 1) / 2) / 2
    miss = across - CENTRE[0] * np.cos(t) - CENTRE[1] * np.sin(t)
    return 2 * VALUE * np.sqrt((RADIUS**2 - miss**2).clip(0))


def assert_is_disc(volume):
    axis = (np.arange(COLUMNS) - (COLUMNS - 1) / 2) / 2
    away = np.hypot(axis - CENTRE[0], axis[:, None] - CENTRE[1])
    assert volume.shape == (1, COLUMNS, COLUMNS)
    assert np.abs(volume[0, away < RADIUS - 1] / VALUE - 1).max() < 0.05
    assert np.abs(volume[0, (away > RADIUS + 1) & (away < RADIUS + 2)]).mean() < 0.05 * VALUE


def test_a_2d_array_is_a_sinogram():
    sinogram, options = disc_sinogram(), {**PARALLEL, "input_kind": "attenuation"}
    assert_is_disc(voxcone.reconstruct(sinogram, ANGLES, **options))
    assert_is_disc(voxcone.reconstruct(sinogram.tolist(), arc=360, layout="sinograms", **options))
    assert voxcone.preview(sinogram, ANGLES, **options).values["views"] == len(ANGLES)
    with voxcone.Plan(sinogram / 2, ANGLES, **options) as plan:
        assert_is_disc(plan.reconstruct(sinogram))


@pytest.mark.filterwarnings("ignore:.*bad-pixels")
def test_a_sinogram_of_counts():
    gain = np.random.default_rng(0).uniform(20000, 40000, COLUMNS)
    references = {"flat": np.stack([gain + 400, gain + 600]), "dark": np.full(COLUMNS, 500)}
    sinogram = np.ma.array(500 + gain * np.exp(-disc_sinogram()))
    sinogram[5, 16] = 1
    sinogram[5, 16] = np.ma.masked
    assert_is_disc(voxcone.reconstruct(sinogram, ANGLES, **references, **PARALLEL))


def test_a_sinogram_that_does_not_fit_its_angles():
    with pytest.raises(ValueError, match=r"\[view, column\].*give its transpose"):
        voxcone.reconstruct(disc_sinogram().T, ANGLES, **PARALLEL)
    with pytest.raises(ValueError, match="48 views, but there are 47 angles"):
        voxcone.reconstruct(disc_sinogram(), ANGLES[1:], **PARALLEL)
