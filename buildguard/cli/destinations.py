"""Where a run's reports go, from its `--format` and `--output` options."""

from __future__ import annotations

import errno
import os
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from buildguard.common import paths
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import counted
from buildguard.report.formats import Format

# The formats that a suffix can hold. It chooses the first.
_BY_SUFFIX = {
    ".json": (Format.json, Format.gitlab, Format.sarif),
    ".sarif": (Format.sarif,),
    ".md": (Format.markdown,),
    ".html": (Format.html,),
}


class ReportFile(NamedTuple):
    path: str
    format: Format
    mode: str = "w"

    def write(self, text: str) -> None:
        with open(self.path, self.mode, encoding="utf-8", errors="replace", newline="\n") as file:
            file.write(text)


class Destinations(NamedTuple):
    printed: Format
    files: list[ReportFile]

    @classmethod
    def of(cls, formats: Sequence[Format], outputs: Sequence[str]) -> Destinations:
        """Raises what would otherwise go wrong only after the work."""
        files = _paired(formats, [path for path in outputs if path])
        _check_distinct_and_writable(files)
        printed = formats[-1] if formats and not files else Format.text
        return cls(printed, files)

    def include(self, wanted: Format) -> bool:
        return self.printed is wanted or any(file.format is wanted for file in self.files)

    def all_files(self) -> list[ReportFile]:
        """On GitHub, annotations come with a step summary."""
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if summary and self.include(Format.github):
            return [*self.files, ReportFile(summary, Format.markdown, mode="a")]
        return self.files


def _paired(formats: Sequence[Format], outputs: list[str]) -> list[ReportFile]:
    if not formats or not outputs:
        return [ReportFile(path, _format_by_suffix(path)) for path in outputs]
    if len(formats) < len(outputs):
        raise BuildguardError(
            f"{counted(len(outputs), '--output file')} with {len(formats)} --format: give one "
            "--format for each, in the same order, or none to let the suffixes choose"
        )
    # A later --format overrides an earlier one, such as that of a wrapper.
    files = list(map(ReportFile, outputs, formats[-len(outputs) :]))
    if len(files) > 1:
        _check_order(files)
    return files


def _format_by_suffix(path: str) -> Format:
    return _BY_SUFFIX.get(paths.suffix(path), (Format.text,))[0]


def _check_order(files: list[ReportFile]) -> None:
    """A format that belies its file's suffix was most likely meant for another file."""
    for file in files:
        if file.format not in _BY_SUFFIX.get(paths.suffix(file.path), Format):
            raise BuildguardError(
                f"{file.path} would get --format {file.format}; "
                "give the formats in the order of the --output files"
            )


def _check_distinct_and_writable(files: list[ReportFile]) -> None:
    seen: dict[Hashable, str] = {}
    for file in files:
        if obstacle := _obstacle(file.path):
            raise BuildguardError(f"{file.path}: cannot write a report there: {obstacle}")
        identity = _identity(file.path)
        if identity in seen:
            raise BuildguardError(
                f"--output {seen[identity]} and --output {file.path} are the same file"
            )
        seen[identity] = file.path


def _obstacle(path: str) -> str | None:
    """Found without opening the file, so that an earlier report stays until there is a new one."""
    try:
        os.stat(path)
    except FileNotFoundError:
        folder = os.path.dirname(os.path.realpath(path) if os.path.islink(path) else path) or "."
        if not os.path.isdir(folder):
            return f"there is no folder {folder}"
        return None if os.access(folder, os.W_OK) else os.strerror(errno.EACCES)
    except OSError as error:
        return error.strerror
    if os.path.isdir(path):
        return "it is a folder"
    return None if os.access(path, os.W_OK) else os.strerror(errno.EACCES)


def _identity(path: str) -> Hashable:
    """Equal for two names of one file."""
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino
