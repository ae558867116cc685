"""On views of 160 columns or more, `fast` sums sectors of views together, on the CPU by way of a
mesh if they are dense, and takes parallel beams by the Fourier method. All must stay close to the
phantom, and to `exact`. test_gpu_shortcuts.py has small cases for the simulated GPU."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from measure import ARITHMETIC, BLURRED, Volume, blur, difference
from phantoms import BEADS, BODY, MU
from program import BACKEND, Program
from projector import Array, Ellipsoid, Geometry, turn
from samples import views_of

CONE = Geometry(columns=168, rows=84, angles=turn(200), pitch=(0.56, 0.56), sod=110, sdd=220)
DENSE = replace(CONE, angles=turn(440), tilt=0.01)  # a mesh takes the halved columns of a tilt
PARALLEL = replace(CONE, parallel=True, pitch=(0.28, 0.28), angles=turn(200, 180, 17))
UNEVEN = tuple(np.sort(np.array(turn(200, 180)) + np.random.default_rng(1).uniform(0, 0.6, 200)))

SCANS = {
    "cone": CONE,
    "cone, tilted": replace(CONE, column_shift=1.3, row_shift=-2.6, tilt=0.7, angles=turn(201)),
    "cone, short and backward": replace(CONE, angles=turn(140, -215, 40)),
    "cone, curved": replace(CONE, curved=True),
    "cone, off the axis": replace(CONE, axis_shift=1.5, column_shift=-5.4),
    "cone, dense": DENSE,
    "cone, dense and leaning": replace(DENSE, lean=4, column_shift=0.3),
    "cone, leaning and tilted": replace(CONE, lean=-2, tilt=0.7, column_shift=1.3),
    "helix": replace(DENSE, angles=turn(700, 630), feed=14),
    "parallel": PARALLEL,
    "parallel, tilted": replace(PARALLEL, column_shift=-2.3, row_shift=1.2, tilt=-1.5),
    "parallel, uneven": replace(PARALLEL, angles=UNEVEN, column_shift=0.25),
    "parallel, offset": replace(PARALLEL, angles=turn(301), column_shift=-60.3),
}
# Slices fall on all parts of a row. Where all fall on one part, that decides how sharp they are.
BOX = {"size": (168, 160, 84), "voxel_size": (0.28, 0.28, 0.245)}


def noise_for(geometry: Geometry) -> Array:
    shape = len(geometry.angles), geometry.rows, geometry.columns
    return np.random.default_rng(2).normal(size=shape)


def check_against(fast: Volume, exact: Volume) -> None:
    fast.check()
    assert difference(blur(fast.data), blur(exact.data)) < BLURRED / 2
    ratios = [fast.edge_width(part, 0.9) / exact.edge_width(part, 0.9) for part in (BODY, *BEADS)]
    assert max(abs(ratio - 1) for ratio in ratios) < 0.03, ratios


@pytest.mark.parametrize("name", SCANS)
def test_values_places_and_edges_hold(voxcone: Program, name: str) -> None:
    geometry = SCANS[name]
    views = views_of.__wrapped__(geometry)
    fast = voxcone.volume_of(views, geometry, **BOX)
    assert (fast.report["summed-by"] == "fourier") == geometry.parallel
    check_against(fast, voxcone.volume_of(views, geometry, **BOX, precision="exact"))


@pytest.mark.parametrize(
    "name",
    [
        "cone",
        "cone, curved",
        "cone, dense",
        "cone, dense and leaning",
        "parallel",
        "parallel, uneven",
    ],
)
def test_noise_is_as_strong_though_not_the_same(voxcone: Program, name: str) -> None:
    geometry = replace(SCANS[name], rows=40)
    box = {**BOX, "size": (168, 160, 32)}
    fast, exact = (
        voxcone.volume_of(noise_for(geometry), geometry, **box, precision=precision).data
        for precision in ("fast", "exact")
    )
    if BACKEND == "cpu":
        assert difference(fast, exact) > 2 * ARITHMETIC["fast"], "no shortcut was taken"
    assert np.abs(fast.std(axis=(1, 2)) / exact.std(axis=(1, 2)) - 1).max() < 0.1


@pytest.mark.parametrize("views", [200, 440])
def test_edges_hold_at_the_rim_of_the_highest_slices(voxcone: Program, views: int) -> None:
    """That is where a sector's views disagree the most. The voxels are 1.5 rows tall."""
    geometry = replace(DENSE, rows=168, angles=turn(views))
    beads = tuple(Ellipsoid(MU, (x, y, 14.1), (2.5, 2.5, 2.5)) for x, y in ((18.2, 3), (-9, -16.3)))
    box = {**BOX, "size": (168, 168, 20), "voxel_size": (0.28, 0.28, 0.42), "offset": (0, 0, 14)}
    exposed = views_of.__wrapped__(geometry, beads)
    fast = voxcone.volume_of(exposed, geometry, **box)
    exact = voxcone.volume_of(exposed, geometry, **box, precision="exact")
    ratios = [fast.edge_width(bead, 0.9) / exact.edge_width(bead, 0.9) for bead in beads]
    assert max(abs(ratio - 1) for ratio in ratios) < 0.03, ratios
    assert difference(blur(fast.data), blur(exact.data)) < BLURRED / 2


