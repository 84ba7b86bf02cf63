"""The words that a variable brings to a command, as the code before the command lists them."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.sites import Site
from buildguard.fixes.index import assigning, position_in, words_of
from buildguard.fixes.text.path_code import REFERENCE, Slot
from buildguard.syntax.blocks import Statement
from buildguard.syntax.reader import Argument, Command


def words_behind_variables(site: Site) -> list[str]:
    """Spellings that are on the command line whenever it runs, and mean there what they meant."""
    earlier = _statements_before(site)
    return [
        spelling
        for argument in site.command.arguments
        for spelling in _items_of(argument, earlier, end=len(earlier))
    ]


def _statements_before(site: Site) -> list[Statement]:
    """In order, back to the start of the file, the function or the loop's round."""
    found: list[Statement] = []
    statement: Statement | None = site.command
    for frame in site.frame.lineage():
        found = frame.body[: position_in(frame, statement)] + found
        if frame.kind != "arm":
            break
        statement = frame.opener
    return found


def _items_of(argument: Argument, earlier: list[Statement], end: int) -> Iterator[str]:
    """If the argument is a variable, what the statements before `end` have put in it."""
    reference = REFERENCE.fullmatch(argument.text)
    if not reference or argument.kind == "bracket":
        return
    name = reference[1]
    for position in reversed(range(end)):
        statement = earlier[position]
        setters = assigning([name], [statement])
        if setters == [statement] and (values := _values_given(setters[0], name)):
            for value in values:
                yield from _items_of(value, earlier, end=position)
                if not assigning(REFERENCE.findall(value.text), earlier[position:]):
                    yield Slot.whole(setters[0], value).text
        if not all(_only_appends(setter, name) for setter in setters):
            return


def _values_given(setter: Command, name: str) -> list[Argument]:
    if _only_appends(setter, name):
        return setter.arguments[2:]
    is_plain = {"CACHE", "PARENT_SCOPE"}.isdisjoint(words_of(setter))
    return setter.arguments[1:] if setter.name == "set" and is_plain else []


def _only_appends(setter: Command, name: str) -> bool:
    return setter.name == "list" and words_of(setter)[:2] == ["APPEND", name]
