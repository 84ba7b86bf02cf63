"""Lays out new code with cmake-format, in projects that have a configuration for it."""

from __future__ import annotations

import ast
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from typing import Any

import yaml

from buildguard.common import git, paths
from buildguard.syntax.blocks import parse
from buildguard.syntax.source import ParseError, Source, decode, encode

_NAMES = [
    f"{dot}cmake-format{suffix}"
    for dot in (".", "")
    for suffix in (".py", ".yaml", ".yml", ".json")
]
# Only these reach cmake-format, whose own loader runs code and follows `include`.
_OPTIONS = frozenset(
    "line_width tab_size use_tabchars fractional_tab_policy max_subgroups_hwrap max_pargs_hwrap max_rows_cmdline "
    "separate_ctrl_name_with_space separate_fn_name_with_space dangle_parens dangle_align min_prefix_chars "
    "max_prefix_chars max_lines_hwrap command_case keyword_case always_wrap disable".split()
)


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, Any]]:
    for node in body:
        if isinstance(node, ast.With):
            yield from _assignments(node.body)
        elif isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
            try:
                yield name.id, ast.literal_eval(node.value)
            except (ValueError, TypeError):
                continue


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int) or (
        isinstance(value, list) and all(isinstance(item, str) for item in value)
    )


def _read_options(path: str) -> dict[str, Any] | None:
    try:
        with open(path, "rb") as file:
            data = file.read(1 << 20)
        if path.endswith((".py", ".cmake-format")):
            found = dict(_assignments(ast.parse(data).body))
        else:
            found = (json.loads if path.endswith(".json") else yaml.safe_load)(data) or {}
        found = {**found, **found.get("format", {})}
    except (OSError, SyntaxError, ValueError, TypeError, RecursionError, yaml.YAMLError):
        return None
    return {name: value for name, value in found.items() if name in _OPTIONS and _is_plain(value)}


def _config_for(path: str) -> str | None:
    top = git.top_of(paths.parent(path))
    for folder in paths.parents(path):
        for name in (".cmake-format", *_NAMES):
            if os.path.isfile(f"{folder}/{name}"):
                return f"{folder}/{name}"
        if folder == top:
            break
    return None


def _meaning(code: str) -> list[list[str]] | None:
    try:
        commands = parse(Source("", code)).commands
    except ParseError:
        return None
    return [[command.name, *map(command.spelling, command.arguments)] for command in commands]


@cache
def _run(options: str, code: str) -> str:
    with tempfile.TemporaryDirectory(prefix="buildguard-") as folder:
        config = os.path.join(folder, "format.json")
        with open(config, "w", encoding="utf-8") as file:
            file.write(options)
        # A program, not an import, because of its licence.
        command = [sys.executable, "-m", "cmakelang.format", "-", "--config-files", config]
        try:
            done = subprocess.run(
                command, input=encode(code), capture_output=True, cwd=folder, timeout=60
            )
        except subprocess.TimeoutExpired:
            return ""
    return "" if done.returncode else decode(done.stdout).replace("\r\n", "\n").rstrip("\n")


def cmake_format(path: str, code: str, indent: int) -> str | None:
    """None if the file has no configuration, or if cmake-format would change more than the layout."""
    config, meaning = _config_for(path), _meaning(code)
    options = _read_options(config) if config and meaning else None
    if options is None or options.get("disable"):
        return None
    width = options.get("line_width", 80)
    options["line_width"] = max(width - indent, 20) if isinstance(width, int) else 80
    laid_out = _run(
        json.dumps({"format": options, "markup": {"enable_markup": False}}), code + "\n"
    )
    return laid_out if _meaning(laid_out) == meaning else None
