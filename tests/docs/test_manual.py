"""Runs what README.md and docs/*.md show, and checks their links, flags and names.

Each fenced sh, console, python, ini or c block, and each whole `voxcone ...` command in the text,
runs in a fresh copy of the folder that `samples` makes. A comment on the line before a block, or
right after a command in the text, changes that:

    <!-- skip: needs a GPU -->                  does not run it; its flags are still checked
    <!-- swap: 720 -> 24, 511.3 -> 15.5 -->     runs it with values that suit the small scan

VOXCONE_LIBRARY names the library, beside which the programs lie.
"""

import ast
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

import voxcone

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VOXCONE_LIBRARY", ROOT / "build/libvoxcone.so")).resolve().parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCES = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
# The recipes of the architecture page each define one name more.
SOURCES += "\n".join(
    re.findall(r"(?m)^const \w+ (vxc_\w+) =", (ROOT / "docs/architecture.md").read_text())
)
HEADERS = "".join(path.read_text() for path in ROOT.glob("include/voxcone/*.h"))
HANG = 120  # seconds; this only ends a run that is stuck

MARK = r"<!-- (?P<verb>skip|swap): (?P<note>[^\n]+?) -->"
FENCE = re.compile(
    rf"(?:{MARK}\s*?)?^(?P<indent> *)```(?P<kind>\w*)\n(?P<text>.*?)^ *```$", re.M | re.S
)
SPAN = re.compile(rf"`(?P<text>[^`]+)`(?: ?{MARK})?")
WHOLE = re.compile(r"(build/)?voxcone \w+ (?!.*(\b[A-Z]{2,}\b|\.\.\.))")
PATH = re.compile(r"(apps|bench|cmake|docs|examples|include|scripts|src|tests)/[\w./-]*")


@dataclass(frozen=True)
class Snippet:
    kind: str  # a block's language, or "inline"
    text: str
    place: str = ""
    verb: str | None = None
    note: str = ""


def prose(page):
    """The page without its blocks, line for line."""
    return FENCE.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def snippets(page):
    for pattern, source in ((FENCE, page.read_text()), (SPAN, prose(page))):
        for found in pattern.finditer(source):
            line = source.count("\n", 0, found.start("text")) + 1
            if pattern is FENCE:
                kind, text = found["kind"], re.sub(f"(?m)^{found['indent']}", "", found["text"])
            else:
                kind, text = "inline", " ".join(found["text"].replace(r"\|", "|").split())
            if kind == "console":
                text = "\n".join(re.findall(r"(?m)^\$ (.*)", text))
            kind = "sh" if kind in ("bash", "console", "shell") else kind
            yield Snippet(kind, text, f"{page.name}:{line}", found["verb"], found["note"])


def shell(command, folder):
    env = {
        **os.environ,
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "SLURM_ARRAY_TASK_ID": "1",
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    words = ["bash", "-euo", "pipefail", "-c", command]
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, timeout=HANG)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


# What can be checked without running it


@cache
def flags_of(command):
    """Each flag in the help of a command, or with "" of the program, and what it takes."""
    rows = re.findall(r"(?m)^  (?:(-\w), )?(--[\w-]+) ?(\S*)", help_of(command))
    return {flag: takes for *names, takes in rows for flag in names if flag}


@cache
def help_of(command):
    return shell(f"voxcone {command} --help", ROOT)


def commands():
    return re.findall(r"(?m)^  (\w+)  ", help_of(""))


@cache
def all_flags():
    return {flag: takes for command in commands() for flag, takes in flags_of(command).items()}


def flag_faults(words, known):
    words = [part for word in words for part in word.split("=", word.startswith("--"))]
    for flag, value in zip(words, [*words[1:], ""], strict=False):
        if not re.fullmatch(r"--?[a-z][\w-]*", flag):
            continue
        choices = known.get(flag, "").split("|")
        plain = all(re.fullmatch(r"[a-z\d][a-z\d-]*", word) for word in (value, *choices))
        if flag not in known:
            yield f"no flag {flag}"
        elif plain and value not in choices:
            yield f"{flag} takes {known[flag]}, not {value}"


