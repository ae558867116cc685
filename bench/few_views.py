"""Job F: a noisy foam of 512³ voxels from 120 views, with 5000 photons, from host to host.

The methods `leap` and `mbirjax` are those peers, on a GPU. Each runs once, after a run to warm up.
"""

import argparse
import importlib
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import foams
import voxcone
from foams import Array
from peers import model_of

PHOTONS = 5000
Result = tuple[Array, object]  # the volume, and the iterations that it took


def ours(counts: Array, method: str, backend: str) -> Result:
    options = foams.options(counts.shape[-1], PHOTONS)
    with voxcone.Plan(counts, method=method, backend=backend, progress=False, **options) as plan:
        return plan.reconstruct(progress=False), plan.values.get("iterations_used", "")


def lines_of(counts: Array) -> Array:
    return np.asarray(-np.log(np.maximum(counts, 1, dtype=np.float32) / np.float32(PHOTONS)))


def leap(lines: Array, iterations: int = 50) -> Result:
    """Weighted least squares with TV. LEAP has no default for the weight."""
    torch, priors = map(importlib.import_module, ("torch", "leap_filter_sequence"))
    model = model_of(importlib.import_module("leapctype"))
    model.print_warnings = model.print_cost = False
    views, side = lines.shape[:2]
    sod, middle = foams.source_distance(side), (side - 1) / 2
    angles = np.linspace(0, 360, views, endpoint=False, dtype=np.float32)
    model.set_conebeam(views, side, side, 2.0, 2.0, middle, middle, angles, sod, 2 * sod)
    model.set_volume(side, side, side, 1.0, 1.0)
    data, volume = torch.from_numpy(lines).cuda(), torch.zeros((side,) * 3, device="cuda")
    model.FBP(data, volume)
    prior = priors.filterSequence(2000)
    prior.append(priors.TV(model, delta=0.04 / side, p=1.0))
    model.RWLS(data, volume.clamp_(min=0), iterations, prior, None, "SQS")
    return volume.cpu().numpy(), iterations


def mbirjax(lines: Array) -> Result:
    """With its defaults."""
    peer = importlib.import_module("mbirjax")
    views, side = lines.shape[:2]
    sod, angles = foams.source_distance(side), np.linspace(0, 2 * np.pi, views, endpoint=False)
    model = peer.ConeBeamModel(lines.shape, angles, 2 * sod, sod)
    pitches = {"delta_det_channel": 2.0, "delta_det_row": 2.0, "delta_voxel": 1.0}
    model.set_params(**pitches, recon_shape=(side,) * 3, verbose=0)
    volume, _ = model.recon(
        lines, weights=peer.gen_weights(lines, "transmission"), print_logs=False
    )
    return np.moveaxis(np.asarray(volume), 2, 0), ""


PEERS: dict[str, Callable[[Array], Result]] = {"leap": leap, "mbirjax": mbirjax}


def oriented(volume: Array, truth: Array) -> Array:
    """A peer has axes of its own, so its volume is flipped and turned to fit best."""
    flips = [(z, y, x) for z in (1, -1) for y in (1, -1) for x in (1, -1)]
    ways = [each[::z, ::y, ::x] for each in (volume, volume.swapaxes(1, 2)) for z, y, x in flips]
    return min(ways, key=lambda way: foams.error(way[::8, ::4, ::4], truth[::8, ::4, ::4]))


def timed(job: Callable[[], Result], runs: int) -> tuple[Result, float, float]:
    times = []
    for _ in range(runs):
        start = time.perf_counter(), time.process_time()
        result = job()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, spent = (statistics.median(each) for each in zip(*times, strict=True))
    return result, wall, spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--views", type=int, default=120)
    parser.add_argument("--method", nargs="+", default=["fdk", "tv", "mbir"])
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--runs", type=int, default=3, help="the median is printed")
    given = parser.parse_args()
    balls = foams.foam(given.side)
    with ThreadPoolExecutor() as pool:
        sampled = pool.submit(foams.truth, balls, given.side)
        counts = foams.counts(foams.integrals(balls, given.side, given.views), PHOTONS)
    truth = sampled.result()
    print("| Method | Error | Iterations | Seconds | Processor seconds |\n" + "|---" * 5 + "|")
    for method in given.method:
        if peer := PEERS.get(method):
            lines = lines_of(counts)
            leap(lines, 1) if peer is leap else peer(lines)
            (volume, iterations), wall, spent = timed(partial(peer, lines), 1)
            volume = oriented(volume, truth)
        else:
            job = partial(ours, counts, method, given.backend)
            (volume, iterations), wall, spent = timed(job, given.runs)
        wrong = foams.error(volume, truth)
        print(f"| {method} | {wrong:.4f} | {iterations} | {wall:.2f} | {spent:.1f} |", flush=True)


if __name__ == "__main__":
    main()
