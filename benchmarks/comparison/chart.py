"""The main figures as an SVG. It has no background, and its colours read on a light page and on a dark one."""

from .report import ROWS
from .systems import CUECARD

PANELS = ("first_word", "tokens", "calls", "cpu_memory", "bytes", "idle")
WIDTH, NAMES, BARS, LINE = 400, 115, 205, 20
INK, OURS, THEIRS = "#78828d", "#2f81f7", "#8c959f"


def panel(row, figures):
    values = row.values(figures)
    yield f'<text y="{LINE}" font-weight="bold">{row.label}</text>'
    for place, system in enumerate(figures, 2):
        value, y = values.get(system), place * LINE
        length = BARS * (value or 0) / max(values.values())
        colour = OURS if system is CUECARD else THEIRS
        yield f'<text y="{y}">{system.name}</text>'
        yield f'<rect x="{NAMES}" y="{y - 11}" width="{length:.1f}" height="13" fill="{colour}"/>'
        yield f'<text x="{NAMES + length + 6:.1f}" y="{y}">{"no store" if value is None else row.show(value)}</text>'


def chart(figures):
    rows = [ROWS[key] for key in PANELS if ROWS[key].values(figures)]
    height = (len(figures) + 2) * LINE
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * WIDTH} {(len(rows) + 1) // 2 * height}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}" role="img">',
        "<title>Cuecard and its peers. Shorter is better.</title>",
    ]
    for place, row in enumerate(rows):
        parts += [f'<g transform="translate({place % 2 * WIDTH} {place // 2 * height})">', *panel(row, figures), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
