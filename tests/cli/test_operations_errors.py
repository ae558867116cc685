"""What the array commands refuse. None of it may leave or change a file."""

import numpy as np
import pytest

from arrays import noise, operate, refuses
from program import Program

INPUTS = {
    "line": noise(12),
    "image": noise(6, 8),
    "bytes": noise(2, 6, 8, dtype=np.uint8),
    "words": noise(6, 8, dtype=np.uint16),
    "complex": noise(6, 8, dtype=np.complex64),
    "four": noise(2, 3, 5, 5),
    "empty": np.zeros((3, 0), np.float32),
    "scalar": np.array(1.0),
    "text": np.array(["a"]),
}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fft", "input is missing"),
        ("fft image.npy", "output is missing"),
        ("fft image.npy a.npy b.npy", "b.npy"),
        ("fft absent.npy a.npy", "does not exist"),
        ("fft empty.npy a.npy", "empty"),
        ("fft scalar.npy a.npy", "0 axes"),
        ("fft text.npy a.npy", "U1"),
        ("fft line.npy a.npy --rank 2", "rank"),
        ("fft complex.npy a.npy --real 14", "inverse"),
        ("fft complex.npy a.npy --inverse --real 20", "20"),
        ("fft image.npy a.npy --sigma 2", "does not apply"),
        ("fft image.npy a.npy --repeat 0", "repeat"),
        ("fft image.npy a.tif", "end it with .npy"),
        ("fft image.npy a.jpg", ".npy"),
        ("blur image.npy a.npy --sigma -1", "sigma"),
        ("blur image.npy a.npy --sigma nan", "sigma"),
        ("blur image.npy a.npy --sigma inf", "sigma"),
        ("blur image.npy a.npy --order 3", "order"),
        ("blur image.npy a.npy --order 1", "axis"),
        ("blur image.npy a.npy --order 1 --axis 2", "axis"),
        ("blur complex.npy a.npy", "complex"),
        ("blur four.npy a.npy", "axes"),
        ("blur image.npy a.png", "end it with .tif or .npy"),
        ("blur image.npy a.bmp", "float32"),
        ("blur words.npy a.bmp", "uint16"),
        ("blur words.npy a.png --order 1 --axis 0", "float32"),
        ("blur bytes.npy a.png", "[2][6][8]"),
        ("blur line.npy a.tif", "end it with .npy"),
        ("blur image.npy line.npy", "--force"),
        ("blur image.npy ./image.npy --force", "is the input"),
        ("resample line.npy a.npy", "ax"),
        ("resample complex.npy a.npy", "complex"),
        ("resample image.npy a.npy --matrix 1,0,0", "matrix"),
        ("resample image.npy a.npy --size 0,4", "size"),
        ("batchnorm complex.npy a.npy", "complex"),
        ("batchnorm image.npy a.npy --epsilon -1", "epsilon"),
        ("batchnorm image.npy a.npy --gamma nan", "gamma"),
        ("batchnorm image.npy a.npy --gamma line.npy", "gamma"),
        ("batchnorm image.npy a.npy --beta absent.npy", "does not exist"),
        ("batchnorm bytes.npy image.npy --gamma image.npy --force", "is the input"),
        ("batchnorm image.npy a.npy --mean ./a.npy", "both"),
        ("batchnorm image.npy a.npy --mean m.npy --variance line.npy", "--force"),
        ("batchnorm image.npy a.png --mean m.npy", "float32"),
    ],
)
def test_refused(voxcone: Program, line: str, cause: str) -> None:
    for name, array in INPUTS.items():
        np.save(voxcone.folder / name, array)
    refuses(voxcone, line, cause)


def test_output_in_a_missing_folder(voxcone: Program) -> None:
    np.save(voxcone.folder / "in.npy", noise(5))
    operate(voxcone, "blur", "in.npy", "absent/a.npy").failed("folder", codes=(1,))
