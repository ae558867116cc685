"""The performance page's tables, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence

from results import PEER_NAMES, Results, figure, median

Cells = Sequence[str]

PAIRS = {"fov": "leap", "none": "astra"}  # each mask, and the peer that makes the same voxels


def table(heads: Cells, rows: Iterable[Cells]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in rows]
    return "\n".join(
        [f"| {' | '.join(heads)} |", "|---" * len(heads) + "|", *lines] if lines else []
    )


def present(results: Results, *names: str) -> list[Results]:
    return [results[name] for name in names if name in results]


def seconds(row: Results, label: str) -> str:
    if value := median(row, label):
        return f"{figure(value)} s"
    return "failed" if label in row["trials"] else ""


def ratio(above: float | None, below: float | None, style: str = ".1f") -> str:
    return format(above / below, style) if above and below else ""


def share(row: Results, label: str) -> str:
    return ratio(row["trials"].get(label, {}).get("limit"), median(row, label), ".0%")


def gpu(results: Results) -> str:
    def cells(row: Results) -> Iterator[str]:
        yield row["title"]
        best = min(filter(None, (median(row, peer) for peer in PAIRS.values())), default=None)
        for mask, peer in PAIRS.items():
            gain = ratio(median(row, peer), median(row, mask))
            yield from (seconds(row, mask), seconds(row, peer))
            yield f"**{gain}**" if gain and median(row, peer) == best else gain
        yield ", ".join(filter(None, (share(row, mask) for mask in PAIRS)))

    heads = ["Work", "Voxcone, `fov`", "LEAP", "Speed-up", "Voxcone, `none`", "ASTRA", "Speed-up"]
    rows = present(results, "B", "real", "short", "exact", "reused", "C", "kernel")
    return table([*heads, "Share of the limit"], (list(cells(row)) for row in rows))


def growth(results: Results) -> str:
    def cells(row: Results, before: Results | None) -> Iterator[str]:
        yield f"{row['voxels']}³ from {row['views']} views"
        for label in ("fov", "leap", "none", "astra"):
            factor = ratio(median(row, label), median(before, label)) if before else ""
            yield seconds(row, label) + (factor and f" ({factor})")

    rows = [results.get(name) for name in ("256", "A", "B", "C")]
    pairs = zip(rows, [None, *rows], strict=False)
    heads = ["Job", "Voxcone, `fov`", "LEAP", "Voxcone, `none`", "ASTRA"]
    return table(heads, (list(cells(row, before)) for row, before in pairs if row))


def files(results: Results) -> str:
    def cells(row: Results) -> Cells:
        write = min("write", "write-overlapped", key=lambda way: median(row, way) or float("inf"))
        labels = ("read", "compute", write, "start")
        *stages, start = (median(row, label) or 0.0 for label in labels)
        limit = max(stages) + start if all(stages) and start else None
        times = [seconds(row, label) for label in ("whole", *labels)]
        whole = median(row, "whole")
        return [*times, ratio(whole, limit, ".2f"), ratio(limit, whole, ".0%")]

    heads = ["Whole process", "Reading", "Computing", "Writing", "Start", "Times the limit"]
    return table([*heads, "Share of the limit"], map(cells, present(results, "files")))


def stored(results: Results) -> str:
    def cells(row: Results, label: str) -> Cells:
        size = ratio(row["trials"][label].get("bytes"), 2 * row["voxels"] ** 3, ".0%")
        gain = ratio(median(row, "npy none"), median(row, label), ".2f")
        output, compression = label.split()
        return [f"`.{output}`", f"`{compression}`", seconds(row, label), size, gain]

    rows = (cells(row, label) for row in present(results, "stored") for label in row["trials"])
    return table(["Output", "`compression`", "Whole process", "Size", "Speed-up over NPY"], rows)


def cpu(results: Results) -> str:
    def cells(row: Results) -> Cells:
        gain = ratio(median(row, "plastimatch"), median(row, "none"))
        times = seconds(row, "none"), seconds(row, "plastimatch")
        return [row["title"], *times, gain, share(row, "none")]

    heads = ["Work", "Voxcone", "plastimatch", "Speed-up", "Share of the limit"]
    return table(heads, map(cells, present(results, "avx512", "tilted", "avx2")))


def cores(results: Results) -> str:
    def cells(row: Results, label: str) -> Cells:
        count, time = 1 if label == "one" else row["cpu"]["cores"], median(row, label)
        gups = ratio(row["voxels"] ** 3 * row["views"] / 1e9, time)
        linear = ratio(median(row, "one"), time and time * count, ".0%")
        return [str(count), seconds(row, label), gups, linear, share(row, label)]

    rows = (cells(row, label) for row in present(results, "cores") for label in ("one", "all"))
    return table(["Cores", "Time", "GUPS", "Share of linear", "Share of the limit"], rows)


def hardware(results: Results) -> str:
    """A line for each machine, and for each failure."""
    machines: dict[str, tuple[list[str], set[str]]] = {}
    failures = []
    for name, row in results.items():
        text = "{name}, {cores} cores and {threads} threads at {megahertz} MHz".format(**row["cpu"])
        if card := row.get("gpu"):
            text = (
                f"{card['name']}, {card['multiprocessors']} multiprocessors at "
                f"{card['megahertz']} MHz, CUDA {card['cuda']}, pinned copies at "
                f"{card['upload'] / 1e9:.0f} GB/s up and {card['download'] / 1e9:.0f} down; {text}"
            )
        text += "".join(f"; `{key} {value}`" for key, value in row.get("set", {}).items())
        names, versions = machines.setdefault(text, ([], set()))
        names.append(f"`{name}`")
        for label, trial in row["trials"].items():
            if "version" in trial:
                versions.add(f"{PEER_NAMES.get(label, 'Voxcone')} {trial['version']}")
            if "failed" in trial:
                reason = " ".join(trial["failed"].replace("`", "'").split())
                failures.append(f"- In `{name}`, `{label}` failed: `{reason}`")
    rows = ([", ".join(n), text, ", ".join(sorted(v))] for text, (n, v) in machines.items())
    return "\n\n".join([table(["Rows", "Hardware", "Versions"], rows), "\n".join(failures)]).strip()


TABLES = {make.__name__: make for make in (gpu, growth, files, stored, cpu, cores, hardware)}


def fill(page: str, results: Results) -> str:
    """Replaces what lies between each <!-- table NAME --> and its <!-- end -->."""

    def block(found: re.Match[str]) -> str:
        text = TABLES[found[1]](results) or "Not measured."
        return f"<!-- table {found[1]} -->\n\n{text}\n\n<!-- end -->"

    return re.sub(r"<!-- table (\w+) -->.*?<!-- end -->", block, page, flags=re.DOTALL)
