"""DICOM projections, written by pydicom and compressed by DCMTK's programs."""

import random
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.dataset import Dataset, FileMetaDataset

from measure import difference
from program import PROGRAM, Program, flags
from projector import turn
from samples import SMALL, WHITE, corrected, counts, exposures, views_of
from test_slabs import peak, unsanitized

pytestmark = pytest.mark.skipif(
    not list(PROGRAM.parent.glob("voxcone-dicom-*.so")), reason="built without DCMTK"
)

SCAN = replace(SMALL, pitch=(3.0, 2.5))
VIEWS = counts(views_of(SCAN))
AXIS = {"center": SCAN.center, "tilt": 0, "white_level": WHITE}
C_ARM = {"DistanceSourceToPatient": 200, "DistanceSourceToDetector": 400}
C_ARM |= {"ImagerPixelSpacing": [2.5, 3]}
GANTRY = {"RadiationMachineSAD": 200, "RTImageSID": 400, "ImagePlanePixelSpacing": [2.5, 3]}


def item(**tags: object) -> Dataset:
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def write(path: Path, pixels: np.ndarray, syntax: str = uid.ExplicitVRLittleEndian, **tags: object):
    bits = 8 * pixels.itemsize
    image = item(
        SOPClassUID="1.2.840.10008.5.1.4.1.1.12.1",
        SOPInstanceUID=uid.generate_uid(),
        SeriesInstanceUID="2.25.1",
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        BitsAllocated=bits,
        BitsStored=bits,
        HighBit=bits - 1,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
        **({"NumberOfFrames": len(pixels)} if pixels.ndim == 3 else {}),
    )
    image.update(tags)
    image.file_meta = FileMetaDataset(item(TransferSyntaxUID=syntax))
    image.is_implicit_VR, image.is_little_endian = syntax.is_implicit_VR, syntax.is_little_endian
    image.PixelData = (pixels if syntax.is_little_endian else pixels.byteswap()).tobytes()
    path.parent.mkdir(exist_ok=True)
    image.save_as(path, write_like_original=False)
    return path


def write_series(folder: Path, views: np.ndarray, name: str = "view_{}.dcm", **tags: object):
    """A tag's value may be a function of the view's index."""
    for i, view in enumerate(views):
        own = {tag: value(i) if callable(value) else value for tag, value in tags.items()}
        write(folder / name.format(i, random.Random(i).getrandbits(40)), view, **own)
    return folder


def same(voxcone: Program, source: object, views=VIEWS, geometry=SCAN, **options: object):
    """Checks that the source gives the volume of those views and that geometry."""
    found = voxcone.volume(source, **AXIS | options)
    wanted = voxcone.volume_of(views, geometry, white_level=WHITE)
    assert difference(found.data, wanted.data) < 1e-5
    return found


def test_a_bare_folder_of_a_gantry(voxcone: Program) -> None:
    """The names have no ending and no order. Flats, darks and other DICOM files lie among them."""
    views, flats, darks = exposures(SCAN)
    tags = {**GANTRY, "InstanceNumber": lambda i: i + 1, "GantryAngle": SCAN.angles.__getitem__}
    folder = write_series(voxcone.folder / "scan", views, "1.2.840.{1}", **tags)
    write_series(folder / "flats", flats, InstanceNumber=lambda i: i + 1)
    write(folder / "dark.dcm", darks)
    write(folder / "scout.dcm", views[0, :5], SeriesInstanceUID="2.25.2", InstanceNumber=1)
    for other in ("DICOMDIR", "test-SR.dcm", "MR_small_jp2klossless.dcm"):
        shutil.copy(get_testdata_file(other), folder)
    found = voxcone.volume(folder, center=SCAN.center, tilt=0)
    assert found.warnings.keys() == {"stray-files"} and "scout" in found.warnings["stray-files"]
    assert difference(found.data, corrected(voxcone, SCAN)) < 1e-5
    for output in ("scan/volume.dcm", "scan/volume.tif"):  # neither is then taken for a view
        assert voxcone.reconstruct(folder, output, **AXIS).succeeded().report["views"] == 24


