"""Whom `why` blames: a git command, the arm of an if() that ran, or an external project's file."""

import os
import time

import pytest
from audits import both_tools, built
from support import CLEAN, FIRST_LINE, MAKE, NINJA, state_of

from buildguard.commands.why import run_why
from buildguard.common.errors import BuildguardError
from buildguard.measure.evidence.git_writes import written_by_git

SOURCES = ("main.c", "other.c")


def why(made, *targets):
    return run_why(str(made.binary), targets)


def summary(causes):
    return [(cause.files, cause.compiles) for cause in causes]


def edit(made, *names):
    return made.write({name: made.read(name) + "\n" for name in names})


def touch(made, *names):
    time.sleep(0.05)
    for name in names:
        (made.source / name).touch()


def with_branch(made):
    """`topic` has changed SOURCES, and `main` another file since."""
    os.utime(made.source / "size.c", (0, 0))  # the project is not as young as the test
    made.commit().git("switch", "-qc", "topic")
    edit(made, *SOURCES).commit().git("switch", "-q", "main")
    return edit(made, "size.txt").commit()


def git_commands(made):
    runs = written_by_git(str(made.source / name) for name in (*SOURCES, "size.c"))
    return {path.rpartition("/")[2]: run.command for path, run in runs.items()}


@pytest.mark.parametrize(
    ("script", "command"),
    [
        ("switch topic; switch main", "git checkout"),
        ("pull --no-rebase --no-edit . topic", "git pull"),
        ("pull --rebase . topic", "git pull"),
        ("rebase topic", "git rebase"),
        ("reset --hard topic", "git reset"),
        ("merge --squash topic", "git merge"),
        ("EDIT; stash", "git stash"),
        ("EDIT; stash; stash pop", "git stash"),
        ("EDIT; commit -am Edit", None),
        ("EDIT; commit -am Edit; reset --soft HEAD~", None),
        ("switch topic; EDIT", None),
        ("switch topic; TOUCH", None),
    ],
)
def test_a_git_command_is_blamed_only_for_what_it_wrote(project, script, command):
    made = with_branch(project(CLEAN))
    for step in script.split("; "):
        if step == "EDIT":
            edit(made, *SOURCES)
        elif step == "TOUCH":
            touch(made, *SOURCES)
        else:
            made.git(*step.split())
    found = git_commands(made)
    assert [found.get(name) for name in SOURCES] == [command] * 2
    assert "size.c" not in found


def test_a_stash_is_not_taken_for_a_reset_of_other_files(project):
    made = edit(project(CLEAN).commit(), *SOURCES)
    made.git("restore", "other.c")
    made.git("stash")
    assert git_commands(made) == {"main.c": "git stash"}


def test_a_checkout_is_one_reason_before_and_after_the_build(project, tmp_path):
    made = built(with_branch(project(CLEAN)))
    made.git("switch", "-q", "topic")
    edit(made, "size.c")
    before = state_of(tmp_path)
    assert (
        made.buildguard("why", made.binary)
        .stdout.splitlines()[1]
        .startswith("1. `git checkout` (from main to topic) wrote main.c and other.c: 2 compiles")
    )
    assert state_of(tmp_path) == before
    made.build()
    groups = made.report("why", made.binary)["last_build"]
    assert sorted((group["writer"], group["kind"], group["files"]) for group in groups) == [
        ("", "newer", ["size.c"]),
        ("git checkout", "newer", list(SOURCES)),
    ]


ARMS = {
    "option": ('option(ON_DEMAND "" ON)\n', "ON_DEMAND", "8"),
    "derived": ('set(mode "${CMAKE_BUILD_TYPE}")\n', 'mode STREQUAL "Release"', "8"),
    "platform": ("", "WIN32 OR NOT UNIX", "8"),
    "compiler": ("", 'CMAKE_C_COMPILER_ID MATCHES "Watcom"', "8"),
    "text": ("", '"$ENV{NO_SUCH_VARIABLE}"', "9"),
    "unset": ("", "NEVER_SET", "8"),
    "unknown": ("", 'NOT "$ENV{NO_SUCH_VARIABLE}"', "8"),
}


