"""Folders as scanners write them, each for the scan SMALL unless it is told otherwise."""

from pathlib import Path

import numpy as np
import tifffile

from projector import Array, Geometry, frame
from samples import SMALL, WHITE, counts, views_of

Sections = dict[str, dict[str, object]]


def write_keys(path: Path, sections: Sections, changes: dict[str, object]) -> Path:
    """A change goes to the first section that has its key, or else to the first. None removes."""
    for key, value in changes.items():
        tables = list(sections.values())
        next((table for table in tables if key in table), tables[0])[key] = value
    lines = []
    for name, table in sections.items():
        lines += [f"[{name}]", *(f"{k}={v}" for k, v in table.items() if v is not None)]
    path.write_bytes("\r\n".join([*lines, ""]).encode("latin-1"))
    return path


def write_views(
    folder: Path, prefix: str, digits: int, first: int, geometry: Geometry, mirrored: bool = False
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(counts(views_of(geometry)), first):
        tifffile.imwrite(
            folder / f"{prefix}{index:0{digits}}.tif", image[:, ::-1] if mirrored else image
        )


def nikon(folder: Path, name: str = "part", geometry: Geometry = SMALL, **changes: object) -> Path:
    write_views(folder, f"{name}_", 4, 1, geometry, mirrored=True)
    keys = {
        "Name": name,
        "InputSeparator": "_",
        "InputFolderName": "",
        "SrcToObject": 200.0,
        "SrcToDetector": 400.0,
        "DetectorPixelsX": 32,
        "DetectorPixelsY": 20,
        "DetectorPixelSizeX": 3.0,
        "DetectorPixelSizeY": 3.0,
        "CentreOfRotationTop": 0.0,
        "CentreOfRotationBottom": 0.0,
        "WhiteLevel": float(WHITE),
        "CoefX1": 0.7,
        "CoefX2": 0.3,
        "Projections": 24,
        "InitialAngle": 0.0,
        "AngularStep": 15.0,
    }
    return write_keys(folder / f"{name}.xtekct", {"XTekCT": keys, "Xrays": {"Name": "x"}}, changes)


def skyscan(
    folder: Path, name: str = "part", geometry: Geometry = SMALL, **changes: object
) -> Path:
    write_views(folder, name, 8, 0, geometry)
    tifffile.imwrite(folder / f"{name}_arc.tif", np.zeros((4, 4), np.uint16))
    sections: Sections = {
        "Acquisition": {
            "Data Directory": "\\\\server.invalid\\résultats",
            "Filename Prefix": name,
            "Filename Index Length": 8,
            "Number Of Files": "   24",
            "Number of Rows": 20,
            "Number of Columns": 32,
            "Camera binning": "3x3",
            "Object to Source (mm)": 200.0,
            "Camera to Source (mm)": 400.0,
            "Image Pixel Size (um)": 1500.0,
            "Reference Intensity": WHITE,
            "Rotation Step (deg)": 15.0,
            "Use 360 Rotation": "YES",
            "Rotation Direction": "CC",
        },
        "System": {"Camera Pixel Size (um)": 1000.0},
        "Reconstruction": {"Postalignment": None, "Beam Hardening Correction (%)": 40},
        "File name convention": {"Filename Prefix": f"{name}_rec"},
    }
    return write_keys(folder / f"{name}.log", sections, changes)


def waygate(
    folder: Path, name: str = "part", geometry: Geometry = SMALL, **changes: object
) -> Path:
    write_views(folder, name, 5, 1, geometry)
    sections: Sections = {
        "Geometry": {"FDD": 400.0, "FOD": 200.0, "Magnification": 2.0, "VoxelSizeX": 1.5},
        "CalibValue": {"NumberImages": 18},
        "CT": {"NumberImages": 24, "RotationSector": 360.0},
        "Image": {"DimX": 32, "DimY": 20, "FreeRay": WHITE},
        "Detector": {"PixelsizeX": 3.0},
        "BHC_Values": {"BHC_Param": 8.0},
    }
    return write_keys(folder / f"{name}.pca", sections, {"cx": 15.5, "cy": 9.5, **changes})


def rx_solutions(
    folder: Path, name: str = "img_", geometry: Geometry = SMALL, height: float = 0.0
) -> Path:
    """`height` is that of the source above the origin of the scanner's frame."""
    write_views(folder / "Proj", name, 5, 0, geometry)
    width, tall = geometry.columns * geometry.pitch[0], geometry.rows * geometry.pitch[1]
    centre = np.array([-geometry.column_shift, 0, geometry.row_shift]) * geometry.pitch[0]
    centre[1] = geometry.sdd - geometry.sod
    edges = centre + np.array([[0, 0, 0], [0, 0, tall / 2], [width / 2, 0, 0]])
    lines = ["name;;source;;;Imager Center;;;Imager Top;;;Imager Right;;;", ";x;y;z" * 4]
    for index, angle in enumerate(geometry.angles):
        x, y, z = (np.vstack([[0, -geometry.sod, 0], edges]) @ frame(angle)).T
        cells = "".join(f"{n:.9f};" for n in np.stack([x, z + height, -y], axis=1).ravel())
        lines.append(f"G:\\Tomo\\Proj\\{name}{index:05}.tif;{cells}")
    (folder / "geom.csv").write_bytes("\r\n".join([*lines, ""]).encode("latin-1"))
    path = folder / "unireconstruction.xml"
    path.write_text(
        f"""<?xml version="1.0"?>
<unireconstruction version="1.1"><conebeam>
  <volume><voxelSize X="{geometry.pitch[0] / 2}"/></volume>
  <profile turns="1" images="{len(geometry.angles)}"/>
  <acquisitioninfo><geometry sdd="{geometry.sdd}" sod="{geometry.sod}"/></acquisitioninfo>
  <beam spectrum="0.7 0.3"/>
</conebeam></unireconstruction>
"""
    )
    return path


def write_metaimage(path: Path, views: Array, **changes: object) -> Path:
    """Views of SMALL's pitch, centred, whose rows grow along the axis as RTK's do."""
    count, rows, columns = views.shape
    data = path.with_suffix(".raw") if path.suffix == ".mhd" else None
    keys = {
        "NDims": 3,
        "BinaryDataByteOrderMSB": views.dtype.byteorder == ">",
        "Offset": f"{-1.5 * (columns - 1)} {-1.5 * (rows - 1)} 0",
        "ElementSpacing": "3 3 1",
        "DimSize": f"{columns} {rows} {count}",
        "ElementType": {"f4": "MET_FLOAT", "u2": "MET_USHORT"}[views.dtype.str[1:]],
        **changes,
    }
    keys["ElementDataFile"] = keys.pop("ElementDataFile", data.name if data else "LOCAL")
    header = "".join(f"{key} = {value}\n" for key, value in keys.items()).encode()
    path.write_bytes(header + (b"" if data else views.tobytes()))
    if data:
        data.write_bytes(views.tobytes())
    return path


def rtk(folder: Path, name: str = "part", geometry: Geometry = SMALL) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    write_metaimage(folder / f"{name}.mha", views_of(geometry)[:, ::-1].astype("<f4"))
    views = [f"<Projection><GantryAngle>{a}</GantryAngle></Projection>\n" for a in geometry.angles]
    path = folder / "geometry.xml"
    path.write_text(
        f"""<?xml version="1.0"?>
<!DOCTYPE RTKGEOMETRY>
<RTKThreeDCircularGeometry version="3">
<SourceToIsocenterDistance>{geometry.sod}</SourceToIsocenterDistance>
<SourceToDetectorDistance>{geometry.sdd}</SourceToDetectorDistance>
<ProjectionOffsetX>{-geometry.column_shift * geometry.pitch[0]}</ProjectionOffsetX>
{"".join(views)}</RTKThreeDCircularGeometry>
"""
    )
    return path
