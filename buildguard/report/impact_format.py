"""`impact` for people: at a terminal, and as a pull-request comment."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from buildguard.common.phrases import counted, duration, listed
from buildguard.report import impact_wording as wording
from buildguard.report.markdown_format import markdown_table, markdown_text
from buildguard.report.tables import Rows
from buildguard.report.terminal import Style, Terminal
from buildguard.report.view import View
from buildguard.results.impact import Cost, FileImpact, Impact, Question, TargetImpact

_MOST_FILES = 20
_MOST_TARGETS_OF_ONE_FILE = 25
_MOST_TARGETS_EACH = 5
_MOST_FILES_IN_COMMENT = 10
_MOST_NAMES = 5  # in a sentence
_ARROW = " -> "


def as_text(impact: Impact, view: View) -> str:
    terminal = Terminal(view)
    lead = [terminal.paint(wording.headline(impact), Style.BOLD)]
    lead += map(terminal.paint, _advice(impact))
    if impact.question is Question.RANKING:
        body = [list(_aligned(_ranking_table(impact, impact.files), terminal))]
    else:
        body = list(_sections(impact, terminal))
    notes = wording.asides(impact, _MOST_NAMES)
    paragraphs = [lead, *body, list(map(terminal.paint, notes))]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def as_markdown(impact: Impact) -> str:
    lines = ["### buildguard impact", ""]
    lines += [markdown_text(" ".join([wording.headline(impact), *_advice(impact)])), ""]
    files = _with_steps(impact)
    table = _ranking_table if impact.question is Question.RANKING else _file_table
    if files:
        lines += markdown_table(table(impact, files[:_MOST_FILES_IN_COMMENT]))
    if cheaper := files[_MOST_FILES_IN_COMMENT:]:
        lines += [f"And {counted(len(cheaper), 'cheaper file')}.", ""]
    notes = wording.asides(impact, _MOST_NAMES)
    lines += (f"- {markdown_text(note)}" for note in notes)
    return "\n".join(lines).rstrip("\n") + "\n"


def _advice(impact: Impact) -> list[str]:
    return [wording.advice(file.removal) for file in impact.files[:1] if file.removal]


def _with_steps(impact: Impact) -> list[FileImpact]:
    return [file for file in impact.files if file.cost.steps]


def _sections(impact: Impact, terminal: Terminal) -> Iterator[list[str]]:
    """One for each file, with its targets."""
    files = _with_steps(impact)
    is_in_headline = impact.question is Question.FILES and len(impact.files) == 1
    most_targets = _MOST_TARGETS_OF_ONE_FILE if len(files) == 1 else _MOST_TARGETS_EACH
    for file in files[:_MOST_FILES]:
        cost = wording.cost_in_words(file.cost, is_partial=bool(file.doubt))
        lines = [] if is_in_headline else [terminal.paint(f"{file.path}: {cost}", Style.BOLD)]
        lines += _aligned(_target_table(impact, file.targets[:most_targets]), terminal)
        yield lines + _left_out(len(file.targets) - most_targets, "cheaper target")
    yield _left_out(len(files) - _MOST_FILES, "cheaper file")


def _left_out(count: int, noun: str) -> list[str]:
    return [f"... and {counted(count, noun)}; --format json lists all"] if count > 0 else []


def _aligned(rows: Rows, terminal: Terminal) -> Iterator[str]:
    """The last column is long text, so it is not padded."""
    if len(rows) > 1:
        figures = terminal.table([row[:-1] for row in rows])
        for index, (line, row) in enumerate(zip(figures, rows, strict=False)):
            last = terminal.paint(row[-1], Style.PLAIN if index else Style.BOLD)
            yield f"{line}  {last}".rstrip()


def _headings(impact: Impact) -> list[str]:
    commands = ["commands"] if impact.total.commands else []
    time = [] if impact.total.seconds is None else ["time"]
    return ["compiles", "links", *commands, *time]


def _figures(impact: Impact, cost: Cost) -> list[str]:
    figures = {
        "compiles": f"{cost.compiles:,}",
        "links": f"{cost.links:,}",
        "commands": f"{cost.commands:,}",
        "time": "-" if cost.seconds is None else duration(cost.seconds),
    }
    return [figures[heading] for heading in _headings(impact)]


def _target_table(impact: Impact, targets: Sequence[TargetImpact]) -> Rows:
    rows = [["Target", *_headings(impact), "through"]]
    for target in targets:
        through = _ARROW.join(target.through)
        rows.append([target.name or "(no target)", *_figures(impact, target.cost), through])
    return rows


def _file_table(impact: Impact, files: Sequence[FileImpact]) -> Rows:
    rows = [["File", *_headings(impact), "targets"]]
    for file in files:
        targets = listed([target.name for target in file.targets])
        rows.append([file.path, *_figures(impact, file.cost), targets])
    return rows


def _ranking_table(impact: Impact, files: Sequence[FileImpact]) -> Rows:
    rows = [["File", *_headings(impact), "commits", "the #include whose removal spares most"]]
    for file in files:
        commits = "-" if file.commits is None else f"{file.commits:,}"
        rows.append([file.path, *_figures(impact, file.cost), commits, _removal_cell(file)])
    return rows


def _removal_cell(file: FileImpact) -> str:
    if not (removal := file.removal):
        return ""
    spares = counted(removal.spares.compiles, "compile")
    if removal.spares.seconds is not None:
        spares += f", {duration(removal.spares.seconds)}"
    return f"{removal.path}:{removal.line} {removal.header} ({spares})"
