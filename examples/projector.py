"""A method of one's own, from the projector and its adjoint: non-negative SIRT from 20 views."""

import numpy as np

import voxcone

scan = voxcone.simulate(columns=40, views=20)
projector = voxcone.Projector(columns=40, rows=40, **scan.options)

lengths = projector.forward(np.ones(projector.volume_shape)).clip(1e-6)
weights = projector.adjoint(np.ones(projector.views_shape)).clip(1e-6)
volume = np.zeros(projector.volume_shape, np.float32)
for _ in range(40):
    residual = scan.views - projector.forward(volume)
    volume = (volume + projector.adjoint(residual / lengths) / weights).clip(0)

fdk = voxcone.reconstruct(scan.views, **scan.options)
errors = [np.linalg.norm(v - scan.truth) / np.linalg.norm(scan.truth) for v in (volume, fdk)]
print(f"error {errors[0]:.1%}, where FDK has {errors[1]:.1%}")
assert errors[0] < errors[1]
