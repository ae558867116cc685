"""`Projector`, `simulate` and `Live` on helices, curved detectors and leaning axes."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import voxcone
from support import difference

sys.path.insert(0, str(Path(__file__).parents[1] / "cli"))
from projector import Ellipsoid, Geometry, project, turn

BALLS = (Ellipsoid(0.05, (4, -3, 1), (3, 3, 3)), Ellipsoid(0.03, (-5, 3, -2), (2, 2, 2)))
CURVED = Geometry(64, 48, turn(8), 20, 40, (0.8, 0.7), -2.3, 1.6, curved=True)
BOX = {"size": (100, 100, 60), "voxel_size": 0.15}


@pytest.mark.parametrize(
    ("changes", "turns", "flip"),
    [
        ({}, 0, "none"),
        ({"feed": 5, "axis_shift": 1}, 0, "columns"),
        ({}, 1, "none"),
        ({"tilt": 5, "feed": -4}, 3, "rows"),
        ({"tilt": -3, "lean": 65}, 2, "none"),
        ({"lean": -75, "curved": False}, 0, "none"),
    ],
)
def test_views_are_the_line_integrals(tmp_path, changes, turns, flip):
    geometry = replace(CURVED, **changes)
    exact = np.flip(project(BALLS, geometry), {"none": (), "rows": 1, "columns": 2}[flip])
    exact = np.rot90(exact, turns, (1, 2))
    stored = {"rotate": 90 * turns, "flip": flip, "columns": 64, "rows": 48, "bin": 2, **BOX}
    scan = {**geometry.options(), "angles": geometry.angles, **stored}
    (phantom := tmp_path / "balls.txt").write_text("\n".join(ball.line() for ball in BALLS))
    made = voxcone.simulate(phantom=phantom, **scan)
    assert difference(made.views, exact) < 1e-6
    assert made.options.keys() >= geometry.options().keys()

    voxels = voxcone.simulate(phantom=phantom, projector="voxels", **scan).views
    assert difference(voxels, exact) < 0.025
    assert difference(voxcone.Projector(**scan).forward(made.truth), exact) < 0.025
    by_view = {"vectors": geometry.vectors(), "detector": scan.get("detector"), **stored}
    assert difference(voxcone.Projector(**by_view).forward(made.truth), exact) < 0.025


def test_a_pushed_helix_streams_to_its_file(tmp_path):
    geometry = Geometry(32, 16, turn(180, 2160), 160, 320, (4.0, 4.0), feed=28)
    views = project((Ellipsoid(0.02, (0, 0, 0), (20, 20, 4000)),), geometry).astype(np.float32)
    scan = {**geometry.options(), "columns": 32, "rows": 16, "input_kind": "attenuation"}
    path = tmp_path / "rod.npy"
    with voxcone.Live(geometry.angles, dtype="float32", out=path, **scan) as live:
        for index in range(120):
            live.push(index, views[index])
        assert 0 < live.finished_slices < live.volume_shape[0] and not path.exists()
        with pytest.raises(ValueError, match="not in memory"):
            live.read()
        for index in range(120, 180):
            live.push(index, views[index])
        assert live.finish() == path
        first, end = live.values["complete_slices"]
    assert np.abs(np.load(path)[first:end, 14:18, 14:18].mean(axis=(1, 2)) / 0.02 - 1).max() < 0.01
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["shifts", "rolls", "angle_errors"])
def test_a_table_of_moves_has_a_row_for_each_view(name):
    views, table = np.zeros((12, 4, 8), np.float32), np.zeros((2, 12 if name == "shifts" else 6))
    with pytest.raises(ValueError, match="for each view"):
        voxcone.info(views, beam="parallel", arc=180, input_kind="attenuation", **{name: table})
