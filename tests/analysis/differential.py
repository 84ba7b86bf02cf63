"""Runs the same snippets in the evaluator and in real CMake, which may refuse some of them."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import evaluate_project
from buildguard.common import paths

_ERROR = re.compile(r"^CMake Error.*?\(snippet_(\d+)\)$", re.S | re.M)


class Result(NamedTuple):
    snippet: str
    ours: list[str]  # what the evaluator holds possible
    real: str

    @property
    def is_claimed(self):
        return all(map(is_known, self.ours))

    @property
    def is_wrong(self):
        return self.is_claimed and self.real not in self.ours


@cache
def cmake_version():
    printed = subprocess.check_output(["cmake", "--version"], text=True)
    major, minor = re.findall(r"\d+", printed)[:2]
    return int(major), int(minor)


def run_both(folder, snippets, prelude="", policies="3.25"):
    """The value of `r` after each snippet that CMake accepts."""
    head = f"cmake_minimum_required(VERSION {policies})\nproject(t NONE)\n{prelude}\n"
    calls = [_defined_and_called(number, snippet) for number, snippet in enumerate(snippets)]
    ours = _evaluated(folder, head + "".join(calls))
    real = _configured(folder, head, calls)
    return [Result(snippets[number], ours[number], real[number]) for number in sorted(real)]


def _defined_and_called(number, snippet):
    return (
        f"function(snippet_{number})\n"
        f'set(r "")\n{snippet}\n'
        f'file(WRITE ${{CMAKE_BINARY_DIR}}/{number}.out "${{r}}")\n'
        f"endfunction()\nsnippet_{number}()\n"
    )


def _evaluated(folder, code):
    (folder / "CMakeLists.txt").write_bytes(code.encode())
    root = paths.real(folder)
    model = evaluate_project(Tree(root), root).model
    return {
        int(Path(event.path).stem): model.holes.variants(event.content, exact=True)
        for event in model.events
        if event.path.endswith(".out")
    }


def _configured(folder, head, calls):
    """Some errors end the run, so the next one goes on from there."""
    refused = set()
    start = 0
    while start < len(calls):
        (folder / "CMakeLists.txt").write_bytes((head + "".join(calls[start:])).encode())
        command = ["cmake", "-S", ".", "-B", "out", "-G", "Ninja", "-Wno-dev"]
        run = subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False)
        refused.update(map(int, _ERROR.findall(run.stderr.decode(errors="replace"))))
        written = {int(path.stem): path for path in (folder / "out").glob("*.out")}
        assert written or refused, run.stderr
        start = max(start, *written, *refused) + 1
    return {
        number: path.read_bytes().decode(errors="surrogateescape")
        for number, path in written.items()
        if number not in refused
    }
