"""Finds the axis of a noisy scan, and reconstructs it."""

import numpy as np

import voxcone

scan = voxcone.simulate(columns=96, views=180, center=49.3, noise=0.005, counts=True)
geometry = {name: scan.options[name] for name in ("sod", "sdd", "pixel_size", "white_level")}
angles = np.arange(180) * 2.0

found = voxcone.calibrate(scan.views, angles, **geometry)
volume = voxcone.reconstruct(scan.views, angles, center=found["center"], **geometry)

inside = scan.truth > 0
ratio = volume[inside].mean() / scan.truth[inside].mean()
print(f"center {found['center']:.2f}, volume {volume.shape}, {ratio:.1%} of the true mean")
assert abs(found["center"] - 49.3) < 0.25 and abs(ratio - 1) < 0.1
