"""The C interface, as libabigail sees it.

It is read from a stand-in that gives each function of the public headers an empty body. That holds
no private type, and spares a build with debug information.
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from baseline import FOLDER, Fact

BASELINE = FOLDER / "abi.xml"

# These may gain members at the end: the first states its size, and the library owns the others.
GROWING = "vxc_run vxc_option vxc_warning vxc_value vxc_timing vxc_device_info vxc_backend_info"

BRIEF = "--no-architecture --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed"


def output(*command: object, folder: Path | None = None) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=folder, text=True)


def declarations(include: Path) -> str:
    text = "".join(path.read_text() for path in sorted(include.glob("voxcone/*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.S)


def describe(include: Path, work: Path) -> ElementTree.Element:
    functions = re.findall(r"^VXC_API [^;]*", declarations(include), re.M)
    bodies = "".join(f"{function} {{}}\n" for function in functions)
    (work / "public.c").write_text(f"#include <voxcone/voxcone.h>\n{bodies}")
    output("cc", "-std=c11", "-g", "-w", "-shared", "-fPIC", "-I", include, "public.c", folder=work)
    tree = output("abidw", *BRIEF.split(), "--type-id-style", "hash", "a.out", folder=work)
    return ElementTree.fromstring(tree)


def structs(tree: ElementTree.Element) -> dict[str, ElementTree.Element]:
    return {s.get("name"): s for s in tree.iter("class-decl") if s.get("size-in-bits")}


def differences(tree: ElementTree.Element, work: Path) -> str:
    """What abidiff finds removed or changed; "" if nothing."""
    # abidiff's own suppression of a new last member would also hide other changes to the struct.
    before = structs(ElementTree.parse(BASELINE).getroot())
    for name, struct in structs(tree).items():
        if name in GROWING.split() and len(struct) > len(before[name]):
            del struct[len(before[name]) :]
            struct.set("size-in-bits", before[name].get("size-in-bits"))
    ElementTree.ElementTree(tree).write(work / "now.xml")
    command = ["abidiff", "--no-default-suppression", "--no-added-syms", BASELINE, work / "now.xml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return f"status {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def source_facts(include: Path, tree: ElementTree.Element, work: Path) -> Iterator[Fact]:
    """What a program's source relies on, and abidiff passes over: names and constants."""
    yield from (("header", path.name) for path in sorted(include.glob("voxcone/*.h")))
    for name, struct in structs(tree).items():
        for place, member in enumerate(struct.iter("var-decl")):
            yield name, f"{place}={member.get('name')}"
    text = declarations(include)
    names = sorted(set(re.findall(r"\bVXC_\w+", text)))
    macros = sorted(set(re.findall(r"#define (VXC_\w+)\s+[^\s\d]", text)))
    yield from (("macro", name) for name in macros)
    prints = "".join(f'printf("{n}=%d ", {n});' for n in names if n not in macros)
    program = f"#include <stdio.h>\n#include <voxcone/voxcone.h>\nint main(void) {{{prints}}}"
    (work / "constants.c").write_text(program)
    output("cc", "-I", include, "constants.c", "-o", "constants", folder=work)
    yield from (("constant", pair) for pair in output(work / "constants").split())


def declared(tree: ElementTree.Element) -> set[str]:
    return {symbol.get("name") for symbol in tree.iter("elf-symbol")}


def exported(library: Path) -> set[str]:
    return set(output("nm", "--format=just-symbols", "--defined-only", "-D", library).split())


def soname(library: Path) -> Fact:
    return "soname", re.search(r"SONAME +(\S+)", output("objdump", "-p", library))[1]
