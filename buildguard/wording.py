"""Small helpers for messages."""

from __future__ import annotations

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def listed(names: Sequence[str], most: int = 2) -> str:
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def files_listed(names: Sequence[str]) -> str:
    """Many files of one folder are named by the folder."""
    folders = {name.rpartition("/")[0] for name in names}
    if len(names) > 2 and len(folders) == 1 and "" not in folders:
        return f"{counted(len(names), 'file')} in {folders.pop()}"
    return listed(names)


def duration(seconds: float) -> str:
    if seconds >= 120:
        return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2f} s"
