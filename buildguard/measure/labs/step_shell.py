"""Stands in for /bin/sh inside a `Namespace`, and asks us about each step before it runs it.

Ninja and Make start every step through that shell. So a step can be spared whatever its compiler
or launcher is, while the build tool sees the same commands and makes its own decisions."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from buildguard.common.files import read_text
from buildguard.measure.buildsystem.build_folder import STEP_CONDITIONS
from buildguard.measure.buildsystem.build_tool import STEP_VARIABLE
from buildguard.measure.sandbox import process
from buildguard.measure.sandbox.overlay import by_descriptor, mount

_SCRIPT = """\
#!{folder}/sh
if [ "$1" = -c ] && [ -p {quoted}/questions ] && {{ {is_step}; }}; then
  printf '%s\\0' "$PWD" "${step}" "$2" > {quoted}/$$.step
  {mkfifo} {quoted}/$$.answer || exit
  {{ echo $$ > {quoted}/questions; IFS= read -r buildguard_answer; }} <> {quoted}/$$.answer
  eval "$buildguard_answer"
fi
unset {step}
exec {quoted}/sh "$@"
"""


class Question(NamedTuple):
    folder: str  # where the build tool runs
    step: str  # as `BuildTool.step_name` gives it
    command: str  # under Make, one line of the step's recipe


# The command to run: the step's own, another, or "" for none.
Answerer = Callable[[Question], str]


class StepShell:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        os.mkdir(folder)
        mount("-t", "tmpfs", "tmpfs", folder)  # the folder's own file system may forbid programs
        shutil.copy("/bin/sh", f"{folder}/sh")
        script = _SCRIPT.format(
            folder=folder,
            quoted=shlex.quote(folder),
            is_step=" || ".join(STEP_CONDITIONS),
            step=STEP_VARIABLE,
            mkfifo=shlex.quote(shutil.which("mkfifo") or "mkfifo"),
        )
        with open(f"{folder}/stand-in", "wb") as file:
            file.write(os.fsencode(script))
        os.chmod(f"{folder}/stand-in", 0o755)
        # Over the link itself: its target may be bash or busybox, which have other uses.
        link = os.open("/bin/sh", os.O_PATH | os.O_NOFOLLOW)
        mount("--bind", f"{folder}/stand-in", by_descriptor(link), descriptors=[link])
        os.close(link)

    @contextlib.contextmanager
    def asking(self, answerer: Answerer) -> Iterator[None]:
        """An error of the answerer fails its step, and is raised in place of the build's."""
        questions = f"{self.folder}/questions"
        os.mkfifo(questions)
        pipe = os.open(questions, os.O_RDWR)
        errors: list[Exception] = []
        server = threading.Thread(target=self._serve, args=(pipe, answerer, errors), daemon=True)
        with process.uninterrupted():
            server.start()
        try:
            yield
        finally:
            os.unlink(questions)
            os.write(pipe, b"\n")
            server.join()
            if errors:
                raise errors[0]

    def _serve(self, pipe: int, answerer: Answerer, errors: list[Exception]) -> None:
        with open(pipe, encoding="ascii") as lines:
            while asker := lines.readline().strip():
                question = self._question_of(asker)
                try:
                    command = answerer(question)
                except Exception as error:
                    errors.append(error)
                    command = "exit 1"
                self._answer(asker, question, command)

    def _question_of(self, asker: str) -> Question:
        folder, step, command, _ = read_text(f"{self.folder}/{asker}.step").split("\0")
        os.unlink(f"{self.folder}/{asker}.step")
        return Question(folder, step or command, command)

    def _answer(self, asker: str, question: Question, command: str) -> None:
        if command == question.command:
            line = ""
        elif command:
            line = f"set -- -c {shlex.quote(command)}"
        else:
            line = "exit 0"
        pipe = f"{self.folder}/{asker}.answer"
        descriptor = os.open(pipe, os.O_RDWR)  # does not wait for an asker that was killed
        os.unlink(pipe)
        with open(descriptor, "wb", buffering=0) as file:
            file.write(os.fsencode(line) + b"\n")
