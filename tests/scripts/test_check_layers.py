"""Each rule of scripts/check-layers, on a tree that breaks it and on one that just keeps it."""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check-layers"
LAYERS = """os core geometry data device operators arrayops engine methods correct calibrate formats
    store present job api""".split()


@pytest.fixture
def faults(tmp_path):
    """Adds files to a tree, and gives what the script finds in it."""

    def run(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        command = [sys.executable, SCRIPT, tmp_path]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert not done.stderr
        return done.stdout.splitlines() if done.returncode else []

    return run


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


def test_includes_point_only_to_lower_layers(faults):
    headers = {f"src/{layer}/a.h": "" for layer in LAYERS}
    down = {f"src/{high}/down.c": including(f"{low}/a.h") for low, high in pairwise(LAYERS)}
    assert faults(headers | down) == []
    up = {f"src/{low}/up.c": including(f"{high}/a.h") for low, high in pairwise(LAYERS)}
    assert set(faults(up)) == {
        f"src/{low}/up.c:1: {low} may not include src/{high}/a.h" for low, high in pairwise(LAYERS)
    }


@pytest.mark.parametrize(
    "source, line",
    [
        ("src/core/a.c", '#include "../job/b.h"'),
        ("src/device/cpu/a.inc", "#  include <job/b.h>"),
        ("src/device/kernels/a.cuh", '#include "job/b.h"'),
        ("apps/voxcone/a.c", '#include "job/b.h"'),
        ("include/voxcone/a.h", '#include "job/b.h"'),
    ],
)
def test_any_way_to_reach_a_higher_layer_is_found(faults, source, line):
    [fault] = faults({source: f"/* Two\n * lines. */\n{line}\n", "src/job/b.h": ""})
    assert fault.startswith(f"{source}:3:") and fault.endswith("may not include src/job/b.h")


def test_public_headers_serve_everyone(faults):
    users = dict.fromkeys(["src/os/a.c", "apps/a.c", "examples/a.c"], "#include <voxcone/a.h>\n")
    assert faults({"include/voxcone/a.h": "", **users}) == []


@pytest.mark.parametrize("name", ["src/misc/a.c", "src/a.c"])
def test_every_file_is_in_a_layer(faults, name):
    assert faults({name: ""}) == [f"{name}: is in no layer"]


def test_a_circle_is_found_through_sources_and_headers(faults):
    chain = {
        "src/core/a.c": including("a.h", "b.h", "c.h"),
        "src/core/a.h": including("b.h"),
        "src/core/b.h": including("core/c.h"),
        "src/core/c.h": "",
    }
    assert faults(chain) == []
    assert faults({"src/core/a.c": "", "src/core/c.c": including("c.h", "a.h")}) == [
        "src/core/a.h: is in a circle of includes: src/core/a.h:1 includes b.h; "
        "src/core/b.h:1 includes core/c.h; src/core/c.c:2 includes a.h"
    ]


@pytest.mark.parametrize("name", ["unistd.h", "pthread.h", "strings.h", "sys/stat.h"])
def test_unix_headers_stay_in_os(faults, name):
    line = f"#include <{name}>\n"
    assert faults({"src/os/a.c": line, "src/core/a.c": "#include <string.h>\n"}) == []
    assert faults({"src/core/a.c": line}) == [f"src/core/a.c:1: only src/os may include {name}"]


def test_a_folder_holds_32_files(faults):
    folders = ("src/formats", "src/formats/images")
    assert faults({f"{folder}/{i}.c": "" for folder in folders for i in range(32)}) == []
    [fault] = faults({"src/formats/images/more.h": ""})
    assert fault.startswith("src/formats/images: has 33 files")


def test_the_api_stays_under_2500_lines(faults):
    assert faults({"src/api/a.c": "\n" * 2000, "src/api/deep/b.h": "\n" * 499}) == []
    [fault] = faults({"src/api/c.c": "\n"})
    assert fault.startswith("src/api: has 2500 lines")


def test_only_the_job_layer_names_options(faults):
    use = 'puts("/*"); return get(options, OPT_SOD); /* in mm */\n'
    top = {"src/job/a.c": use}
    assert faults({**top, "src/store/a.c": '/* OPT_SOD */ f(CURLOPT_URL, "OPT_SOD");\n'}) == []
    others = ["src/api/a.c", "src/present/a.c", "src/store/a.c"]
    assert faults(dict.fromkeys(others, use)) == [
        f"{name}:1: only src/job may name OPT_SOD" for name in others
    ]


def test_an_empty_tree_does_not_pass(faults, tmp_path):
    assert faults({}) == [f"{tmp_path}: holds no sources"]
