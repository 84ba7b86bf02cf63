"""Evidence for the CMake line that renews or removes a file."""

from __future__ import annotations

from buildguard.measure.blame.inquiry import Blamed, Inquiry, Remark


def traced_writer(inquiry: Inquiry) -> Blamed | None:
    root = inquiry.root
    if not inquiry.traces or not root.change or root.by_build:
        return None
    writers = inquiry.last_configure.writers(root.change, inquiry.writes)
    places = inquiry.writer_places(writers.calls)
    if not places:
        return None
    alternatives = inquiry.stacks(writers.alternatives, most=None)
    return Blamed(places, candidates=[stack[0] for stack in alternatives])


def glob_that_changed(inquiry: Inquiry) -> Blamed | None:
    call = inquiry.last_configure.globs.get(inquiry.root.path) if inquiry.traces else None
    places = inquiry.stack(call) if call else []
    return Blamed(places, remark=Remark.GLOB_FINDS_OUTPUTS) if places else None


def linted_writer(inquiry: Inquiry) -> Blamed | None:
    # Where a trace shows no writer, a line that only could be one is not blamed.
    if inquiry.traces and not inquiry.finding_about_file:
        return None
    places = inquiry.linted.writer(inquiry.root.path)
    return Blamed(places) if places else None
