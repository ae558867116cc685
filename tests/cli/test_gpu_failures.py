"""A GPU that cannot be used: the program says why, and uses the CPU unless it was told not to."""

from pathlib import Path

import numpy as np
import pytest

from measure import difference
from program import SIMULATOR, Program
from projector import Geometry, turn
from samples import views_of

pytestmark = pytest.mark.usefixtures("simulator")

# The simulator's setting, its value, what the message must say, and whether a GPU is there.
FAULTS = {
    "no-driver": ("HIDE", "libcuda.so", ["no NVIDIA driver", "libcuda.so.1"], False),
    "no-device": ("NO_DEVICE", "1", ["no CUDA-capable device"], False),
    "old-driver": ("DRIVER_VERSION", "11040", ["driver is too old", "CUDA 11.4"], True),
    "no-fft": ("HIDE", "libcufft.so", ["libcufft.so", "cannot be opened"], True),
    "architecture": ("ARCHITECTURE", "35", ["sm_35", "this build has code for sm_"], True),
    "memory": ("MEMORY", "8192", ["of device memory", "`roi`"], True),
}


@pytest.fixture(params=FAULTS)
def fault(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> str:
    name, value, _, _ = FAULTS[request.param]
    monkeypatch.setenv(f"VOXCONE_SIM_{name}", value)
    if name == "HIDE":
        monkeypatch.setenv("LD_AUDIT", str(SIMULATOR / "libhide.so"))
    return str(request.param)


def test_a_healthy_gpu_is_chosen(voxcone: Program, scan: Path) -> None:
    gpu = voxcone.volume(scan, backend="auto", precision="exact")
    cpu = voxcone.volume(scan, backend="cpu", precision="exact")
    assert (gpu.report["backend"], gpu.report["device"]) == ("cuda", "Simulated GPU")
    assert not gpu.warnings
    assert np.linalg.norm(gpu.data - cpu.data) < 2e-5 * np.linalg.norm(cpu.data)


@pytest.mark.parametrize("refusal", [2, 304, 801])  # out of memory, the system's, not supported
@pytest.mark.parametrize("options", [{"executor": "capture"}, {"method": "cgls", "iterations": 2}])
def test_memory_need_not_be_pinned(
    voxcone: Program,
    scan: Path,
    monkeypatch: pytest.MonkeyPatch,
    refusal: int,
    options: dict[str, object],
) -> None:
    pinned = voxcone.volume(scan, backend="cuda", **options)
    assert pinned.report["graph-instantiations"] and "unpinned-memory" not in pinned.report
    monkeypatch.setenv("VOXCONE_SIM_NO_PINNING", str(refusal))
    found = voxcone.volume(scan, backend="auto", **options)
    assert found.report["backend"] == "cuda" and not found.warnings
    assert found.report["unpinned-memory"] and not found.report["graph-instantiations"]
    assert np.linalg.norm(found.data - pinned.data) <= 1e-5 * np.linalg.norm(pinned.data)


def test_a_named_back_end_is_an_error(voxcone: Program, scan: Path, fault: str) -> None:
    voxcone.refuses(scan, *FAULTS[fault][2], backend="cuda", codes=(1,))


def test_auto_says_why_and_uses_the_cpu(voxcone: Program, scan: Path, fault: str) -> None:
    _, _, causes, present = FAULTS[fault]
    volume = voxcone.volume(scan, backend="auto")
    assert volume.report["backend"] == "cpu"
    assert np.array_equal(volume.data, voxcone.volume(scan, backend="cpu").data)
    assert ("gpu-unusable" in volume.warnings) == present
    done = voxcone.plain("reconstruct", scan, "-o", "plain.npy", "--backend=auto")
    for cause in causes:
        assert cause in volume.report["no-gpu"]
        assert done.stderr.count(cause) == 1


def test_each_call_of_the_start_may_fail(
    voxcone: Program, scan: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    """These are made once in a process, up to the loading of the kernels."""
    for call in range(1, 200):
        monkeypatch.setenv("VOXCONE_SIM_FAIL_CALL", str(call))
        outcome = voxcone.refuses(scan, "uncorrectable ECC error", backend="cuda", codes=(1,))
        if "cannot load the kernels" in outcome.report["error"]:
            return
    pytest.fail("the kernels were never loaded")


def test_a_rocm_without_an_adapter_is_named(
    voxcone: Program, monkeypatch: pytest.MonkeyPatch
) -> None:
    if "built for HIP" not in voxcone.plain("devices").stdout:
        pytest.skip("the HIP back end was not built")
    (voxcone.folder / "libamdhip64.so.9").symlink_to(SIMULATOR / "libcuda.so.1")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(voxcone.folder), prepend=":")
    monkeypatch.setenv("VOXCONE_HIP_VERSION", "9")
    listed = " ".join(voxcone.plain("devices").stdout.split())
    assert "ROCm 9 was found (libamdhip64.so.9), but is not used" in listed


def test_an_iterative_job_that_outgrows_the_gpu(voxcone: Program) -> None:
    geometry = Geometry(columns=24, rows=48, angles=turn(4), pitch=(4.0, 2.0), sod=40, sdd=80)
    views, options = views_of(geometry), {"method": "mbir", "iterations": 1, "precision": "exact"}
    whole = voxcone.volume_of(views, geometry, backend="cpu", **options)
    found = voxcone.volume_of(views, geometry, backend="cuda", gpu_memory="500K", **options)
    assert found.report["vectors-kept"] == "host"
    assert difference(found.data, whole.data) < 1e-4
