"""Questions that only Ninja can answer. It works on copies, since even a dry run writes files."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.buildsystem.build_tool import Reason
from buildguard.measure.buildsystem.graph import Resolver
from buildguard.measure.sandbox import process
from buildguard.measure.sandbox.environment import users_environment
from buildguard.results.causes import CauseKind

_INCLUDE = re.compile(r"^(?:include|subninja) +(.+?)\r?$", re.M)
_RESPONSE_FILE = re.compile(r"^  rspfile = .*", re.M)
_EXPLANATIONS: dict[str, CauseKind] = {
    r"command line changed for (?P<output>.+)": CauseKind.CHANGED_COMMAND,
    r"command line not found in log for (?P<output>.+)": CauseKind.NOT_BUILT,
    r"(?:stored )?deps (?:info out of date )?for '(?P<output>.+)'"
    r"(?: are missing| \(.*\))": CauseKind.NOT_BUILT,
    r"output (?P<output>.+?)(?: of phony edge with no inputs)?"
    r" doesn't exist": CauseKind.MISSING_OUTPUT,
    r"depfile '(?P<output>.+)' is missing": CauseKind.MISSING_OUTPUT,
    r"expected depfile '(?P<output>.+)' to mention .*": CauseKind.UNKNOWN,
    r"(?P<output>.+) has no in-edge and is missing": CauseKind.MISSING_OUTPUT,
    r"(?:restat of output|recorded mtime of|output) (?P<output>.+)"
    r" older than most recent input (?P<input>.+) \(.*\)": CauseKind.NEWER,
}


class Guess(NamedTuple):
    """A command that may be the one behind a hash in Ninja's log."""

    command: str
    command_hash: str


def _escaped(name: str) -> str:
    return re.sub(r"[$ :]", r"$\g<0>", name)


def _write(path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(os.fsencode(text))


@dataclass
class Oracle:
    program: str
    absolute: Resolver

    @property
    def folder(self) -> str:
        return self.absolute.folder

    def explain(self, manifest: str, goals: Iterable[str]) -> dict[str, Reason] | None:
        """Ninja's first reason for each file that is out of date. None if it cannot plan a build.

        It gives none for a step behind another that is out of date."""
        with tempfile.TemporaryDirectory(prefix="buildguard-") as copies:
            for name in (".ninja_log", ".ninja_deps"):
                if os.path.exists(f"{self.folder}/{name}"):
                    shutil.copyfile(f"{self.folder}/{name}", f"{copies}/{name}")
            # Under another name, the manifest is not remade, so the dry run does not stop at CMake.
            text = self._with_includes(manifest, set())
            text = _RESPONSE_FILE.sub(lambda _: f"  rspfile = {_escaped(copies)}/response", text)
            _write(f"{copies}/copy.ninja", f"builddir = {_escaped(copies)}\n{text}")
            names = [paths.relative(goal, self.folder) for goal in goals]
            said = self._dry_run(self.folder, f"{copies}/copy.ninja", names)
        return None if said is None else self._reasons_in(said)

    def confirmed(self, guesses: Sequence[Guess]) -> list[bool]:
        """Which guesses are right. Ninja compares, as its hash differs from version to version."""
        if not guesses:
            return []
        heading = read_text(f"{self.folder}/.ninja_log").partition("\n")[0]
        builds = ["rule run\n  command = $guess\n"]
        log = [f"{heading}\n"]
        with tempfile.TemporaryDirectory(prefix="buildguard-") as folder:
            for number, guess in enumerate(guesses):
                _write(f"{folder}/{number}", "")
                builds.append(f"build {number}: run\n  guess = {_escaped(guess.command)}\n")
                log.append(f"0\t0\t0\t{number}\t{guess.command_hash}\n")
            _write(f"{folder}/build.ninja", "".join(builds))
            _write(f"{folder}/.ninja_log", "".join(log))
            said = self._dry_run(folder, "build.ninja", [])
        if said is None:
            return [False] * len(guesses)
        wrong = {line.rpartition(" ")[2] for line in said if line.startswith("command line ")}
        return [str(number) not in wrong for number in range(len(guesses))]

    def _with_includes(self, name: str, seen: set[str]) -> str:
        path = self.absolute[re.sub(r"\$(.)", r"\1", name)]
        if path in seen:
            return ""
        seen.add(path)
        return _INCLUDE.sub(lambda match: self._with_includes(match[1], seen), read_text(path))

    def _dry_run(self, folder: str, manifest: str, goals: Sequence[str]) -> list[str] | None:
        explanations: list[str] = []

        def take(line: str) -> None:
            if line.startswith("ninja explain: "):
                explanations.append(line.removeprefix("ninja explain: "))

        command = [self.program, "-f", manifest, "-n", "-d", "explain", "--", *goals]
        status = process.run(command, folder, users_environment(), take)
        return None if status else explanations

    def _reasons_in(self, explanations: list[str]) -> dict[str, Reason]:
        found: dict[str, Reason] = {}
        for line in explanations:
            for pattern, kind in _EXPLANATIONS.items():
                if match := re.fullmatch(pattern, line):
                    output = self.absolute[match["output"]]
                    found.setdefault(output, self._reason(kind, match))
                    break
        return found

    def _reason(self, kind: CauseKind, explanation: re.Match[str]) -> Reason:
        if kind is CauseKind.NEWER:
            return Reason(kind, self.absolute[explanation["input"]])
        if kind is CauseKind.MISSING_OUTPUT:
            return Reason(kind, self.absolute[explanation["output"]])
        return Reason(kind)
