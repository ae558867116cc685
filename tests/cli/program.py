"""Runs the program in a folder, as a user would, and collects what it says and writes."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from measure import Volume
from projector import Array, Geometry

PROGRAM = Path(os.environ.get("VOXCONE", Path(__file__).parents[2] / "build/voxcone")).resolve()
SIMULATOR = PROGRAM.parent / "simulator"
BACKEND = os.environ.get("VOXCONE_BACKEND", "cpu")
HANG = 120  # seconds; this only ends a run that is stuck


def text(value: object) -> str:
    """An option's value as one would type it."""
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def flags(**options: object) -> list[str]:
    """Flags for keyword arguments: None leaves an option out, and True is a bare switch."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={text(value)}")
        for name, value in options.items()
        if value is not None
    ]


def write_ini(path: Path, **options: object) -> Path:
    lines = [f"{name.replace('_', '-')} = {text(value)}\n" for name, value in options.items()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(["[scan]\n", *lines]))
    return path


@dataclass(frozen=True)
class Outcome:
    """A finished run with --json."""

    code: int
    report: dict[str, Any]
    stderr: str

    @property
    def warnings(self) -> dict[str, str]:
        return {warning["code"]: warning["message"] for warning in self.report["warnings"]}

    def succeeded(self) -> "Outcome":
        assert (self.code, self.report["status"]) == (0, "ok"), self.stderr
        return self

    def failed(self, *causes: str, codes: tuple[int, ...] = (2,)) -> "Outcome":
        """Checks for a failure whose message, on both streams, names every cause."""
        assert self.code in codes, self.stderr
        assert self.report["status"] == "error"
        assert self.report["error"]
        for cause in causes:
            assert cause in self.report["error"]
            assert cause in self.stderr
        return self


@dataclass(frozen=True)
class Program:
    folder: Path

    def plain(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [str(PROGRAM), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=HANG, check=False
        )
        # A sanitizer exits with 1, which could pass for an expected failure.
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
        assert "simulator: " not in done.stderr, done.stderr  # misuse of the driver, or a leak
        assert done.returncode >= 0, f"killed by signal {-done.returncode}: {done.stderr}"
        return done

    def run(self, *arguments: object, **options: object) -> Outcome:
        done = self.plain(*arguments, *flags(**options), "--json")
        return Outcome(done.returncode, json.loads(done.stdout), done.stderr)

    def reconstruct(self, scan: object, output: object = "out.npy", **options: object) -> Outcome:
        return self.run("reconstruct", scan, "-o", output, **{"backend": BACKEND, **options})

    def refuses(
        self,
        scan: object,
        *causes: str,
        output: object = "out.npy",
        codes: tuple[int, ...] = (2,),
        **options: object,
    ) -> Outcome:
        """Checks that a reconstruction fails with those causes, and changes no file."""
        before = self.files()
        outcome = self.reconstruct(scan, output, **options).failed(*causes, codes=codes)
        assert self.files() == before
        return outcome

    def volume(self, scan: object, **options: object) -> Volume:
        """Reconstructs a scan that is on disk."""
        outcome = self.reconstruct(scan, "out.npy", **options).succeeded()
        data = np.load(self.folder / "out.npy")
        (self.folder / "out.npy").unlink()
        assert data.dtype == np.float32
        assert np.isfinite(data).all()
        return Volume(data, outcome.report, outcome.warnings)

    def volume_of(self, views: Array, geometry: Geometry, **options: object) -> Volume:
        """Reconstructs views from memory. Those of float64 are taken as line integrals."""
        settings = geometry.options()
        if views.dtype == np.float64:
            views, settings["input_kind"] = views.astype(np.float32), "attenuation"
        np.save(self.folder / "views.npy", np.ascontiguousarray(views))
        if not options.keys() & {"arc", "angle_step", "angles"}:
            np.savetxt(self.folder / "angles.txt", geometry.angles)
            settings["angles"] = "angles.txt"
        return self.volume("views.npy", **{**settings, **options})

    def volume_of_vectors(self, views: Array, geometry: Geometry, **options: object) -> Volume:
        """Reconstructs line integrals, with the geometry given view by view."""
        np.save(self.folder / "views.npy", views.astype(np.float32))
        np.savetxt(self.folder / "vectors.txt", geometry.vectors())
        settings = {k: v for k, v in geometry.options().items() if k in ("beam", "detector")}
        settings |= {"vectors": "vectors.txt", "input_kind": "attenuation"}
        return self.volume("views.npy", **{**settings, **options})

    def files(self) -> dict[Path, bytes | None]:
        """Everything in the folder, hidden files included, with its contents."""
        return {p: p.read_bytes() if p.is_file() else None for p in self.folder.rglob("*")}
