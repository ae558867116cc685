"""The files and the command line of `plastimatch fdk`."""

from pathlib import Path

import numpy as np

from scans import Floats, Scan


def write_scan(folder: Path, scan: Scan, views: Floats) -> None:
    """Writes each view as a PFM image, top row first, with a text file for its geometry."""
    folder.mkdir()
    header = f"Pf\n{scan.pixels} {scan.pixels}\n-1\n".encode()
    rays, rights, ups = scan.frames()
    for index, view in enumerate(views):
        ray, right, up = rays[index], rights[index], ups[index]
        image = folder / f"view{index:04}.pfm"
        image.write_bytes(header + view.astype("<f4").tobytes())
        # The 3 x 4 matrix takes a point to its column and row, counted from the central ray.
        matrix = ((*right, 0), (*-up, 0), (*ray / scan.sdd, scan.sod / scan.sdd))
        lines = ((scan.center, scan.center_row), *matrix, (scan.sod,), (scan.sdd,), ray)
        text = "".join(" ".join(f"{x:.9e}" for x in line) + "\n" for line in lines)
        image.with_suffix(".txt").write_text(text)


def command(folder: Path, output: Path, scan: Scan) -> list[str]:
    box = ["--dim", f"{scan.voxels} " * 3, "--volume-size", f"{scan.width} " * 3]
    return ["plastimatch", "fdk", "--input", str(folder), "--output", str(output), *box]


def read_volume(path: Path, scan: Scan) -> Floats:
    """Reads an uncompressed float32 MetaImage, whose voxels end the file."""
    count = scan.voxels**3
    voxels = np.fromfile(path, "<f4", count, offset=path.stat().st_size - 4 * count)
    return voxels.astype(np.float32).reshape((scan.voxels,) * 3)
