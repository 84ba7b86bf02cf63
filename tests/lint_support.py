"""Running the linter in this process, and the tables of small projects in lint_cases/.

A table is a list of `=== name` sections. Each holds CMake code for support.HEAD's project, and
further files after `--- path`. A line that must be reported ends in `# ! rule`. After the name,
`(edit FILE)` says which file's 8 becomes a 9 to show a missed rebuild, and `(not built)` marks what
this machine's default configuration cannot show.
"""

import re
from pathlib import Path
from typing import NamedTuple

from buildguard.common import paths
from buildguard.config import catalog
from buildguard.linter.diagnosis import diagnose
from buildguard.linter.discovery import survey

SHORTHAND = {
    "$B": "${CMAKE_BINARY_DIR}",
    "$S": "${CMAKE_SOURCE_DIR}",
    "$E": "${CMAKE_COMMAND} -E",
    "$CONFIG": "configure_file(fixed.h config.h COPYONLY)",
    "$WATCH": (
        "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS"
        " size.txt generate.py fixed.h)"
    ),
    "$TEXT": '"#define SIZE 8\\n"',
    # SIZE comes from a linker script, which holds $SECTIONS.
    "$LINKED": 'file(CONFIGURE OUTPUT config.h CONTENT "extern int pages;\\n#define SIZE pages")',
    "$SECTIONS": "SECTIONS { .board : ALIGN(4) { pages = .; LONG(8) } } INSERT AFTER .rodata;",
    # SIZE is read from copy.txt in the build folder when the program runs.
    "$LOADED": (
        "file(CONFIGURE OUTPUT config.h CONTENT [[#include <stdio.h>\n"
        '#define SIZE (fgetc(fopen("@CMAKE_BINARY_DIR@/copy.txt", "r")) - 48)]])'
    ),
}
_MARK = re.compile(r"\s*# ! ([\w-]+)$", re.M)


class Case(NamedTuple):
    name: str
    files: dict[str, str]
    remark: str

    def expected(self, source):
        """Read from the files on disk, where the lines have their final numbers."""
        marked = set()
        for name in self.files:
            lines = (source / name).read_text().split("\n")
            for number, line in enumerate(lines, 1):
                if mark := _MARK.search(line):
                    marked.add((mark[1], name, number))
        return marked


def spelled_out(text):
    return re.sub(r"\$[A-Z]+\b", lambda match: SHORTHAND.get(match[0], match[0]), text)


def _read_case(table_name, section):
    title, _, rest = section.partition("\n")
    name, remark = re.fullmatch(r"(.*?)(?: \((edit .*|not built)\))?", title).groups("")
    code, *others = re.split(r"(?m)^--- (.+)\n", rest)
    other_files = dict(zip(others[::2], others[1::2], strict=True))
    return Case(f"{table_name}: {name}", {"CMakeLists.txt": code, **other_files}, remark)


def read_cases():
    for table in sorted(Path(__file__).with_name("lint_cases").glob("*.txt")):
        _, *sections = re.split(r"(?m)^=== ", spelled_out(table.read_text()))
        for section in sections:
            yield _read_case(table.stem, section)


def findings(folder):
    return [item.finding for item in diagnose(survey(paths.real(folder))).standing]


def loud(folder, category=None):
    """The rule, file and line of each error and warning."""
    return {
        (finding.rule, paths.relative(finding.place.path, paths.real(folder)), finding.place.line)
        for finding in findings(folder)
        if finding.severity != "note" and category in (None, catalog.rule(finding.rule).category)
    }
