"""What release 0.2 was the first to store. The scan is that of test_samples.py."""

import os
import shutil
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest

from measure import difference
from program import Program
from projector import Array
from test_samples import CHANGED, GRID, STORED, check, read_back, resume_changed
from volume_readers import READERS

FINISHED = 1798795993061344000  # ns: the time of the batch's volume, which its receipt holds
OPTIONS = {"precision": "exact", "backend": "cpu", **GRID}


@pytest.fixture
def voxcone(tmp_path: Path) -> Program:
    folder = shutil.copytree(STORED / "0.2", tmp_path / "stored")
    for name in ("views.npy", "angles.txt"):
        os.utime(folder / name, ns=(CHANGED, CHANGED))
    return Program(folder)


@pytest.mark.parametrize("ending", ["h5", "zarr"])
def test_a_compressed_volume_resumes(voxcone: Program, ending: str) -> None:
    def read(path: Path) -> Array:
        return READERS[f"out.{ending}"](path).data

    resume_changed(voxcone, f"compressed.{ending}", read, compression="fast")


@pytest.mark.parametrize("output", ["out.nii", "out.nii.gz"])
def test_nifti_resumes(voxcone: Program, output: str) -> None:
    resume_changed(voxcone, output, lambda path: nibabel.load(path).get_fdata().T)


def test_dicom_resumes(voxcone: Program) -> None:
    options = {"resume": True, "output_range": (-0.05, 0.25), **OPTIONS}
    outcome = voxcone.reconstruct("by-hand.ini", "interrupted/out.dcm", **options).succeeded()
    assert outcome.report["resumed-slices"] == 3
    images = [pydicom.dcmread(p) for p in sorted(voxcone.folder.glob("interrupted/out.dcm/*"))]
    assert len({image.SeriesInstanceUID for image in images}) == 1
    found = np.array([i.pixel_array * i.RescaleSlope + i.RescaleIntercept for i in images])
    expected = np.load(voxcone.folder / "volumes/out.npy")
    assert np.abs(found - expected).max() < images[0].RescaleSlope


def test_a_run_with_a_checkpoint_resumes(voxcone: Program) -> None:
    """Another release may solve the slab anew."""
    options = {"method": "sirt", "iterations": 5, **OPTIONS}
    path = "interrupted/solved.npy"
    voxcone.reconstruct("by-hand.ini", path, resume=True, **options).succeeded()
    unbroken = voxcone.volume("by-hand.ini", **options).data
    assert difference(np.load(voxcone.folder / path), unbroken) < 1e-5


def test_a_batch_keeps_its_volume(voxcone: Program) -> None:
    volume = voxcone.folder / "batch/by-hand.npy"
    os.utime(volume, ns=(FINISHED, FINISHED))
    outcome = voxcone.run("batch", "by-hand.ini", "-o", "batch/{name}.npy", **OPTIONS).succeeded()
    assert [scan["outcome"] for scan in outcome.report["scans"]] == ["kept"]
    check(np.load(volume), np.load(voxcone.folder / "views.npy"))


def test_a_compressed_volume_is_read_back(voxcone: Program) -> None:
    read_back(voxcone, "compressed.h5")
