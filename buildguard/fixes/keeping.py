"""For writes that cannot be redirected: a helper module gives unchanged files their timestamps back."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files as package_files

from buildguard import paths
from buildguard.analysis.effect import Action
from buildguard.analysis.effects import KEEP_TIMESTAMPS
from buildguard.analysis.model import BUILD, Event
from buildguard.analysis.renewals import Renewal
from buildguard.analysis.values import HOLE, is_known
from buildguard.fixes import edits
from buildguard.fixes.index import Index, in_script
from buildguard.fixes.rewrite import Refusal, Rewrite
from buildguard.fixes.spans import Span
from buildguard.fixes.spelling import absolute, escape, literal, quoted, slot_of
from buildguard.syntax.blocks import Statement

_MODULE = "KeepTimestamps.cmake"
_MOST_NAMES = 4


def _module(index: Index) -> tuple[str, dict[str, str]]:
    """Where the module is, and its text if it has yet to be added."""
    root = index.model.root
    folder = next((f"{root}/{name}" for name in ("cmake", "CMake") if index.tree.is_folder(f"{root}/{name}")), root)
    path = f"{folder}/{_MODULE}"
    if not index.tree.is_file(path):
        return path, {path: package_files(__package__).joinpath(_MODULE).read_text(encoding="utf-8")}
    if KEEP_TIMESTAMPS not in index.tree.text(path):
        raise Refusal(f"{index.model.show(path)} is already there, and is something else")
    return path, {}


def _spelled(index: Index, span: Span, renewal: Renewal) -> str | None:
    """From the project's own words for the file or for its folder, if they are good where the span starts."""
    first = span.events[0]
    for event in (e for e in (renewal.cause, first) if e.site is first.site and e.site.frame is span.frame):
        if event.action is not Action.RUN and paths.is_within(renewal.path, event.path):
            try:
                named = absolute(index, slot_of(event)).removesuffix("/")
            except Refusal:
                continue
            rest = renewal.path[len(event.path) :]
            wiped = event.action is Action.REMOVE and rest
            return named + ("/*" if wiped else f"/*{paths.suffix(rest)}" if rest else "")
    return None


def _patterns(index: Index, span: Span, renewals: Sequence[Renewal]) -> list[str]:
    model, patterns = index.model, []
    unnamed: dict[tuple[str, str], list[str]] = {}
    for renewal in renewals:
        if not paths.is_within(renewal.path, BUILD) and not paths.is_within(renewal.path, model.root):
            raise Refusal(f"{model.show(renewal.path)} is outside the source and build trees")
        if spelled := _spelled(index, span, renewal):
            patterns.append(spelled)
        else:
            folder = literal(model, paths.parent(renewal.path), span.frame)
            unnamed.setdefault((folder, paths.suffix(renewal.path)), []).append(paths.name(renewal.path))
    for (folder, suffix), names in unnamed.items():
        many = len(names) > _MOST_NAMES and "/" in folder and is_known(suffix)
        patterns += [f"{folder}/{HOLE.sub('*', escape(name))}" for name in ([f"*{suffix}"] if many else names)]
    return list(dict.fromkeys(patterns))


def _events_of(index: Index, renewal: Renewal) -> list[Event]:
    removal = index.project.guards.removal(renewal.path, renewal.writes[0].site)
    return [*filter(None, [removal]), renewal.cause, *renewal.writes]


def keep_timestamps(index: Index, renewals: Sequence[Renewal]) -> Rewrite | None:
    cause = renewals[0].cause
    wiped = all(index.project.guards.removal(r.path, r.cause.site) or r.cause.action is Action.REMOVE for r in renewals)
    if cause.job or in_script(cause.site.frame) or not (cause.effect.tool or cause.effect.folder or wiped):
        return None
    if any(renewal.writes[0].action in (Action.APPEND, Action.TOUCH) for renewal in renewals) and not wiped:
        return None
    if any(e.site.command.arguments[0].text == "GENERATE" for renewal in renewals for e in renewal.writes):
        raise Refusal("file(GENERATE) writes only after all other commands have run")
    runs: dict[object, list[Renewal]] = {}
    for renewal in renewals:
        runs.setdefault(min(_events_of(index, renewal), key=lambda event: event.site.order).site, []).append(renewal)
    places: dict[tuple[Statement, Statement], tuple[Span, list[str]]] = {}
    for own in runs.values():
        events = sorted({e for renewal in own for e in _events_of(index, renewal)}, key=lambda e: e.site.order)
        span = Span.around(events)
        _, patterns = places.setdefault((span.statements[0], span.statements[-1]), (span, []))
        patterns += _patterns(index, span, own)
    module, new_files = _module(index)
    rewrite = Rewrite(
        "give unchanged files their timestamps back",
        doubts=[f"it adds {index.model.show(module)}, which sets the old files aside while they are written"],
        outputs=[renewal.path for renewal in renewals],
        new_files=new_files,
    )
    for (first, _), (span, patterns) in places.items():
        in_call = any(frame.kind in ("function", "macro") for frame in span.frame.lineage())
        include = (
            f"${{CMAKE_CURRENT_LIST_DIR}}/{paths.relative(module, paths.parent(edits.head_of(first).source.path))}"
        )
        if in_call:  # there, the list directory is the caller's
            top = index.tree.scripts[edits.head_of(first).source.path].body
            definition = next(s for s in top if s.start <= first.start < s.end)
            rewrite.edits.append(edits.after(definition, [f'include("{include}")']))
        opening = [f'include("{include}")'] * (not in_call) + [f"{KEEP_TIMESTAMPS}({quoted(patterns)})"]
        rewrite.edits += [edits.before(first, opening), *span.ending_with(index, ["keep_timestamps_end()"], whole=True)]
    return rewrite
