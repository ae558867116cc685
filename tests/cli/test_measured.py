"""Two measured scans, against slices from an independent float64 reconstruction."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.ndimage import binary_erosion, gaussian_filter

from measure import difference
from program import Program

DATA = os.environ.get("VOXCONE_TEST_DATA")

# Relative L2 of the worst slice, after a blur of one voxel. They measure 0.0092, 0.046 and 0.0011.
LIMITS = {
    "cone-cylinder": {"exact": 0.012, "fast": 0.055},
    "cone-bones": {"exact": 0.002, "fast": 0.002},
}


@pytest.mark.skipif(not DATA, reason="VOXCONE_TEST_DATA is not set")
@pytest.mark.parametrize(
    ("name", "side", "spacing"), [("cone-cylinder", 175, 14), ("cone-bones", 150, 10)]
)
def test_measured_scan(
    voxcone: Program, precision: str, name: str, side: int, spacing: int
) -> None:
    data = Path(str(DATA)).resolve()
    box = {"size": (side, side, 3), "voxel_size": (0.5, 0.5, spacing), "precision": precision}
    volume = voxcone.volume(data / name / "scan.ini", **box)
    expected = tifffile.imread(data / "expected" / f"{name}.tif")
    # The expected slices have no mask, so keep the blur clear of its edge.
    inside = binary_erosion(volume.data.any(axis=0), iterations=3)
    assert inside.mean() > 0.65
    blurred = [gaussian_filter(slices, (0, 1, 1)) for slices in (volume.data, expected)]
    errors = [difference(blurred[0][[z]], blurred[1][[z]], inside) for z in range(3)]
    assert max(errors) < LIMITS[name][precision], errors


@pytest.mark.skipif(not DATA, reason="VOXCONE_TEST_DATA is not set")
def test_tv_from_every_sixth_view_is_closer_than_fdk(voxcone: Program) -> None:
    scan = Path(str(DATA)).resolve() / "cone-cylinder"
    few = voxcone.folder / "few"
    few.mkdir()
    (few / "scan.ini").write_text((scan / "scan.ini").read_text())
    for view in range(0, len(list(scan.glob("*.png"))), 6):
        (few / f"Projection{view // 6}.png").symlink_to(scan / f"Projection{view}.png")
    box = {"bin": 3, "size": (58, 58, 2)}
    full = voxcone.volume(scan / "scan.ini", **box).data
    fdk = voxcone.volume(few / "scan.ini", **box).data
    tv = voxcone.volume(few / "scan.ini", method="tv", iterations=30, **box).data
    assert np.linalg.norm(tv - full) < np.linalg.norm(fdk - full)
