"""Reconstructs views as a scanner delivers them."""

import numpy as np

import voxcone

scan = voxcone.simulate(columns=64, views=120, counts=True)

with voxcone.Live(columns=64, rows=64, dtype="uint16", **scan.options) as live:
    for index, view in enumerate(scan.views):
        live.push(index, view)
        if index % 40 == 39:
            error = np.linalg.norm(live.read() - scan.truth) / np.linalg.norm(scan.truth)
            print(f"{len(live.missing)} views to come, error {error:.1%}")
    volume = live.finish()

whole = voxcone.reconstruct(scan.views, **scan.options)
assert np.linalg.norm(volume - whole) < 0.01 * np.linalg.norm(whole)
