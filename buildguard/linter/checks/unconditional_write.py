from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import Action
from buildguard.analysis.project import Project
from buildguard.analysis.queries.renewals import Renewal
from buildguard.linter.fault import Fault
from buildguard.linter.renewal_faults import Wording, at_configure_time, was_replaced

_WORDS = {
    Action.APPEND: ("appended to", "nothing starts the file afresh, so it also grows"),
    Action.TOUCH: ("touched", "updates the timestamp of a file that is already there"),
    Action.COPY: ("copied again", "copies without comparing"),
    Action.RENAME: ("replaced", "renames a fresh file over it without comparing"),
}
_OTHER_WORDS = ("rewritten", "updates the timestamp even when the text is the same")
_EXTRACTED = Wording(
    message="{} {is} extracted again on every CMake run",
    label="TOUCH gives each file a new timestamp",
    recipe="extract only if the archive IS_NEWER_THAN a stamp file that you then touch",
)


def _describe(renewal: Renewal) -> Wording:
    form = [argument.text for argument in renewal.cause.site.command.arguments[:1]]
    if form == ["ARCHIVE_EXTRACT"]:
        return _EXTRACTED
    verb, label = _WORDS.get(renewal.cause.action, _OTHER_WORDS)
    return Wording(f"{{}} {{is}} {verb} on every CMake run", label)


def _is_plain_write(renewal: Renewal) -> bool:
    """The others have rules of their own."""
    return not (renewal.by_program or renewal.defeated or was_replaced(renewal))


def check(project: Project) -> Iterator[Fault]:
    return at_configure_time(project, _is_plain_write, _describe)
