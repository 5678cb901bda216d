"""Writes a run's figures into docs/performance.md, in place of those of the same parts."""

import os
import re
from html import escape
from pathlib import Path

from tests.bed.support import REPOSITORY

PAGE = REPOSITORY / "docs/performance.md"
CHART = PAGE.with_suffix(".svg")
_GENERATED = re.compile(r"(?<=<!-- make bench writes from here -->\n).*(?=<!-- to here -->)", re.S)
_CHARTED = re.compile(r"\| SF1, (.*) / bare DuckDB \| ([\d.]+) x \|")


def _hardware():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    name = processor[1] if processor else os.uname().machine
    return f"Hardware: {len(os.sched_getaffinity(0))} cores ({name}), {memory:.0f} GiB."


def _row(figure):
    target = figure.target if figure.met else f"**missed:** {figure.target}"
    return f"| `{figure.part}` | {figure.label} | {figure.measured} | {target} |"


def _chart(bars):
    step, left, width = 24, 250, 420
    longest = max(ratio for _, ratio in bars)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{step * (len(bars) + 2)}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">TPC-H SF1: time as a multiple of bare DuckDB on Parquet</text>',
    ]
    for place, (label, ratio) in enumerate(sorted(bars, key=lambda bar: bar[1])):
        top, length = step * place + 34, round(width * ratio / longest)
        colour = "#1f7a8c" if label.startswith("Tarn") else "#a0a0a0"
        lines += [
            f'<text x="{left - 8}" y="{top + 13}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{top}" width="{length}" height="17" fill="{colour}"/>',
            f'<text x="{left + length + 6}" y="{top + 13}">{ratio:g}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])


def write(figures):
    text = PAGE.read_text()
    rows = {}
    for row in re.finditer(r"^\| `(\w+)` \|.*", _GENERATED.search(text)[0], re.M):
        rows.setdefault(row[1], []).append(row[0])
    for part in {figure.part for figure in figures}:
        rows[part] = [_row(figure) for figure in figures if figure.part == part]
    order = sorted(rows, key=lambda part: (not part.startswith("tpch"), part))
    table = "\n".join(row for part in order for row in rows[part])
    heading = "| Part | Measures | Result | Target |\n|---|---|---|---|"
    PAGE.write_text(_GENERATED.sub(lambda _: f"{_hardware()}\n\n{heading}\n{table}\n\n", text))
    if bars := [(label, float(ratio)) for label, ratio in _CHARTED.findall(table)]:
        CHART.write_text(_chart(bars))
