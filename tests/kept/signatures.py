"""The facts of the Python package: its public names, and how each is called."""

import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

from baseline import Fact

PROTOCOLS = ("__init__", "__enter__", "__exit__", "__call__", "__iter__", "__len__", "__getitem__")


def call_facts(name: str, function: object) -> Iterator[Fact]:
    """Each parameter with its place and default. Those without a default are one fact, so that
    another cannot be added."""
    required = []
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        word = str(one.replace(annotation=one.empty)).replace(" ", "")
        if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD):
            word = f"{place}:{word}{'/' * (one.kind == one.POSITIONAL_ONLY)}"
        if one.default is one.empty and "*" not in word:
            required.append(word)
        else:
            yield name, word
    yield name, f"({','.join(required)})"


def class_facts(name: str, kind: type) -> Iterator[Fact]:
    for base in kind.__mro__[:-1]:
        if not base.__module__.startswith("voxcone"):
            yield f"{name} is", base.__name__
            continue
        attributes = re.findall(r"\bself\.([a-z]\w*)\b(?!\()", inspect.getsource(base))
        if dataclasses.is_dataclass(base):
            attributes += [field.name for field in dataclasses.fields(base)]
        for member in vars(base):
            if member.startswith("_") and member not in PROTOCOLS:
                continue
            if inspect.isfunction(getattr(kind, member)):
                yield from call_facts(f"{name}.{member}", getattr(kind, member))
            else:
                attributes.append(member)
        yield from ((f"{name} has", attribute) for attribute in attributes)


def module_facts(name: str) -> Iterator[Fact]:
    module = importlib.import_module(name)
    for member in module.__all__:
        value = getattr(module, member)
        yield name, member
        if inspect.isclass(value):
            yield from class_facts(f"{name}.{member}", value)
        elif inspect.isfunction(value):
            yield from call_facts(f"{name}.{member}", value)


def facts(folder: Path) -> list[Fact]:
    """Those of the package in that folder, which another process imports."""
    lines = subprocess.check_output([sys.executable, __file__, folder], text=True).splitlines()
    return [tuple(line.split("\t")) for line in lines]


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    # PyTorch is too large to install for the sake of three signatures.
    sys.modules["torch"] = SimpleNamespace(Tensor=object, autograd=SimpleNamespace(Function=object))
    public = [f"voxcone.{path.stem}" for path in Path(sys.argv[1]).glob("voxcone/[a-z]*.py")]
    for module in ["voxcone", *public]:
        for fact in module_facts(module):
            print(*fact, sep="\t")