@pytest.mark.parametrize(
    ("start", "orientation", "turned"),
    [(0, "L\\F", np.s_[..., ::-1]), (-90, "P\\F", np.s_[...]), (10, "L\\H", np.s_[:, ::-1, ::-1])],
)
def test_a_c_arm_gives_the_patients_frame(voxcone: Program, start, orientation, turned) -> None:
    """At 0 the detector is before the chest, at -y; so the source is at +y, where our angle is 180.
    It sees the patient's left, +x, on its own left. The detector is 10 degrees toward the head."""
    geometry = replace(SCAN, angles=turn(24, start=start + 180), lean=-10)
    ray = geometry.vectors()[0, 3:6] - geometry.vectors()[0, :3]
    assert np.degrees([np.arctan2(ray[0], -ray[1]), np.arcsin(ray[2] / 400)]) == pytest.approx(
        [start, 10]
    )
    views = counts(views_of(geometry))
    tags = {"PositionerPrimaryAngle": start, "PositionerPrimaryAngleIncrement": 15}
    tags |= {"PositionerSecondaryAngle": 10, "PatientOrientation": orientation.split("\\")}
    row = geometry.vectors()[0, 6:9] * (1 if turned == np.s_[...] else -1)
    assert row @ {"L": (1, 0, 0), "P": (0, 1, 0)}[orientation[0]] > 2.9
    path = write(voxcone.folder / "run.dcm", views[turned], **C_ARM, **tags)
    assert "geometry-assumed" not in same(voxcone, path, views, geometry).warnings
    voxcone.run("info", path, write_ini="saved.ini").succeeded()
    same(voxcone, "saved.ini", views, geometry)


@pytest.mark.parametrize("increment", [15, [15] * 24, [0, 15]])
def test_typed_angles_keep_a_c_arms_mirror_and_lean(voxcone: Program, increment: object) -> None:
    geometry = replace(SCAN, angles=turn(24, start=180), lean=-10)
    views = counts(views_of(geometry))
    tags = {"PositionerPrimaryAngle": 0, "PositionerPrimaryAngleIncrement": increment}
    tags |= {"PositionerSecondaryAngle": 10, "PatientOrientation": ["L", "F"]}
    path = write(voxcone.folder / "run.dcm", views[..., ::-1], **C_ARM, **tags)
    same(voxcone, path, views, geometry, angle_step=15, start_angle=180)


def test_runs_in_a_folder_are_not_joined(voxcone: Program) -> None:
    folder = write(voxcone.folder / "scan/IM1", VIEWS, **C_ARM).parent
    write(folder / "IM2", VIEWS[0], SeriesInstanceUID="2.25.2")
    shutil.copy(get_testdata_file("test-SR.dcm"), folder / "IM3")
    assert "IM3" in same(voxcone, folder, arc=360).warnings["stray-files"]
    write(folder / "IM2", VIEWS, SeriesInstanceUID="2.25.2", **C_ARM)
    voxcone.refuses(folder, "IM1", "IM2", "different DICOM series", arc=360)


def test_a_length_that_only_some_views_have(voxcone: Program) -> None:
    tags = {**C_ARM, "DistanceSourceToDetector": lambda i: 400 * (i != 2)}
    voxcone.refuses(write_series(voxcone.folder / "scan", VIEWS[:4], **tags), "view 2", "sdd")


