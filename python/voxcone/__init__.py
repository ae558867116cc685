"""Cone-beam CT reconstruction.

Views are [view, row, column] and volumes [z, y, x], in mm, degrees and 1/mm. Keyword options are
those of the command, with underscores: `help(voxcone.reconstruct)` lists them.
"""

from . import astra
from ._c import lib as _lib
from ._devices import Backend, Device, devices
from ._job import VoxconeError, VoxconeWarning
from ._keywords import Options
from ._live import Live
from ._operations import batchnorm, blur, fft, resample
from ._preview import Preview, preview
from ._projector import Projector
from ._reconstruct import Plan, calibrate, info, reconstruct
from ._simulate import Simulation, simulate

__version__: str = _lib.vxc_version().decode()

__all__ = [
    "Backend",
    "Device",
    "Live",
    "Options",
    "Plan",
    "Preview",
    "Projector",
    "Simulation",
    "VoxconeError",
    "VoxconeWarning",
    "astra",
    "batchnorm",
    "blur",
    "calibrate",
    "devices",
    "fft",
    "info",
    "preview",
    "reconstruct",
    "resample",
    "simulate",
]
