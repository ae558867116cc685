"""Arrays on a GPU are read after the work queued before a call, and are ready for the next."""

import numpy as np
import pytest

import voxcone
from support import DETECTOR, GEOMETRY, difference

CYCLES = 400_000_000  # far longer than a call takes to reach its first kernel
SPIN = """extern "C" __global__ void spin(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}"""


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.type = torch.Tensor
        self.upload = lambda array: torch.tensor(array).cuda()
        self.download = lambda tensor: tensor.cpu().numpy()
        self.synchronize = torch.cuda.synchronize
        self.stall = lambda: torch.cuda._sleep(CYCLES)

    def stream(self, own):
        cuda = self.module.cuda
        return cuda.stream(cuda.Stream() if own else cuda.default_stream())


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.type, self.upload, self.download = cupy.ndarray, cupy.asarray, cupy.asnumpy
        self.synchronize = cupy.cuda.runtime.deviceSynchronize
        spin = cupy.RawKernel(SPIN, "spin")
        self.stall = lambda: spin((1,), (1,), (np.int64(CYCLES),))

    def stream(self, own):
        return self.module.cuda.Stream(non_blocking=True) if own else self.module.cuda.Stream.null


@pytest.fixture(params=[Torch, CuPy])
def kind(request, gpu):
    return request.param()


def function_of(name, views):
    if name == "plan":
        return voxcone.Plan(views, backend="cuda", **GEOMETRY).reconstruct
    if name == "projector":
        projector = voxcone.Projector(backend="cuda", **DETECTOR)
        return lambda x: projector.forward(projector.adjoint(x))
    if name == "blur":
        return lambda x: voxcone.blur(x, sigma=2)
    return lambda x: voxcone.reconstruct(x, **GEOMETRY)


@pytest.mark.parametrize("own", [False, True], ids=["default-stream", "own-stream"])
@pytest.mark.parametrize("name", ["reconstruct", "plan", "projector", "blur"])
def test_stream_order(kind, views, name, own):
    function = function_of(name, views)
    wanted, ready = function(views), kind.upload(views)
    with kind.stream(own):
        late = ready * 0
        late += late
        function(late) * 2  # loading code and taking memory would synchronise by accident
        kind.synchronize()
        kind.stall()
        late += ready
        found = function(late)
        late *= 0
        assert isinstance(found, kind.type)
        assert difference(kind.download(found * 2), 2 * wanted) < 5e-3


def test_from_a_device_into_a_host_array(kind, views, volume):
    out, ready = np.zeros_like(volume), kind.upload(views)
    with kind.stream(True):
        late = ready * 0
        kind.synchronize()
        kind.stall()
        late += ready
        voxcone.reconstruct(late, out=out, **GEOMETRY)
    assert difference(out, volume) < 5e-3


def test_cupy_layouts(gpu, views, volume):
    cupy = pytest.importorskip("cupy")
    backwards = cupy.asarray(views[:, ::-1].copy())[:, ::-1]
    for given in (backwards, cupy.asfortranarray(backwards), backwards.astype("f2")):
        assert difference(voxcone.reconstruct(given, **GEOMETRY).get(), volume) < 5e-3
    with pytest.raises(ValueError, match=r"back ?end"):
        voxcone.reconstruct(backwards, backend="cpu", **GEOMETRY)
