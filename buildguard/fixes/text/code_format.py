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

from buildguard.common import git, lookups, paths
from buildguard.syntax.blocks import parse
from buildguard.syntax.source import ParseError, Source, decode, encode

_CONFIG_NAMES = (
    ".cmake-format",
    ".cmake-format.py",
    ".cmake-format.yaml",
    ".cmake-format.yml",
    ".cmake-format.json",
    "cmake-format.py",
    "cmake-format.yaml",
    "cmake-format.yml",
    "cmake-format.json",
)
# Only these reach cmake-format, whose own loader runs code and follows `include`.
_OPTIONS = frozenset(
    "line_width tab_size use_tabchars fractional_tab_policy max_subgroups_hwrap max_pargs_hwrap "
    "max_rows_cmdline separate_ctrl_name_with_space separate_fn_name_with_space dangle_parens "
    "dangle_align min_prefix_chars max_prefix_chars max_lines_hwrap command_case keyword_case "
    "always_wrap disable".split()
)
_LARGEST_CONFIG = 1 << 20
_DEFAULT_WIDTH = 80
_NARROWEST = 20


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, Any]]:
    for node in body:
        if isinstance(node, ast.With):
            yield from _assignments(node.body)
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            try:
                yield node.targets[0].id, ast.literal_eval(node.value)
            except (ValueError, TypeError):
                continue


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str | int)


def _load(path: str) -> Any:
    data = lookups.content(path)[:_LARGEST_CONFIG]
    if path.endswith((".py", ".cmake-format")):
        return dict(_assignments(ast.parse(data).body))
    if path.endswith(".json"):
        return json.loads(data)
    return yaml.safe_load(data)


def _read_options(path: str) -> dict[str, Any] | None:
    try:
        settings = _load(path) or {}
        settings = {**settings, **settings.get("format", {})}
    except (OSError, SyntaxError, ValueError, TypeError, RecursionError, yaml.YAMLError):
        return None
    allowed = {name: value for name, value in settings.items() if name in _OPTIONS}
    return {name: value for name, value in allowed.items() if _is_plain(value)}


def _config_for(path: str) -> str | None:
    top = git.top_of(paths.parent(path))
    for folder in paths.parents(path):
        for name in _CONFIG_NAMES:
            if lookups.is_file(f"{folder}/{name}"):
                return f"{folder}/{name}"
        if folder == top:
            break
    return None


def _is_indented_with_tabs(path: str) -> bool:
    content = lookups.content(path) if lookups.is_file(path) else b""
    return content.count(b"\n\t") > content.count(b"\n ")


def _meaning(code: str) -> list[list[str]] | None:
    """The commands and their arguments, without layout or comments."""
    try:
        commands = parse(Source("", code)).commands
    except ParseError:
        return None
    return [[command.name, *map(command.spelling, command.arguments)] for command in commands]


@cache
def _run(options: str, code: str) -> str:
    """Empty if cmake-format fails."""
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
    if done.returncode:
        return ""
    return decode(done.stdout).replace("\r\n", "\n").rstrip("\n")


def cmake_format(path: str, code: str, indent: int) -> str | None:
    """None if the file has no configuration, or if more than the layout would change."""
    config = _config_for(path)
    meaning = _meaning(code)
    if not config or not meaning:
        return None
    options = _read_options(config)
    if options is None or options.get("disable"):
        return None
    width = options.get("line_width", _DEFAULT_WIDTH)
    if isinstance(width, int):
        options["line_width"] = max(width - indent, _NARROWEST)
    else:
        options["line_width"] = _DEFAULT_WIDTH
    # Some projects turn cmake-format's spaces into tabs afterwards.
    options.setdefault("use_tabchars", _is_indented_with_tabs(path))
    settings = {"format": options, "markup": {"enable_markup": False}}
    laid_out = _run(json.dumps(settings), code + "\n")
    return laid_out if _meaning(laid_out) == meaning else None
