from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.project import Project
from buildguard.linter.fault import Fault, confidence
from buildguard.linter.value_faults import reaching, subject_of
from buildguard.results.findings import Role, Severity

_RECIPE = """\
Take the value out of {subject}. If it has to stay, store it once for each build tree:
    set(BUILD_STAMP "${{{name}}}" CACHE INTERNAL "")  # only inside if(NOT DEFINED BUILD_STAMP)
and use ${{BUILD_STAMP}} in its place. If it has to be fresh, put it in one small source that nothing includes."""


def result_variable(text: list[str]) -> str:
    """The variable that a string() or execute_process() call sets."""
    if "OUTPUT_VARIABLE" in text[:-1]:
        return text[text.index("OUTPUT_VARIABLE") + 1]
    return text[1] if text[:1] == ["TIMESTAMP"] else text[-1]


def check(project: Project) -> Iterator[Fault]:
    for hole, sink in reaching(project, "clock", "random"):
        assert hole.site
        readers = project.readers_of(sink)
        if not readers:
            continue
        what, when = {
            "day": ("the date", "each day"),
            "month": ("the year or month", "now and then"),
        }.get(hole.name, ("the time" if hole.kind == "clock" else "a random value", "on every run"))
        severity = confidence(readers, sink.site, hole.name != "day" and not hole.site.guards)
        subject = subject_of(project, sink)
        name = result_variable([argument.text for argument in hole.site.command.arguments])
        yield Fault(
            hole.site,
            Severity.NOTE if hole.name == "month" else severity,
            f"{what} goes into {{}}",
            f"changes {when}",
            [subject],
            [(sink.site.command, Role.SINK)],
            readers,
            recipe=_RECIPE.format(subject=subject, name=name),
            slow=hole.name in ("day", "month"),
        )