def test_the_arm_that_ran_is_blamed(project):
    code, else_lines = CLEAN, {}
    for name, (before, condition, other_value) in ARMS.items():
        write = f'file(WRITE ${{CMAKE_BINARY_DIR}}/{name}.h "#define {name} %s")'
        code += f"{before}if({condition})\n{write % other_value}\nelse()\n{write % 8}\nendif()\n"
        else_lines[f"<build>/{name}.h"] = FIRST_LINE + code.count("\n") - 2
    includes = "".join(f'#include "{name}.h"\n' for name in ARMS)
    made = project(code, {"other.c": includes + "int other(void) { return 0; }\n"})
    built(made, NINJA, "-DON_DEMAND=OFF", "-DCMAKE_BUILD_TYPE=Debug").configure()
    causes = {cause.files[0]: cause for cause in why(made).pending}
    assert {cause.finding.rule for cause in causes.values()} == {"unconditional-write"}
    in_doubt = {name: [each.line for each in cause.candidates] for name, cause in causes.items()}
    unknown = else_lines["<build>/unknown.h"]
    assert {name: lines for name, lines in in_doubt.items() if lines} == {
        "<build>/unset.h": [else_lines["<build>/unset.h"] - 2],
        "<build>/unknown.h": [unknown],
    }
    lines = {name: cause.place.line for name, cause in causes.items()}
    assert lines == else_lines | {"<build>/unknown.h": unknown - 2}

    # A value that CMake has yet to run with decides nothing.
    cache = made.binary / "CMakeCache.txt"
    cache.write_text(cache.read_text().replace("ON_DEMAND:BOOL=OFF", "ON_DEMAND:BOOL=ON"))
    [cause] = [each for each in why(made).pending if each.files == ["<build>/option.h"]]
    assert else_lines["<build>/option.h"] in [
        each.line for each in (cause.place, *cause.candidates)
    ]


def test_a_faulty_arm_that_did_not_run_is_not_blamed(project):
    code = (
        'option(STAMP "" OFF)\nif(STAMP)\n'
        "add_custom_target(stamp ALL cmake -E copy ${CMAKE_SOURCE_DIR}/fixed.h config.h)\n"
        'file(WRITE ${CMAKE_SOURCE_DIR}/other.c "")\n'
        f"else()\n{CLEAN}endif()\n"
    )
    made = built(project(code))
    touch(made, "other.c")
    [cause] = why(made).pending
    assert (cause.files, cause.place, cause.finding) == (["other.c"], None, None)


@both_tools
def test_a_target_narrows_the_answer(project, generator):
    code = CLEAN + "add_library(part part.c)\nadd_library(spare EXCLUDE_FROM_ALL part.c)\n"
    made = built(project(code, {"part.c": "int part;\n"}), generator)
    touch(made, "part.c", "other.c")
    assert summary(why(made, "part").pending) == [(["part.c"], 1)]
    assert summary(why(made, "spare").pending) == [([], 1)]
    made.build()
    assert summary(why(made, "app").last or []) == [(["other.c"], 1)] * (generator == NINJA)
    with pytest.raises(BuildguardError, match="no target `prat`; did you mean `part`"):
        why(made, "prat")


def with_external(project, options):
    code = CLEAN + "include(ExternalProject)\n"
    code += "ExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part\n"
    code += f'  {options} INSTALL_COMMAND "")\n'
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(part C)\n"
    inner += "add_library(inner inner.c)\nadd_library(unasked inner.c)\n"
    return built(project(code, {"part/CMakeLists.txt": inner, "part/inner.c": ""}))


def test_an_external_project_is_explained_before_and_after_the_build(project):
    made = with_external(project, "BUILD_ALWAYS ON BUILD_COMMAND cmake --build . --target inner")
    touch(made, "part/inner.c")
    assert [each for each in summary(why(made).pending) if each[1]] == [(["part/inner.c"], 1)]
    assert made.build() == 1
    last = why(made).last
    assert [each for each in summary(last) if each[1]] == [(["part/inner.c"], 1)]
    # The folder has the project's name, which does not make that the writer of its sources.
    assert {cause.kind: bool(cause.place) for cause in last} == {
        "newer": False,
        "always-runs": True,
    }
    made.build()
    assert not any(cause.compiles for cause in why(made).last)
    touch(made, "part/CMakeLists.txt")
    assert why(made).cmake_inputs == ["part/CMakeLists.txt"]


def test_an_external_project_that_the_build_passes_by_is_named(project):
    made = with_external(project, f'CMAKE_GENERATOR "{MAKE}"')
    touch(made, "part/inner.c")
    said = made.buildguard("why", made.binary).stdout
    assert said.startswith("No step will run, though an external project is out of date.")
    assert "part/inner.c got a newer timestamp: 2 compiles" in said
    assert "Not checked: the last build of <build>/part-prefix/src/part-build" in said


def test_an_edit_is_not_blamed_on_a_line_that_writes_files_like_it(project):
    code = CLEAN + "execute_process(COMMAND printf made OUTPUT_VARIABLE name)\n"
    code += 'file(WRITE ${CMAKE_SOURCE_DIR}/lib/${name}.c "")\n'
    code += "target_sources(app PRIVATE lib/made.c lib/own.c)\n"
    made = built(project(code, {"lib/own.c": ""})).configure()
    touch(made, "lib/own.c")
    has_line = {tuple(cause.files): bool(cause.place) for cause in why(made).pending}
    assert has_line == {("lib/made.c",): True, ("lib/own.c",): False}
