"""The file of results: for each row, its scan, its hardware and its trials."""

import json
import statistics
from pathlib import Path
from typing import Any

Results = dict[str, Any]

PEER_NAMES = {"leap": "LEAP", "astra": "ASTRA", "plastimatch": "plastimatch"}


def load(path: Path) -> Results:
    return dict(json.loads(path.read_text("utf-8"))) if path.exists() else {}


def save(path: Path, results: Results) -> None:
    """With five digits, and a line for each fact of a row. The file is never half written."""
    rounded = json.loads(json.dumps(results), parse_float=lambda text: float(f"{float(text):.5g}"))

    def layout(value: Any, depth: int) -> str:
        if depth == 3 or not isinstance(value, dict) or (depth == 2 and "name" in value):
            return json.dumps(value, ensure_ascii=False)
        indent = "\n" + "  " * depth
        items = (f"{indent}  {json.dumps(k)}: {layout(v, depth + 1)}" for k, v in value.items())
        return "{" + ",".join(items) + indent + "}"

    draft = path.with_name(path.name + ".partial")
    draft.write_text(layout(rounded, 0) + "\n", "utf-8")
    draft.replace(path)


def median(row: Results, label: str) -> float | None:
    """Seconds; None for a trial that failed or was left out."""
    times = row["trials"].get(label, {}).get("seconds")
    return float(statistics.median(times)) if times else None


def figure(value: float) -> str:
    """With three digits, and no exponent."""
    return f"{value:#.3g}" if 1e-3 <= value < 99.95 else f"{value:.{0 if value > 1 else 5}f}"
