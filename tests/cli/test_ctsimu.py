"""CTSimU scenarios. Poses are held to the project's own toolbox, and volumes to the samples."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from ctsimu.scenario import Scenario
from scipy.ndimage import label
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from measure import Volume, difference
from program import Program
from projector import Array, turn
from samples import SMALL, WHITE, corrected, counts, exposures, measured, views_of, write_series


def number(value: float, unit: str | None = None, *drifts: dict) -> dict:
    return {"value": value, "unit": unit, "drifts": list(drifts)}


def vector(*values: float, unit: str | None = None, axes: str = "xyz") -> dict:
    return {axis: number(value, unit) for axis, value in zip(axes, values, strict=True)}


def part(center: tuple, u: tuple, w: tuple) -> dict:
    return {"center": vector(*center, unit="mm"), "vector_u": vector(*u), "vector_w": vector(*w)}


def scenario(**changes: object) -> dict:
    """The bench of SMALL. A change's name is the way to it, with two underscores between keys."""
    file = {
        "file": {"file_type": "CTSimU Scenario", "file_format_version": {"major": 1, "minor": 2}},
        "geometry": {
            "source": {"type": "cone", **part((0, 0, 0), (1, 0, 0), (0, 1, 0))},
            "stage": part((0, SMALL.sod, 0), (1, 0, 0), (0, 0, 1)),
            "detector": part((0, SMALL.sdd, 0), (1, 0, 0), (0, 1, 0)),
        },
        "detector": {
            "columns": number(SMALL.columns, "px"),
            "rows": number(SMALL.rows, "px"),
            "pixel_pitch": vector(3000, 3000, unit="um", axes="uv"),
            "gray_value": {"imax": number(WHITE), "imin": number(0)},
        },
        "acquisition": {
            "start_angle": number(0, "deg"),
            "stop_angle": number(360, "deg"),
            "direction": "CW",
            "number_of_projections": len(SMALL.angles),
            "include_final_angle": False,
        },
        "source": {},
        "samples": [],
        "materials": [],
    }
    for name, value in changes.items():
        *keys, last = name.split("__")
        place = file
        for key in keys:
            place = place[key]
        place[last] = value
    return file


def write(folder: Path, file: dict, views: Array | None = None) -> Path:
    write_series(
        folder / "projections", counts(views_of(SMALL)) if views is None else views, "a_{:04}.tif"
    )
    (folder / "a.json").write_text(json.dumps(file))
    return folder / "a.json"


def deviation(kind: str, axis: object, amount: dict, **more: object) -> dict:
    return {"type": kind, "axis": axis, "amount": amount, **more}


UNKNOWN = {"known_to_reconstruction": False}
ORBIT = deviation(
    "rotation", "z", number(0, "deg", {"value": [0, 345]}), pivot=vector(0, 20, 0, unit="cm")
)
SCENARIOS = {
    "helix": scenario(
        geometry__stage__center__z=number(
            0.1, "cm", {"value": [-1, 1]}, {"value": [0, 3, 1], "unit": "mm", **UNKNOWN}
        ),
        acquisition__start_angle=number(30, "deg"),
        acquisition__stop_angle=number(13, "rad"),
        acquisition__direction="CCW",
        acquisition__include_final_angle=True,
    ),
    "gantry": scenario(
        geometry__source__deviations=[ORBIT],
        geometry__detector__deviations=[ORBIT],
        acquisition__stop_angle=number(0, "deg"),
    ),
    "deviations": scenario(
        geometry__stage__deviations=[
            deviation("rotation", vector(1, 1, 0, axes="uvw"), number(2, "deg")),
            deviation("rotation", "y", number(3, "deg"), pivot=vector(0, 200, 9, unit="mm")),
            deviation("translation", "u", number(5, "mm"), **UNKNOWN),
        ],
        geometry__stage__center__x=number(1, "mm", {"file": "drift.csv", "unit": "mm"}),
        geometry__source__deviations=[deviation("translation", vector(3, 0, 4), number(2, "mm"))],
        geometry__detector__deviations=[
            deviation(
                "rotation", "w", number(0.03, "rad"), pivot=vector(4, -9, 0, unit="mm", axes="uvw")
            ),
            deviation("translation", "v", number(1, "mm", {"value": [0, 2, -1, 0.5]})),
        ],
    ),
}


