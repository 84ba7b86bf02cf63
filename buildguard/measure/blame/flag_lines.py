"""Evidence for the CMake line that changes a command line."""

from __future__ import annotations

from buildguard.measure.blame.flag_calls import calls_behind
from buildguard.measure.blame.inquiry import Blamed, Inquiry, Remark, heads
from buildguard.measure.blame.step_lines import declared_step
from buildguard.results.findings import Role


def writer_of_new_source(inquiry: Inquiry) -> Blamed | None:
    added = inquiry.root.added
    is_new_source = inquiry.traces and added and added[0] in inquiry.graph.read_files
    if not is_new_source:
        return None
    calls = [done.call for done in inquiry.last_configure.done_to(added[0])]
    places = inquiry.writer_places(calls)
    return Blamed(places, remark=Remark.LISTED_TOO_EARLY) if places else None


def changed_custom_command(inquiry: Inquiry) -> Blamed | None:
    step = declared_step(inquiry) if inquiry.root.step else None
    if not step:
        return None
    behind = calls_behind(inquiry.root, inquiry.traces, inquiry.layout)
    if not behind.spell_change:
        return step
    passers = heads(inquiry.stacks(behind.calls), Role.PASSER)
    return Blamed([*step.places, *passers])


def call_that_differs(inquiry: Inquiry) -> Blamed | None:
    behind = calls_behind(inquiry.root, inquiry.traces, inquiry.layout)
    stacks = inquiry.stacks(behind.calls)
    if not stacks:
        return None
    first, *others = stacks
    if behind.spell_change:
        return Blamed([*first, *heads(others, Role.PASSER)])
    return Blamed(first, candidates=heads(others, Role.OTHER), remark=Remark.NOT_SPELLED_OUT)
