"""Plain FDK in float64, for an even full turn on an upright detector."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.ndimage import map_coordinates

from measure import ROUNDING, Volume, blur, difference
from projector import Array, Geometry, frame

# Each is a function of the frequency as a fraction of the cutoff.
WINDOWS: dict[str, Callable[[Array], Array]] = {
    "ram-lak": np.ones_like,
    "shepp-logan": lambda f: np.sinc(f / 2),
    "cosine": lambda f: np.cos(np.pi * f / 2),
    "hamming": lambda f: 0.54 + 0.46 * np.cos(np.pi * f),
    "hann": lambda f: 0.5 + 0.5 * np.cos(np.pi * f),
}


@cache
def ramp_response(length: int, window: str) -> Array:
    """The spectrum of the band-limited ramp's samples, times a window."""
    lag = np.abs(np.fft.fftfreq(length, 1 / length)).round()
    kernel = np.where(lag % 2 == 1, -1 / (np.pi * np.maximum(lag, 1)) ** 2, 0.0)
    kernel[0] = 0.25
    return np.asarray(np.fft.rfft(kernel).real * WINDOWS[window](2 * np.fft.rfftfreq(length)))


def ramp_filter(view: Array, spacing: float, window: str) -> Array:
    """Convolves rows, continued by their edge values, with the ramp."""
    columns = view.shape[1]
    length = 4 * columns
    before = (length - columns) // 2
    padded = np.pad(view, ((0, 0), (before, length - columns - before)), "edge")
    filtered = np.fft.irfft(np.fft.rfft(padded) * ramp_response(length, window), length)
    return np.asarray(filtered[:, before : before + columns] / spacing)


def reference(views: Array, geometry: Geometry, like: Volume, window: str = "ram-lak") -> Volume:
    """Reconstructs the same voxels as another volume has."""
    assert geometry.tilt == 0
    sod, sdd, (column_pitch, row_pitch) = geometry.sod, geometry.sdd, geometry.pitch
    across, along = geometry.pixels()
    cosine = sdd / np.sqrt(sdd**2 + across**2 + along**2)
    z, y, x = np.meshgrid(*like.axes[::-1], indexing="ij")
    total = np.zeros(x.shape)
    for index in np.flatnonzero(views.any(axis=(1, 2))):
        filtered = ramp_filter(views[index] * cosine, column_pitch * sod / sdd, window)
        right, ray, _ = frame(geometry.angles[index])
        depth = sod + x * ray[0] + y * ray[1]
        column = geometry.center + (x * right[0] + y * right[1]) * sdd / depth / column_pitch
        row = geometry.center_row - z * sdd / depth / row_pitch
        seen = map_coordinates(filtered, (row, column), order=1, mode="nearest")
        total += seen * (sod / depth) ** 2
    return replace(like, data=total * np.pi / len(views))


def check_against_reference(found: Volume, expected: Volume, radius: float = 22.0) -> None:
    """Applies the tolerance of the volume's precision, within a radius that every view sees."""
    inside = found.radius() < radius
    if found.report["precision"] == "exact":
        assert difference(found.data, expected.data, inside) < ROUNDING
    else:
        assert difference(blur(found.data), blur(expected.data), inside) < 1e-3
