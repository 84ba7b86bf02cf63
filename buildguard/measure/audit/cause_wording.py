"""What a finding says about a measured cause."""

from __future__ import annotations

from buildguard.common.phrases import counted, duration, listed
from buildguard.results.causes import Cause, CauseKind
from buildguard.results.findings import Check

_UNPLACED_ADVICE = (
    "find the writer: run `buildguard watch BUILD_DIR` beside a configure and a build"
)
_ADVICE_AFTER_EDIT = {
    CauseKind.UNREAD_INPUT: "take the file out of DEPENDS",
    CauseKind.SAME_BYTES: "have the command write only the files whose bytes differ",
    CauseKind.CHANGED_BYTES: "have the command give the same bytes for the same input",
}


def advice(cause: Cause) -> str:
    """Empty where the rule's own is the best there is."""
    if not cause.place:
        return _UNPLACED_ADVICE
    return _ADVICE_AFTER_EDIT.get(cause.kind, "") if cause.check is Check.EDIT_WASTE else ""


def message(cause: Cause) -> str:
    subject = "this line" if cause.place else "something unidentified"
    return f"{subject} {cause.effect}"


def measurement(cause: Cause, scenario: str, sources: int | None) -> str:
    """Such as `51 of 219 sources recompile in reconfigure (app), 20.4 s`."""
    text = f"{_what_runs(cause, sources)} in {scenario}"
    if cause.targets:
        text += f" ({listed(cause.targets)})"
    if cause.seconds:
        text += f", {duration(cause.seconds)}"
    return text


def _what_runs(cause: Cause, sources: int | None) -> str:
    if not cause.compiles:
        verb = "runs" if len(cause.steps) == 1 else "run"
        return f"{counted(len(cause.steps), 'step')} {verb} again"
    total = max(sources or 0, cause.compiles)
    return f"{cause.compiles:,} of {counted(total, 'source')} recompile"
