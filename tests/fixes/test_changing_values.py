"""A commit hash or a time goes only to the sources that use it."""

import pytest
from fix_support import left_of, make, run_fix
from support import HEAD, MAKE, NINJA

ASK = """\
execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY @S
  OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE)
"""
NOW = 'string(TIMESTAMP hash "%s")\n'
CONFIG = "configure_file(fixed.h config.h COPYONLY)\n"
DEFINE = 'target_compile_definitions(app PRIVATE REVISION="${hash}")\n'
FROM_TEMPLATE = "configure_file(config.h.in config.h @ONLY)\n"
TEMPLATE = '#pragma once\n#define SIZE 8\n#define REVISION "@hash@"\n'
# A user that lost the macro would still compile, and print nothing.
MAIN = """\
#include <stdio.h>
#ifndef NO_CONFIG
#include "config.h"
#endif
int main(void) {
#ifdef REVISION
  puts(REVISION);
#endif
}
"""
FILES = {"main.c": MAIN, "config.h.in": TEMPLATE}
OLD_HEAD = HEAD.replace("3.16", "3.10")
IN_SUBFOLDER = {
    "part/CMakeLists.txt": "add_executable(app ../main.c ../size.c ../other.c)\n"
    "set_property(TARGET app PROPERTY RUNTIME_OUTPUT_DIRECTORY @B)\n"
}
TOP = "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\ninclude_directories(@B)\n"

SPREAD = {
    "header": (ASK + FROM_TEMPLATE, {}),
    "header with CRLF": (ASK + FROM_TEMPLATE, {"main.c": MAIN.replace("\n", "\r\n")}),
    "header and its comment": (
        ASK + FROM_TEMPLATE,
        {"config.h.in": "/* Made at @hash@ */\n" + TEMPLATE},
    ),
    "header that another header uses": (
        ASK + FROM_TEMPLATE,
        {
            "main.c": '#include <stdio.h>\n#include "say.h"\nint main(void) { puts(SAID); }\n',
            "say.h": '#ifndef SAY_H\n#define SAY_H\n#include "config.h"\n'
            "#define SAID REVISION\n#endif\n",
        },
    ),
    "definition": (ASK + CONFIG + 'add_definitions(-DREVISION="${hash}")\n', {}),
    "one of a target's definitions": (
        ASK + CONFIG + 'target_compile_definitions(app PRIVATE A=1 "REVISION=\\"${hash}\\"" B)\n',
        {},
    ),
    "macro that is defined before the header comes": (
        ASK + FROM_TEMPLATE,
        {
            "main.c": '#include <stdio.h>\n#include "say.h"\n#include "config.h"\n'
            "int main(void) { puts(SAID); }\n",
            "say.h": "#define SAID REVISION\n",
        },
    ),
    "source whose options are set later": (
        ASK
        + CONFIG
        + DEFINE
        + "set_source_files_properties(main.c PROPERTIES COMPILE_OPTIONS -w)\n",
        {},
    ),
    "two targets": (
        ASK
        + CONFIG
        + DEFINE
        + "add_library(part OBJECT EXCLUDE_FROM_ALL user.c other.c)\n"
        + DEFINE.replace("app", "part"),
        {"user.c": "const char *revision = REVISION;\n"},
    ),
    "flags in a string": (
        ASK + CONFIG + 'string(APPEND CMAKE_C_FLAGS " -O1 -DREVISION=\\\\\\"${hash}\\\\\\"")\n',
        {},
    ),
    "definition for an old CMake": (
        OLD_HEAD + ASK + CONFIG + 'add_definitions(-DREVISION="${hash}")\n',
        {},
    ),
    "flags in a string for an old CMake": (
        OLD_HEAD + ASK + CONFIG + 'set(CMAKE_C_FLAGS "-DREVISION=\\\\\\"${hash}\\\\\\"")\n',
        {},
    ),
    "definition for another directory": (
        TOP
        + ASK
        + CONFIG
        + 'add_compile_definitions(REVISION="${hash}")\nadd_subdirectory(part)\n',
        IN_SUBFOLDER,
    ),
}


@pytest.mark.parametrize("name", SPREAD)
def test_a_commit_then_compiles_only_the_user(project, name):
    """Under Make, where the flags of one source would cost its whole target."""
    code, files = SPREAD[name]
    made = make(project, (code, FILES | files)).commit()
    assert left_of(run_fix(made, unsafe=True)) == []
    assert run_fix(made, unsafe=True).changes == []
    made.configure(MAKE).build()
    made.commit()
    assert made.reconfigure().build() == 1
    assert made.output() == made.git("rev-parse", "HEAD")


def test_a_time_that_a_source_uses_is_still_reported(project):
    made = make(project, (NOW + FROM_TEMPLATE, FILES))
    plan = run_fix(made, unsafe=True)
    assert [finding.subjects for finding, _ in plan.left] == [["<build>/revision.h"]]
    assert run_fix(made, unsafe=True).changes == []
    made.configure(NINJA).build()
    assert made.reconfigure().build() == 1


def test_a_time_that_no_source_uses_is_taken_out(project):
    made = make(project, (NOW + FROM_TEMPLATE, {"config.h.in": TEMPLATE}))
    assert left_of(run_fix(made, unsafe=True)) == []
    assert made.read("config.h.in") == "#pragma once\n#define SIZE 8\n"


def test_it_is_never_safe(project):
    assert run_fix(make(project, (ASK + FROM_TEMPLATE, FILES))).changes == []


REFUSED = {
    "installed file": ("install(FILES @B/config.h DESTINATION include)\n", {}, "is installed"),
    "installed folder": ("install(DIRECTORY @B/ DESTINATION include)\n", {}, "is installed"),
    "public header": (
        "set_target_properties(app PROPERTIES PUBLIC_HEADER @B/config.h)\n",
        {},
        "is installed",
    ),
    "constant": (
        "",
        {"config.h.in": '#define SIZE 8\nstatic const char REVISION[] = "@hash@";\n'},
        "does more with the value",
    ),
    "generated user": (
        'file(GENERATE OUTPUT user.c CONTENT "const char *revision = REVISION;")\n',
        {},
        "may use the value",
    ),
    "shared template": ("configure_file(config.h.in twin.h)\n", {}, "serves other files too"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_is_left_alone_with_the_reason(project, name):
    code, files, reason = REFUSED[name]
    plan = run_fix(make(project, (ASK + FROM_TEMPLATE + code, FILES | files)), unsafe=True)
    assert plan.changes == []
    assert any(reason in why for _, why in left_of(plan))


def test_a_time_and_a_commit_with_different_users_move_once(project):
    template = TEMPLATE + '#define BUILT "@now@"\n'
    size = '#include "config.h"\nconst char *built = BUILT;\nint size(void) { return SIZE; }\n'
    other = '#include "config.h"\nint other(void) { return 0; }\n'
    files = FILES | {"config.h.in": template, "size.c": size, "other.c": other}
    made = make(project, ('string(TIMESTAMP now "%s")\n' + ASK + FROM_TEMPLATE, files))
    assert len(run_fix(made, unsafe=True).applied) == 1
    assert made.read("revision.h.in") == '#define REVISION "@hash@"\n#define BUILT "@now@"\n'
