"""A body with grains, exact views of it that move, and the error of the moves that are found."""

from configparser import ConfigParser
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from projector import Array, Ellipsoid, Geometry, Phantom, frame, project, turn

PHOTONS = 10_000


def bench(columns: int = 128, rows: int = 96, views: int = 180, **changes: object) -> Geometry:
    """A cone of 9 degrees each way, which sees 64 mm across the axis."""
    pitch = (64 if changes.get("parallel") else 128) / columns
    return replace(Geometry(columns, rows, turn(views), pitch=(pitch, pitch)), **changes)


def grainy(seed: int = 0, height: float = 18, length: float = 18, grains: int = 40) -> Phantom:
    """The body reaches `height` mm up and down, and its grains `length`."""
    random = np.random.default_rng(seed)
    found = [Ellipsoid(0.02, (1, -1.5, 0), (24, 20, height), 20)]
    while len(found) <= grains:
        x, y, z = random.uniform(-1, 1, 3) * (17, 17, length)
        if (x * x + y * y) / 17**2 + (z / (height - 3)) ** 2 < 1:
            radii = tuple(random.uniform(0.8, 2.5, 3))
            value = random.choice([-0.015, 0.02, 0.04])
            found.append(Ellipsoid(value, (x + 1, y - 1.5, z), radii, random.uniform(0, 180)))
    return tuple(found)


def wander(views: int, drift: float = 4, jitter: float = 1.2, seed: int = 0) -> Array:
    """Shifts: a ramp with a bend and a wave in it, of that span, and jitter of that RMS."""
    random = np.random.default_rng(seed)
    time = np.linspace(-0.5, 0.5, views)[:, None]
    slow = time + random.uniform(-1, 1, 2) * time**2
    slow += 0.15 * np.sin(random.uniform(8, 20, 2) * time + random.uniform(0, 6, 2))
    slow *= random.choice([-1, 1], 2) * drift / np.ptp(slow, axis=0)
    return np.asarray(slow - slow.mean(axis=0) + jitter * random.normal(size=(views, 2)))


def window(ellipsoid: Ellipsoid, one: Geometry) -> tuple[slice, slice]:
    """Rows and columns of a single view that hold an ellipsoid's shadow."""
    across, depth, up = frame(one.angles[0], one.lean) @ (
        np.array(ellipsoid.centre) - [0, 0, one.lifts[0]]
    )
    scale = 1 if one.parallel else one.sdd / (one.sod + depth)
    spare = 1.3 * max(ellipsoid.radii) + abs(np.radians(one.tilt)) * np.hypot(across, up)
    spare = spare * scale / min(one.pitch) + 3
    row = one.center_row - up * scale / one.pitch[1]
    column = one.center + (across + one.axis_shift) * scale / one.pitch[0]
    return tuple(
        slice(*np.clip([middle - spare, middle + spare], 0, count).astype(int))
        for middle, count in [(row, one.rows), (column, one.columns)]
    )


def project_moved(
    phantom: Phantom, geometry: Geometry, shifts: Array, rolls: Array = 0, errors: Array = 0
) -> Array:
    """Line integrals, with each view's shifts, roll and error in angle added to the geometry."""
    views = np.zeros((len(geometry.angles), geometry.rows, geometry.columns))
    angles, tilts = np.array(geometry.angles) + errors, np.zeros(len(views)) + rolls
    for i, rise in enumerate(geometry.rises()):
        one = replace(geometry, angles=(angles[i],), feed=0, lifts=(rise,))
        one = replace(one, tilt=one.tilt + tilts[i], row_shift=one.row_shift + shifts[i, 1])
        one = replace(one, column_shift=one.column_shift + shifts[i, 0])
        for ellipsoid in phantom:
            rows, columns = window(ellipsoid, one)
            part = replace(one, rows=rows.stop - rows.start, columns=columns.stop - columns.start)
            if part.rows and part.columns:
                left, top = one.center - columns.start, one.center_row - rows.start
                part = replace(part, column_shift=left - (part.columns - 1) / 2)
                part = replace(part, row_shift=top - (part.rows - 1) / 2)
                views[i, rows, columns] += project((ellipsoid,), part)[0]
    return views


def noisy(views: Array, photons: float = PHOTONS, seed: int = 0) -> Array:
    counts = np.random.default_rng(seed).poisson(photons * np.exp(-views))
    return np.asarray(-np.log(np.maximum(counts, 1) / photons))


def apart_from_a_move(shifts: Array, angles: Array, lean: float = 0) -> Array:
    """What is left of shifts, once the best move of the whole sample is taken from them."""
    axes = np.array([frame(angle, lean) for angle in angles])
    effects = np.stack([axes[:, 0], -axes[:, 2]], axis=1).reshape(-1, 3)
    move = np.linalg.lstsq(effects, np.ravel(shifts), rcond=None)[0]
    return np.asarray(shifts - (effects @ move).reshape(-1, 2))


def rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(np.square(values), axis=0)))


def error_of(report: dict, geometry: Geometry, shifts: Array) -> Array:
    """The RMS error of the shifts in a report, right and down, with those of the centre."""
    found = np.add(report["view-shifts"], [report["center"] - geometry.center, 0])
    return rms(apart_from_a_move(found - shifts, geometry.angles, geometry.lean))


def read_measured(folder: Path) -> tuple[Array, Geometry]:
    """The line integrals of cone-bones or cone-cylinder, upright, with their geometry."""
    keys = ConfigParser()
    keys.read(folder / "scan.ini")
    scan = keys["scan"]
    paths = sorted(folder.glob(scan["projections"]), key=lambda p: (len(p.name), p.name))
    images = [Image.open(path) for path in paths]
    images = np.array([np.array(i.convert("L") if i.mode == "P" else i) for i in images], float)
    images = np.rot90(images, -scan.getint("rotate", 0) // 90, axes=(1, 2))
    count, rows, columns = images.shape
    geometry = Geometry(
        columns,
        rows,
        turn(count, scan.getfloat("angle-step", 360 / count) * count),
        scan.getfloat("sod"),
        scan.getfloat("sdd"),
        (scan.getfloat("pixel-size"),) * 2,
        scan.getfloat("center") - (columns - 1) / 2,
        tilt=scan.getfloat("tilt"),
    )
    return -np.log(np.maximum(images, 1) / scan.getfloat("white-level")), geometry


def rings_of(views: Array) -> Array:
    """What the mean view has that its neighbouring columns lack."""
    mean = views.mean(axis=0)
    padded = np.pad(mean, ((0, 0), (3, 3)), "edge")
    return np.asarray(mean - np.median(sliding_window_view(padded, 7, axis=1), axis=-1))


def move_pictures(views: Array, shifts: Array) -> Array:
    """Shifts each view by its spectrum, with its edge pixels repeated outward."""
    moved, spare = np.empty_like(views), int(np.abs(shifts).max()) + 16
    for i, (right, down) in enumerate(shifts):
        padded = np.pad(views[i], spare, "edge")
        rows, columns = np.fft.fftfreq(len(padded))[:, None], np.fft.rfftfreq(padded.shape[1])
        spectrum = np.fft.rfft2(padded) * np.exp(-2j * np.pi * (rows * down + columns * right))
        moved[i] = np.fft.irfft2(spectrum, padded.shape)[spare:-spare, spare:-spare]
    return moved
