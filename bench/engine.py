"""What is timed, and the settings that hold for every trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from machine import Cpu, Gpu
from rows import Trial

if TYPE_CHECKING:  # it loads libvoxcone, which only a worker needs
    from workload import Workload

Facts = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    program: Path
    backend: str  # of the GPU rows
    extra: Mapping[str, str]  # options for Voxcone
    repeat: int
    patience: float  # seconds of timed runs after which no other starts
    timeout: float
    cpu: Cpu
    gpu: Gpu | None


class Engine:
    """Making one lays out its input. Only `run` is timed."""

    def __init__(self, trial: Trial, work: "Workload", settings: Settings) -> None:
        self.trial, self.scan, self.work, self.settings = trial, trial.scan, work, settings
        self.stages: Mapping[str, float] = {}  # seconds of the latest run, for the log
        self.open()

    def open(self) -> None:
        pass

    def clear(self) -> None:
        """Removes the last result, or a run that does nothing would pass."""

    def run(self) -> None:
        raise NotImplementedError

    def check(self) -> float | None:
        """The error against the phantom, if there is a volume. A wrong one raises."""
        return None

    def facts(self) -> Facts:
        """What to record with the times."""
        return {}

    def close(self) -> None:
        pass


class InMemory(Engine):
    """One that fills the workload's volume."""

    def clear(self) -> None:
        self.work.volume[self.work.truth.indices] = 0

    def check(self) -> float:
        return self.work.truth.check(self.work.volume)
