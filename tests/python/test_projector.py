"""The projector, and ASTRA's geometries."""

import pickle

import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse.linalg import lsqr

import voxcone
from support import (
    ANGLES,
    DETECTOR,
    GEOMETRY,
    RADIUS,
    SHAPE,
    VALUE,
    assert_is_ball,
    difference,
    distances,
    integrals,
    noise,
)


@pytest.fixture(scope="module")
def projector():
    return voxcone.Projector(**DETECTOR)


def ball(away, voxel=0.5):
    return (VALUE * ((RADIUS - away) / voxel + 0.5).clip(0, 1)).astype(np.float32)


def test_forward_gives_line_integrals(projector, views):
    assert (projector.values["precision"], projector.values["mask"]) == ("exact", "none")
    assert difference(projector.forward(ball(distances())), views) < 0.08


def test_the_adjoint_is_the_transpose(projector):
    x, y = noise(projector.volume_shape), noise(projector.views_shape, 1)
    there = np.sum(projector.forward(np.asfortranarray(x)) * y, dtype=np.float64)
    back = np.sum(projector.adjoint(y.astype(">f8")) * x, dtype=np.float64)
    assert there == pytest.approx(back, rel=1e-5)


def test_it_reports_progress(projector):
    stages = set()

    def note(stage, done, total):
        stages.add(stage)

    projector.adjoint(projector.forward(noise(SHAPE), progress=note), progress=note)
    assert stages == {"project", "backproject"}


def test_scipy_solves_with_it(projector):
    truth = ball(distances())
    found = lsqr(projector.linear_operator(), projector.forward(truth).ravel(), iter_lim=12)[0]
    assert difference(found.reshape(SHAPE), truth) < 0.1


def test_mistakes_pickling_and_closing():
    angles = ANGLES.copy()
    projector, x = voxcone.Projector(**{**DETECTOR, "angles": angles}), noise(SHAPE)
    angles[:] = 0
    with pytest.raises(ValueError, match=r"\[24\]\[32\]\[32\]"):
        projector.forward(x[1:])
    with pytest.raises(TypeError, match="real"):
        projector.forward(x * 1j)
    assert np.array_equal(pickle.loads(pickle.dumps(projector)).forward(x), projector.forward(x))
    projector.close()
    with pytest.raises(ValueError, match="closed"):
        projector.forward(x)


@pytest.mark.parametrize("method", ["sirt", "cgls", "tv"])
def test_iterative_methods(projector, views, volume, method):
    found = voxcone.reconstruct(views, method=method, iterations=15, start_from="fdk", **GEOMETRY)
    assert difference(found, ball(distances())) < 0.3
    if method == "tv":  # it gives up some of the fit for flatness
        costs = [np.abs(np.diff(v)).sum() for v in (found, volume)]
    else:
        costs = [difference(projector.forward(v), views) for v in (found, volume)]
    assert costs[0] < costs[1]


# ASTRA's dictionaries, with pixels and a box that are neither square nor centred.
TURN = np.radians(np.arange(120) * 3.0 + 10)
SIN, COS, ZERO = np.sin(TURN), np.cos(TURN), 0 * TURN
VECTORS = np.stack(
    [
        80 * SIN,
        -80 * COS,
        ZERO,
        -60 * SIN,
        60 * COS,
        ZERO,
        0.4 * COS,
        0.4 * SIN,
        ZERO,
        ZERO,
        ZERO,
        ZERO + 0.5,
    ],
    1,
)
RAYS = VECTORS * np.repeat([1 / 80, 0, 0.5, 0.5], 3)
PIXELS = {"DetectorRowCount": 48, "DetectorColCount": 80}
CONES = {
    "cone": {
        "DetectorSpacingX": 0.4,
        "DetectorSpacingY": 0.5,
        "ProjectionAngles": TURN,
        "DistanceOriginSource": 80,
        "DistanceOriginDetector": 60,
    },
    "cone_vec": {"Vectors": VECTORS + np.outer(ZERO + 0.7, np.arange(12) == 5)},
    "parallel3d": {"DetectorSpacingX": 0.2, "DetectorSpacingY": 0.25, "ProjectionAngles": TURN},
    "parallel3d_vec": {"Vectors": RAYS + np.outer(ZERO + 0.7, np.arange(12) == 5)},
}
WINDOW = {"MinX": -4, "MaxX": 6, "MinY": -6, "MaxY": 3, "MinZ": -3, "MaxZ": 5}
BOX = {
    "GridColCount": 40,
    "GridRowCount": 36,
    "GridSliceCount": 32,
    "option": {f"Window{name}": value for name, value in WINDOW.items()},
}
AWAY = distances((32, 36, 40), (0.25,) * 3, (1, -1.5, 1))