def command_faults(line):
    line = re.sub(r"^\s*(\w+=\S* +|python3? +|sudo +)*", "", line)
    line = re.sub(r"^(mpirun|srun) .*?(?=\S*voxcone)", "", line)
    program, *words = [word.strip("[]") for word in line.split()] or [""]
    if re.fullmatch(r"(.*(bin|build[\w-]*)/)?voxcone(-mpi)?", program) and words:
        if words[0].startswith("-") or words[0].isupper():
            yield from flag_faults(words, flags_of(""))
        elif words[0] in commands():
            yield from flag_faults(words, flags_of(words[0]))
        else:
            yield f"no command {words[0]}"
    elif PATH.fullmatch(program):
        if not (ROOT / program).exists():
            yield f"no file {program}"
        elif program.endswith(".py"):  # its --help would import the peers that it times
            known = re.findall(r'"(--[\w-]+)"', (ROOT / program).read_text())
            yield from flag_faults(words, dict.fromkeys(known, ""))
    elif program == "make":
        targets = re.findall(r"(?m)^([a-z]+):", (ROOT / "Makefile").read_text())
        yield from (
            f"no target {w}" for w in words if re.fullmatch("[a-z]+", w) and w not in targets
        )


def keyword_faults(code):
    package = [ast.parse(path.read_text()) for path in ROOT.glob("python/voxcone/*.py")]
    own = {node.arg for tree in package for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("voxcone."):
            names = {keyword.arg for keyword in node.keywords} - own - {None}
            yield from flag_faults([f"--{n.replace('_', '-')}" for n in names], all_flags())


def faults(snippet):
    kind, text = snippet.kind, snippet.text
    for name in re.findall(r"\bvxc_\w+", text):
        # Only the architecture page speaks of the library's insides, where NAME is any name.
        known = SOURCES if snippet.place.startswith("architecture.md") else HEADERS
        if not re.search(rf"\b{name.replace('NAME', '[a-z]+')}\b", known):
            yield f"no public name {name}"
    if kind == "python":
        yield from keyword_faults(text)
    elif kind == "ini":
        keys = re.findall(r"(?m)^([\w-]+) *= *(\S+)", text)
        yield from flag_faults([f"--{key}={value}" for key, value in keys], all_flags())
    elif kind == "inline" and text.startswith("--"):
        yield from flag_faults(text.split(), all_flags())
    elif kind == "inline" and f"--{text.split()[0]}" in all_flags():  # such as `rings mean`
        yield from flag_faults(f"--{text}".split()[:2], all_flags())
    elif kind in ("inline", "sh"):
        text = re.sub(r"(?m)(^|\s)#.*", "", text.replace("\\\n", " "))
        for line in re.split(r"\n|&&|; | \|\|? ", text):
            yield from command_faults(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_names_exist(page):
    assert [f"{s.place}: {fault}" for s in snippets(page) for fault in faults(s)] == []


def link_faults(text, page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", SPAN.sub("", text)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists():
            yield f"no file {name}"
        elif anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target).lower())
            if anchor not in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]:
                yield f"no heading {link}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(link_faults(prose(page), page)) == []


# Running

GEOMETRY = {"sod": 120, "sdd": 480, "pixel_size": 0.1}
VIEWS, SIDE = 48, 32

