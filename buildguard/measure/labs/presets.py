"""What a configure preset means for a build in another folder than its own."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.sandbox import process

_FILES = ("CMakeUserPresets.json", "CMakePresets.json")
_MACRO = re.compile(r"\$(p?env)?\{(\w+)\}")
_PRINTED = re.compile(r'^  ([^\s=:]+)(?::\w+)?="(.*)"$', re.M)


@dataclass(frozen=True)
class Printed:
    """A preset as CMake expands it."""

    variables: dict[str, str]
    environment: dict[str, str]


def printed(cmake: str, name: str, source: str, binary: str, env: Mapping[str, str]) -> Printed:
    command = [cmake, f"--preset={name}", f"-B{binary}", "-N", "--log-level=VERBOSE"]
    said = process.output_of(command, source, env)
    variables, _, environment = said.partition("Preset environment variables:")
    return Printed(dict(_PRINTED.findall(variables)), dict(_PRINTED.findall(environment)))


class PresetFiles:
    """Only for what CMake does not print. It reports any fault in these files itself."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.contents: dict[str, dict[str, Any]] = {}
        pending = [f"{source}/{name}" for name in _FILES]
        for path in pending:
            if path not in self.contents and os.path.isfile(path):
                self.contents[path] = _object_in(path)
                included = map(self._expanded, _texts(self.contents[path].get("include")))
                pending += [paths.join(paths.parent(path), name) for name in included]

    def binary_folder(self, name: str) -> str | None:
        """Where the user's own build of this preset lies."""
        for path, preset in self._lineage(name, set()):
            if isinstance(folder := preset.get("binaryDir"), str):
                expanded = self._expanded(folder, presetName=name, fileDir=paths.parent(path))
                return paths.join(self.source, expanded)
        return None

    def _lineage(self, name: str, seen: set[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        """A preset and those that it inherits from, each with its file, in order of precedence."""
        seen.add(name)
        for path, content in self.contents.items():
            for preset in _presets_named(name, content):
                yield path, preset
                for parent in _texts(preset.get("inherits")):
                    if parent not in seen:
                        yield from self._lineage(parent, seen)

    def _expanded(self, text: str, **more: str) -> str:
        macros = {
            "sourceDir": self.source,
            "sourceParentDir": paths.parent(self.source),
            "sourceDirName": paths.name(self.source),
            "hostSystemName": os.uname().sysname,
            **more,
        }

        def value_of(macro: re.Match[str]) -> str:
            of_environment, name = macro.groups()
            return os.environ.get(name, "") if of_environment else macros.get(name, "")

        return _MACRO.sub(value_of, text)


def _presets_named(name: str, content: dict[str, Any]) -> list[dict[str, Any]]:
    presets = content.get("configurePresets")
    if not isinstance(presets, list):
        return []
    return [each for each in presets if isinstance(each, dict) and each.get("name") == name]


def _object_in(path: str) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path).removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]