@pytest.mark.parametrize("tilt", [0, 0.01])
def test_walls_about_the_axis_keep_their_width(voxcone: Program, tilt: float) -> None:
    """Such a wall falls on the same part of a pixel in every view, so no blur averages out."""
    geometry = replace(DENSE, rows=16, angles=turn(600), tilt=tilt)
    box = {"size": (168, 168, 8)}
    for radius in 12, 15.1, 15.2, 18:
        rod = Ellipsoid(MU, (0, 0, 0), (radius, radius, 100))
        views = views_of.__wrapped__(geometry, (rod,))
        fast = voxcone.volume_of(views, geometry, **box)
        exact = voxcone.volume_of(views, geometry, **box, precision="exact")
        assert fast.edge_width(rod, 0.9) == pytest.approx(exact.edge_width(rod, 0.9), rel=0.03)


def test_a_rod_keeps_its_value_up_to_the_outermost_rows(voxcone: Program) -> None:
    """Slices 3 to 60 are those that stay between the middles of the first and the last row."""
    geometry = replace(CONE, rows=16, sod=400, sdd=800)
    rod = Ellipsoid(MU, (0, 0, 0), (20, 20, 1e4))
    box = {**BOX, "size": (168, 168, 64), "voxel_size": (0.28, 0.28, 0.07)}
    volume = voxcone.volume_of(views_of(geometry, (rod,)), geometry, **box)
    for inner in range(0, 18, 3):
        ring = (inner <= volume.radius()) & (volume.radius() < inner + 3)
        assert np.abs(volume.data[3:61, ring].mean(axis=1) / MU - 1).max() < 0.005


def ripples(geometry: Geometry, generator: np.random.Generator) -> Array:
    """Views that fit no sample, and are smooth enough for any interpolation to agree on."""
    views = gaussian_filter(generator.normal(size=noise_for(geometry).shape), (0, 2.5, 2.5))
    return np.asarray(views * np.hanning(geometry.columns))


@pytest.mark.geometry
@pytest.mark.parametrize("seed", range(15))
def test_any_box_agrees_with_exact(voxcone: Program, seed: int) -> None:
    random = np.random.default_rng(seed)
    views = int(random.integers(150, 220) if seed % 4 < 2 else random.integers(300, 500))
    geometry = replace(
        CONE if seed % 3 else PARALLEL,
        columns=int(random.integers(160, 200)),
        rows=int(random.integers(20, 50)),
        angles=turn(views, random.choice([-360, 250]), 37 * seed),
        column_shift=random.uniform(-4, 4),
        row_shift=random.uniform(-2, 2),
        tilt=random.choice([0, 0.8]),
        lean=random.uniform(-3, 3) if seed % 3 == 2 else 0,
    )
    voxel = random.uniform(0.1, 0.5, 3)
    box = {
        "size": (*random.integers(90, 170, 2), random.integers(1, 8 / voxel[2] / 2.5)),
        "voxel_size": tuple(voxel),
        "offset": (*random.uniform(-6, 6, 2), random.uniform(-0.3, 0.3)),
        "mask": ("fov", "none")[seed % 2],
    }
    smooth = ripples(geometry, random)
    fast = voxcone.volume_of(smooth, geometry, **box).data
    exact = voxcone.volume_of(smooth, geometry, **box, precision="exact").data
    assert np.array_equal(fast == 0, exact == 0)
    assert difference(fast, exact) < BLURRED * 2


def test_views_that_shift_and_roll(voxcone: Program) -> None:
    """Each view is projected with a pose of its own."""
    random = np.random.default_rng(3)
    poses = [
        replace(
            CONE,
            angles=(angle,),
            column_shift=random.normal(0, 1.2),
            row_shift=random.normal(0, 1.2),
            tilt=random.normal(0, 1),
        )
        for angle in turn(300)
    ]
    views = np.concatenate([views_of.__wrapped__(pose) for pose in poses])
    np.save(voxcone.folder / "views.npy", views.astype(np.float32))
    np.savetxt(voxcone.folder / "poses.txt", np.concatenate([pose.vectors() for pose in poses]))
    options = {**BOX, "vectors": "poses.txt", "input_kind": "attenuation"}
    fast = voxcone.volume("views.npy", **options)
    check_against(fast, voxcone.volume("views.npy", **options, precision="exact"))


@pytest.mark.parametrize("name", ["cone, tilted", "cone, dense and leaning", "parallel, tilted"])
def test_noise_is_the_same_however_the_work_is_done(voxcone: Program, name: str) -> None:
    geometry = replace(SCANS[name], rows=44)
    box = {**BOX, "size": (168, 160, 40)}
    whole = voxcone.volume_of(noise_for(geometry), geometry, **box, threads=2)

    def again(**changes: object) -> Array:
        options = {**geometry.options(), **box, "angles": "angles.txt", **changes}
        return voxcone.volume("views.npy", input_kind="attenuation", **options).data

    assert np.array_equal(again(threads=9), whole.data)
    assert difference(again(slices="7:8"), whole.data[7:8]) < ARITHMETIC["fast"]
    assert difference(again(slices="19:40"), whole.data[19:]) < ARITHMETIC["fast"]
    if not geometry.parallel:  # whose narrow crops are not worth the Fourier method
        section = again(roi="70:71,9:150,0:40")
        assert difference(section, whole.data[:, 9:150, 70:71]) < ARITHMETIC["fast"]
    sets = ["portable", "avx2", "avx512"]
    for older in sets[: sets.index(whole.report["instruction-set"]) if BACKEND == "cpu" else 0]:
        assert difference(again(instruction_set=older), whole.data) < ARITHMETIC["fast"]
