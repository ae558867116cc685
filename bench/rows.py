"""The rows of the performance page, and the trials that each one needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from scans import CPU_JOB, JOBS, Scan

PEERS = ("leap", "astra", "plastimatch")


@dataclass(frozen=True)
class Trial:
    """One thing to time. Rows that have equal trials share one measurement."""

    scan: Scan
    engine: str  # a key of timing.ENGINES
    mask: str = "none"
    precision: str = "fast"
    counts: bool = False  # 16-bit, with a flat and a dark, in place of line integrals
    cores: int = 0  # physical ones, for the CPU back end; 0 for the GPU
    instruction_set: str = "auto"
    output: str = "npy"  # the file's ending, for the engine `stored`
    compression: str = "none"


@dataclass(frozen=True)
class Row:
    title: str
    trials: Mapping[str, Trial]

    @property
    def on_cpu(self) -> bool:
        return all(trial.cores for trial in self.trials.values())


def beside_peers(title: str, trial: Trial, *, peers: bool = True) -> Row:
    ours = {mask: replace(trial, mask=mask) for mask in ("fov", "none")}
    theirs = {peer: Trial(trial.scan, peer) for peer in ("leap", "astra") if peers}
    return Row(title, ours | theirs)


def beside_plastimatch(title: str, scan: Scan, instruction_set: str) -> Row:
    ours = Trial(scan, "process", cores=2, instruction_set=instruction_set)
    return Row(title, {"none": ours, "plastimatch": Trial(scan, "plastimatch", cores=2)})


def from_files(scan: Scan) -> Row:
    whole = Trial(scan, "process", "fov", counts=True)
    return Row(
        "Job B, from files to a file",
        {
            "whole": whole,
            "compute": replace(whole, engine="host"),
            "start": replace(whole, engine="start"),
            **{part: Trial(scan, part) for part in ("read", "write", "write-overlapped")},
        },
    )


def stored(scan: Scan) -> Row:
    plain = Trial(scan, "stored", "fov", counts=True)
    compressed = {
        f"{output} {compression}": replace(plain, output=output, compression=compression)
        for output in ("zarr", "h5")
        for compression in ("none", "fast", "small")
    }
    return Row("Job B, from noisy files to uint16", {"npy none": plain, **compressed})


def make_rows(shrink: int, cores: int) -> dict[str, Row]:
    """Every row, by name. Job C comes last, since it takes as long as all other GPU rows."""
    a, b, c = (JOBS[name].shrunk(shrink) for name in "ABC")
    small, cpu = JOBS["A"].shrunk(2 * shrink), CPU_JOB.shrunk(shrink)
    real = JOBS["B"].tilted(13.3, 21.6).shrunk(shrink)
    tilted = CPU_JOB.tilted(6.3, 4.6).shrunk(shrink)
    return {
        "B": beside_peers("Job B", Trial(b, "host")),
        "real": beside_peers("Real B", Trial(real, "host", counts=True)),
        "short": beside_peers("Real B, 210°", Trial(real.short(210), "host", counts=True)),
        "exact": beside_peers("Job B, `exact`", Trial(b, "host", precision="exact")),
        "kernel": beside_peers("Job B, already on the GPU", Trial(b, "device"), peers=False),
        "files": from_files(b),
        "stored": stored(b),
        "reused": beside_peers("Job A, a plan reused", Trial(a, "reused")),
        "A": beside_peers("Job A", Trial(a, "host")),
        "256": beside_peers("256³", Trial(small, "host")),
        "avx512": beside_plastimatch("AVX-512", cpu, "avx512"),
        "tilted": beside_plastimatch("AVX-512, tilted", tilted, "avx512"),
        "avx2": beside_plastimatch("AVX2", cpu, "avx2"),
        "cores": Row(
            "Job A on the CPU",
            {"one": Trial(a, "host", cores=1), "all": Trial(a, "host", cores=cores)},
        ),
        "C": beside_peers("Job C", Trial(c, "host")),
    }