# A fragment of C becomes the body of main, where every call that can fail is checked.
C_START = f"""#include <stdio.h>
#include <stdlib.h>
#include <voxcone/voxcone.h>
vxc_report *report;
void check(vxc_status status) {{
    if (status != VXC_OK)
        fputs(vxc_report_error(report), stderr), exit(1);
}}
enum {{ rows = {SIDE}, columns = {SIDE} }};
float pixels[rows * columns], other_pixels[rows * columns];
uint16_t counts[rows * columns];
int64_t next_view(vxc_array *view) {{
    static int64_t index;
    for (int i = 0; i < rows * columns; i++)
        counts[i] = 4000;
    *view = (vxc_array){{counts, VXC_UINT16, 2, {{rows, columns}}}};
    return index++;
}}
int main(void) {{
    report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    (void)options;
"""


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The files that the pages name. Most hold the same small scan."""
    folder = tmp_path_factory.mktemp("samples")
    scan = voxcone.simulate(folder, counts=True, columns=SIDE, views=VIEWS, **GEOMETRY)
    views, flat = scan.views, np.full((SIDE, SIDE), 4000, np.uint16)
    (folder / "truth.tif").unlink()
    for name in ("raw", "part"):
        (folder / name).mkdir()
        for index, view in enumerate(views, 1):
            tifffile.imwrite(folder / name / f"part_{index:04}.tif", view)
    (folder / "part/part.xtekct").write_text(
        f"[XTekCT]\nName=part\nSrcToObject=120\nSrcToDetector=480\nWhiteLevel=4000\n"
        f"DetectorPixelsX={SIDE}\nDetectorPixelsY={SIDE}\nProjections={VIEWS}\n"
        f"DetectorPixelSizeX=0.1\nDetectorPixelSizeY=0.1\nAngularStep={360 / VIEWS}\n"
    )
    (folder / "flats").mkdir()
    tifffile.imwrite(folder / "flats/flat.tif", flat)
    tifffile.imwrite(folder / "dark.tif", flat * 0)
    tifffile.imwrite(folder / "sinogram.tif", views[:, SIDE // 2])
    (folder / "frames.bin").write_bytes(bytes(512) + views.astype(">u2").tobytes())
    for name in ("scan.h5", "cone.h5"):
        with h5py.File(folder / name, "w") as file:
            file["exchange/data"], file["exchange/data_white"] = views, flat[None]
            file["exchange/theta"] = np.arange(VIEWS) * 360 / VIEWS
            file["exchange/theta"].attrs["units"] = "degrees"
    for name, array in {"signal": views[0], "batch": views, "gamma": flat / 4000}.items():
        np.save(folder / f"{name}.npy", array.astype(np.float32))
    for name in ("photo.bmp", "in.png"):
        Image.fromarray((views[0] // 16).astype(np.uint8)).save(folder / name)
    (folder / "build").symlink_to(BUILD)
    return folder, views


@pytest.fixture
def run(samples, tmp_path, monkeypatch):
    folder, views = samples
    shutil.copytree(folder, tmp_path, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(kind, text):
        if kind == "python":
            exec(text, python_names(views))
        elif kind == "ini":
            Path("scan.ini").write_text(text)
            shell("voxcone reconstruct scan.ini -o volume.tif", tmp_path)
        elif kind == "c":
            if "main(" not in text:
                calls = re.findall(r"VXC_API vxc_status (\w+)", HEADERS)
                checks = "".join(f"#define {f}(...) check({f}(__VA_ARGS__))\n" for f in calls)
                text = f"{C_START}{checks}{text}}}\n"
            Path("main.c").write_text(text)
            paths = shlex.join([f"-I{ROOT}/include", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}"])
            shell(f"cc -std=c11 -Wall -Werror main.c {paths} -lvoxcone && ./a.out", tmp_path)
        else:
            assert not re.search(
                r"\b(apt|cmake|dpkg|make|pip|sudo)\b", re.sub("#.*", "", text)
            ), "A test must not build or install. Mark this with <!-- skip: REASON -->"
            if "voxcone-mpi" in text and not (BUILD / "voxcone-mpi").exists():
                pytest.skip("MPI is not installed")
            shell(text, tmp_path)

    return run


def python_names(views):
    """What the pages' Python takes as given."""
    angles = np.arange(VIEWS) * 360 / VIEWS
    cone = {"type": "cone", "ProjectionAngles": np.radians(angles)}
    cone |= {"DistanceOriginSource": 120, "DistanceOriginDetector": 360}
    cone |= {f"Detector{name}": 4 for name in ("SpacingX", "SpacingY")}
    cone |= {f"Detector{name}Count": SIDE for name in ("Row", "Col")}
    return {
        "voxcone": voxcone,
        "views": views,
        "angles": angles,
        "flats": np.full((2, SIDE, SIDE), 4000, np.uint16),
        "proj_geom": cone,
        "vol_geom": {f"Grid{name}Count": SIDE for name in ("Col", "Row", "Slice")},
        "data": -np.log(views / 4000).swapaxes(0, 1),
    }


