"""CMakeCache.txt."""

from __future__ import annotations

import re
from typing import NamedTuple

from buildguard.common.errors import BuildguardError
from buildguard.common.files import read_text

_ENTRY = re.compile(r'^(?!#|//)(?:"([^"\n]*)"|([^:=\n]+)):(\w+)=(.*?)[ \t\r]*$', re.M)


class Entry(NamedTuple):
    type: str
    value: str


def read_cache(folder: str) -> dict[str, Entry]:
    entries = {}
    for quoted, plain, kind, value in _ENTRY.findall(read_text(f"{folder}/CMakeCache.txt")):
        is_quoted = re.fullmatch("'.*'", value)
        entries[quoted or plain] = Entry(kind, value[1:-1] if is_quoted else value)
    if not {"CMAKE_GENERATOR", "CMAKE_HOME_DIRECTORY"} <= entries.keys():
        raise BuildguardError(
            f"{folder}: not a CMake build folder; it has no usable CMakeCache.txt"
        )
    return entries
