"""The values that foreach() goes through."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest

from buildguard.analysis.interpreter.variables import Variables
from buildguard.analysis.model.values import split_list


def foreach_rounds(
    args: list[str], variables: Variables
) -> tuple[list[str], Iterable[tuple[str, ...]]]:
    """The loop variables and their values in each round. A list that is not known gives one round."""
    holes = variables.holes
    if "ZIP_LISTS" in args and "IN" in args:
        names = args[: args.index("IN")]
        lists = [split_list(variables.get(name)) for name in args[args.index("ZIP_LISTS") + 1 :]]
        if len(names) != len(lists):
            names = [f"{args[0]}_{index}" for index in range(len(lists))]
        return names, zip_longest(*lists, fillvalue="")
    names, items = args[:1], args[1:]
    if items[:1] == ["RANGE"]:
        try:
            numbers = [int(item) for item in items[1:]]
            start, stop, step = ([0, *numbers] if len(numbers) == 1 else numbers)[:2] + (
                numbers[2:3] or [1]
            )
            return names, ((str(number),) for number in range(start, stop + 1, step))
        except ValueError:
            return names, [(holes.derived(*items),)]
    if items[:1] == ["IN"]:
        mode, words, items = "", items[1:], []
        for word in words:
            if word in ("LISTS", "ITEMS"):
                mode = word
            else:
                items += (
                    split_list(variables.get(word), keep_empty=True) if mode == "LISTS" else [word]
                )
    return names, ((item,) for item in holes.spread(items))