def runnable():
    """The blocks, and once each the commands in the text that have arguments but no placeholder."""
    found = {}
    for snippet in (snippet for page in PAGES for snippet in snippets(page)):
        if snippet.kind in ("sh", "python", "ini", "c"):
            found[snippet.place] = snippet
        elif snippet.kind == "inline" and WHOLE.match(snippet.text):
            found.setdefault((snippet.text, snippet.verb), snippet)
    return list(found.values())


@pytest.mark.filterwarnings("ignore::voxcone.VoxconeWarning")  # commands may warn too
@pytest.mark.parametrize("snippet", runnable(), ids=lambda snippet: snippet.place)
def test_runs(snippet, request):
    if snippet.verb == "skip":
        pytest.skip(f"{snippet.place}: {snippet.note}")
    if snippet.kind == "inline" and snippet.text.split()[1] == "bench":
        pytest.skip(f"{snippet.place}: a benchmark")
    text = snippet.text
    for pair in snippet.note.split(", ") if snippet.verb == "swap" else []:
        old, new = pair.split(" -> ")
        assert old in text, f"there is no {old} to swap"
        text = text.replace(old, new)
    request.getfixturevalue("run")(snippet.kind, text)


def test_the_example_of_executors(tmp_path):
    """The other examples have tests of their own."""
    shell("example_executors volume.tif 16", tmp_path)
    assert tifffile.imread(tmp_path / "volume.tif").max() > 0


# The checks themselves


@pytest.mark.parametrize(
    ("kind", "text", "fault"),
    [
        ("sh", "voxcone info scan.ini --centre 3\nvoxcone devices", "no flag --centre"),
        ("sh", "srun -n 4 voxcone-mpi reconstruct . \\\n --sigma=2", "no flag --sigma"),
        ("sh", "voxcone devices && build/voxcone rebuild", "no command rebuild"),
        ("inline", "python3 bench/live.py --jobs B", "no flag --jobs"),
        ("sh", "make tests BUILD=b", "no target tests"),
        ("inline", "--outliers --ring mean", "no flag --ring"),
        ("inline", "rings median", "--rings takes none|mean|sort, not median"),
        ("ini", "[scan]\npitch = 1", "no flag --pitch"),
        ("python", "voxcone.reconstruct(views, pixel_pitch=1)", "no flag --pixel-pitch"),
        ("c", "vxc_plan_run(plan);", "no public name vxc_plan_run"),
    ],
)
def test_a_planted_name_is_found(kind, text, fault):
    assert list(faults(Snippet(kind, text))) == [fault]


def test_a_planted_link_is_found():
    text = "[a](docs/none.md), ![b](docs/guide.md#none) and [`c`](docs/guide.md#geometry)"
    found = link_faults(text, PAGES[0])
    assert list(found) == ["no file docs/none.md", "no heading docs/guide.md#none"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("sh", "voxcone info scan.ini --bin 0\nvoxcone info scan.ini"),
        ("ini", "[scan]\nprojections = view_*.tif\nsod = 1\nsdd = 2\npixel-size = 1\nbin = 0"),
        ("python", "voxcone.info('scan.ini', bin=0)"),
        ("c", 'vxc_options_set(options, "bin", "0", report);\n'),
    ],
)
def test_a_planted_value_fails_the_run(run, kind, text):
    with pytest.raises((AssertionError, ValueError), match=r"bin.* must"):
        run(kind, text)