@pytest.mark.parametrize(
    "encoder",
    [["dcmconv", "+ti"], ["dcmconv", "+tb"], ["dcmcrle"], ["dcmcjpeg"], ["dcmcjpls"]],
    ids="".join,
)
def test_frames_in_any_syntax(voxcone: Program, encoder: list[str]) -> None:
    geometry = replace(SCAN, angles=tuple(-30 - 15 * i + i % 3 for i in range(24)))
    views, offsets = counts(views_of(geometry)), [angle + 30 for angle in geometry.angles]
    tags = {"PositionerPrimaryAngle": -30, "PositionerPrimaryAngleIncrement": offsets}
    path = write(voxcone.folder / "plain.dcm", views, **C_ARM, **tags)
    subprocess.run([*encoder, path, voxcone.folder / "run.dcm"], check=True)
    found = same(voxcone, "run.dcm", views, geometry, slab_slices=20)
    assert "flip columns" in found.warnings["geometry-assumed"]


def test_enhanced_frames_need_no_dictionary(voxcone: Program, monkeypatch) -> None:
    """Where the tags do not state their types, DCMTK needs a dictionary, which a wheel lacks."""
    monkeypatch.setenv("DCMDICTPATH", "/dev/null")
    slopes = 2 + np.arange(24) / 8
    stored = np.rint((VIEWS - 30000.0) / slopes[:, None, None]).astype(np.int16)
    frames = [
        item(
            PositionerPositionSequence=[item(PositionerPrimaryAngle=(angle + 180) % 360 - 180)],
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=30000)],
        )
        for angle, slope in zip(SCAN.angles, slopes, strict=True)
    ]
    shared = item(
        XRayGeometrySequence=[item(DistanceSourceToIsocenter=200, DistanceSourceToDetector=400)],
        FramePixelDataPropertiesSequence=[item(ImagerPixelSpacing=[2.5, 3])],
    )
    tags = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}
    path = write(voxcone.folder / "run.dcm", stored, uid.ImplicitVRLittleEndian, **tags)
    same(voxcone, path, (stored * slopes[:, None, None] + 30000).astype(np.float32))


def test_each_file_has_its_rescaling_and_its_spare_bits(voxcone: Program) -> None:
    intercepts = 20000 * (np.arange(24) % 2)  # so half of the files are not rescaled
    values = np.maximum(VIEWS // 4, 1).astype(np.int64)
    stored = (values - intercepts[:, None, None]) & 0x7FFF | 0x8000 * (np.arange(32) % 2)
    tags = {"BitsStored": 15, "HighBit": 14, "RescaleSlope": 1, **C_ARM}
    tags |= {"PixelRepresentation": lambda i: i % 2, "RescaleIntercept": lambda i: intercepts[i]}
    write_series(voxcone.folder / "scan", stored.astype(np.uint16), **tags)
    found = voxcone.volume("scan/*.dcm", **AXIS | {"white_level": WHITE / 4}, arc=360)
    wanted = voxcone.volume_of(values.astype(np.float32), SCAN, white_level=WHITE / 4)
    assert difference(found.data, wanted.data) < 1e-5


def test_options_beat_tags_and_holes_are_named(voxcone: Program) -> None:
    tags = {**C_ARM, "DistanceSourceToPatient": lambda i: 100 + i, "PositionerPrimaryAngle": 90}
    folder = write_series(voxcone.folder / "scan", VIEWS, InstanceNumber=lambda i: 24 - i, **tags)
    voxcone.refuses(folder, "sod", "100 to 123")
    same(voxcone, folder, VIEWS[::-1], sod=200, arc=360)
    (folder / "view_7.dcm").unlink()
    voxcone.refuses(folder, "Instance Number 17", sod=200)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"NumberOfFrames": 25}, "claims 25 frames"),
        ({"NumberOfFrames": 2000000000}, "limit"),
        ({"Rows": 65535, "Columns": 65535}, "65535 x 65535"),
        ({"Columns": 31}, "31 x 20"),
        ({"BitsStored": 17}, "17 bits"),
        ({"PhotometricInterpretation": "PALETTE COLOR"}, "colour"),
        ({"RescaleSlope": 0}, "Rescale Slope"),
        ({"PixelIntensityRelationship": "LOG"}, "input-kind"),
        ({"PositionerPrimaryAngleIncrement": [0, 15]}, "2 increments"),
        ({"PositionerPrimaryAngleIncrement": [15] * 24}, "angle-step"),
        ({"syntax": uid.DeflatedExplicitVRLittleEndian}, "gdcmconv"),
    ],
)
def test_refusals(voxcone: Program, tags: dict, cause: str) -> None:
    voxcone.refuses(write(voxcone.folder / "run.dcm", VIEWS, **C_ARM, **tags), "run.dcm", cause)


