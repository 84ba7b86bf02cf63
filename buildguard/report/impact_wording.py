"""The sentences of `impact`, for every format."""

from __future__ import annotations

from buildguard.common.phrases import counted, duration, listed
from buildguard.results.impact import Cost, Doubt, FileImpact, Impact, Question, Removal

# Each follows one file's name or several.
_DOUBTS = {
    Doubt.CMAKE_INPUT: "read by CMake, so a change can rebuild anything",
    Doubt.UNWATCHED: "read by CMake but not watched, so a change counts only once CMake runs again",
    Doubt.NEW: "new, and read by no step yet",
    Doubt.DELETED: "deleted",
    Doubt.SUBMODULE: "a submodule or folder whose changed files git cannot list",
    Doubt.NOT_BUILT: "sources that have not been compiled yet may depend on the change",
    Doubt.OUT_OF_DATE: "edits since the last build may have changed who reads what; build first",
    Doubt.EXTERNAL: "read by an external project; ask about that project's own build folder",
    Doubt.UNDECLARED_INPUT: "a build step names or runs it, or its folder, but not in DEPENDS",
    Doubt.UNDECLARED_OUTPUT: "a custom command may also write files that it does not declare",
}


def cost_in_words(cost: Cost, is_partial: bool = False) -> str:
    """Such as "up to 2 compiles, 1 link, 0.40 s"."""
    parts = [counted(cost.compiles, "compile")]
    if cost.links:
        parts.append(counted(cost.links, "link"))
    if cost.commands:
        parts.append(counted(cost.commands, "custom command"))
    if cost.seconds is not None:
        parts.append(duration(cost.seconds))
    return _bound(cost, is_partial) + ", ".join(parts)


def _bound(cost: Cost, is_partial: bool) -> str:
    if is_partial:
        return "an estimated " if cost.at_most else "at least "
    return "up to " if cost.at_most else ""


def headline(impact: Impact) -> str:
    if impact.question is Question.RANKING:
        return _costliest_file(impact)
    if not impact.files:
        return f"No file has changed since the merge base with {impact.base}."
    change = _change(impact)
    if impact.total.steps:
        targets = {target.name for file in impact.files for target in file.targets}
        cost = cost_in_words(impact.total, impact.is_partial)
        return f"A change {change} rebuilds {counted(len(targets), 'target')}: {cost}."
    if impact.is_partial:
        return f"Cannot tell what a change {change} rebuilds."
    return f"A change {change} rebuilds nothing in {_goal(impact)}."


def _change(impact: Impact) -> str:
    files = counted(len(impact.files), "file")
    if impact.question is Question.BRANCH:
        return f"of {files} since {impact.base}"
    return f"to {impact.files[0].path}" if len(impact.files) == 1 else f"to these {files}"


def _goal(impact: Impact) -> str:
    return f"a build of {listed(impact.goals)}" if impact.goals else "the default build"


def _costliest_file(impact: Impact) -> str:
    if not impact.files:
        return f"No file of the project costs a compile in {_goal(impact)}."
    file = impact.files[0]
    cost = cost_in_words(file.cost, is_partial=bool(file.doubt))
    often = f", and {counted(file.commits, 'commit')} in the last year" if file.commits else ""
    return f"{file.path} costs most: {cost} for each change{often}."


def _basis(impact: Impact) -> list[str]:
    """What the figures are of."""
    sentences = []
    if impact.question is Question.RANKING and impact.files:
        sentences += [_order(impact), "CMake code is not ranked, since its cost cannot be told."]
    if impact.goals:
        sentences.append(f"Counted for {_goal(impact)}.")
    if impact.configuration:
        sentences.append(f"Counted for {impact.configuration}, the configuration last compiled.")
    if impact.total.seconds:
        sentences.append("Times are those of each step's last run, added up as for one core.")
    if impact.total.at_most:
        sentences.append("Fewer steps run where a generated file comes out the same.")
    return sentences


def _order(impact: Impact) -> str:
    measure = "Ranked by rebuild time" if impact.is_timed else "With no times, ranked by compiles"
    if any(file.commits for file in impact.files):
        return f"{measure} multiplied by commits in the last year."
    return f"{measure} alone, since no commits of the last year are known for these files."


def advice(removal: Removal) -> str:
    where = f"{removal.path}:{removal.line}"
    spares = cost_in_words(removal.spares)
    return f"If {where} can do without #include {removal.header}, that spares {spares}."


def _is_free(file: FileImpact) -> bool:
    return not file.cost.steps and not file.doubt


def doubts(impact: Impact, most: int) -> list[str]:
    """Each names `most` files."""
    return [f"{listed(files, most)}: {_DOUBTS[doubt]}" for doubt, files in impact.doubts.items()]


def asides(impact: Impact, most: int) -> list[str]:
    """What a reader must know beside the figures."""
    lines = [f"Cannot tell the whole effect of {doubt}." for doubt in doubts(impact, most)]
    free = [file.path for file in impact.files if _is_free(file)]
    if free and len(free) < len(impact.files):
        lines.append(f"Nothing in {_goal(impact)} depends on {listed(free, most)}.")
    lines += (f"Not checked: {line}." for line in impact.skipped)
    return lines + _basis(impact)
