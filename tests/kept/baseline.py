"""Lists of facts that must stay true. A line is a subject, a colon, and a word for each fact."""

import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "tests/kept/baselines"
LIBRARY = Path(os.environ.get("VOXCONE_LIBRARY", ROOT / "build/libvoxcone.so"))

Fact = tuple[str, str]


def read(name: str) -> set[Fact]:
    lines = (line.partition(": ") for line in (FOLDER / f"{name}.txt").read_text().splitlines())
    return {(subject, word) for subject, _, words in lines for word in words.split()}


def write(name: str, facts: Iterable[Fact]) -> None:
    words = defaultdict(set)
    for subject, word in facts:
        words[subject].add(word)
    rules = {"break_on_hyphens": False, "break_long_words": False}
    lines = [
        f"{subject}: {line}\n"
        for subject in sorted(words)
        for line in textwrap.wrap(" ".join(sorted(words[subject])), 98 - len(subject), **rules)
    ]
    (FOLDER / f"{name}.txt").write_text("".join(lines))


def lost(name: str, facts: Iterable[Fact]) -> list[str]:
    """The facts of that baseline that no longer hold."""
    kept = read(name)
    assert kept
    return [f"{subject}: {word}" for subject, word in sorted(kept - set(facts))]
