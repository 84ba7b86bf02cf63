"""Evidence for the line of a project's own build script that renews a file or sets a flag.

strace shows which script ran the writer, but only its text can say in which line.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.blame.inquiry import Blamed, Inquiry, Remark
from buildguard.measure.blame.roots import Root
from buildguard.measure.blame.value_lines import as_sink
from buildguard.results.causes import CauseKind
from buildguard.results.findings import Place

_REMOVES = r"\b(?:rm|rmtree|remove_directory|clean)\b|--fresh"
_COMMAND_SETTING = r"^\s*(?:configure|build):"


def script_that_ran_writer(inquiry: Inquiry) -> Blamed | None:
    if not inquiry.wrapper or not inquiry.writes or inquiry.writes[-1].program.configure:
        return None
    lineage = list(inquiry.writes[-1].program.lineage())
    for child, program in zip([None, *lineage], lineage, strict=False):
        script = inquiry.layout.original(program.script) if program.is_shell else None
        if not script:
            continue
        file = _as_word(inquiry.root.path)
        started = _as_word(child.script or child.name) if child else ">"
        patterns = [f"{started}.*{file}", started if child else file]
        if place := _first_line([script], patterns):
            return Blamed([place], remark=Remark.OUTSIDE_CMAKE)
    return None


def script_that_names_file(inquiry: Inquiry) -> Blamed | None:
    place = _script_line(inquiry)
    return Blamed([place], remark=Remark.OUTSIDE_CMAKE) if place else None


def setting_for_unknown_file(inquiry: Inquiry) -> Blamed | None:
    if inquiry.finding_about_file:
        return None
    place = _setting_line(inquiry)
    return Blamed([place], remark=Remark.OUTSIDE_CMAKE) if place else None


def script_that_sets_flag(inquiry: Inquiry, nearest: Blamed) -> Blamed | None:
    if inquiry.root.path:
        return None
    place = _script_line(inquiry)
    if not place and not nearest.places:
        place = _setting_line(inquiry)
    if not place:
        return None
    return replace(nearest, places=[place, *as_sink(nearest)], remark=Remark.OUTSIDE_CMAKE)


def _script_line(inquiry: Inquiry) -> Place | None:
    if not inquiry.wrapper:
        return None
    scripts = list(filter(os.path.isfile, inquiry.wrapper.named_files))
    return _first_line(scripts, _patterns_for(inquiry.root))


def _setting_line(inquiry: Inquiry) -> Place | None:
    """Where buildguard's configuration names the project's own commands."""
    if not inquiry.wrapper:
        return None
    return _first_line([inquiry.linted.survey.config.path], [_COMMAND_SETTING])


def _patterns_for(root: Root) -> list[str]:
    if root.kind in (CauseKind.MISSING_OUTPUT, CauseKind.ALWAYS_RUNS):
        return [_REMOVES]
    if root.path:
        return [_as_word(root.path)]
    assignments = [word.removeprefix("-D") for word in root.added if "=" in word]
    return [re.escape(word.partition("=")[0]) + "=" for word in assignments]


def _as_word(path: str) -> str:
    return rf"(?<![\w.-]){re.escape(paths.name(path))}\b"


def _first_line(files: Sequence[str], patterns: Sequence[str]) -> Place | None:
    for pattern in patterns:
        for file in files:
            for number, text in enumerate(read_text(file).split("\n"), 1):
                if re.search(pattern, text) and not text.lstrip().startswith("#"):
                    return Place(file, number, text=text.rstrip("\r"))
    return None
