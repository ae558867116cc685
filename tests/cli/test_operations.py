"""The four array operations against NumPy and SciPy."""

import subprocess

import numpy as np
import pytest
from scipy import ndimage

from arrays import apply, error, noise, operate
from program import BACKEND, PROGRAM, Program

FFT_LIMITS = {"complex64": 2e-6, "complex128": 1e-13}
BLUR_LIMITS = (0.005, 0.03, 0.06)
RAMP = np.arange(256 * 256, dtype=np.float32).reshape(256, 256)


def test_fft_example_and_command(voxcone: Program) -> None:
    i = np.arange(131072)
    signal = (i + i % 3 - i % 7).astype(np.complex128)
    path = voxcone.folder / "example.npy"
    subprocess.run([PROGRAM.with_name("example_fft"), path], check=True, capture_output=True)
    assert error(np.load(path), np.fft.fft(signal)) < 1e-13
    assert error(apply(voxcone, "fft", signal), np.fft.fft(signal)) < 1e-13


@pytest.mark.parametrize("dtype", FFT_LIMITS)
@pytest.mark.parametrize(
    ("shape", "rank"),
    [((1,), 1), ((2,), 1), ((1009,), 1), ((3, 2, 30), 1), ((2, 7, 12), 2), ((2, 5, 1, 9), 3)],
)
def test_fft(voxcone: Program, dtype: str, shape: tuple[int, ...], rank: int) -> None:
    axes, limit = tuple(range(-rank, 0)), FFT_LIMITS[dtype]
    x = noise(*shape, dtype=dtype)
    spectrum = apply(voxcone, "fft", x, rank=rank, verify=True)
    assert spectrum.dtype == dtype
    assert error(spectrum, np.fft.fftn(x.astype(complex), axes=axes)) < limit
    assert error(apply(voxcone, "fft", spectrum, rank=rank, inverse=True, verify=True), x) < limit

    half = apply(voxcone, "fft", x.real, rank=rank, verify=True)
    assert half.dtype == dtype
    assert error(half, np.fft.rfftn(x.real.astype(float), axes=axes)) < limit
    back = apply(voxcone, "fft", half, rank=rank, inverse=True, real=shape[-1], verify=True)
    assert back.dtype == x.real.dtype
    assert error(back, x.real) < limit


def test_fft_of_integers_and_inverse_of_reals(voxcone: Program) -> None:
    x = noise(3, 50, dtype=np.int16)
    assert error(apply(voxcone, "fft", x), np.fft.rfft(x)) < 1e-13
    assert error(apply(voxcone, "fft", x, inverse=True), np.fft.ifft(x)) < 1e-13


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("sigma", [1, 1.5, 3, 10, 30, 100])
def test_blur_against_scipy(voxcone: Program, sigma: float, order: int) -> None:
    x = noise(1501)
    for edge, mode in (("clamp", "nearest"), ("zero", "constant")):
        result = apply(voxcone, "blur", x, sigma=sigma, order=order, edge=edge, verify=True)
        truth = ndimage.gaussian_filter(x.astype(float), sigma, order, mode=mode, truncate=8)
        assert error(result, truth) < BLUR_LIMITS[order]


@pytest.mark.parametrize(
    ("shape", "sigma", "order", "axis"),
    [
        ((67, 131), 4, 0, 0),
        ((67, 131), 2, 1, 0),
        ((67, 131), 2, 2, -1),
        ((67, 131), 0.5, 0, 0),
        ((1, 40), 3, 0, 0),
        ((40, 2), 30, 0, 0),
        ((19, 33, 21), 2, 0, 0),
        ((19, 33, 21), 2, 1, 1),
    ],
)
def test_blur_of_several_axes(
    voxcone: Program, shape: tuple[int, ...], sigma: float, order: int, axis: int
) -> None:
    x, orders = noise(*shape), [0] * len(shape)
    orders[axis] = order
    result = apply(voxcone, "blur", x, sigma=sigma, order=order, axis=axis, verify=True)
    truth = ndimage.gaussian_filter(x.astype(float), sigma, orders, mode="nearest", truncate=8)
    assert result.dtype == np.float32
    assert error(result, truth) < BLUR_LIMITS[order]


@pytest.mark.parametrize(("shape", "dtype"), [((40, 51), "uint16"), ((40, 51, 4), "uint8")])
def test_blur_of_images(voxcone: Program, shape: tuple[int, ...], dtype: str) -> None:
    x = noise(*shape, dtype=dtype)
    sigmas = (2, 2, 0)[: len(shape)]
    result = apply(voxcone, "blur", x, sigma=2, verify=True)
    assert result.dtype == dtype
    assert error(result, ndimage.gaussian_filter(x.astype(float), sigmas, mode="nearest")) < 0.005
    floats = apply(
        voxcone, "blur", x.astype(np.float32), sigma=2, color="yes" if x.ndim == 3 else "no"
    )
    assert np.abs(result - floats).max() <= 0.5
    assert apply(voxcone, "blur", x, order=1, axis=0).dtype == np.float32


@pytest.mark.parametrize("sigma", [0, 0.3, 1, 100])
def test_blur_keeps_a_constant(voxcone: Program, sigma: float) -> None:
    x = np.full((33, 70), 1000, np.float32)
    assert error(apply(voxcone, "blur", x, sigma=sigma), x) < 1e-5