def toolbox_vectors(path: Path) -> Array:
    scene, rows = Scenario(str(path)), []
    for view in range(scene.n_frames()):
        scene.set_frame(view, reconstruction=True)
        stage, source, detector = (
            np.array([[v.x(), v.y(), v.z()] for v in (each.center, each.u, each.v, each.w)])
            for each in (p.coordinate_system for p in (scene.stage, scene.source, scene.detector))
        )
        world = [source[0] - stage[0], detector[0] - stage[0], *(3 * detector[1:3])]
        rows.append((world @ stage[1:].T).ravel())
    return np.array(rows)


@pytest.mark.parametrize("name", SCENARIOS)
def test_poses_are_the_toolboxs(voxcone: Program, name: str) -> None:
    path = write(voxcone.folder, SCENARIOS[name])
    (voxcone.folder / "drift.csv").write_text("# mm\n0\n0.5\n-1.25\n2\n1\n")
    voxcone.run("info", path, write_ini="saved.ini").succeeded()
    found = np.loadtxt(voxcone.folder / "saved-vectors.txt")
    assert np.abs(found - toolbox_vectors(path)).max() < 1e-9


def test_a_gantry_that_only_drifts(voxcone: Program) -> None:
    def course(points: Array) -> dict:
        drifts = ({"value": list(values - values[0])} for values in points.T)
        return {a: number(v, None, d) for a, v, d in zip("xyz", points[0], drifts, strict=True)}

    source, middle, column, row = SMALL.vectors().reshape(-1, 4, 3).swapaxes(0, 1)
    file = scenario(
        geometry__source__center=course(source),
        geometry__detector__center=course(middle),
        geometry__detector__vector_u=course(column),
        geometry__detector__vector_w=course(np.cross(column, row)),
        geometry__stage__center=vector(0, 0, 0),
        acquisition__stop_angle=number(0, "deg"),
    )
    voxcone.run("info", write(voxcone.folder, file), write_ini="saved.ini").succeeded()
    assert np.abs(np.loadtxt(voxcone.folder / "saved-vectors.txt") - SMALL.vectors()).max() < 1e-9


@pytest.mark.parametrize("parallel", [False, True])
def test_a_binned_circle_is_ours(voxcone: Program, parallel: bool) -> None:
    geometry = replace(SMALL, parallel=parallel, angles=turn(24, start=20))
    file = scenario(
        geometry__source__type="parallel" if parallel else "cone",
        detector__columns=64,
        detector__pixel_pitch__u=number(1.5, "mm"),
        acquisition__pixel_binning={"u": 2, "v": 1},
        acquisition__start_angle=number(20, "deg"),
        acquisition__stop_angle=number(380, "deg"),
    )
    write(voxcone.folder / "scan", file, counts(views_of(geometry)))
    expected = voxcone.volume_of(views_of(geometry), geometry, precision="exact")
    assert difference(voxcone.volume("scan", precision="exact").data, expected.data) < 3e-4


def test_metadata_names_raw_views_flats_and_darks(voxcone: Program) -> None:
    expected, folder = corrected(voxcone), voxcone.folder / "scan [1]"
    folder.mkdir()
    for name, images in zip(("p[a]", "p[a]_light", "p[a]_off"), exposures(), strict=True):
        for i, image in enumerate(images):
            (folder / f"{name}_{i:03}.raw").write_bytes(bytes(12) + image.astype(">u2").tobytes())
    projections = {
        "filename": "p[a]_%03d.raw",
        "datatype": "uint16",
        "byteorder": "big",
        "headersize": {"file": 10, "image": 2},
        "dimensions": vector(32, 20, axes="xy"),
        "flat_field": {"number": 3, "filename": "p[a]_light_%03d.raw"},
        "dark_field": {"number": 2, "filename": "p[a]_off_%03d.raw"},
    }
    metadata = {
        "file": {"file_type": "CTSimU Metadata"},
        "output": {"projections": projections},
        "acquisition_geometry": {"path_to_CTSimU_JSON": "C:\\scans\\a.json"},
    }
    (folder / "a_metadata.json").write_text("\ufeff" + json.dumps(metadata))
    (folder / "other.json").write_text("{}")
    alone = voxcone.volume(folder, **SMALL.options(), arc=360)
    assert np.array_equal(alone.data, expected) and "metadata-unused" in alone.warnings
    (folder / "a.json").write_text(json.dumps(scenario()))
    for scan in (folder, folder / "a_metadata.json"):
        assert difference(voxcone.volume(scan).data, expected) < 3e-4


def test_without_images_or_a_dark(voxcone: Program) -> None:
    file = scenario(detector__gray_value__imin=number(90))
    (voxcone.folder / "a.json").write_text(json.dumps(file))
    outcome = voxcone.run("info", "a.json").succeeded()
    assert (outcome.report["sod"], outcome.report["sdd"]) == (SMALL.sod, SMALL.sdd)
    assert outcome.warnings.keys() == {"no-images", "metadata-unused"}


FAULTS = {
    "inch": {"geometry__stage__center__y": number(8, "inch")},
    "geometry/source/center/x": {"geometry__source__center": None},
    "right angles": {"geometry__detector__vector_u": vector(1, 1, 0)},
    "shear": {"geometry__stage__deviations": [deviation("shear", "x", number(1))]},
    "early version": {"geometry__stage__deviation": {"position": vector(0, 1, 0)}},
    "lost.csv": {"geometry__stage__center__z": number(0, "mm", {"file": "/data/lost.csv"})},
    "fan": {"geometry__source__type": "fan"},
    "binning": {"acquisition__pixel_binning": {"u": 3, "v": 1}},
    "number_of_projections": {"acquisition__number_of_projections": 10**9},
    "25 views": {"acquisition__number_of_projections": 25},
    "start_angle": {"acquisition__start_angle": number(400, "deg")},
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(voxcone: Program, cause: str) -> None:
    voxcone.refuses(write(voxcone.folder, scenario(**FAULTS[cause])), "a.json", cause)


def test_other_json_is_refused(voxcone: Program) -> None:
    for text, cause in [('{"file": ', "not JSON"), ("[1]", "neither")]:
        (voxcone.folder / "a.json").write_text(text)
        voxcone.refuses("a.json", "a.json", cause)


IRON = 0.19  # per mm at the examples' 130 keV, from NIST's tables


def sample_surface(folder: Path, count: int = 60_000) -> Array:
    """Points all over the sample. The scenario places the middle of its bounding box."""
    record = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    corners = np.fromfile(folder / "tetra.stl", record, offset=84)["corners"].astype(float)
    center = json.loads(next(folder.glob("*.json")).read_text())["samples"][0]["position"]["center"]
    corners -= (corners.min((0, 1)) + corners.max((0, 1))) / 2
    corners += [center[axis]["value"] for axis in "uvw"]
    areas = np.linalg.norm(np.cross(*(corners[:, i] - corners[:, 0] for i in (1, 2))), axis=1)
    generator = np.random.default_rng(0)
    chosen = corners[generator.choice(len(corners), count, p=areas / areas.sum())]
    return np.einsum("pc,pcx->px", generator.dirichlet((1, 1, 1), count), chosen)


def found_surface(volume: Volume) -> Array:
    """Of the largest body, halfway between air and iron. So few views leave specks around it."""
    bodies, _ = label(volume.data > IRON / 2)
    specks = (bodies > 0) & (bodies != 1 + np.bincount(bodies[bodies > 0] - 1).argmax())
    indices = marching_cubes(np.where(specks, 0, volume.data), IRON / 2)[0][:, ::-1]
    return indices * volume.voxel + [axis[0] for axis in volume.axes]


@pytest.mark.parametrize("name", ["03_simple_scan_helix", "04_axis_tilt_static"])
def test_the_examples_lie_on_their_sample(voxcone: Program, name: str) -> None:
    folder = measured(f"ctsimu/{name}")
    volume = voxcone.volume(folder / f"{name}.json")
    assert np.array_equal(
        voxcone.volume(folder / f"projections/{name}_metadata.json").data, volume.data
    )
    found, true = found_surface(volume), sample_surface(folder)
    away = KDTree(true).query(found)[0].mean() / volume.voxel[0]
    back = KDTree(found).query(true[:5000])[0].mean() / volume.voxel[0]
    print(f"{name}: {away:.2f} voxels from the sample, and {back:.2f} back")
    assert max(away, back) < 1
