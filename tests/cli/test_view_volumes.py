"""`voxcone view` on finished volumes: its own, and those that other libraries write."""

import gzip
import json
from collections.abc import Callable
from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK
import zarr

from program import Program
from viewer import viewing

VOXEL = (0.25, 0.5, 0.75)
VALUES = np.random.default_rng(7).integers(0, 120, (11, 37, 45))


def assert_shown(folder: Path, name: str, volume: np.ndarray, voxel: object) -> None:
    # With `memory` stated, no slice is kept, and each section reads its own rows from the file.
    with viewing(folder, name, memory="1G") as viewer:
        assert viewer.ask("about")["kind"] == "volume"
        assert viewer.values()["voxel-size"]["numbers"] == pytest.approx(voxel)
        for normal in 2, 1, 0:
            assert np.array_equal(viewer.section(normal, 9), volume.take(9, 2 - normal))
        assert viewer.post("start", name="new.tif")[0] == 422


@pytest.mark.parametrize(
    ("name", "compression"),
    [
        *((f"v.{ending}", "none") for ending in ("tif", "npy", "mha", "h5", "nrrd", "nii", "vgi")),
        *((name, "none") for name in ("slices/", "v.zarr", "v.zarr/")),
        *((f"v.{ending}", "fast") for ending in ("h5", "nii.gz", "zarr")),
    ],
)
def test_every_output_is_read(voxcone: Program, scan: Path, name: str, compression: str) -> None:
    box = {"size": "150,140,12", "voxel_size": "0.25,0.5,0.75"}
    volume = voxcone.volume(scan, **box).data
    voxcone.reconstruct(scan, name, compression=compression, **box).succeeded()
    assert_shown(voxcone.folder, name, volume, (1, 1, 1) if name == "v.npy" else VOXEL)


def test_a_dicom_series_shows_its_values(voxcone: Program, scan: Path) -> None:
    volume = voxcone.volume(scan).data
    voxcone.reconstruct(scan, "v.dcm").succeeded()
    with viewing(voxcone.folder, "v.dcm") as viewer:
        for normal in range(3):
            error = viewer.section(normal, 9) - volume.take(9, 2 - normal)
            assert np.abs(error).max() < 1e-4 * np.ptp(volume)


def test_a_coarse_section_takes_the_middle_voxels(voxcone: Program) -> None:
    write_itk(voxcone.folder / "v.nrrd", VALUES[:8, :, :44].astype("f4"))
    with viewing(voxcone.folder, "v.nrrd") as viewer:
        assert np.array_equal(viewer.section(1, 9, step=4), VALUES[2:8:4, 9, 2:44:4])


def write_itk(path: Path, values: np.ndarray, compress: bool = False) -> None:
    image = SimpleITK.GetImageFromArray(values)
    image.SetSpacing(VOXEL)
    image.SetDirection((0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1))
    image.SetMetaData("sizes of the sample", "1 2 3")
    SimpleITK.WriteImage(image, str(path), compress)


def write_nibabel(path: Path, values: np.ndarray) -> None:
    header = nibabel.Nifti1Header(endianness=values.dtype.byteorder)
    header.set_data_dtype(values.dtype)
    header.set_xyzt_units("micron", "sec")
    nibabel.Nifti1Image(values.T[..., None], np.diag([250, -500, 750, 1]), header).to_filename(path)


def write_zarr(path: Path, values: np.ndarray, **layout: object) -> None:
    """With the five axes that most programs write."""
    group = zarr.open_group(str(path), "w")
    layout = {"chunks": (1, 2, 4, 16, 20), "write_empty_chunks": False, **layout}
    group.array("fine", values[None, None], **layout)
    scale = [{"type": "scale", "scale": [1, 1, 750, 500, 250]}]
    axes = [{"name": "t"}, {"name": "c"}, *({"name": a, "unit": "micrometer"} for a in "zyx")]
    level = {"path": "fine", "coordinateTransformations": scale}
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]


def write_vgi(path: Path, values: np.ndarray) -> None:
    """As a program on Windows might."""
    (path.parent / "Part 1.vol").write_bytes(bytes(16) + values.astype("<u2").tobytes())
    lines = ["{volume1}", "[representation]", "size = 1 2 3", "[file1]", "SkipHeader = 16"]
    lines += ["FileFormat = raw", "Size = 45 37 11", r"Name = D:\scans\part 1.VOL"]
    lines += ["Datatype = unsigned integer", "BitsPerElement = 16", "{volumeprimitive1}"]
    lines += ["[geometry]", "resolution = 250 500 750", "unit = µm", ""]
    path.write_bytes("\r\n".join(lines).encode("latin-1"))


def write_in_two_members(path: Path, values: np.ndarray) -> None:
    plain = path.with_suffix("")
    write_nibabel(plain, values)
    whole = plain.read_bytes()
    path.write_bytes(gzip.compress(whole[:5001]) + gzip.compress(whole[5001:]))


Writer = Callable[[Path, np.ndarray], None]


