"""The facts of the command line: flags, JSON keys and warning codes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from baseline import Fact
from program import Program

SCAN = "--columns 32 --rows 32 --views 48 --size 32 --pixel-size 4 --voxel-size 4 --backend cpu"
ARRAYS = "--backend cpu --verify --repeat 1 --force"

# In order, since later runs read what earlier ones wrote.
RUNS = {
    "help": "--help",
    "failure": "reconstruct missing -o out.npy",
    "devices": "devices --check",
    "demo": f"demo {SCAN}",
    "bench": f"bench --repeat 1 {SCAN}",
    "simulate": "simulate -o scan --columns 32 --rows 16 --views 48 --backend cpu",
    "info": "info scan --backend cpu",
    "calibrate": "calibrate scan --backend cpu",
    "preview": "preview scan -o sections.png --backend cpu",
    "preview --vary": "preview scan -o sheet.png --vary cutoff=0.5,1 --backend cpu",
    "reconstruct": "reconstruct scan -o out.npy --output-type uint8 --arc 100 --backend cpu",
    **{c: f"{c} in.npy out.npy {ARRAYS}" for c in ("fft", "blur", "resample", "batchnorm")},
}

KINDS = {bool: "boolean", int: "number", float: "number", str: "text", list: "list", dict: "object"}

# Their keys are not promised: the first repeats the others, and stages come and go.
OPEN = ("origins", "timings")


def flag_facts(usage: dict[str, Any]) -> Iterator[Fact]:
    """From `voxcone --help --json`. A default in prose may be reworded, so it is left out."""
    flags = [(f"--{option['name']}", option) for option in usage["options"]]
    for subject, option in flags:
        yield from ((subject, command) for command in option["commands"])
    for command in usage["commands"]:
        yield "command", command["name"]
        flags += [(f"{command['name']} --{flag['name']}", flag) for flag in command["flags"]]
    for subject, flag in flags:
        for word in (flag["argument"] or "nothing").split("|"):
            yield f"{subject} takes", word if re.fullmatch(r"[a-z0-9-]+", word) else "VALUE"
        if flag["default"] and " " not in flag["default"]:
            yield f"{subject} default", flag["default"]


def reports(folder: Path) -> dict[str, Any]:
    np.save(folder / "in.npy", np.random.default_rng(1).random((8, 8), np.float32))
    return {name: Program(folder).run(*line.split()).report for name, line in RUNS.items()}


def keys_in(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if path and value is not None:
        yield KINDS[type(value)], path
    if isinstance(value, dict) and path not in OPEN:
        for key, inner in value.items():
            yield from keys_in(inner, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            if isinstance(inner, dict):
                yield from keys_in(inner, path + "[]")


def key_facts(runs: dict[str, Any]) -> Iterator[Fact]:
    for name, report in runs.items():
        yield from ((f"{name}, {kind}", path) for kind, path in keys_in(report, ""))


def sources(root: Path) -> str:
    return "".join(p.read_text() for top in ("src", "apps") for p in (root / top).rglob("*.[ch]"))


def name_facts(source: str) -> Iterator[Fact]:
    """Warning codes and JSON keys as the source spells them: many need a GPU or a rare scan."""
    calls = {
        "warning": r"(?:vxc|job)_warn",
        "key": r"vxc_report_(?:text|number)|result_(?:text|number)",
    }
    for subject, call in calls.items():
        for argument in re.findall(rf"\b(?:{call})\([^,;]*,([^,;]*),", source):
            yield from ((subject, name) for name in re.findall(r'"([a-z0-9-]+)"', argument))
    direct = r'(?:\(vxc_value\)\{|json_object_set(?:_new)?\(\s*job->results,)\s*"([a-z0-9-]+)"'
    yield from (("key", name) for name in re.findall(direct, source))
