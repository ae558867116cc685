"""Projection, backprojection and FDK as differentiable functions of PyTorch tensors.

Each takes its geometry from a `voxcone.Projector`. Axes before the last three are a batch. They
compute in float32 on the tensor's device and current stream, and return its floating type.
"""

import os
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch

from ._arrays import borrow
from ._projector import Projector
from ._reconstruct import Plan

__all__ = ["adjoint", "fdk", "forward"]

# A function of an array and `out`, and the shape of what it gives.
_Map = tuple[Callable[[Any, Any], Any], tuple[int, ...]]

_plans: WeakKeyDictionary[Projector, dict[object, Plan]] = WeakKeyDictionary()


class _Linear(torch.autograd.Function):
    """A linear map, whose gradient is its adjoint, and so on to any order."""

    @staticmethod
    def forward(context: Any, tensor: Any, there: _Map, back: _Map) -> Any:
        context.maps = back, there
        (function, shape), (_, own) = there, back
        result = tensor.new_empty((*tensor.shape[:-3], *shape), dtype=torch.float32)
        sources, targets = tensor.detach().reshape(-1, *own), result.detach().view(-1, *shape)
        for source, target in zip(sources, targets, strict=True):
            function(source.float().contiguous(), target)
        return result.to(tensor.dtype) if tensor.is_floating_point() else result

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return _Linear.apply(gradient, *context.maps), None, None


def _check(tensor: torch.Tensor, what: str, shape: tuple[int, ...]) -> None:
    if not isinstance(tensor, torch.Tensor) or tensor.is_complex():
        raise TypeError(f"{what} must be a real tensor")
    if tuple(tensor.shape[-3:]) != shape:
        raise ValueError(f"{what}: the shape is {tuple(tensor.shape)}, but must end with {shape}")


def _maps(projector: Projector) -> tuple[_Map, _Map]:
    return (projector.forward, projector.views_shape), (projector.adjoint, projector.volume_shape)


def forward(volume: torch.Tensor, projector: Projector) -> torch.Tensor:
    """Line integrals [..., view, row, column] of volumes [..., z, y, x]."""
    _check(volume, "volume", projector.volume_shape)
    return _Linear.apply(volume, *_maps(projector))


def adjoint(views: torch.Tensor, projector: Projector) -> torch.Tensor:
    """The adjoint of `forward`."""
    _check(views, "views", projector.views_shape)
    return _Linear.apply(views, *reversed(_maps(projector)))


def fdk(
    views: torch.Tensor,
    projector: Projector,
    *,
    filter: str | None = None,
    cutoff: float | None = None,
) -> torch.Tensor:
    """FDK of line integrals. Its plan is kept for as long as the projector lives."""
    _check(views, "views", projector.views_shape)
    plans, key = _plans.setdefault(projector, {}), (os.getpid(), views.device, filter, cutoff)
    if key not in plans:
        placement = borrow(views.new_empty(1), "views").placement
        own = {"filter": filter, "cutoff": cutoff, "input_kind": "attenuation"}
        options = {
            **placement,
            **projector.options,
            **{k: v for k, v in own.items() if v is not None},
        }
        # A plan keeps the views that it was made with; these are never touched, so take no memory.
        plans[key] = Plan(np.zeros(projector.views_shape, np.float32), **options)
    plan = plans[key]
    return _Linear.apply(
        views, (plan.reconstruct, plan.volume_shape), (plan.adjoint, projector.views_shape)
    )