@pytest.mark.parametrize("shift", [0, 256, 300, -700])
def test_ramp_comes_back(voxcone: Program, shift: int) -> None:
    matrix = (1, 0, shift, 0, 1, 0)
    result = apply(voxcone, "resample", RAMP, matrix=matrix, interpolation="point", address="wrap")
    assert result.tobytes() == np.roll(RAMP, -shift, axis=1).tobytes()


@pytest.mark.parametrize("address", ["wrap", "clamp", "mirror", "border"])
@pytest.mark.parametrize("interpolation", ["point", "linear"])
def test_resample(voxcone: Program, address: str, interpolation: str, precision: str) -> None:
    x, matrix = noise(37, 53), (1.90137, -0.41321, -31.3071, 0.37713, 1.73391, -44.7193)
    options = {"address": address, "interpolation": interpolation, "precision": precision}
    result = apply(voxcone, "resample", x, matrix=matrix, size=(90, 71), verify=True, **options)

    # The edges are laid out first, since SciPy's own differ between its versions.
    mode = {"clamp": "edge", "mirror": "symmetric", "border": "constant"}.get(address, address)
    places = np.reshape(matrix, (2, 3)) @ [*np.mgrid[:71, :90][::-1].reshape(2, -1), [1] * 6390]
    wide, linear = np.pad(x.astype(float), 200, mode), interpolation == "linear"
    truth = ndimage.map_coordinates(wide, places[::-1] + 200, order=int(linear)).reshape(71, 90)
    limit = 5e-3 if precision == "fast" and BACKEND != "cpu" else 1e-5
    assert error(result, truth) <= (limit if linear else 0)


def test_resample_keeps_colours_apart(voxcone: Program) -> None:
    x = noise(9, 14, 3, dtype=np.uint8)
    result = apply(voxcone, "resample", x, matrix=(0, 1, 0, 1, 0, 0), size=(9, 14), verify=True)
    assert result.dtype == np.uint8
    assert np.array_equal(result, x.transpose(1, 0, 2))


@pytest.mark.parametrize("shape", [(1,), (7,), (1, 5), (2, 3), (128, 3, 5, 7), (1001, 33)])
def test_batchnorm(voxcone: Program, shape: tuple[int, ...]) -> None:
    x = noise(*shape) + np.float32(1000)
    files = {"mean": "mean.npy", "variance": "variance.npy"}
    result = apply(voxcone, "batchnorm", x, gamma=2, beta=-3, verify=True, **files)
    mean, variance = x.mean(axis=0, dtype=float), x.var(axis=0, dtype=float)
    assert result.dtype == np.float32
    assert error(result, 2 * (x.astype(float) - mean) / np.sqrt(variance + 1e-6) - 3) < 1e-5
    assert error(np.load(voxcone.folder / "mean.npy"), np.atleast_1d(mean)) < 2e-7
    np.testing.assert_allclose(np.load(voxcone.folder / "variance.npy"), variance, rtol=1e-4)


def test_batchnorm_with_a_factor_for_each_position(voxcone: Program) -> None:
    x, gamma, beta = noise(9, 4, 5, dtype=np.int16), noise(4, 5), noise(4, 5, dtype=float, seed=2)
    np.save(voxcone.folder / "gamma.npy", gamma)
    np.save(voxcone.folder / "1.npy", beta)
    options = {"gamma": "gamma.npy", "beta": "1.npy", "epsilon": 1e8}
    result = apply(voxcone, "batchnorm", x, verify=True, **options)
    assert error(result, gamma * (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e8) + beta) < 1e-5


@pytest.mark.parametrize("command", ["fft", "blur", "resample"])
def test_linearity(voxcone: Program, command: str) -> None:
    a, b = noise(23, 35), noise(23, 35, seed=2)
    options = {"matrix": (0.9, 0.1, 0.3, -0.1, 0.9, 0.7)} if command == "resample" else {}
    first, second, both = (apply(voxcone, command, x, **options) for x in (a, b, 2 * a - b))
    assert error(both, 2 * first - second) < 1e-5


@pytest.mark.parametrize("command", ["fft", "blur", "resample", "batchnorm"])
def test_verify_and_timing(voxcone: Program, command: str) -> None:
    np.save(voxcone.folder / "in.npy", noise(60, 50, dtype="c8" if command == "fft" else "f4"))
    options = {"verify": True, "timing": True, "repeat": 3}
    report = operate(voxcone, command, "in.npy", "a.npy", **options).succeeded().report
    assert 0 <= report["verify-error"] <= report["verify-limit"] <= 0.005
    assert (report["backend"], report["repeat"], report["output"]) == (BACKEND, 3, "a.npy")
    assert report["setup-seconds"] > 0
    assert (report["transfer-seconds"] > 0) == (BACKEND != "cpu")
    assert report["gpixels-per-second"] == pytest.approx(3000e-9 / report["kernel-seconds"])

    done = voxcone.plain(command, "in.npy", "b.npy", "--verify", "--timing", "--backend", BACKEND)
    for word in ("Set-up", "Transfer", "Kernel", "GPixel/s", "GB/s", "passed: error", "limit"):
        assert word in done.stdout
    assert (voxcone.folder / "a.npy").read_bytes() == (voxcone.folder / "b.npy").read_bytes()


def test_failed_verification_leaves_no_output(voxcone: Program) -> None:
    np.save(voxcone.folder / "in.npy", np.full(64, 1e38, np.float32))  # its sum overflows
    done = voxcone.plain("fft", "in.npy", "out.npy", "--verify", "--backend", BACKEND)
    assert (done.returncode, "FAILED" in done.stdout) == (1, True)
    assert [path.name for path in voxcone.files()] == ["in.npy"]
