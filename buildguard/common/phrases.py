"""Small helpers for messages."""

from __future__ import annotations

from collections.abc import Sequence

from buildguard.common import paths


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def listed(names: Sequence[str], most: int = 2) -> str:
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def files_listed(names: Sequence[str]) -> str:
    """Many files are named by the folder that holds them all."""
    folder = (
        next((f for f in paths.parents(names[0]) if all(paths.is_within(n, f) for n in names)), "")
        if names
        else ""
    )
    if len(names) > 2 and folder not in ("", "<build>"):
        return f"{counted(len(names), 'file')} in {folder}"
    return listed(names)


def duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2f} s"


def suggest(word: str, choices: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), choices, 1, 0.5)
    return f"did you mean `{close[0]}`?" if close else f"expected one of: {', '.join(choices)}"
