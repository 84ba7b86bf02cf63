"""Small helpers for messages."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common import paths


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def listed(names: Sequence[str], most: int = 2) -> str:
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    all_but_last = ", ".join(names[:-1])
    last = names[-1] if names else ""
    return " and ".join(part for part in (all_but_last, last) if part)


def _common_folder(names: Sequence[str]) -> str:
    for folder in paths.parents(names[0]):
        if all(paths.is_within(name, folder) for name in names):
            return folder
    return ""


def files_listed(names: Sequence[str]) -> str:
    """Many files are named by the folder that holds them all."""
    folder = _common_folder(names) if len(names) > 2 else ""
    if folder not in ("", "<build>"):
        return f"{counted(len(names), 'file')} in {folder}"
    return listed(names)


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{seconds / 3600:.1f} h"
    if seconds >= 120:
        return f"{seconds / 60:.0f} min"
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds:.2f} s"


def suggest(word: str, choices: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"did you mean `{close[0]}`?" if close else f"expected one of: {', '.join(choices)}"
