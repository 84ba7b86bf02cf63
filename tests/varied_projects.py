"""Seeded projects that make their headers in varied ways, for comparing builds around a fix.

A project has several parts. Each makes one header from one input, which holds a number, and the
program prints all the numbers. In the code below, `IN` and `OUT` stand for those two files,
`FROM` and `INTO` for their folders, and `NAME` for the part.
"""

import re
from typing import NamedTuple

from support import NINJA, Project

_E = "${CMAKE_COMMAND} -E"
_SH = "sh TOOLS/emit.sh"
_READ = "file(READ IN text)\n"
_WRITE = 'file(WRITE OUT "${text}")'
_DRAFT = _READ + 'file(WRITE OUT.new "${text}")\n'
_CHMOD = "file(CHMOD OUT PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)"
_STEP = "add_custom_command(OUTPUT OUT {} VERBATIM)\nadd_custom_target(make_NAME ALL DEPENDS OUT)"


def _process(line):
    return f"execute_process(COMMAND {line})"


WAYS = {
    "write": _READ + _WRITE,
    "write and append": _READ + 'file(WRITE OUT "// @x@\\n")\nfile(APPEND OUT "${text}")',
    "append by option": _READ + _WRITE + '\nif(EXTRA)\nfile(APPEND OUT "// extra\\n")\nendif()',
    "remove and append": _READ + 'file(REMOVE OUT)\nfile(APPEND OUT "${text}")',
    "configure": _READ + 'file(CONFIGURE OUTPUT OUT CONTENT "@text@")',
    "copy_file": "file(COPY_FILE IN OUT)",
    "file copy": "file(COPY FROM/ DESTINATION INTO)",
    "rename": _DRAFT + "file(RENAME OUT.new OUT)",
    "mv": _DRAFT + _process("mv -f OUT.new OUT"),
    "mv with a backup": _DRAFT + _process("mv --backup=simple OUT.new OUT"),
    "copy": _process(f"{_E} copy IN OUT"),
    "copy into a folder": _process(f"{_E} copy IN INTO/"),
    "copy_directory": _process(f"{_E} copy_directory FROM INTO"),
    "copy from its folder": _process(f"{_E} copy value.h OUT WORKING_DIRECTORY FROM"),
    "hash": 'file(MD5 IN sum)\nfile(COPY_FILE IN OUT)\nfile(APPEND OUT "// ${sum}\\n")',
    "write and chmod": f"{_READ}{_WRITE}\n{_CHMOD}",
    "chmod halfway": f'{_READ}{_WRITE}\n{_CHMOD}\nfile(APPEND OUT "// more")',
    "download": "file(DOWNLOAD file://IN OUT)",
    "cp": _process("cp IN OUT"),
    "cp -fv": _process("cp -fv IN OUT"),
    "cp -t": _process("cp -ft INTO IN"),
    "cp with a backup": _process("cp --backup=simple IN OUT"),
    "cp with chosen options": _process("cp ${COPY_OPTIONS} IN OUT"),
    "install": _process("install -m 755 IN OUT"),
    "output file": _process(f"{_SH} IN OUTPUT_FILE OUT"),
    "shell line": _process(f'sh -c "{_SH} IN > OUT"'),
    "listed command": f"set(run {_SH} IN)\n" + _process("${run} OUTPUT_FILE OUT"),
    "script": _process("${CMAKE_COMMAND} -Dinput=IN -Doutput=OUT -P TOOLS/emit.cmake"),
    "step": _STEP.format(f"COMMAND {_SH} IN > OUT"),
    "step with a list": f"set(run {_SH} IN)\n" + _STEP.format("COMMAND ${run} > OUT"),
    "step with a script": _STEP.format(
        "COMMAND ${CMAKE_COMMAND} -Dinput=IN -Doutput=OUT -P TOOLS/emit.cmake"
    ),
}
_SETTINGS = (
    "CODE",
    "function(do_NAME)\nCODE\nendfunction()\ndo_NAME()",
    "macro(do_NAME)\nCODE\nendmacro()\ndo_NAME()",
    "foreach(round 1)\nCODE\nendforeach()",
    "if(EXTRA)\nCODE\nelse()\nCODE\nendif()",
)
_BOARDS = ("small", "${BOARD}")
_DATA = ("${CMAKE_CURRENT_SOURCE_DIR}/../data", "${data}")

_TOP = "cmake_minimum_required(VERSION 3.21)\nproject(suite C)\nadd_subdirectory(tool)\n"
_TOOL = """\
cmake_minimum_required(VERSION 3.21)
project(tool C)
option(EXTRA "" OFF)
set(BOARD small CACHE STRING "")
set(COPY_OPTIONS "" CACHE STRING "")
set(data ${CMAKE_CURRENT_SOURCE_DIR}/../data)
add_executable(app main.c)
target_include_directories(app PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
"""
_SCRIPTS = {
    "tool/emit.sh": 'cat "$1"\n',
    "tool/emit.cmake": 'file(READ ${input} text)\nfile(WRITE ${output} "${text}")\n',
}


class Defining(Project):
    """A project that is always configured with some -D options."""

    def __init__(self, source, binary, *defines):
        super().__init__(source, binary)
        self.defines = defines

    def configure(self, generator=NINJA, *args, env=None):
        return super().configure(generator, *args, *self.defines, env=env)


class Part(NamedTuple):
    name: str
    way: str
    setting: str
    folder: str  # of its input, as the code spells it
    is_included: bool  # its code is in a file of its own

    @property
    def code(self):
        into = f"${{CMAKE_CURRENT_BINARY_DIR}}/{self.name}"
        meanings = {
            "IN": f"{self.folder}/value.h",
            "OUT": f"{into}/value.h",
            "FROM": self.folder,
            "INTO": into,
            "TOOLS": "${CMAKE_CURRENT_SOURCE_DIR}",
        }
        code = "file(MAKE_DIRECTORY INTO)\n" + self.setting.replace("CODE", WAYS[self.way])
        if self.way.startswith("step"):
            code += "\nadd_dependencies(app make_NAME)"
        code = re.sub(rf"\b({'|'.join(meanings)})\b", lambda word: meanings[word[0]], code)
        return re.sub(r"(?<=_)NAME", self.name, code) + "\n"


def parts_of(chance, ways):
    parts = []
    for number, way in enumerate(ways):
        name = f"part{number}"
        folder = f"{chance.choice(_DATA)}/{name}/{chance.choice(_BOARDS)}"
        parts.append(Part(name, way, chance.choice(_SETTINGS), folder, chance.random() < 0.3))
    return parts


def inputs_of(parts, added=0):
    return {
        f"data/{part.name}/{board}/value.h": f"#define {part.name} {value + added}\n"
        for part in parts
        for board, value in (("small", 1), ("large", 2))
    }


def code_of(parts):
    files = {"CMakeLists.txt": _TOP, "tool/CMakeLists.txt": _TOOL, **_SCRIPTS}
    for part in parts:
        code = part.code
        if part.is_included:
            files[f"tool/{part.name}.cmake"] = code
            code = f"include({part.name}.cmake)\n"
        files["tool/CMakeLists.txt"] += code
    includes = "".join(f'#include "{part.name}/value.h"\n' for part in parts)
    prints = "".join(f'printf("%d ", {part.name});\n' for part in parts)
    files["tool/main.c"] = f"#include <stdio.h>\n{includes}int main(void) {{\n{prints}}}\n"
    return files
