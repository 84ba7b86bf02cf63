"""For writes that cannot be redirected: a helper module gives unchanged files their timestamps back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files as package_files

from buildguard.analysis.effects.table import KEEP_TIMESTAMPS
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import BUILD, Event
from buildguard.analysis.model.values import HOLE, is_known
from buildguard.analysis.queries.renewals import Renewal
from buildguard.common import paths
from buildguard.fixes.index import Index, in_script
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.safety.spans import Span
from buildguard.fixes.text import edits
from buildguard.fixes.text.path_code import absolute, escape, literal, quoted, slot_of
from buildguard.syntax.blocks import Statement

_MODULE = "KeepTimestamps.cmake"
_MOST_NAMES = 4


def _module(index: Index) -> tuple[str, dict[str, str]]:
    """Where the module is, and its text if it has yet to be added."""
    root = index.model.root
    folder = next(
        (f"{root}/{name}" for name in ("cmake", "CMake") if index.tree.is_folder(f"{root}/{name}")),
        root,
    )
    path = f"{folder}/{_MODULE}"
    if not index.tree.is_file(path):
        return path, {
            path: package_files(__package__).joinpath(_MODULE).read_text(encoding="utf-8")
        }
    if KEEP_TIMESTAMPS not in index.tree.text(path):
        raise Refusal(f"{index.model.show(path)} is already there, and is something else")
    return path, {}


def _spelled(index: Index, span: Span, renewal: Renewal) -> str | None:
    """From the project's own words for the file or for its folder, if they are good where the span starts."""
    first = span.events[0]
    for event in (
        e for e in (renewal.cause, first) if e.site is first.site and e.site.frame is span.frame
    ):
        if event.action is not Action.RUN and paths.is_within(renewal.path, event.path):
            try:
                named = absolute(index, slot_of(event)).removesuffix("/")
            except Refusal:
                continue
            rest = renewal.path[len(event.path) :]
            wiped = event.action is Action.REMOVE and rest
            directory = event.site.frame.directory
            if not wiped and event.path in (
                BUILD,
                index.model.root,
                directory.binary,
                directory.source,
            ):
                return named + HOLE.sub("*", escape(rest))  # a folder that holds much else
            return named + ("/*" if wiped else f"/*{paths.suffix(rest)}" if rest else "")
    return None


def _patterns(index: Index, span: Span, renewals: Sequence[Renewal]) -> list[str]:
    model, patterns = index.model, []
    unnamed: dict[tuple[str, str], list[str]] = {}
    for renewal in renewals:
        if not paths.is_within(renewal.path, BUILD) and not paths.is_within(
            renewal.path, model.root
        ):
            raise Refusal(f"{model.show(renewal.path)} is outside the source and build trees")
        if spelled := _spelled(index, span, renewal):
            patterns.append(spelled)
        else:
            folder = literal(model, paths.parent(renewal.path), span.frame)
            unnamed.setdefault((folder, paths.suffix(renewal.path)), []).append(
                paths.name(renewal.path)
            )
    for (folder, suffix), names in unnamed.items():
        many = len(names) > _MOST_NAMES and "/" in folder and is_known(suffix)
        patterns += [
            f"{folder}/{HOLE.sub('*', escape(name))}"
            for name in ([f"*{suffix}"] if many else names)
        ]
    return list(dict.fromkeys(patterns))


def _events_of(index: Index, renewal: Renewal) -> list[Event]:
    """All that happens to the file, with the programs that may start it before CMake adds to it."""
    first = renewal.writes[0]
    removal = index.project.guards.removal(renewal.path, first.site)
    named = [
        e
        for e in index.model.by_path.get(renewal.path, ())
        if e.action is Action.MENTION and not e.job
    ]
    earlier = [
        event
        for event in named
        if event.site.order < first.site.order and first.action is Action.APPEND
    ]
    return sorted(
        {*filter(None, [removal]), *earlier, renewal.cause, *renewal.writes},
        key=lambda e: e.site.order,
    )


def _runs(index: Index, renewals: Sequence[Renewal]) -> list[tuple[Span, list[Renewal]]]:
    """Files whose writing overlaps in time are set aside together."""
    runs: list[tuple[list[Event], list[Renewal]]] = []
    for events, renewal in sorted(
        ((_events_of(index, r), r) for r in renewals), key=lambda p: p[0][0].site.order
    ):
        if not runs or events[0].site.order > max(event.site.order for event in runs[-1][0]):
            runs.append(([], []))
        runs[-1][0].extend(event for event in events if event not in runs[-1][0])
        runs[-1][1].append(renewal)
    return [(Span.around(events), own) for events, own in runs]


def keep_timestamps(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    cause = renewals[0].cause
    starts = [_events_of(index, renewal)[0] for renewal in renewals]
    if (
        cause.job
        or in_script(cause.site.frame)
        or any(e.action in (Action.APPEND, Action.TOUCH) for e in starts)
    ):
        return None
    if not all(e.effect.tool or e.effect.folder for e in starts) and not (
        cause.effect.tool or cause.effect.folder
    ):
        return None
    if any(
        e.site.command.arguments[0].text == "GENERATE"
        for renewal in renewals
        for e in renewal.writes
    ):
        raise Refusal("file(GENERATE) writes only after all other commands have run")
    places: dict[tuple[Statement, Statement], tuple[Span, list[str]]] = {}
    for span, own in _runs(index, renewals):
        _, patterns = places.setdefault((span.statements[0], span.statements[-1]), (span, []))
        patterns += _patterns(index, span, own)
    if len({last for _, last in places}) < len(places):
        raise Refusal("the calls of this command start their files in different places")
    module, new_files = _module(index)
    rewrite = Rewrite(
        "give unchanged files their timestamps back",
        doubts=[
            f"it adds {index.model.show(module)}, which sets the old files aside while they are written"
        ],
        outputs=[renewal.path for renewal in renewals],
        new_files=new_files,
    )
    for (first, _), (span, patterns) in places.items():
        in_call = any(frame.kind in ("function", "macro") for frame in span.frame.lineage())
        include = f"${{CMAKE_CURRENT_LIST_DIR}}/{paths.relative(module, paths.parent(edits.head_of(first).source.path))}"
        if in_call:  # there, the list directory is the caller's
            top = index.tree.scripts[edits.head_of(first).source.path].body
            definition = next(s for s in top if s.start <= first.start < s.end)
            rewrite.edits.append(
                replace(
                    edits.before(definition, [f'include("{include}")'], edits.ANY_COMMENT),
                    shared=True,
                )
            )
        opening = [f'include("{include}")'] * (not in_call) + [
            f"{KEEP_TIMESTAMPS}({quoted(patterns)})"
        ]
        rewrite.edits += [
            edits.before(first, opening),
            *span.ending_with(index, ["keep_timestamps_end()"], whole=True),
        ]
    return rewrite
