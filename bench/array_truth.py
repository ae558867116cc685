"""Data for the array benchmarks, and float64 truths for samples of the results."""

import importlib
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Data = NDArray[Any]

FFT_LENGTH = 131072
BATCH_SHAPE = (128, 1024, 28, 28)
EPSILON = 1e-6
FFT_LIMIT, BLUR_LIMIT, BATCHNORM_LIMIT = 1e-13, 5e-3, 1e-5


def relative_error(result: Data, truth: Data) -> float:
    return float(np.linalg.norm(result - truth) / np.linalg.norm(truth))


def noise(*shape: int) -> Data:
    """Its mean is 0, so that a blur of it is not mostly a constant."""
    values = np.random.default_rng(1).random(shape, np.float32)
    values -= 0.5
    return values


@cache
def image(side: int) -> Data:
    return noise(side, side)


def lines(count: int) -> Data:
    """The rows, columns or signals that are checked: both ends, and some between."""
    return np.asarray(np.unique(np.linspace(0, count - 1, 24).astype(int)))


def signals(batch: int) -> Data:
    i = np.arange(FFT_LENGTH)
    return np.asarray((i + i % 3 - i % 7) + 1j * np.arange(batch)[:, None])


def fft_error(sample: Data, source: Data, runs: int) -> float:
    """After `runs` transforms in place. Every four multiply a signal by its length squared."""
    if runs % 4 != 1:
        raise ValueError("the number of runs must be one more than a multiple of four")
    return relative_error(sample / float(FFT_LENGTH) ** (runs // 2), np.fft.fft(source))


@cache
def blurred(side: int, sigma: float) -> Data:
    """The image under a Gaussian with clamped edges, where the checked rows and columns cross."""
    offsets = np.arange(-int(7 * sigma) - 1, int(7 * sigma) + 2)
    taps = np.exp(-0.5 * (offsets / sigma) ** 2)
    taps /= taps.sum()
    rows = []
    for line in lines(side):
        rows.append(taps @ image(side)[np.clip(line + offsets, 0, side - 1)])
    columns = np.clip(lines(side)[:, None] + offsets, 0, side - 1)
    return np.asarray(np.array(rows)[:, columns] @ taps)


def blur_error(rows: Data, sigma: float) -> float:
    side = rows.shape[1]
    return relative_error(rows[:, lines(side)], blurred(side, sigma))


def rotation(side: int, degrees: float) -> Data:
    """About the middle, rounded to binary fractions so that all agree on the nearest pixel."""
    c, s, middle = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), (side - 1) / 2
    matrix = np.array([c, -s, middle * (1 - c + s), s, c, middle * (1 - c - s)])
    return np.asarray(np.round(matrix * 2**20) / 2**20)


def resample_error(rows: Data, matrix: Data, linear: bool) -> float:
    side = rows.shape[1]
    x, y = np.meshgrid(np.arange(side), lines(side))
    places = [matrix[3] * x + matrix[4] * y + matrix[5], matrix[0] * x + matrix[1] * y + matrix[2]]
    truth = importlib.import_module("scipy.ndimage").map_coordinates(
        image(side), places, np.float64, order=int(linear), mode="nearest"
    )
    return relative_error(rows, truth)


def batchnorm_error(result: Data, source: Data) -> float:
    channels = lines(source.shape[1])
    x = source[:, channels].astype(np.float64)
    truth = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + EPSILON)
    return relative_error(result.reshape(source.shape)[:, channels], truth)
