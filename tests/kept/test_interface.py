"""The interface holds all that the baselines do. Each check is also shown a breach, in a copy."""

import json
import re
import shutil
from pathlib import Path

import pytest

import abi
import commands
import signatures
from baseline import LIBRARY, ROOT, lost


def edit(text: str, pattern: str, replacement: str) -> str:
    text, count = re.subn(pattern, replacement, text)
    assert count, f"nothing matches {pattern}"
    return text


def edited_copy(source: Path, work: Path, name: str, pattern: str, replacement: str) -> Path:
    copy = shutil.copytree(source, work / source.name)
    file = copy / "voxcone" / name
    file.write_text(edit(file.read_text(), pattern, replacement))
    return copy


def verdict(breaches: list[str], cause: str | None) -> None:
    """A cause of None means that the change is allowed."""
    assert cause in "\n".join(breaches) if cause else not breaches, "\n".join(breaches)


def c_breaches(include: Path, work: Path) -> list[str]:
    tree = abi.describe(include, work)
    facts = [abi.soname(LIBRARY), *abi.source_facts(include, tree, work)]
    return lost("c", facts) + abi.differences(tree, work).splitlines()


@pytest.fixture(scope="module")
def runs(tmp_path_factory: pytest.TempPathFactory) -> dict:
    return commands.reports(tmp_path_factory.mktemp("runs"))


def test_c(tmp_path: Path) -> None:
    assert abi.exported(LIBRARY) == abi.declared(abi.describe(ROOT / "include", tmp_path))
    verdict(c_breaches(ROOT / "include", tmp_path), None)


def test_flags(runs: dict) -> None:
    verdict(lost("flags", commands.flag_facts(runs["help"])), None)


def test_json(runs: dict) -> None:
    verdict(lost("json", commands.key_facts(runs)), None)


def test_warning_codes_and_rare_keys() -> None:
    verdict(lost("names", commands.name_facts(commands.sources(ROOT))), None)


def test_python() -> None:
    verdict(lost("python", signatures.facts(ROOT / "python")), None)


@pytest.mark.parametrize(
    ("header", "pattern", "replacement", "cause"),
    [
        ("core.h", r"(?=VXC_API const char)", "VXC_API void vxc_new(vxc_run *run);\n", None),
        ("core.h", r"(?=} vxc_status;)", ", VXC_ERROR_NEW = 99", None),
        ("core.h", r"(?=} vxc_run;)", "int added;", None),
        ("core.h", r"(?s)size_t size;(.*)(?=} vxc_run;)", r"double size;\1int added;", "double"),
        ("core.h", r"VXC_API const char \*vxc_version.*", "", "vxc_version"),
        ("core.h", r"void \*user;", "void *context;", "user"),
        ("core.h", r"VXC_ERROR_INPUT = 1", "VXC_ERROR_INPUT = 99", "VXC_ERROR_INPUT"),
        ("array.h", r"(?=} vxc_array;)", "int64_t added;", "size changed"),
        ("report.h", r"size_t index", "int index", "typedef size_t"),
        ("options.h", r"VXC_FOR_FFT = 4", "VXC_FOR_FFT = 1024", "VXC_FOR_FFT"),
    ],
)
def test_a_change_to_c(tmp_path: Path, header, pattern, replacement, cause) -> None:
    include = edited_copy(ROOT / "include", tmp_path, header, pattern, replacement)
    verdict(c_breaches(include, tmp_path), cause)


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r"\|hann", "|hann|new", None),
        (r"\|hann", "", "--filter takes: hann"),
        (r'"name": "sod"', '"name": "sad"', "--sod: reconstruct"),
        (r'"name": "vary"', '"name": "sweep"', "preview --vary"),
        (r'"default": "ram-lak"', '"default": "hann"', "--filter default: ram-lak"),
        (r'"reconstruct", "info"', '"reconstruct"', "--sod: info"),
    ],
)
def test_a_change_to_flags(runs: dict, pattern, replacement, cause) -> None:
    usage = json.loads(edit(json.dumps(runs["help"]), pattern, replacement))
    verdict(lost("flags", commands.flag_facts(usage)), cause)


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"),
    [
        (r'"status":', '"new": 1, "status":', None),
        (r'"code":', '"id":', "warnings[].code"),
        (r'"views": 48', '"views": "48"', "info, number: views"),
    ],
)
def test_a_change_to_json(runs: dict, pattern, replacement, cause) -> None:
    changed = json.loads(edit(json.dumps(runs), pattern, replacement))
    verdict(lost("json", commands.key_facts(changed)), cause)


@pytest.mark.parametrize("name", ["arc-too-short", "tilt-contradicted", "missing-views"])
def test_a_renamed_code_or_key(name: str) -> None:
    source = edit(commands.sources(ROOT), f'"{name}"', '"other"')
    verdict(lost("names", commands.name_facts(source)), name)


@pytest.mark.parametrize(
    ("module", "pattern", "replacement", "cause"),
    [
        ("_operations.py", r"(def blur\([^*]*)", r"\1new=None, ", None),
        ("_operations.py", r"(def blur\([^*]*)", r"\1*, new, ", "voxcone.blur"),
        ("_operations.py", r"(def blur\(\w+: \w+, )", r"\1new=None, ", "voxcone.blur: 1:out"),
        ("_projector.py", r"def adjoint\(", "def back(", "Projector.adjoint"),
        ("__init__.py", r'"simulate",', "", "voxcone: simulate"),
    ],
)
def test_a_change_to_python(tmp_path: Path, module, pattern, replacement, cause) -> None:
    folder = edited_copy(ROOT / "python", tmp_path, module, pattern, replacement)
    verdict(lost("python", signatures.facts(folder)), cause)
