"""In a custom target, a program writes a staging file and one more COMMAND publishes it."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script, words_of
from buildguard.fixes.methods.arguments import offset_after_section
from buildguard.fixes.methods.copies import COPY_IF_DIFFERENT
from buildguard.fixes.methods.generator_outputs import (
    OTHER_PATH_DOUBT,
    Program,
    named_outputs,
    names_a_folder,
)
from buildguard.fixes.methods.staging_file import SUFFIX, TITLE
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.writers import STREAMS
from buildguard.fixes.text import edits
from buildguard.fixes.text.edits import Edit
from buildguard.fixes.text.path_code import Slot, label_for, quoted, slot_of


def redirect_step(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    causes = named_outputs(index, renewals)
    if not causes or not causes[0].job or in_script(causes[0].site.frame):
        return None
    files = [renewal.path for renewal in renewals]
    rewrite = Rewrite(TITLE, outputs=files, published=files)
    for cause in causes:
        slot = slot_of(cause)
        if names_a_folder(cause, files) or _is_used_again(index, cause):
            return None
        if cause.effect.tool not in STREAMS:
            _check_one_file(Program.behind(index, cause))
            rewrite.doubts.append(OTHER_PATH_DOUBT)
        if "cd" in words_of(cause.site.command):
            raise Refusal("the commands change their working directory")
        staged = _staged(index, slot, cause.path)
        rewrite.edits += [slot.becomes(staged), _publish_step(slot, staged)]
    return rewrite


def _is_used_again(index: Index, cause: Event) -> bool:
    """Whether the same job does something else with the file."""
    assert cause.job
    for event in cause.job.events:
        if event is not cause and event.site is cause.site:
            if cause.path in (event.path, event.source):
                return True
    return sum(write.job is cause.job for write in index.model.writes(cause.path)) > 1


def _check_one_file(program: Program) -> None:
    if program.may_write_siblings or program.tends_its_folder:
        raise Refusal("the generator may write further files beside the one that it is given")


def _staged(index: Index, slot: Slot, path: str) -> str:
    if paths.is_within(path, BUILD) and not any(index.listings_of(path + SUFFIX)):
        return slot.text + SUFFIX
    name = index.claim(label_for(path) + SUFFIX, slot.command)
    return f"${{CMAKE_CURRENT_BINARY_DIR}}/CMakeFiles/{name}"


def _publish_step(slot: Slot, staged: str) -> Edit:
    command = slot.command
    end = offset_after_section(command, command.arguments.index(slot.argument))
    step = f"COMMAND {COPY_IF_DIFFERENT} {quoted([staged, slot.text])}"
    return Edit(command, end, end, edits.next_keyword(command, end) + step)