@pytest.mark.parametrize(
    ("name", "write", "dtype"),
    [
        ("v.nrrd", write_itk, "i2"),
        ("v.nrrd", lambda path, values: write_itk(path, values, True), "f8"),
        ("v.nii", write_itk, "u4"),
        ("v.nii", write_nibabel, ">f4"),
        ("v.nii.gz", write_nibabel, "i1"),
        ("v.nii.gz", write_in_two_members, ">u2"),
        ("v.zarr", write_zarr, ">i4"),
        ("v.zarr", lambda path, values: write_zarr(path, values, compressor=None), "u1"),
        ("v.vgi", write_vgi, "u2"),
    ],
)
def test_other_programs_files(voxcone: Program, name: str, write: Writer, dtype: str) -> None:
    values = VALUES.astype(dtype)
    values[8:, :16, :20] = 0  # a chunk that Zarr leaves out
    write(voxcone.folder / name, values)
    assert_shown(voxcone.folder, name, values, VOXEL)


@pytest.mark.parametrize(
    ("name", "write", "old", "new", "words"),
    [
        ("v.nrrd", write_itk, b"encoding: raw", b"encoding: bz2", "encoding is `bz2`"),
        ("v.nrrd", write_itk, b"sizes: 45", b"sizes: 46", "cut off"),
        ("v.nrrd", write_itk, b"sizes: 45", b"sizes: 44", "814 bytes more"),
        ("v.nrrd", write_itk, b"dimension: 3", b"dimension: 4", "dimension is `4`"),
        ("v.nrrd", write_itk, b"encoding", b"byte skip: 2\nencoding", "byte skip is `2`"),
        ("v.nii", write_itk, b"n+1", b"n+2", "NIfTI-1"),
        ("v.vgi", write_vgi, b"part 1", b"part 2", "part 2.VOL"),
        ("v.vgi", write_vgi, b"[geometry]", b"[file2]", "2 files"),
        ("v.vgi", write_vgi, b"= 16\r\n{", b"= 12\r\n{", "BitsPerElement is `12`"),
    ],
)
def test_a_bad_header_is_named(
    voxcone: Program, name: str, write: Writer, old: bytes, new: bytes, words: str
) -> None:
    path = voxcone.folder / name
    write(path, VALUES.astype("u2"))
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    voxcone.run("view", name).failed(name, words)


@pytest.mark.parametrize(
    "change",
    [{"order": "F"}, {"compressor": {"id": "zlib"}}, {"dtype": "<i8"}, {"shape": [2, 1, 4, 4, 4]}],
)
def test_a_store_that_cannot_be_read_is_named(voxcone: Program, change: dict[str, object]) -> None:
    write_zarr(voxcone.folder / "v.zarr", VALUES.astype("u2"))
    array = voxcone.folder / "v.zarr/fine/.zarray"
    array.write_text(json.dumps(json.loads(array.read_text()) | change))
    voxcone.run("view", "v.zarr").failed("v.zarr/fine/.zarray", f"`{next(iter(change))}`")


@pytest.mark.parametrize(
    ("name", "part", "kept"),
    [
        ("v.nii.gz", "v.nii.gz", 0.9),
        ("v.zarr", "v.zarr/0/9/0/0", 0.9),
        ("v.zarr", "v.zarr/0/9/0/0", 0),
    ],
)
def test_lost_voxels_are_not_shown_as_zeros(
    voxcone: Program, scan: Path, name: str, part: str, kept: float
) -> None:
    voxcone.reconstruct(scan, name, compression="fast", size="24,24,10").succeeded()
    path = voxcone.folder / part
    start = path.read_bytes()[: int(kept * path.stat().st_size)]
    path.unlink()
    if start:
        path.write_bytes(start)
    with viewing(voxcone.folder, name) as viewer:
        cut = {"normal": 2, "index": 9, "first": [0, 0], "count": [24, 24], "step": 1}
        status, answer = viewer.post("section", **cut)
    assert status == 422
    assert part in answer["error"]


def test_a_gzipped_volume_is_checked_before_any_slice_is_shown(voxcone: Program) -> None:
    """A flipped bit can make the stream longer than the voxels."""
    head = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 128 128 64\nencoding: gzip\n\n"
    packed = bytearray(gzip.compress(bytes(128 * 128 * 64 + 300)))
    packed[-8] ^= 1
    (voxcone.folder / "v.nrrd").write_bytes(head + packed)
    cut = {"normal": 2, "index": 0, "first": [0, 0], "count": [8, 8], "step": 1}
    with viewing(voxcone.folder, "v.nrrd") as viewer:
        for _ in range(2):
            assert "damaged" in viewer.post("section", **cut)[1]["error"]


@pytest.mark.parametrize(
    ("units", "voxel", "unit"),
    [('"um" "cm" "mm"', [0.002, 30, 4], "mm"), ('"pixel" "pixel" "pixel"', [2, 3, 4], "pixel")],
)
def test_each_axis_has_its_unit(
    voxcone: Program, units: str, voxel: list[float], unit: str
) -> None:
    head = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\nspacings: 2 3 4\n"
    (voxcone.folder / "v.nrrd").write_text(f"{head}units: {units}\n\n12345678")
    with viewing(voxcone.folder, "v.nrrd") as viewer:
        values = viewer.values()
    assert values["voxel-size"]["numbers"] == pytest.approx(voxel)
    assert values["length-unit"]["text"] == unit


def test_a_volume_beside_the_views_is_not_one_of_them(voxcone: Program, scan: Path) -> None:
    before = voxcone.volume(scan.parent)
    for name in "view_0024.nrrd", "view_0025.nii":
        write_itk(scan.parent / name, VALUES.astype("u2"))
    after = voxcone.volume(scan.parent)
    assert np.array_equal(after.data, before.data)
    assert after.warnings == before.warnings
