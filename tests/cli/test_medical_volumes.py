"""DICOM series and NIfTI files, as outside readers see them."""

import json
import subprocess
import uuid
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest

from program import Program
from samples import describe

BOX = {"size": (21, 18, 9), "voxel_size": (1.5, 1.7, 1.3), "offset": (1, -0.5, 0.3)}
BOX |= {"roi": "3:21,0:15,2:9", "precision": "exact"}
VOXEL = np.array(BOX["voxel_size"])
ORIGIN = ((3, 0, 2) - (np.array(BOX["size"]) - 1) / 2) * VOXEL + BOX["offset"]
HOUNSFIELD = {"value_map": "0:-1000,0.02:0"}


def expected(voxcone: Program, scan: Path, **options: object) -> np.ndarray:
    voxcone.reconstruct(scan, "out.npy", force=True, **options).succeeded()
    return np.load(voxcone.folder / "out.npy")


def slices_in(folder: Path) -> list[pydicom.Dataset]:
    return [pydicom.dcmread(path) for path in sorted(folder.iterdir())]


def check_in_itk(source: object, values: np.ndarray) -> None:
    """ITK has our own frame, and applies the rescaling."""
    import SimpleITK

    image = SimpleITK.ReadImage(source)
    assert image.GetDirection() == pytest.approx(np.eye(3).ravel())
    assert image.GetSpacing() == pytest.approx(VOXEL, rel=1e-6)
    assert image.GetOrigin() == pytest.approx(ORIGIN, rel=1e-6)
    assert np.abs(SimpleITK.GetArrayFromImage(image) - values).max() <= 1e-4 * np.ptp(values) + 1e-6


@pytest.mark.parametrize(
    ("options", "dtype", "unit"),
    [
        ({}, "int16", "US"),
        ({"output_range": (-1200.5, 4000), "output_type": "uint16", **HOUNSFIELD}, "uint16", "HU"),
        ({"output_range": (-0.02, 0.1)}, "int16", "US"),
    ],
)
def test_dicom(voxcone: Program, scan: Path, options: dict, dtype: str, unit: str) -> None:
    import SimpleITK

    report = voxcone.reconstruct(scan, "out.dcm", **BOX, **options).succeeded().report
    folder = voxcone.folder / "out.dcm"
    slices = slices_in(folder)
    stored = np.stack([one.pixel_array for one in slices])
    assert stored.dtype == report["output-type"] == dtype
    assert np.array_equal(
        stored, expected(voxcone, scan, **BOX, **options | {"output_type": dtype})
    )
    values = expected(voxcone, scan, **BOX, value_map=options.get("value_map"))
    check_in_itk(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)), values)
    for one in slices:
        assert (one.PatientName, one.PatientID, one.StudyDate) == ("", "", "")
        assert one.RescaleType == unit
        low, high = options.get("output_range", report["output-range"])
        assert one.WindowCenter == pytest.approx((low + high) / 2)
        assert (one.WindowWidth, one.VOILUTFunction) == (pytest.approx(high - low), "LINEAR_EXACT")
        assert json.loads(one.private_block(9, "VOXCONE")[0].value)["sod"] == report["sod"]
    files = sorted(folder.iterdir())
    for command in (["dciodvfy", files[0]], ["dciodvfy", files[-1]], ["dcentvfy", *files]):
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Error" not in done.stderr
        assert command[0] == "dcentvfy" or "CTImage" in done.stderr


