"""The README's chart. It has no background, and its colours suit light and dark pages."""

from html import escape

from results import PEER_NAMES, Results, figure, median

SCANS = {"B": "Ideal scan", "real": "Tilted, off centre", "short": "The same, 210°"}
PANELS = (("Field of view", "fov", "leap"), ("Whole box", "none", "astra"))
OURS, INK = "#2f7fe0", "#767e89"
LEFT, PANEL, NAME, LONGEST = 124, 292, 62, 170  # widths in pixels
TOP, GROUP, BAR = 54, 48, 18  # heights


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def bar(x: float, y: float, label: str, seconds: float | None, scale: float) -> list[str]:
    ours = label not in PEER_NAMES
    style = f' fill="{OURS}" font-weight="600"' if ours else ""
    length = max((seconds or 0) * scale, 1)
    paint = f'fill="{OURS}"' if ours else 'opacity=".55"'
    value = f"{figure(seconds)} s" if seconds else "no result"
    return [
        text(x, y + 12, PEER_NAMES.get(label, "Voxcone"), style),
        f'<rect x="{x + NAME}" y="{y}" width="{length:.1f}" height="{BAR - 3}" rx="2" {paint}/>',
        text(x + NAME + length + 6, y + 12, value, style),
    ]


def draw(results: Results) -> str | None:
    """An SVG file, if any of its rows has a time."""
    rows = {title: results[name] for name, title in SCANS.items() if name in results}
    times = [median(row, label) or 0 for row in rows.values() for label in row["trials"]]
    if not any(times):
        return None
    first = next(iter(rows.values()))
    device = first.get("gpu", first["cpu"])["name"]
    title = f"Time for {first['voxels']}³ voxels, from host memory to host memory, on {device}"
    parts = [f"<title>{escape(title)}</title>", text(0, 14, title, ' font-weight="600"')]
    parts += [text(0, TOP + GROUP * i + 21, name) for i, name in enumerate(rows)]
    for column, (heading, *labels) in enumerate(PANELS):
        x = LEFT + PANEL * column
        parts.append(text(x + NAME, TOP - 10, heading))
        for group, row in enumerate(rows.values()):
            for place, label in enumerate(labels):
                y = TOP + GROUP * group + BAR * place
                parts += bar(x, y, label, median(row, label), LONGEST / max(times))
    width, height = LEFT + 2 * PANEL, TOP + GROUP * len(rows) - 8
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="13" fill="{INK}">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
