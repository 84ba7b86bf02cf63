"""string()."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from buildguard.analysis.interpreter.commands import regexes
from buildguard.analysis.interpreter.commands.clocks import clock, part_of_clock
from buildguard.analysis.interpreter.commands.variables import assign, value_to_extend
from buildguard.analysis.interpreter.conditions import compare, is_true
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.templates import configure
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import DIGESTS, UNKNOWN, Hole, digest, is_known, marks
from buildguard.common import limits
from buildguard.syntax.cmake_regex import Undecided, cost
from buildguard.syntax.source import decode, encode
from buildguard.syntax.words import SPACE

_EXPRESSION_EDGE = re.compile(r"(\$<|>)")
_SWITCH_LINE = re.compile(r"#([ \t]*)cmakedefine(01)?([ \t]+(\w+))")
_LONGEST_SHAPE = 4000
_EARLIER_REPLACEMENTS_KEPT = 4
# Where a mode has its output variable, if not last.
_OUTPUT_INDEXES = {
    **dict.fromkeys(("APPEND", "PREPEND", "CONCAT", "TIMESTAMP", "UUID", "JSON", "MD5"), 1),
    **dict.fromkeys(("JOIN", "CONFIGURE"), 2),
    **dict.fromkeys(("REPLACE", "FIND"), 3),
}
_REGEX_OUTPUT_INDEXES = {"QUOTE": 2, "REPLACE": 4}


class _TooLong(Undecided):
    pass


def _check_size(size: int) -> None:
    if size > limits.VALUE_LENGTH:
        raise _TooLong


# Functions of known text.
# CMake's strings are bytes: it counts those, and only ASCII letters have a case.


def to_lower(text: str) -> str:
    return decode(encode(text).lower())


def to_upper(text: str) -> str:
    return decode(encode(text).upper())


def regex_replace(ev: Evaluator, pattern: str, replacement: str, text: str) -> str:
    _check_size(len(text) * len(replacement) // 8)
    return regexes.in_bytes(partial(regexes.replace_all, ev), pattern, replacement, text)


def strip_space(text: str) -> str:
    return text.strip(SPACE)


def strip_generator_expressions(text: str) -> str:
    """One that is never closed stays. Empty items go."""
    kept: list[str] = []
    starts: list[int] = []
    for piece in _EXPRESSION_EDGE.split(text):
        if piece == "$<":
            starts.append(len(kept))
        kept.append(piece)
        if piece == ">" and starts:
            start = starts.pop()
            if not starts:
                del kept[start:]
    return ";".join(filter(None, "".join(kept).split(";")))


def _plain_replace(old: str, new: str, text: str) -> str:
    _check_size(text.count(old) * len(new))
    return text.replace(old, new) if old else text


def _length(text: str) -> str:
    return str(len(encode(text)))


def _substring(text: str, start: str, count: str) -> str:
    rest = encode(text)[int(start) :]
    return decode(rest if int(count) < 0 else rest[: int(count)])


def _c_identifier(text: str) -> str:
    return decode(re.sub(rb"^(?=\d)|\W", b"_", encode(text)))


def _repeat(text: str, count: str) -> str:
    _check_size(len(text) * int(count))
    return text * int(count)


def _compare(relation: str, left: str, right: str) -> str:
    holds = compare("STR" + relation.removeprefix("NOT"), left, right)
    is_negated = "NOT" in relation
    return "1" if holds != is_negated else "0"


# Modes whose last argument is the output, and whose result needs all of the input.
_FUNCTIONS: dict[str, Callable[..., str]] = {
    "TOLOWER": to_lower,
    "TOUPPER": to_upper,
    "LENGTH": _length,
    "SUBSTRING": _substring,
    "MAKE_C_IDENTIFIER": _c_identifier,
    "HEX": lambda text: encode(text).hex(),
    "REPEAT": _repeat,
    "COMPARE": _compare,
}


# The modes. Each takes all of the command's arguments, and returns the value of the output.


def _apply_function(ev: Evaluator, args: list[str]) -> str:
    mode = args[0]
    if mode == "SUBSTRING" and (hole := ev.holes.lone(args[1])) and hole.kind == "clock":
        return part_of_clock(ev, hole, start=int(args[2]), count=int(args[3]))
    return ev.holes.compute(_FUNCTIONS[mode], *args[1:-1])


def _append(ev: Evaluator, args: list[str]) -> str:
    return value_to_extend(ev, args[1]) + "".join(args[2:])


def _prepend(ev: Evaluator, args: list[str]) -> str:
    return "".join(args[2:]) + value_to_extend(ev, args[1])


def _concat(ev: Evaluator, args: list[str]) -> str:
    return "".join(args[2:])


def _join(ev: Evaluator, args: list[str]) -> str:
    glue = args[1]
    _check_size(len(glue) * len(args))
    return glue.join(args[3:])


def _replace(ev: Evaluator, args: list[str]) -> str:
    old, new = args[1:3]
    text = "".join(args[4:])
    site = ev.site()
    if not is_known(text):
        result = _replace_in_unknown(ev, old, new, text, site)
    elif is_known(old):
        result = _plain_replace(old, new, text)
    else:
        result = ev.holes.compute(_plain_replace, old, new, text)
    _note_replacement(ev, text, result, site)
    return result


def _replace_in_unknown(ev: Evaluator, old: str, new: str, text: str, site: Site) -> str:
    result = ev.holes.compute(_plain_replace, old, new, text, site=site)
    hole = ev.holes[result]
    # Paths and lists keep their shape around the unknown parts.
    if not hole.options and 1 < len(text) < _LONGEST_SHAPE:
        return ev.holes.edited(_plain_replace(old, new, text), removed=old)
    if result != UNKNOWN:
        hole.name = old
    return result


def _note_replacement(ev: Evaluator, text: str, result: str, site: Site) -> None:
    earlier = ev.replaced.get(text, ())[-_EARLIER_REPLACEMENTS_KEPT:]
    ev.replaced[result] = (*earlier, site)


def _replace_matches(ev: Evaluator, args: list[str]) -> str:
    pattern, replacement = args[2:4]
    text = "".join(args[5:])
    ev.work += cost(pattern, args[-1])
    site = ev.site()
    regexes.record_last_match(ev, pattern, text)
    replace = partial(regex_replace, ev)
    if is_known(text) and is_known(pattern):
        result = replace(pattern, replacement, text)
    else:
        result = ev.holes.compute(replace, pattern, replacement, text, site=site)
    _note_replacement(ev, text, result, site)
    return result


def _match(ev: Evaluator, args: list[str]) -> str:
    pattern = args[2]
    text = "".join(args[4:])
    ev.record_match(pattern, text)
    search = partial(regexes.in_bytes, regexes.first_match)
    return ev.holes.compute(search, pattern, text)


def _match_all(ev: Evaluator, args: list[str]) -> str:
    pattern = args[2]
    text = "".join(args[4:])
    ev.work += cost(pattern, text)
    regexes.record_last_match(ev, pattern, text)
    search = partial(regexes.in_bytes, partial(regexes.all_matches, ev))
    return ev.holes.compute(search, pattern, text)


def _quote(ev: Evaluator, args: list[str]) -> str:
    return ev.holes.compute(regexes.quote, "".join(args[3:]))


def _strip(ev: Evaluator, args: list[str]) -> str:
    mode, text = args[:2]
    # What was read from a file is no longer that file's content.
    if len(text) == 1 and _holds_file_content(ev, text):
        return ev.holes.derived(text)
    strip = strip_space if mode == "STRIP" else strip_generator_expressions
    if is_one_of_few(ev, text):
        return ev.holes.compute(strip, text)
    return strip(text)


def is_one_of_few(ev: Evaluator, value: str) -> bool:
    """Whether conditions decide between texts that are each known."""
    return not is_known(value) and all(map(is_known, ev.holes.variants(value, exact=True)))


def _holds_file_content(ev: Evaluator, text: str) -> bool:
    variants = "".join(ev.holes.variants(text))
    return any(ev.holes[mark].kind == "file" for mark in marks(variants))


def _find(ev: Evaluator, args: list[str]) -> str:
    def position(text: str, part: str) -> str:
        find = bytes.rfind if "REVERSE" in args else bytes.find
        return str(find(encode(text), encode(part)))

    return ev.holes.compute(position, args[1], args[2])


def _configure(ev: Evaluator, args: list[str]) -> str:
    at_only = "@ONLY" in args
    template = "\n".join(_with_known_switch(ev, line) for line in args[1].split("\n"))
    text, bindings = configure(template, ev.variables, at_only)
    has_reference_left = not at_only and ("${" in text or "$ENV{" in text)
    needs_escapes = "ESCAPE_QUOTES" in args and '"' in "".join(bindings.values())
    if has_reference_left or needs_escapes:
        return ev.holes.add(Hole("derived", options=(text,), inputs=(text,)))
    return text


def _with_known_switch(ev: Evaluator, line: str) -> str:
    """A line with #cmakedefine as CMake writes it, if its variable is known."""
    switch = _SWITCH_LINE.search(line)
    if not switch:
        return line
    indent, as_digit, spaced_name, name = switch.groups()
    value = ev.variables.get(name)
    if not is_known(value):
        return line
    defined = line.replace(switch[0], f"#{indent}define{spaced_name}")
    if as_digit:
        return f"{defined} {int(is_true(value))}"
    return defined if is_true(value) else f"/* #undef {name} */"


