import time

import pytest
from audits import both_tools, built
from support import CLEAN, FIRST_LINE, NINJA, WASTEFUL, state_of


def summary(groups):
    return [(group["kind"], group["files"], group["line"], group["compiles"]) for group in groups]


@both_tools
def test_pending_steps_are_grouped_by_their_root(project, tmp_path, generator):
    made = project(WASTEFUL).configure(generator)
    made.build()
    assert made.report("why", made.binary)["pending"] == []
    made.reconfigure().write({"other.c": "int other(void) { return 1; }\n"})
    before = state_of(tmp_path)
    assert summary(made.report("why", made.binary, ok=(0,))["pending"]) == [
        ("newer", ["<build>/config.h"], FIRST_LINE, 2),
        ("newer", ["other.c"], None, 1),
    ]
    assert (
        f"written by CMakeLists.txt:{FIRST_LINE} [unconditional-write]"
        in made.buildguard("why", made.binary).stdout
    )
    assert state_of(tmp_path) == before


@both_tools
def test_a_changed_flag_is_seen_behind_a_glob_check(project, generator):
    made = project(CLEAN + "file(GLOB all CONFIGURE_DEPENDS *.c)\n").configure(generator)
    made.build()
    made.configure(generator, "-DCMAKE_C_FLAGS=-DMORE")
    assert summary(made.report("why", made.binary)["pending"]) == [("changed-command", [], None, 3)]


def test_the_last_build_is_explained_from_the_log(project):
    made = project(WASTEFUL).configure()
    made.build()
    assert summary(made.report("why", made.binary)["last_build"]) == [("not-built", [], None, 3)]
    made.reconfigure().build()
    assert summary(made.report("why", made.binary)["last_build"]) == [
        ("newer", ["<build>/config.h"], FIRST_LINE, 2)
    ]
    time.sleep(0.05)
    made.write({"other.c": "int other(void) { return 1; }\n"}).build()
    assert summary(made.report("why", made.binary)["last_build"]) == [
        ("newer", ["other.c"], None, 1)
    ]


@both_tools
def test_a_due_configure_is_announced(project, generator):
    made = project(CLEAN).configure(generator)
    made.build()
    made.write({"fixed.h": "#define SIZE 9\n"})
    assert made.report("why", made.binary)["cmake_runs_for"] == ["fixed.h"]


def test_a_folder_that_is_no_build_is_refused(project):
    assert "not a CMake build folder" in project(CLEAN).buildguard("why", ".", ok=(2,)).stderr


@both_tools
def test_a_due_configure_comes_first_also_for_a_glob(project, generator):
    made = built(project(CLEAN + "file(GLOB all CONFIGURE_DEPENDS *.c)\n"), generator)
    assert made.report("why", made.binary)["cmake_runs_for"] == []
    made.write({"new.c": ""})
    assert made.buildguard("why", made.binary).stdout.startswith(
        "CMake will run first, because of *.c."
    )


FLAG_CHANGES = {
    "a definition": (["-DMORE=TRACING=1"], "+ -DTRACING=1"),
    "two definitions apart": (["-DMORE=ALL;TRACING"], "+ -DALL -DTRACING"),
    "the first flags": (["-DCMAKE_C_FLAGS=-Wall -Wextra"], "+ -Wall -Wextra"),
    "a switch": (["-DLEVEL=0"], "- -DLEVEL=1\n+ -DLEVEL=0"),
    "the build type": (["-DCMAKE_BUILD_TYPE=Release"], "- -g\n+ -O3 -DNDEBUG"),
    "a value that cannot be guessed": (["-DLEVEL=7531"], ""),
}


@pytest.mark.parametrize("case", FLAG_CHANGES)
def test_the_flag_that_changed_is_found_from_ninjas_hash(project, case):
    options, difference = FLAG_CHANGES[case]
    made = project(CLEAN + "add_compile_definitions(LEVEL=${LEVEL} ${MORE})\n")
    built(made, NINJA, "-DLEVEL=1", "-DCMAKE_BUILD_TYPE=Debug").configure(NINJA, *options)
    (made.source / "other.c").touch()  # a reason that Ninja finds first
    group = made.report("why", made.binary)["pending"][0]
    assert (group["kind"], group["difference"], group["compiles"]) == (
        "changed-command",
        difference,
        3,
    )
    made.build()
    assert made.report("why", made.binary)["last_build"][0]["difference"] == difference


@both_tools
def test_behind_a_generator_the_count_is_an_upper_bound(project, generator):
    code = "add_custom_command(OUTPUT config.h DEPENDS fixed.h\n"
    code += (
        "  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h)\n"
    )
    made = built(project(code + "target_sources(app PRIVATE config.h)\n"), generator)
    time.sleep(0.05)
    for name in ("fixed.h", "other.c"):
        (made.source / name).touch()
    groups = made.report("why", made.binary)["pending"]
    assert [(g["files"], g["compiles"], g["at_most"]) for g in groups] == [
        (["fixed.h"], 2, True),
        (["other.c"], 1, False),
    ]
    assert made.buildguard("why", made.binary).stdout.startswith("About to run: at most 3 compiles")


@both_tools
@pytest.mark.parametrize("always", ["ON", "OFF"])
def test_an_external_project_counts_only_if_the_build_enters_it(project, generator, always):
    code = CLEAN + "include(ExternalProject)\n"
    code += (
        f"ExternalProject_Add(part SOURCE_DIR ${{CMAKE_SOURCE_DIR}}/part "
        f'BUILD_ALWAYS {always} INSTALL_COMMAND "")\n'
    )
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(part C)\nadd_library(inner inner.c)\n"
    made = built(project(code, {"part/CMakeLists.txt": inner, "part/inner.c": ""}), generator)
    time.sleep(0.05)
    (made.source / "part/inner.c").touch()
    said = sum(group["compiles"] for group in made.report("why", made.binary)["pending"])
    assert said == made.build() == (always == "ON")


def test_a_response_file_is_neither_written_nor_taken_for_a_change(project):
    made = built(project(CLEAN), NINJA, "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON")
    time.sleep(0.05)
    (made.source / "other.c").touch()
    folders = {path: path.stat().st_mtime_ns for path in made.binary.rglob("*")}
    assert summary(made.report("why", made.binary)["pending"]) == [("newer", ["other.c"], None, 1)]
    assert {path: path.stat().st_mtime_ns for path in made.binary.rglob("*")} == folders


@both_tools
def test_a_wide_space_is_part_of_a_name(project, generator):
    name = "no\u00a0break.h"
    made = built(
        project(
            CLEAN, {name: "", "other.c": f'#include "{name}"\nint other(void) {{ return 0; }}\n'}
        ),
        generator,
    )
    assert made.report("why", made.binary)["pending"] == []