def test_parts_share_their_uids_and_runs_do_not(voxcone: Program, scan: Path) -> None:
    options = {**BOX, **HOUNSFIELD}
    for part in ("2/2", "1/2"):
        assert not (voxcone.folder / "out.dcm").exists()
        voxcone.reconstruct(scan, "out.dcm", part=part, **options).succeeded()
    runs = [slices_in(voxcone.folder / "out.dcm")]
    (voxcone.folder / "out.dcm/notes.txt").write_text("mine")
    voxcone.reconstruct(scan, "out.dcm/", force=True, **options).succeeded()
    (voxcone.folder / "out.dcm/notes.txt").unlink()
    runs.append(slices_in(voxcone.folder / "out.dcm"))
    assert [one.PixelData for one in runs[0]] == [one.PixelData for one in runs[1]]
    assert (runs[0][0].RescaleSlope, runs[0][0].RescaleIntercept) == (1, 0)
    assert "WindowWidth" not in runs[0][0]
    shared = ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
    assert all(len({one.get(name) for one in run}) == 1 for run in runs for name in shared)
    uids = {one.get(name) for one in runs[0] + runs[1] for name in (*shared, "SOPInstanceUID")}
    assert len(uids) == 2 * (3 + 7)
    assert all(uid.is_valid and uuid.UUID(int=int(uid.split(".")[2])).version == 4 for uid in uids)


def test_a_file_beats_the_default_type_of_dicom(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", output_type="uint16", output_range=(-1, 1))
    voxcone.reconstruct(scan, "out.dcm", **BOX).succeeded()
    assert slices_in(voxcone.folder / "out.dcm")[0].pixel_array.dtype == np.uint16


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("out.dcm", {"output_type": "float32"}, "output-type int16"),
        ("out.dcm", {"output_type": "uint8"}, "uint8"),
        ("out.nii", {"size": (2, 2, 32768)}, "32767"),
        ("out.nii", {"compression": "fast"}, ".nii.gz"),
    ],
)
def test_refusals(voxcone: Program, scan: Path, output: str, options: dict, cause: str) -> None:
    assert "Reconstructing" not in voxcone.refuses(scan, cause, output=output, **options).stderr


def test_lengths_in_pixels_are_not_called_millimetres(voxcone: Program, scan: Path) -> None:
    describe(scan, "view_*.tif", sod=None, sdd=None, pixel_size=None, beam="parallel")
    voxcone.refuses(scan, "pixel-size", output="out.dcm")
    voxcone.reconstruct(scan, "out.nii").succeeded()
    assert nibabel.load(voxcone.folder / "out.nii").header.get_xyzt_units()[0] == "unknown"


@pytest.mark.parametrize(
    ("output", "dtype"),
    [("out.nii.gz", "float32"), ("out.nii", "int16"), ("OUT.NII", "uint8"), ("o.nii.gz", "uint16")],
)
def test_nifti(voxcone: Program, scan: Path, output: str, dtype: str) -> None:
    options = {**BOX, "output_type": dtype, "output_range": None if "f" in dtype else (-0.02, 0.1)}
    report = voxcone.reconstruct(scan, output, **options).succeeded().report
    image, values = nibabel.load(voxcone.folder / output), expected(voxcone, scan, **BOX)
    stored = image.dataobj.get_unscaled().T
    assert stored.dtype == dtype
    assert np.array_equal(stored, expected(voxcone, scan, **options))
    step = 0 if dtype == "float32" else report["value-slope"]
    assert np.abs(image.get_fdata().T - values).max() <= 0.51 * step
    to_ras = np.array([-1, -1, 1])
    affine = nibabel.affines.from_matvec(np.diag(to_ras * VOXEL), to_ras * ORIGIN)
    for matrix, code in (image.get_qform(coded=True), image.get_sform(coded=True)):
        assert code == 1 and matrix == pytest.approx(affine, rel=1e-6)
    assert image.header.get_xyzt_units()[0] == "mm"
    assert json.loads(image.header.extensions[0].get_content())["sod"] == report["sod"]
    check_in_itk(str(voxcone.folder / output), image.get_fdata().T)
    if output.endswith(".gz"):  # one member, whose checksum zlib tests
        stream = zlib.decompressobj(wbits=31)
        assert stream.decompress((voxcone.folder / output).read_bytes()).endswith(stored.tobytes())
        assert stream.eof and not stream.unused_data
