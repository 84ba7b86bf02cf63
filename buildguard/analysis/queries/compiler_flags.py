"""What the text of compiler flags says about headers and languages."""

from __future__ import annotations

import re
from collections.abc import Set
from typing import NamedTuple

_PATH = r'(?:"([^"]+)"|((?a:[^\s";>])+))'  # a no-break or ideographic space is part of a name
_FORCED = re.compile(rf"(?:-include|-imacros|--pre-include|[-/]FI)[\s;=>]*(?!,){_PATH}")
_SEARCHED = re.compile(rf"(?<![\w/.-])(?:[-/]I(?![A-Z])|-isystem|-iquote)[\s;]*{_PATH}")
_NAMES_HEADER = re.compile(
    r"""(?:-D|#define[ \t]+)(\w+)(?:=|[ \t]+)[\\'"<]+([^\s\\'">]+\.h\w*)""", re.ASCII
)
_LANGUAGES = {
    "C": {".c"},
    "CXX": {".cc", ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".mm"},
    "CUDA": {".cu"},
    "NVCC": {".cu"},
    "HIP": {".hip"},
    "RC": {".rc"},
    "ASM": {".s", ".asm"},
    "OBJC": {".m"},
    "OBJCXX": {".mm"},
    "Swift": {".swift"},
    "ISPC": {".ispc"},
    "Fortran": {".f", ".for", ".f90", ".f95", ".f03"},
}


class HeaderMacro(NamedTuple):
    """A definition whose value is the name of a header, for `#include NAME`."""

    name: str
    header: str


def forced_headers(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _FORCED.findall(text)]


def searched_folders(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _SEARCHED.findall(text)]


def header_macros(text: str) -> list[HeaderMacro]:
    return [HeaderMacro(name, header) for name, header in _NAMES_HEADER.findall(text)]


def suffixes_for(variable: str) -> Set[str] | None:
    """The sources that a variable such as CMAKE_CXX_FLAGS applies to. None stands for all."""
    if not variable:
        return None
    language = variable.split("_")[1]
    return _LANGUAGES.get(language)
