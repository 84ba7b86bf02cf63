"""Which of an audit's causes are new since an earlier one."""

from __future__ import annotations

from buildguard.commands.baselines import Earlier, Mark, earlier_selves, mark_new_findings
from buildguard.commands.spread import newly_wasted
from buildguard.common.phrases import listed
from buildguard.results.causes import MOST_OTHER_LINES, Cause, compiles_in
from buildguard.results.reports import Report, Scenario

_LINTER_INSTEAD = "only the linter can call its waste new"
_OTHERS_INSTEAD = "its other scenarios are used instead"


def mark_new_waste(report: Report, earlier: Earlier) -> None:
    mark_new_findings(report.findings, report.root, earlier, _added_sources(report, earlier))
    now = Earlier.of(report)
    for scenario in report.scenarios:
        scenario.base_compiles = earlier.wasted.get(scenario.name)
        _mark_scenario(scenario, now, earlier)
        if scenario.base_compiles is None and scenario.causes and earlier.wasted:
            instead = _LINTER_INSTEAD if earlier.built_nothing else _OTHERS_INSTEAD
            report.skipped.append(f"{scenario.name} in {report.base}, which lacks it; {instead}")
    if earlier.sources is None and any(map(_wastes_more, report.scenarios)):
        report.skipped.append(
            f"whether only new sources add to the waste, since {report.base} does not list "
            "its sources; save it again"
        )
    _pass_on_to_findings(report, earlier)


def _mark_scenario(scenario: Scenario, now: Earlier, earlier: Earlier) -> None:
    if scenario.base_compiles is None and earlier.built_nothing:
        for cause in scenario.causes:
            cause.new = _is_new_to_linter(cause)
    else:
        _mark_new_causes(scenario, now, earlier)
    for cause in scenario.causes:
        if cause.new and earlier.lacks(cause.check):
            cause.new = False
            cause.unchecked_in_base = True


def _added_sources(report: Report, earlier: Earlier) -> set[str]:
    return set() if earlier.sources is None else set(report.source_files) - set(earlier.sources)


def _is_new_to_linter(cause: Cause) -> bool:
    return bool(cause.finding and cause.finding.new and not cause.finding.needs_build)


def _wastes_more(scenario: Scenario) -> bool:
    before = scenario.base_compiles
    return before is not None and compiles_in(scenario.wasted) > before


def _mark_new_causes(scenario: Scenario, now: Earlier, earlier: Earlier) -> None:
    """A cause is new if it was not there, was made once more, or has reached an old source."""
    name = scenario.name
    marks = now.causes[name]
    selves = earlier_selves(marks, earlier.causes_in(name))
    hidden_selves = earlier_selves(marks, earlier.causes_within(name))
    selves = [own or hidden for own, hidden in zip(selves, hidden_selves, strict=True)]
    may_have_grown = scenario.base_compiles is None or _wastes_more(scenario)
    worse = newly_wasted(now.compiles_in(name), earlier.compiles_in(name), earlier.renames)
    for cause, mark, old in zip(scenario.causes, marks, selves, strict=True):
        if old is None or _is_another_fault(cause, mark, old):
            cause.new = True
        elif reached := sorted(worse.intersection(step.source_file for step in cause.steps)):
            cause.new = True
            news = f"an old fault, which has now spread to {listed(reached, 4)}"
            cause.remark = f"{news}; {cause.remark}" if cause.remark else news
        else:
            costs_more = may_have_grown and mark.compiles > old.compiles
            cause.new = costs_more and (earlier.sources is None or _is_made_again(mark, old))


def _is_another_fault(cause: Cause, mark: Mark, old: Mark) -> bool:
    """As when the time is added to a file that used to get the same bytes.

    Its finding has to be new as well, since an old date may change in one audit only."""
    has_begun_to_change = mark.changes_content and not old.changes_content
    return has_begun_to_change and bool(cause.finding and cause.finding.new)


def _is_made_again(cause: Mark, old: Mark) -> bool:
    """As by a further call of a faulty function. A longer list for the same call is not."""
    has_unknown_lines = not cause.path or cause.other_lines >= MOST_OTHER_LINES
    return cause.files > old.files and (has_unknown_lines or cause.other_lines > old.other_lines)


def _pass_on_to_findings(report: Report, earlier: Earlier) -> None:
    """What was measured overrules the comparison of the text."""
    measured = {id(cause.finding) for cause in report.causes}
    new = {id(cause.finding) for cause in report.causes if cause.new}
    unchecked = {id(cause.finding) for cause in report.causes if cause.unchecked_in_base}
    for finding in report.findings:
        if id(finding) in measured:
            finding.new = id(finding) in new
            finding.unchecked_in_base = not finding.new and id(finding) in unchecked
        elif earlier.built_nothing and finding.needs_build:
            finding.new = False
