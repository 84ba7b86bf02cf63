"""The picture: bands from CMake lines through files to targets, as wide as the waste that they carry."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Iterator, Sequence

from buildguard.common import paths
from buildguard.common.phrases import counted, duration
from buildguard.report.view import printable
from buildguard.results.causes import Cause
from buildguard.results.reports import Report

_MOST_LINES, _MOST_TARGETS, _LONGEST_LABEL = 8, 10, 40
_COLUMNS, _WIDTH = (300, 520, 830), 1080
_HEIGHT, _NODE, _ROW, _GAP, _TOP = 230, 10, 18, 8, 28


def escape(text: str) -> str:
    return html.escape(printable(text))


def _files(cause: Cause) -> str:
    if len(cause.files) < 2:
        return cause.files[0] if cause.files else "the command line"
    folders = {paths.parent(path) for path in cause.files}
    return counted(len(cause.files), "file") + (
        f" in {folders.pop() or '.'}" if len(folders) == 1 else ""
    )


def _flows(
    report: Report, causes: Sequence[Cause], timed: bool
) -> list[dict[tuple[str, str], float]]:
    """A step with several causes is shared out between them, so that the targets add up to the waste."""
    shares = Counter(step for cause in causes for step in cause.steps)
    rows: list[tuple[str, str, str, float]] = []
    for index, cause in enumerate(causes):
        line = (
            f"{report.relative(cause.place.path)}:{cause.place.line}" if cause.place else "unplaced"
        )
        names = (f"{index + 1}. {line}", _files(cause))
        if index >= _MOST_LINES and len(causes) > _MOST_LINES + 1:
            names = (counted(len(causes) - _MOST_LINES, "other line"), "other files and flags")
        for step in cause.steps:
            rows.append(
                (
                    *names,
                    step.target or "(no target)",
                    ((step.seconds or 0) if timed else 1) / shares[step],
                )
            )
    totals: dict[str, float] = {}
    for _, _, target, weight in rows:
        totals[target] = totals.get(target, 0) + weight
    kept = sorted(totals, key=totals.__getitem__, reverse=True)[
        : _MOST_TARGETS + (len(totals) == _MOST_TARGETS + 1)
    ]
    order = {name: position for position, name in enumerate(kept)}
    left: dict[tuple[str, str], float] = {}
    right: dict[tuple[str, str], float] = {}
    for line, files, _, weight in rows:
        left[line, files] = left.get((line, files), 0) + weight
    for _, files, target, weight in sorted(rows, key=lambda row: order.get(row[2], len(order))):
        target = target if target in order else counted(len(totals) - len(kept), "other target")
        right[files, target] = right.get((files, target), 0) + weight
    return [left, right]


def _node(column: int, name: str, top: float, height: float, amount: str) -> Iterator[str]:
    x, label = (
        _COLUMNS[column],
        name if len(name) <= _LONGEST_LABEL else f"{name[:10]}...{name[13 - _LONGEST_LABEL :]}",
    )
    label = f"{label[-24:]} ({amount})" if column == 2 else label
    at = f'x="{x - 6}" text-anchor="end"' if column == 0 else f'x="{x + _NODE + 6}"'
    yield f"<g><title>{escape(f'{name}: {amount}')}</title>"
    yield f'<rect x="{x}" y="{top:.1f}" width="{_NODE}" height="{max(height, 1):.1f}"/>'
    yield f'<text {at} y="{top + height / 2 + 4:.1f}">{escape(label)}</text></g>'


def graph(report: Report, causes: Sequence[Cause], timed: bool) -> str:
    flows = _flows(report, causes, timed)
    columns: list[dict[str, float]] = [{}, {}, {}]
    for column, links, side in ((0, flows[0], 0), (1, flows[0], 1), (2, flows[1], 1)):
        for pair, weight in links.items():
            columns[column][pair[side]] = columns[column].get(pair[side], 0) + weight
    scale = _HEIGHT / (sum(columns[0].values()) or 1)
    tops: list[dict[str, float]] = [{}, {}, {}]
    nodes, bands, bottom = list[str](), list[str](), 0.0
    for column, weights in enumerate(columns):
        y = float(_TOP)
        for name, weight in weights.items():
            row = max(weight * scale, _ROW)
            tops[column][name] = y + (row - weight * scale) / 2
            amount = duration(weight) if timed else counted(round(weight), "step")
            nodes += _node(column, name, tops[column][name], weight * scale, amount)
            y += row + _GAP
        bottom = max(bottom, y)
    for column, links in enumerate(flows):
        leaving, arriving = dict(tops[column]), dict(tops[column + 1])
        x0, x1 = _COLUMNS[column] + _NODE, _COLUMNS[column + 1]
        for (start, end), weight in links.items():
            y0, y1, middle, size = (
                leaving[start],
                arriving[end],
                (x0 + x1) // 2,
                max(weight * scale, 0.6),
            )
            leaving[start], arriving[end] = y0 + weight * scale, y1 + weight * scale
            there = f"M{x0} {y0:.1f}C{middle} {y0:.1f} {middle} {y1:.1f} {x1} {y1:.1f}"
            back = f"v{size:.1f}C{middle} {y1 + size:.1f} {middle} {y0 + size:.1f} {x0} {y0 + size:.1f}z"
            bands.append(
                f'<path d="{there}{back}"><title>{escape(f"{start} -> {end}")}</title></path>'
            )
    titles = (("CMake line", "end"), ("renews", "start"), ("which rebuilds", "start"))
    heads = [
        f'<text class="head" x="{x}" y="14" text-anchor="{anchor}">{title}</text>'
        for x, (title, anchor) in zip(_COLUMNS, titles, strict=True)
    ]
    frame = f'<svg viewBox="0 0 {_WIDTH} {bottom:.0f}" role="img" aria-label="Waste from CMake lines to targets">'
    return "\n".join([frame, *heads, *bands, *nodes, "</svg>"])
