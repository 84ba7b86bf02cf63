"""string()."""

from __future__ import annotations

import re
from collections.abc import Callable

from buildguard.analysis.interpreter.commands.variables import assign, current
from buildguard.analysis.interpreter.conditions import compare
from buildguard.analysis.interpreter.evaluator import Evaluator, Handler
from buildguard.analysis.interpreter.templates import configure
from buildguard.analysis.model.sites import Site
from buildguard.analysis.model.values import DIGESTS, UNKNOWN, Hole, digest, is_known, marks
from buildguard.common import limits
from buildguard.syntax.cmake_regex import Undecided, cost, regex
from buildguard.syntax.source import decode, encode
from buildguard.syntax.words import SPACE


class _TooLong(Undecided):
    pass


def _bounded(size: int) -> None:
    if size > limits.VALUE_LENGTH:
        raise _TooLong


def _replace(old: str, new: str, text: str) -> str:
    _bounded(text.count(old) * len(new))
    return text.replace(old, new) if old else text


def regex_replace(pattern: str, replacement: str, text: str) -> str:
    def group(match: re.Match[str], escape: str) -> str:
        return (
            (match[int(escape)] or "")
            if escape in "0123456789"
            else {"n": "\n"}.get(escape, escape)
        )

    _bounded(len(text) * len(replacement) // 8)
    return regex(pattern, text).sub(
        lambda m: m[0] and re.sub(r"\\(.)", lambda e: group(m, e[1]), replacement), text
    )


def _repeat(text: str, count: str) -> str:
    _bounded(len(text) * int(count))
    return text * int(count)


# CMake's strings are bytes: it counts those, and only ASCII letters have a case.


def to_lower(text: str) -> str:
    return decode(encode(text).lower())


def to_upper(text: str) -> str:
    return decode(encode(text).upper())


def _substring(text: str, start: str, count: str) -> str:
    rest = encode(text)[int(start) :]
    return decode(rest if int(count) < 0 else rest[: int(count)])


def _c_identifier(text: str) -> str:
    return decode(re.sub(rb"^(?=\d)|\W", b"_", encode(text)))


# Modes whose last argument is the output, and whose result needs all of the input.
_FUNCTIONS: dict[str, Callable[..., str]] = {
    "TOLOWER": to_lower,
    "TOUPPER": to_upper,
    "LENGTH": lambda text: str(len(encode(text))),
    "SUBSTRING": _substring,
    "MAKE_C_IDENTIFIER": _c_identifier,
    "REPEAT": _repeat,
    "COMPARE": lambda how, left, right: str(
        int(compare(f"STR{how.removeprefix('NOT')}", left, right) ^ ("NOT" in how))
    ),
}


_WIDTHS = {"Y": 4, "j": 3} | dict.fromkeys("ymdHIMS", 2)


def clock(ev: Evaluator, pattern: str, site: Site | None) -> str:
    """The time in a strftime pattern, with how often that gives another text."""
    fields = set(re.findall(r"%[-_0^]?(\w)", pattern))
    period = "day" if fields & set("aAdDeFjuwxUVW") else "month"
    if not pattern or fields & set("HIklMSsfNTRrXc") or not is_known(pattern):
        period = "second"
    return ev.holes.add(Hole("clock", period, inputs=(pattern or "%Y-%m-%dT%H:%M:%S",), site=site))


def _part_of_clock(ev: Evaluator, hole: Hole, start: int, count: int) -> str:
    """The year that is cut from a time changes only as often as a year."""
    pieces = re.findall(r"%.|.", hole.inputs[0][:200])
    if any(piece[1:] and piece[1] not in _WIDTHS for piece in pieces):
        return ev.holes.derived(hole.mark)
    columns = [piece for piece in pieces for _ in range(_WIDTHS.get(piece[1:], 1))]
    return clock(ev, "".join(columns[start:][: None if count < 0 else count]) or " ", hole.site)


def _replaced(ev: Evaluator, function: Callable[..., str], old: str, new: str, text: str) -> str:
    site = ev.site()
    if is_known(text) and (function is _replace or is_known(old)):
        result = (
            function(old, new, text)
            if is_known(old)
            else ev.holes.compute(function, old, new, text)
        )
    else:
        result = ev.holes.compute(function, old, new, text, site=site)
        hole = ev.holes[result]
        # Paths and lists keep their shape around the unknown parts.
        if not hole.options and len(text) > 1 and function is _replace and len(text) < 4000:
            result = ev.holes.edited(_replace(old, new, text), removed=old)
        elif function is _replace and result != UNKNOWN:
            hole.name = old
    ev.replaced[result] = (*ev.replaced.get(text, ())[-4:], site)
    return result


def _regex(ev: Evaluator, args: list[str]) -> None:
    mode, pattern = args[0], args[1]
    if mode == "REPLACE":
        ev.work += cost(pattern, args[-1])
        assign(ev, args[3], _replaced(ev, regex_replace, pattern, args[2], "".join(args[4:])))
        return

    def found(pattern: str, text: str) -> str:
        matches = [match[0] for match in regex(pattern, text).finditer(text)]
        return ";".join(matches if mode == "MATCHALL" else matches[:1])

    text = "".join(args[3:])
    ev.record_match(pattern, text)
    ev.variables.set(args[2], ev.holes.compute(found, pattern, text))


def _output_name(args: list[str]) -> str:
    mode = args[0]
    if mode == "REGEX":
        return args[4 if args[1] == "REPLACE" else 3]
    if mode in ("REPLACE", "FIND", "JOIN", "CONFIGURE"):
        return args[3 if mode in ("REPLACE", "FIND") else 2]
    first = mode in (
        "APPEND",
        "PREPEND",
        "CONCAT",
        "TIMESTAMP",
        "UUID",
        "JSON",
        "MD5",
    ) or mode.startswith("SHA")
    return args[1 if first else -1]


def _value(ev: Evaluator, args: list[str], output: str) -> str:
    mode, holes = args[0], ev.holes
    if mode in ("APPEND", "PREPEND", "CONCAT"):
        old, new = "" if mode == "CONCAT" else current(ev, output), "".join(args[2:])
        return new + old if mode == "PREPEND" else old + new
    if mode == "REPLACE":
        return _replaced(ev, _replace, args[1], args[2], "".join(args[4:]))
    if mode == "SUBSTRING" and (hole := holes.lone(args[1])) and hole.kind == "clock":
        return _part_of_clock(ev, hole, int(args[2]), int(args[3]))
    if mode in _FUNCTIONS:
        return holes.compute(_FUNCTIONS[mode], *args[1:-1])
    if mode in ("STRIP", "GENEX_STRIP"):
        # What was read from a file is no longer that file's content.
        read = len(args[1]) == 1 and any(
            holes[char].kind == "file" for char in marks("".join(holes.variants(args[1])))
        )
        if read:
            return holes.derived(args[1])
        return args[1].strip(SPACE) if mode == "STRIP" else args[1]
    if mode == "JOIN":
        _bounded(len(args[1]) * len(args))
        return args[1].join(args[3:])
    if mode == "FIND":
        find = bytes.rfind if "REVERSE" in args else bytes.find
        return holes.compute(lambda text, part: str(find(encode(text), encode(part))), *args[1:3])
    if mode == "CONFIGURE":
        return configure(args[1], ev.variables, "@ONLY" in args)[0]
    if mode in DIGESTS and is_known(args[2]):
        return digest(mode, args[2])
    if mode == "TIMESTAMP" and ev.variables.find("ENV{SOURCE_DATE_EPOCH}") is None:
        pattern = next((arg for arg in args[2:] if arg != "UTC"), "")
        return clock(ev, holes.variants(pattern)[0], ev.site())
    if mode == "RANDOM" and "RANDOM_SEED" not in args:
        return holes.add(Hole("random", site=ev.site()))
    raise Undecided


def _string(ev: Evaluator, args: list[str]) -> None:
    output = _output_name(args)
    try:
        if args[0] == "REGEX":
            _regex(ev, args[1:])
        else:
            assign(ev, output, _value(ev, args, output))
    except (Undecided, ValueError, LookupError, TypeError, OverflowError) as error:
        ev.variables.overflowed |= isinstance(error, _TooLong)
        ev.variables.set(output, ev.holes.derived(*args))


HANDLERS: dict[str, Handler] = {"string": _string}
