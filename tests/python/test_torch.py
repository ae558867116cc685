"""Tensors and gradients, on the CPU and on a GPU."""

import numpy as np
import pytest

import voxcone
from support import DETECTOR, GEOMETRY, SHAPE, difference, noise

torch = pytest.importorskip("torch")

import voxcone.torch  # noqa: E402

FUNCTIONS = [voxcone.torch.forward, voxcone.torch.adjoint, voxcone.torch.fdk]


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def tiny(device):
    return voxcone.Projector(
        np.arange(5) * 72.0,
        columns=5,
        rows=3,
        size=(4, 3, 2),
        sod=20,
        sdd=40,
        pixel_size=1,
        center=2.2,
        tilt=1,
        backend=device,
    )


def argument(function, projector, device, *batch):
    shape = projector.volume_shape if function is voxcone.torch.forward else projector.views_shape
    return torch.from_numpy(noise((*batch, *shape))).to(device)


def test_tensors_come_back_as_tensors(views, volume, device):
    given = torch.tensor(views).to(device)
    for tensor in (given, given.permute(2, 0, 1).contiguous().permute(1, 2, 0), given.double()):
        found = voxcone.reconstruct(tensor, **GEOMETRY)
        assert found.device == given.device
        assert difference(found.cpu().numpy(), volume) < 5e-3
    out = torch.zeros(SHAPE, device=device)
    angles = torch.tensor(GEOMETRY["angles"], device=device)
    assert voxcone.reconstruct(given.half(), out=out, **{**GEOMETRY, "angles": angles}) is out
    assert difference(out.cpu().numpy(), volume) < 5e-3
    spectrum = voxcone.fft(given)
    assert torch.allclose(spectrum, torch.fft.rfft(given), atol=1e-4)
    assert torch.allclose(voxcone.fft(spectrum.conj()), torch.fft.fft(spectrum.conj()), atol=1e-3)


def test_a_plan_shares_its_tensor(views, volume, device):
    tensor = torch.tensor(views).to(device)
    plan = voxcone.Plan(tensor, **GEOMETRY)
    tensor *= 2
    del tensor
    assert difference(plan.reconstruct().cpu().numpy(), 2 * volume) < 5e-3


@pytest.mark.parametrize("function", FUNCTIONS)
def test_gradients(function, device):
    projector = tiny(device)
    x = argument(function, projector, device).double().requires_grad_()
    # The maps are linear, so a long step is exact, and float32's rounding does not swamp it.
    limits = {"eps": 1.0, "atol": 1e-5, "rtol": 1e-3, "nondet_tol": 1e-5}
    assert torch.autograd.gradcheck(lambda x: function(x, projector), x, **limits)
    assert torch.autograd.gradgradcheck(
        lambda x: function(x, projector), x, fast_mode=True, **limits
    )


@pytest.mark.parametrize("function", FUNCTIONS)
def test_leading_axes_are_a_batch(function, device):
    projector = tiny(device)
    x = argument(function, projector, device, 2, 3).transpose(0, 1).requires_grad_()
    y = function(x, projector)
    assert y.shape[:2] == (3, 2)
    assert torch.allclose(y[2, 1], function(x[2, 1], projector), atol=1e-5)
    y[2, 1].sum().backward()
    assert x.grad[2, 1].any() and not x.grad[:2].any()
    with pytest.raises(ValueError, match="must end with"):
        function(x[..., 1:], projector)


def test_the_functions_are_the_library_s(views, device):
    projector = voxcone.Projector(**DETECTOR)
    wanted = voxcone.reconstruct(views, precision="exact", mask="none", filter="hann", **GEOMETRY)
    found = voxcone.torch.fdk(torch.tensor(views).to(device), projector, filter="hann")
    assert difference(found.cpu().numpy(), wanted) < 1e-4
    projected = voxcone.torch.forward(found, projector)
    assert difference(projected.cpu().numpy(), projector.forward(wanted)) < 1e-4
