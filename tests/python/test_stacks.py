"""Lists of scans, which become one volume."""

import numpy as np
import pytest

import voxcone

GEOMETRY = {"beam": "parallel", "arc": 180, "input_kind": "attenuation"}
BALLS = ((5, -3, 1, 3), (-6, 2, 8, 2.5), (1, 7, 6.5, 2), (-3, -6, 15, 3))  # x, y, z and radius


def views_at(height, center=15.5):
    """Chords through balls of 1 / pixel, in 16 rows of 32 columns."""
    angles = np.radians(np.arange(40) * 4.5)[:, None, None]
    u, v = np.arange(32) - center, height + 7.5 - np.arange(16)[:, None]
    views = np.zeros((40, 16, 32), np.float32)
    for x, y, z, radius in BALLS:
        across = u - x * np.cos(angles) - y * np.sin(angles)
        views += 2 * np.sqrt(np.maximum(radius**2 - across**2 - (v - z) ** 2, 0))
    return views


def test_arrays_and_paths_with_options_of_their_own(tmp_path):
    np.save(tmp_path / "top.npy", views_at(10, center=17))
    scans = [views_at(2), (tmp_path / "top.npy", {"center": 17, "tilt": 0})]
    with voxcone.Plan(scans, **GEOMETRY) as plan:
        volume = plan.reconstruct()
        assert plan.values["heights"] == pytest.approx((0, 8), abs=0.2)
        z = plan.values["offset"][2] + 2 + np.arange(len(volume)) - (len(volume) - 1) / 2
        for ball in BALLS:
            at = np.argmin(np.abs(z - ball[2])), round(ball[1] + 15.5), round(ball[0] + 15.5)
            assert volume[at] == pytest.approx(1, abs=0.1)
        assert np.array_equal(plan.reconstruct(), volume)
        with pytest.raises(ValueError, match="no other views"):
            plan.reconstruct(views_at(2))


def test_heights_as_numbers():
    scans = views_at(2), views_at(10)
    assert voxcone.info(scans, heights=np.array([0, -8]), **GEOMETRY)["shape"] == (24, 32, 32)
    with pytest.raises(ValueError, match="scan 2: "):
        voxcone.info([scans[0], (scans[1], {"center": 99})], **GEOMETRY)
    with pytest.raises(ValueError, match="cannot be live or projected"):
        voxcone.Projector(views=40, rows=16, columns=32, beam="parallel", arc=180, heights=0)
