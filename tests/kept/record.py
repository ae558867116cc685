"""Writes the baselines anew, for `make baselines`, and prints each promise that this drops."""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

import abi
import baseline
import commands
import signatures
from baseline import LIBRARY, ROOT


def main(work: Path) -> None:
    tree, runs = abi.describe(ROOT / "include", work), commands.reports(work)
    failed = [name for name, report in runs.items() if report["status"] != "ok"]
    assert failed == ["failure"], failed
    lists = {
        "c": [abi.soname(LIBRARY), *abi.source_facts(ROOT / "include", tree, work)],
        "flags": list(commands.flag_facts(runs["help"])),
        "json": list(commands.key_facts(runs)),
        "names": list(commands.name_facts(commands.sources(ROOT))),
        "python": signatures.facts(ROOT / "python"),
    }
    for name, facts in lists.items():
        if (baseline.FOLDER / f"{name}.txt").exists():
            for fact in baseline.lost(name, facts):
                print(f"Dropped from {name}.txt: {fact}")
        baseline.write(name, facts)
    ElementTree.ElementTree(tree).write(abi.BASELINE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