def test_a_damaged_file_is_named(voxcone: Program) -> None:
    folder = write_series(voxcone.folder / "scan", VIEWS[:4], InstanceNumber=lambda i: i, **C_ARM)
    whole = (folder / "view_2.dcm").read_bytes()
    for data in (b"", b"not DICOM" * 99, whole[:140], whole[:450], whole[:-1]):
        (folder / "view_2.dcm").write_bytes(data)
        voxcone.refuses(folder, "view_2.dcm")
    packed = pydicom.dcmread(get_testdata_file("MR_small_jp2klossless.dcm"))
    packed.update({"SeriesInstanceUID": "2.25.1", "InstanceNumber": 2})
    packed.save_as(folder / "view_2.dcm")
    voxcone.refuses(folder, "view_2.dcm", "JPEG 2000")


def test_a_jpeg_frame_that_ends_early_is_not_filled_in(voxcone: Program) -> None:
    path = write(voxcone.folder / "run.dcm", VIEWS, **C_ARM)
    subprocess.run(["dcmcjpeg", path, path], check=True)
    data = bytearray(path.read_bytes())
    data[-200:-198] = b"\xff\xd9"  # the end of an image
    path.write_bytes(data)
    voxcone.refuses(path, "frame 23", "run.dcm", "Corrupt JPEG", arc=360)


@pytest.mark.parametrize(
    "name", ["CT_small", "MR_small_bigendian", "MR_small_RLE", "MR_small_jpeg_ls_lossless"]
)
def test_files_from_scanners(voxcone: Program, name: str) -> None:
    """pydicom's samples are slices, so each stands in for a sinogram."""
    plain = pydicom.dcmread(get_testdata_file(f"{name[:8]}.dcm"))
    values = plain.pixel_array * plain.get("RescaleSlope", 1) + plain.get("RescaleIntercept", 0)
    np.save(voxcone.folder / "values.npy", values[None].astype(np.float32))
    options = {"layout": "sinograms", "beam": "parallel", "arc": 180, "input_kind": "attenuation"}
    found, wanted = (
        voxcone.volume(source, center=30, tilt=0, **options).data
        for source in (get_testdata_file(f"{name}.dcm"), "values.npy")
    )
    assert wanted.any() and np.array_equal(found, wanted)


@unsanitized
@pytest.mark.parametrize("encoder", ["dcmconv", "dcmcrle"])
def test_a_file_larger_than_the_cap(voxcone: Program, encoder: str) -> None:
    view = np.random.default_rng(1).integers(30000, WHITE, (256, 256), np.uint16)
    path = write(voxcone.folder / "run.dcm", np.broadcast_to(view, (400, 256, 256)), **C_ARM)
    subprocess.run([encoder, path, path], check=True)
    options = {"arc": 360, "size": 8, "pixel_size": 0.2, "backend": "cpu", **AXIS, "center": 127.5}
    assert path.stat().st_size > 45 << 20
    assert peak(voxcone, path, "-o", "out.npy", *flags(memory="40M", **options)) <= 40 << 20


def test_without_the_module_the_package_is_named(voxcone: Program) -> None:
    program = shutil.copy(PROGRAM, voxcone.folder)
    path = write(voxcone.folder / "run.dcm", VIEWS)
    done = subprocess.run([program, "info", path], capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "libdcmtk-dev" in done.stderr
