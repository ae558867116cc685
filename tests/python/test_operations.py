"""The array operations, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import ndimage

import voxcone
from support import difference, noise

IMAGE = noise((20, 30))


def test_fft():
    spectrum = voxcone.fft(IMAGE.T, rank=2)
    assert spectrum.dtype == np.complex64
    assert np.allclose(spectrum, np.fft.rfft2(IMAGE.T), atol=1e-3)
    assert difference(voxcone.fft(spectrum, rank=2, inverse=True, real=20), IMAGE.T) < 1e-5
    assert np.allclose(voxcone.fft(np.arange(9)), np.fft.rfft(np.arange(9)))


def test_blur_in_place():
    image = IMAGE.copy()
    assert voxcone.blur(image, image, sigma=2) is image
    assert difference(image, ndimage.gaussian_filter(IMAGE, 2, mode="nearest")) < 0.001
    assert np.allclose(voxcone.blur(np.broadcast_to(3.0, (500, 500)), sigma=2), 3, rtol=1e-4)


def test_resample():
    found = voxcone.resample(IMAGE, matrix=[[0, 1, 0], [1, 0, 0]], size=(20, 30))
    assert np.allclose(found, IMAGE.T)


def test_batchnorm():
    gamma = np.arange(30)
    found, mean, variance = voxcone.batchnorm(IMAGE, gamma=gamma, beta=2, statistics=True)
    assert difference(mean, IMAGE.mean(0)) < 1e-5
    assert difference(variance, IMAGE.var(0)) < 1e-5
    assert difference(found, gamma * (IMAGE - IMAGE.mean(0)) / IMAGE.std(0) + 2) < 1e-4


def test_a_wrong_output_is_refused():
    with pytest.raises(ValueError, match="output"):
        voxcone.blur(IMAGE, np.empty((3, 3), np.float32))
