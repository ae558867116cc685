"""Parallel beams, against exact projections and against scikit-image on measured scans."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from scipy.ndimage import gaussian_filter, shift
from skimage.transform import iradon

from measure import difference
from phantoms import PHANTOM
from program import Program, write_ini
from projector import Array, Geometry, turn
from samples import measured, views_of

pytestmark = pytest.mark.geometry

HALF = Geometry(rows=48, angles=turn(90, 180), pitch=(0.5, 0.5), parallel=True)
FEW = replace(HALF, columns=32, rows=20, angles=turn(12, 180), pitch=(1.5, 1.5))


@pytest.mark.parametrize(
    "angles",
    [turn(90, 180), turn(91, 182), turn(97, -194, 30), turn(111, 275), turn(121), turn(150, 500)],
    ids=["180", "inclusive", "backward", "275", "360", "500"],
)
def test_any_arc(voxcone: Program, angles: tuple[float, ...]) -> None:
    geometry = replace(HALF, angles=angles)
    volume = voxcone.volume_of(views_of(geometry), geometry)
    volume.check()
    assert (volume.data.shape, volume.warnings) == ((48, 96, 96), {})
    assert volume.report["length-unit"] == "mm"


def test_tilt_and_centre(voxcone: Program, precision: str) -> None:
    geometry = replace(HALF, column_shift=2.3, row_shift=-1.6, tilt=1.5)
    voxcone.volume_of(views_of(geometry), geometry, precision=precision).check()


def test_too_little_arc(voxcone: Program) -> None:
    geometry = replace(FEW, angles=turn(17, 170))
    assert "180.0" in voxcone.volume_of(views_of(geometry), geometry).warnings["arc-too-short"]


def write_phantom(voxcone: Program) -> dict[str, object]:
    (voxcone.folder / "body.txt").write_text("\n".join(part.line() for part in PHANTOM))
    return {"phantom": "body.txt", "beam": "parallel"}


@pytest.mark.parametrize(("projector", "limit"), [("exact", 1e-3), ("voxels", 0.02)])
def test_simulated_views(voxcone: Program, projector: str, limit: float) -> None:
    geometry = replace(FEW, column_shift=1.3, tilt=4)
    options = {**write_phantom(voxcone), **geometry.options(), "projector": projector}
    options.update(columns=32, rows=20, views=12, arc=180, size=80, voxel_size=0.5)
    voxcone.run("simulate", "-o", "made", **options).succeeded()
    white = voxcone.run("info", "made").succeeded().report["white-level"]
    counts = np.stack([tifffile.imread(p) for p in sorted(voxcone.folder.glob("made/view_*"))])
    assert difference(-np.log(counts / white), views_of(geometry)) < limit


@pytest.mark.parametrize(
    "options",
    [
        {"arc": 180, "endpoint": "yes", "axis_shift": -1.7},
        {"axis_lean": 3},
        {"arc": 180, "bin": 2, "columns": 193, "rows": 96, "pixel_size": 0.25},
    ],
)
def test_simulated_scans(voxcone: Program, options: dict[str, object]) -> None:
    given = {"columns": 96, "rows": 48, "views": 91, "pixel_size": 0.5, **options}
    voxcone.run("simulate", "-o", "made", **write_phantom(voxcone), **given).succeeded()
    voxcone.volume("made").check()


def test_without_a_pitch_the_unit_is_the_pixel(voxcone: Program) -> None:
    views, folder = views_of(FEW), voxcone.folder
    in_mm = voxcone.volume_of(views, FEW)
    volume = voxcone.volume_of(views, FEW, pixel_size=None)
    assert (volume.report["length-unit"], volume.report["voxel-size"]) == ("pixel", 1)
    assert difference(volume.data, 1.5 * in_mm.data) < 2e-4

    voxcone.run("simulate", "-o", "made", beam="parallel", columns=8, views=4).succeeded()
    for name in ("out.tif", "out.nrrd", "out.mha", "out.h5", "out.zarr", "out.vgi"):
        assert "voxels of 1 pixel" in voxcone.reconstruct("made", name).succeeded().stderr
    for name in ("out.tif", "made/truth.tif"):
        with tifffile.TiffFile(folder / name) as tiff:
            assert tiff.imagej_metadata["unit"] == "pixel"
    assert b'space units: "pixel" "pixel" "pixel"' in (folder / "out.nrrd").read_bytes()
    assert b'voxcone_length-unit = "pixel"' in (folder / "out.mha").read_bytes()
    assert "\nunit = pixel\n" in (folder / "out.vgi").read_text()
    with h5py.File(folder / "out.h5") as file:
        assert file["volume"].attrs["length_unit"] in ("pixel", b"pixel")
        assert "element_size_um" not in file["volume"].attrs
    about = zarr.open_group(str(folder / "out.zarr"), mode="r").attrs
    assert about["voxcone"]["length-unit"] == "pixel"
    assert all("unit" not in axis for axis in about["multiscales"][0]["axes"])


def test_what_makes_no_sense(voxcone: Program) -> None:
    np.save(voxcone.folder / "views.npy", views_of(FEW))
    given = {"beam": "parallel", "input_kind": "attenuation"}
    voxcone.refuses("views.npy", "no angles", "`arc`", **given)
    for name, value in (("sod", 100), ("sdd", 200)):
        voxcone.refuses("views.npy", name, "parallel", **given, arc=180, **{name: value})
    write_ini(voxcone.folder / "scan.ini", projections="views.npy", sod=100, sdd=200, arc=180)
    assert "sod" not in voxcone.volume("scan.ini", **given).report


def check_slice(found: Array, sinogram: Array, angles: Array, center: float) -> None:
    """scikit-image turns about pixel n // 2, which is our middle too if n is odd."""
    count = len(found)
    assert count % 2 == 1
    centred = shift(sinogram, (0, count // 2 - center), mode="nearest")[:, :count]
    expected = iradon(centred.T, angles, circle=False, output_size=count)[::-1]
    inside = np.hypot(*(np.indices(found.shape) - count // 2)) < 0.45 * count
    found, expected = (gaussian_filter(image, 1.0)[None] for image in (found, expected))
    error = difference(found, expected, inside)
    assert error < 0.015, error


def test_measured_tooth(voxcone: Program) -> None:
    folder = measured("parallel-tooth")
    with h5py.File(folder / "tooth.h5") as file:
        names = ("theta", "data", "data_white", "data_dark")
        angles, views, flats, darks = (file["exchange"][name][:] for name in names)
    integrals = -np.log((views - darks.mean(0)) / (flats.mean(0) - darks.mean(0)))
    volume = voxcone.volume(folder, center=295.8, tilt=0, size=(591, 591, views.shape[1]))
    assert (volume.report["beam"], volume.report["length-unit"]) == ("parallel", "pixel")
    check_slice(volume.data[-1], integrals[:, 0], angles, 295.8)


def test_measured_sinogram(voxcone: Program) -> None:
    path = measured("parallel-neutron-sinogram/sinogram_360_neutron_image.tif")
    options = {"arc": 360, "endpoint": "yes", "center": 244.9, "white_level": 46950}
    volume = voxcone.volume(path, beam="parallel", layout="sinograms", tilt=0, **options)
    counts = tifffile.imread(path)[:-1].astype(np.float64)
    # Readings of 0 have no logarithm, and are replaced by their neighbours in the view.
    counts = np.where(counts > 0, counts, (np.roll(counts, 1, 1) + np.roll(counts, -1, 1)) / 2)
    check_slice(volume.data[0], -np.log(counts / 46950), np.array(turn(458)), 244.9)
