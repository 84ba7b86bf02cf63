"""The picture: bands from CMake lines through files to targets, as wide as their waste."""

from __future__ import annotations

import html
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from buildguard.common import paths
from buildguard.common.phrases import counted, duration
from buildguard.report.view import printable
from buildguard.results.causes import Cause
from buildguard.results.reports import Report

_MOST_LINES = 8
_MOST_TARGETS = 10
_LONGEST_LABEL = 40
# In pixels.
_WIDTH = 1080
_HEIGHT = 230
_TOP = 28
_NODE_WIDTH = 10
_LOWEST_ROW = 18
_GAP = 8

Key = TypeVar("Key")
Bands = dict[tuple[str, str], float]  # the weight from one node to another


class _Column(NamedTuple):
    title: str
    x: int


_LINES = _Column("CMake line", 300)
_FILES = _Column("updates", 520)
_TARGETS = _Column("which rebuilds", 830)


class _Flow(NamedTuple):
    """One step's share in one cause."""

    line: str
    files: str
    target: str
    weight: float


@dataclass
class _Stack:
    """A column's nodes, laid out."""

    column: _Column
    weights: dict[str, float]
    tops: dict[str, float]
    bottom: float

    @classmethod
    def of(cls, column: _Column, weights: dict[str, float], scale: float) -> _Stack:
        tops = {}
        y = float(_TOP)
        for name, weight in weights.items():
            row = max(weight * scale, _LOWEST_ROW)
            tops[name] = y + (row - weight * scale) / 2
            y += row + _GAP
        return cls(column, weights, tops, y)


def escape(text: str) -> str:
    return html.escape(printable(text))


def graph(report: Report, causes: Sequence[Cause], timed: bool) -> str:
    flows = list(_flows(report, causes, timed))
    left = _sums(((flow.line, flow.files), flow.weight) for flow in flows)
    right = _to_largest_targets(flows)

    by_line = _sums((line, weight) for (line, _), weight in left.items())
    by_files = _sums((files, weight) for (_, files), weight in left.items())
    by_target = _sums((target, weight) for (_, target), weight in right.items())
    scale = _HEIGHT / (sum(by_line.values()) or 1)
    lines = _Stack.of(_LINES, by_line, scale)
    files = _Stack.of(_FILES, by_files, scale)
    targets = _Stack.of(_TARGETS, by_target, scale)
    stacks = (lines, files, targets)

    box = f"0 0 {_WIDTH} {max(stack.bottom for stack in stacks):.0f}"
    parts = [f'<svg viewBox="{box}" role="img" aria-label="Waste from CMake lines to targets">']
    parts += (_heading(stack.column) for stack in stacks)
    parts += _bands(left, lines, files, scale)
    parts += _bands(right, files, targets, scale)
    for stack in stacks:
        parts += _nodes(stack, scale, timed)
    return "\n".join([*parts, "</svg>"])


def _sums(weighted: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    sums: dict[Key, float] = defaultdict(float)
    for key, weight in weighted:
        sums[key] += weight
    return sums


def _flows(report: Report, causes: Sequence[Cause], timed: bool) -> Iterator[_Flow]:
    """A step with several causes is shared out, so that the targets add up to the waste."""
    sharers = Counter(step for cause in causes for step in cause.steps)
    is_crowded = len(causes) > _MOST_LINES + 1
    for number, cause in enumerate(causes, 1):
        if is_crowded and number > _MOST_LINES:
            line = counted(len(causes) - _MOST_LINES, "other line")
            files = "other files and flags"
        else:
            line = f"{number}. {report.where(cause.place) if cause.place else 'unidentified'}"
            files = _files(cause)
        for step in cause.steps:
            weight = (step.seconds or 0) if timed else 1
            yield _Flow(line, files, step.target or "(no target)", weight / sharers[step])


def _files(cause: Cause) -> str:
    if not cause.files:
        return "the command line"
    if len(cause.files) == 1:
        return cause.files[0]
    count = counted(len(cause.files), "file")
    folder, *others = {paths.parent(path) for path in cause.files}
    return count if others else f"{count} in {folder or '.'}"


def _to_largest_targets(flows: Sequence[_Flow]) -> Bands:
    """The smaller targets become one node."""
    totals = _sums((flow.target, flow.weight) for flow in flows)
    largest = sorted(totals, key=totals.__getitem__, reverse=True)
    if len(largest) > _MOST_TARGETS + 1:
        del largest[_MOST_TARGETS:]
    rest = counted(len(totals) - len(largest), "other target")
    rank = {name: position for position, name in enumerate(largest)}
    ordered = sorted(flows, key=lambda flow: rank.get(flow.target, len(rank)))
    return _sums(
        ((flow.files, flow.target if flow.target in rank else rest), flow.weight)
        for flow in ordered
    )


def _heading(column: _Column) -> str:
    anchor = "end" if column is _LINES else "start"
    return f'<text class="head" x="{column.x}" y="14" text-anchor="{anchor}">{column.title}</text>'


def _bands(bands: Bands, source: _Stack, destination: _Stack, scale: float) -> Iterator[str]:
    """The bands of one node lie below each other."""
    leaving, arriving = dict(source.tops), dict(destination.tops)
    x0, x1 = source.column.x + _NODE_WIDTH, destination.column.x
    middle = (x0 + x1) // 2
    for (start, end), weight in bands.items():
        y0, y1 = leaving[start], arriving[end]
        leaving[start] += weight * scale
        arriving[end] += weight * scale
        thickness = max(weight * scale, 0.6)
        low0, low1 = y0 + thickness, y1 + thickness
        there = f"M{x0} {y0:.1f}C{middle} {y0:.1f} {middle} {y1:.1f} {x1} {y1:.1f}"
        back = f"v{thickness:.1f}C{middle} {low1:.1f} {middle} {low0:.1f} {x0} {low0:.1f}z"
        title = escape(f"{start} -> {end}")
        yield f'<path d="{there}{back}"><title>{title}</title></path>'


def _nodes(stack: _Stack, scale: float, timed: bool) -> Iterator[str]:
    x = stack.column.x
    if stack.column is _LINES:
        beside = f'x="{x - 6}" text-anchor="end"'
    else:
        beside = f'x="{x + _NODE_WIDTH + 6}"'
    for name, weight in stack.weights.items():
        top, height = stack.tops[name], weight * scale
        amount = duration(weight) if timed else counted(round(weight), "step")
        label = _shortened(name)
        if stack.column is _TARGETS:
            label = f"{label[-24:]} ({amount})"
        yield f"<g><title>{escape(f'{name}: {amount}')}</title>"
        yield f'<rect x="{x}" y="{top:.1f}" width="{_NODE_WIDTH}" height="{max(height, 1):.1f}"/>'
        yield f'<text {beside} y="{top + height / 2 + 4:.1f}">{escape(label)}</text></g>'


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST_LABEL:
        return name
    start = f"{name[:10]}..."
    return start + name[len(start) - _LONGEST_LABEL :]
