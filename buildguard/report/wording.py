"""The words for what the results hold as data."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common import paths
from buildguard.common.phrases import counted, duration, listed
from buildguard.report.view import View, printable
from buildguard.results.causes import Cause, Step, compiles_in, links_in, total_seconds
from buildguard.results.findings import Finding, Origin, Place, Role, Severity
from buildguard.results.reports import Report

_MOST_CHANGED = 10
NOT_NEW = "Not new: the baseline did not check for this."
UNKNOWN_CAUSE = "something unidentified"

_ORIGINS = {Origin.TESTS: "tests only", Origin.BUNDLED: "the line is in bundled code"}
_ROLES = {
    Role.CALLER: "called here",
    Role.SINK: "reaches the build here",
    Role.PASSER: "passed on here",
    Role.OTHER_WRITER: "also written or removed here",
    Role.COMMAND: "its command",
    Role.TARGET: "its target",
}


def label_of(place: Place) -> str:
    return _ROLES.get(place.role, place.message)


def level_of(finding: Finding) -> Severity:
    """For a code host, which would fail a change for an error that does not fail this run."""
    return Severity.NOTE if finding.unchecked_in_base else finding.severity


def reach_of(finding: Finding) -> str:
    """Empty where a measurement says it better, or there is nothing to say."""
    parts = [_ORIGINS[finding.origin]] if finding.origin in _ORIGINS else []
    if finding.sources and not finding.measurement:
        more = " or more" if has_uncounted_files(finding) else ""
        parts.insert(0, f"{counted(finding.sources, 'source')}{more} (estimated)")
    return "; ".join(parts)


def has_uncounted_files(finding: Finding) -> bool:
    """A pattern, such as the `*.cu` that a generator makes, is counted as one file."""
    return any("*" in paths.name(subject) for subject in finding.subjects)


def full_message(finding: Finding) -> str:
    lines = [finding.message]
    if reach := reach_of(finding):
        lines.append(f"Reach: {reach}")
    if finding.measurement:
        lines.append(f"Measured: {finding.measurement}")
    if finding.unchecked_in_base:
        lines.append(NOT_NEW)
    lines.append(f"Fix: {finding.advice}")
    return printable("\n".join(lines))


def cost_of(steps: Sequence[Step], joint: str = ", ") -> str:
    """Such as "2 compiles, 1 link, 0.4 s". `joint` stands before the last count."""
    compiles = compiles_in(steps)
    links = links_in(steps)
    counts = {"compile": compiles, "link": links, "other step": len(steps) - compiles - links}
    parts = [counted(count, noun) for noun, count in counts.items() if count]
    *firsts, last = parts or [counted(0, "compile")]
    text = f"{', '.join(firsts)}{joint}{last}" if firsts else last
    seconds = total_seconds(steps)
    return text if seconds is None else f"{text}, {duration(seconds)}"


def age_of(cause: Cause) -> str:
    """To go before a cause, if there is a base to compare with."""
    return {True: "new: ", False: "not new: ", None: ""}[cause.new]


def help_of_cache(cause: Cause) -> str:
    if cause.cacheable:
        return "a compiler cache can hide the compiles"
    return "a compiler cache may not help"


def outcome(report: Report) -> str:
    return "failed" if report.fails else "passed"


def asides(report: Report, view: View) -> dict[str, list[str]]:
    """What a reader must know beside the result, by heading."""
    found = {}
    if report.pending:
        found["Pending before the audit, not waste"] = [cost_of(report.pending, " and ")]
    if report.drift:
        found["A one-time change, not waste"] = report.drift
    if report.changed:
        most = view.at_most(_MOST_CHANGED) or len(report.changed)
        found["Changed during the audit, and left so"] = [listed(report.changed, most)]
    if report.skipped:
        found["Not checked"] = report.skipped
    return found