def _json(ev: Evaluator, args: list[str]) -> str:
    if args[2] == "ERROR_VARIABLE":
        ev.variables.set(args[3], ev.holes.derived(*args))
    return ev.holes.derived(*args)


def _digest(ev: Evaluator, args: list[str]) -> str:
    if not is_known(args[2]):
        raise Undecided
    return digest(args[0], args[2])


def _timestamp(ev: Evaluator, args: list[str]) -> str:
    if ev.variables.find("ENV{SOURCE_DATE_EPOCH}") is not None:
        raise Undecided
    pattern = next((arg for arg in args[2:] if arg != "UTC"), "")
    return clock(ev, ev.holes.variants(pattern)[0], ev.site())


def _random(ev: Evaluator, args: list[str]) -> str:
    if "RANDOM_SEED" in args:
        raise Undecided
    return ev.holes.add(Hole("random", site=ev.site()))


_MODES: dict[str, Callable[[Evaluator, list[str]], str]] = {
    "APPEND": _append,
    "PREPEND": _prepend,
    "CONCAT": _concat,
    "JOIN": _join,
    "REPLACE": _replace,
    "STRIP": _strip,
    "GENEX_STRIP": _strip,
    "FIND": _find,
    "CONFIGURE": _configure,
    "TIMESTAMP": _timestamp,
    "RANDOM": _random,
    "JSON": _json,
    **dict.fromkeys(_FUNCTIONS, _apply_function),
    **dict.fromkeys(DIGESTS, _digest),
}
_REGEX_MODES: dict[str, Callable[[Evaluator, list[str]], str]] = {
    "MATCH": _match,
    "MATCHALL": _match_all,
    "QUOTE": _quote,
}


def _output_name(args: list[str]) -> str:
    mode = args[0]
    if mode == "REGEX":
        return args[_REGEX_OUTPUT_INDEXES.get(args[1], 3)]
    if mode.startswith("SHA"):
        return args[1]
    return args[_OUTPUT_INDEXES.get(mode, -1)]


def _string(ev: Evaluator, args: list[str]) -> None:
    mode = args[0]
    output = _output_name(args)
    if mode in ("APPEND", "PREPEND") and len(args) == 2:
        return  # does not even define the variable
    try:
        if mode in _MODES:
            assign(ev, output, _MODES[mode](ev, args))
        elif mode != "REGEX":
            raise Undecided
        elif args[1] == "REPLACE":
            assign(ev, output, _replace_matches(ev, args))
        else:
            ev.variables.set(output, _REGEX_MODES[args[1]](ev, args))
    except (Undecided, ValueError, LookupError, TypeError, OverflowError) as error:
        ev.variables.overflowed |= isinstance(error, _TooLong)
        ev.variables.set(output, ev.holes.derived(*args))


HANDLERS: dict[str, Handler] = {"string": _string}
