"""Which program a partly unknown word most likely names."""

from __future__ import annotations

from buildguard.analysis.model.values import Holes

_NOT_A_NAME = frozenset({"executable", "exe", "exec", "program", "command", "cmd", "bin", "path"})


def likely_program(holes: Holes, word: str) -> str:
    """`${GIT_EXECUTABLE}` is git, whoever sets it."""
    word = holes.variants(word)[0]
    hole = holes.lone(word)
    if not hole or hole.kind not in ("unset", "cache"):
        return word
    parts = hole.name.lower().split("_")
    if parts[-1] == "compiler":
        return "cc"
    names = [part for part in parts if part not in _NOT_A_NAME]
    says_program = len(names) < len(parts)
    if names and (says_program or len(names) == 1):
        return names[-1]
    return word
