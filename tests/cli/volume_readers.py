"""Reads each volume format back, with outside code wherever there is some."""

import configparser
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tifffile
import zarr

from projector import Array


@dataclass(frozen=True)
class Stored:
    """Voxels, [z][y][x], and what the file says of them. Lengths are in x, y, z order."""

    data: Array
    voxel: Array
    origin: Array
    record: dict[str, Any]


def record_in(lines: Iterable[tuple[str, object]]) -> dict[str, Any]:
    return {
        key.removeprefix("voxcone_"): json.loads(value) if isinstance(value, str) else value
        for key, value in lines
        if key.startswith("voxcone_")
    }


def read_tiff(path: Path) -> Stored:
    with tifffile.TiffFile(path) as tiff:
        about, page = tiff.imagej_metadata, tiff.pages[0]
        assert about["unit"] == "mm"
        across = [page.tags[tag].value for tag in ("XResolution", "YResolution")]
        voxel = np.array([*(length / pixels for pixels, length in across), about["spacing"]])
        origin = -voxel * [about[f"{axis}origin"] for axis in "xyz"]
        data = tiff.asarray().reshape(-1, *page.shape)
    return Stored(data, voxel, origin, record_in(about.items()))


def read_slices(folder: Path) -> Stored:
    slices = [read_tiff(path) for path in sorted(folder.iterdir())]
    heights = [one.origin[2] for one in slices]
    assert np.allclose(np.diff(heights), slices[0].voxel[2])
    return replace(slices[0], data=np.concatenate([one.data for one in slices]))


def read_itk(path: Path) -> Stored:
    import SimpleITK  # which only the environment of `make test` has

    image = SimpleITK.ReadImage(str(path))
    assert image.GetDirection() == tuple(np.eye(3).flat)
    record = record_in((key, image.GetMetaData(key)) for key in image.GetMetaDataKeys())
    places = np.array(image.GetSpacing()), np.array(image.GetOrigin())
    return Stored(SimpleITK.GetArrayFromImage(image), *places, record)


def read_hdf5(path: Path) -> Stored:
    with h5py.File(path) as file:
        about = file["volume"].attrs
        assert np.allclose(about["element_size_um"], 1000 * about["voxel_size"])
        places = about["voxel_size"][::-1], about["origin"][::-1]
        return Stored(file["volume"][...], *places, json.loads(about["voxcone"]))


def read_pyramid(path: Path) -> list[Stored]:
    group = zarr.open_group(str(path), mode="r")
    (image,) = group.attrs["multiscales"]
    assert image["version"] == "0.4"
    assert image["axes"] == [{"name": n, "type": "space", "unit": "millimeter"} for n in "zyx"]
    levels = []
    for level in image["datasets"]:
        scale, shift = level["coordinateTransformations"]
        assert (scale["type"], shift["type"]) == ("scale", "translation")
        places = np.array(scale["scale"][::-1]), np.array(shift["translation"][::-1])
        levels.append(Stored(group[level["path"]][...], *places, group.attrs["voxcone"]))
    return levels


def read_vgi(path: Path) -> Stored:
    """No library reads these, but less the lines in braces they are INI files."""
    about = configparser.ConfigParser(comment_prefixes=("{",), interpolation=None)
    about.read(path)
    file = about["file1"]
    kind = {"float": "f", "unsigned integer": "u", "signed integer": "i"}[file["Datatype"]]
    size = np.array(file["Size"].split(), int)
    dtype = f"<{kind}{int(file['BitsPerElement']) // 8}"
    data = np.fromfile(path.parent / file["Name"], dtype).reshape(size[::-1])
    ends = (data.min(), data.max()) if kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    assert np.array_equal(np.array(file["datarange"].split(), np.float32), ends)
    voxel, middle = (
        np.array(about["geometry"][key].split(), float) for key in ("resolution", "position")
    )
    origin = middle - (size - 1) / 2 * voxel
    return Stored(data, voxel, origin, record_in(about["description"].items()))


READERS: dict[str, Callable[[Path], Stored]] = {
    "out.tif": read_tiff,
    "out/": read_slices,
    "out.nrrd": read_itk,
    "out.mha": read_itk,
    "out.h5": read_hdf5,
    "out.zarr": lambda path: read_pyramid(path)[0],
    "out.vgi": read_vgi,
}
