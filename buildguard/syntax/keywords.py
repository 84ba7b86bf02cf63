"""Keyword arguments, as CMake's commands take them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Section(NamedTuple):
    keyword: str  # empty for what comes before the first keyword
    start: int  # index of the first value
    values: list[str]


class Keywords:
    def __init__(self, args: Sequence[str], keywords: frozenset[str]) -> None:
        self.sections = [Section("", 0, [])]
        for index, arg in enumerate(args):
            if arg in keywords:
                self.sections.append(Section(arg, index + 1, []))
            else:
                self.sections[-1].values.append(arg)

    def __contains__(self, keyword: str) -> bool:
        return any(section.keyword == keyword for section in self.sections)

    def each(self, *keywords: str) -> list[Section]:
        return [section for section in self.sections if section.keyword in keywords]

    def all(self, *keywords: str) -> list[str]:
        return [value for section in self.each(*keywords) for value in section.values]

    def one(self, keyword: str, default: str = "") -> str:
        values = self.all(keyword)
        return values[0] if values else default


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


EXECUTE_PROCESS = words(
    "COMMAND WORKING_DIRECTORY TIMEOUT RESULT_VARIABLE RESULTS_VARIABLE OUTPUT_VARIABLE "
    "ERROR_VARIABLE INPUT_FILE OUTPUT_FILE ERROR_FILE OUTPUT_QUIET ERROR_QUIET COMMAND_ECHO "
    "OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE ENCODING "
    "ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE COMMAND_ERROR_IS_FATAL"
)
CUSTOM_COMMAND = words(
    "OUTPUT COMMAND ARGS MAIN_DEPENDENCY DEPENDS BYPRODUCTS IMPLICIT_DEPENDS WORKING_DIRECTORY "
    "COMMENT DEPFILE JOB_POOL JOB_SERVER_AWARE VERBATIM APPEND USES_TERMINAL CODEGEN "
    "COMMAND_EXPAND_LISTS DEPENDS_EXPLICIT_ONLY TARGET PRE_BUILD PRE_LINK POST_BUILD SOURCES"
)