def astra_scan(kind, **changes):
    """The geometry, and the ball's line integrals as [row, view, column]."""
    geometry = {"type": kind, **PIXELS, **CONES[kind], **changes}
    vectors = geometry.get("Vectors", VECTORS if kind == "cone" else RAYS)
    source, middle, u, v = vectors.reshape(-1, 4, 1, 3).swapaxes(0, 1)
    pixels = (
        middle
        + (np.arange(80) - 39.5)[:, None] * u
        + (np.arange(48) - 23.5)[:, None, None, None] * v
    )
    return geometry, integrals(pixels - source if "parallel" in kind else source, pixels)


@pytest.mark.parametrize("kind", CONES)
def test_astra_geometries(kind):
    geometry, data = astra_scan(kind)
    options = voxcone.astra.options(geometry, BOX)
    assert_is_ball(voxcone.reconstruct(voxcone.astra.views(data), **options), AWAY)
    views = voxcone.Projector(**options).forward(ball(AWAY, 0.25))
    assert difference(voxcone.astra.sinogram(views), data) < 0.04


@pytest.mark.parametrize("kind", ["cone_vec", "parallel3d_vec"])
def test_astra_helices(kind):
    vectors = np.tile(CONES[kind]["Vectors"], (3, 1))
    vectors[:, [2, 5] if kind == "cone_vec" else [5]] += np.linspace(-9, 9, 360)[:, None]
    geometry, data = astra_scan(kind, Vectors=vectors)
    options = voxcone.astra.options(geometry, BOX)
    assert_is_ball(voxcone.reconstruct(voxcone.astra.views(data), **options), AWAY)


@pytest.mark.parametrize("kind", ["parallel3d", "parallel3d_vec"])
def test_astra_projects_parallel_beams_alike(kind, gpu):
    astra = pytest.importorskip("astra")
    geometry = astra.create_proj_geom("parallel3d", 0.2, 0.25, 48, 80, TURN)
    geometry = geometry if kind == "parallel3d" else astra.geom_2vec(geometry)
    box = astra.create_vol_geom(36, 40, 32, *WINDOW.values())
    views = voxcone.Projector(**voxcone.astra.options(geometry, box)).forward(ball(AWAY, 0.25))
    _, projected = astra.create_sino3d_gpu(ball(AWAY, 0.25), geometry, box)
    assert difference(voxcone.astra.sinogram(views), projected) < 0.02


@pytest.mark.parametrize("kind", ["cone", "cone_vec"])
def test_astra_gives_the_same(kind, gpu):
    """FDK gets a box on the axis: ASTRA reads the ball 2% high in the box that is beside it."""
    astra = pytest.importorskip("astra")
    given, data = astra_scan(kind)
    if kind == "cone":
        geometry = astra.create_proj_geom(kind, 0.4, 0.5, 48, 80, TURN, 80, 60)
    else:
        geometry = astra.create_proj_geom(kind, 48, 80, given["Vectors"])
    box = astra.create_vol_geom(44, 48, 32, -6, 6, -5.5, 5.5, -3, 5)
    theirs, data = np.zeros((32, 44, 48), np.float32), np.ascontiguousarray(data)
    config = astra.astra_dict("FDK_CUDA")
    config["ProjectionDataId"] = astra.data3d.link("-sino", geometry, data)
    config["ReconstructionDataId"] = astra.data3d.link("-vol", box, theirs)
    astra.algorithm.run(astra.algorithm.create(config))

    options = voxcone.astra.options(geometry, box)
    ours = voxcone.reconstruct(voxcone.astra.views(data), backend="cuda", **options)
    error = difference(*(ndimage.gaussian_filter(v, 1) for v in (ours, theirs)))
    print(f"{kind}: FDK differs from ASTRA's by {error:.3%}")
    assert error < 0.02

    box = astra.create_vol_geom(36, 40, 32, *WINDOW.values())
    options = voxcone.astra.options(geometry, box)
    views = voxcone.Projector(backend="cuda", **options).forward(ball(AWAY, 0.25))
    _, projected = astra.create_sino3d_gpu(ball(AWAY, 0.25), geometry, box)
    assert difference(voxcone.astra.sinogram(views), projected) < 0.02


def test_one_view_is_not_taken_for_radians():
    projector = voxcone.Projector([0], columns=8, rows=8, sod=100, sdd=200, pixel_size=1)
    assert projector.forward(np.ones((8, 8, 8)))[0, 4, 4] == pytest.approx(4, rel=1e-4)


def test_a_wrong_shape_is_named(projector):
    with pytest.raises(ValueError, match=r"not float32 of shape \[2\]\[3\]\[4\]"):
        projector.forward(np.ones((2, 3, 4), np.float32))
