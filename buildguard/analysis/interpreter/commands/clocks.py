"""Values that hold the current time, and how often they change."""

from __future__ import annotations

import re

from buildguard.analysis.interpreter.evaluator import Evaluator
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import Hole, is_known

_DEFAULT_PATTERN = "%Y-%m-%dT%H:%M:%S"
_TIME_OF_DAY_FIELDS = frozenset("HIklMSsfNTRrXc")
_DAY_FIELDS = frozenset("aAdDeFjuwxUVW")
_FIELD_WIDTHS = {"Y": 4, "j": 3} | dict.fromkeys("ymdHIMS", 2)
_LONGEST_PATTERN = 200


def clock(ev: Evaluator, pattern: str, site: Site | None) -> str:
    """The time in a strftime pattern, with how often that gives another text."""
    pattern = pattern or _DEFAULT_PATTERN
    return ev.holes.add(Hole("clock", _period(pattern), inputs=(pattern,), site=site))


def _period(pattern: str) -> str:
    fields = set(re.findall(r"%[-_0^]?(\w)", pattern))
    if fields & _TIME_OF_DAY_FIELDS or not is_known(pattern):
        return "second"
    return "day" if fields & _DAY_FIELDS else "month"


def part_of_clock(ev: Evaluator, hole: Hole, start: int, count: int) -> str:
    """The year that is cut from a time changes only as often as a year."""
    pattern = hole.inputs[0][:_LONGEST_PATTERN]
    columns = []  # for each character of the time, the piece of the pattern that gives it
    for piece in re.findall(r"%.|.", pattern):
        field = piece[1:]
        if field and field not in _FIELD_WIDTHS:
            return ev.holes.derived(hole.mark)
        columns += [piece] * _FIELD_WIDTHS.get(field, 1)
    rest = columns[start:]
    part = "".join(rest if count < 0 else rest[:count])
    return clock(ev, part or " ", hole.site)  # an empty pattern would mean the default
