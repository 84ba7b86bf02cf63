"""What a generator uses besides the files that its command line names.

Judged from its script, and warily.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from buildguard.analysis.guesses import script_inputs
from buildguard.analysis.model.actions import USES, WRITES, Action
from buildguard.analysis.model.project_model import BUILD, Event, Model
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.fixes.index import Index

_INLINE_CODE_OPTIONS = frozenset({"-c", "-e"})


@dataclass
class Needs:
    files: list[str] = field(default_factory=list)
    text: str = ""  # of its scripts
    unlisted: str = ""  # why no list of files can say when it has to run
    unread: str = ""  # a program whose code is not at hand


def needs_of(index: Index, events: Sequence[Event], lines: Sequence[Sequence[str]]) -> Needs:
    needs = Needs()
    outputs = _outputs(index, events)
    texts = []
    for event in events:
        _note_input(needs, index, event, outputs)
        if event.action is Action.RUN:
            texts += _note_code(needs, index.model, event)
    needs.text = "\n".join(texts)

    output_names = {paths.name(path) for path in outputs}
    for path in _named_files(index, events, needs.text):
        if paths.name(path) not in output_names:
            needs.files.append(path)
    needs.files = list(dict.fromkeys(needs.files))

    if call := script_inputs.call_to_the_world(_programs(index.model, lines), needs.text):
        needs.unlisted = f"it uses `{call}`"
    return needs


def _outputs(index: Index, events: Sequence[Event]) -> set[str]:
    known = {event.path for event in events if event.action in WRITES}
    inferred = index.project.generators.outputs
    return known | {path for path, event in inferred.items() if event in events}


def _note_input(needs: Needs, index: Index, event: Event, outputs: set[str]) -> None:
    path = event.path if event.action in USES else event.source
    is_input = bool(path) and path not in outputs
    if event.action is Action.LIST or (is_input and index.tree.is_folder(path)):
        needs.unlisted = f"it reads the folder {index.model.show(path or event.path)}"
    elif is_input and _is_provided(index, event, path):
        needs.files.append(path)
    elif is_input and _is_unplaced(event, path):
        needs.unlisted = f"it reads {index.model.show(path)}, which the analysis cannot place"


def _is_provided(index: Index, event: Event, path: str) -> bool:
    project = index.project
    if index.tree.is_file(path) or path in project.build.written:
        return True
    if event.action is Action.RUN:
        return False
    return path in project.build.declared or path in project.generators.outputs


def _is_unplaced(event: Event, path: str) -> bool:
    """Asked of an input that nothing is seen to provide."""
    if event.action is Action.RUN or (event.job and path in event.job.depends):
        return False
    in_build_folder = path != BUILD and path.startswith(BUILD)
    return not is_known(path) or (in_build_folder and event.action is Action.READ)


def _note_code(needs: Needs, model: Model, run: Event) -> list[str]:
    """Returns the code that runs, as far as it is at hand."""
    if model.tree.is_file(run.path):
        code = script_inputs.all_code(model.tree, run.path)
        needs.files += code.keys()
        return list(code.values())
    argv = run.effect.argv
    if not _INLINE_CODE_OPTIONS.isdisjoint(argv):
        return [" ".join(argv)]
    if not model.target(paths.name(argv[0])):
        needs.unread = model.show(run.effect.tool)
    return []


def _named_files(index: Index, events: Sequence[Event], text: str) -> Iterator[str]:
    runs = [event for event in events if event.action is Action.RUN]
    near = {run.effect.base for run in runs} | {paths.parent(run.path) for run in runs}
    for name in script_inputs.possible_file_names(text):
        yield from script_inputs.likely_meant(index.files_named.get(name, []), text, near)


def _programs(model: Model, lines: Sequence[Sequence[str]]) -> set[str]:
    """In lower case, and without `cmake -E`."""
    first_words = (line[0] for line in lines if line and "-E" not in line[1:2])
    return {paths.name(model.holes.show(word)).lower() for word in first_words}
