"""The scenarios and the blame, on real builds."""

import json
import re
import shutil

import pytest
from audits import (
    REVISION,
    blamed,
    both_tools,
    compiles,
    needs,
    needs_cmake,
    needs_strace,
    scenario,
)
from support import CLEAN, FIRST_LINE, HEAD, MAKE, MULTI, NINJA, WASTEFUL

TOP = "CMakeLists.txt"
ONLY_RECONFIGURE = ("audit", "--scenario", "reconfigure")
HIDDEN = {
    "make.sh": "echo '#define SIZE 8' > config.h\n",
    "emit.c": "#include <stdio.h>\n"
    'int main(int n, char **v) { return fputs("#define SIZE 8", fopen(v[1], "w")) < 0; }',
}


@pytest.mark.parametrize("generator", [NINJA, MULTI, MAKE])
def test_every_scenario_runs_and_the_line_is_blamed(project, generator):
    report = project(WASTEFUL + REVISION).commit().report("audit", "-G", generator, ok=(1,))
    assert [each["name"].partition(":")[0] for each in report["scenarios"]] == [
        "noop",
        "reconfigure",
        "commit",
        "edit",
    ]
    assert [compiles(report, name) for name in ("noop", "reconfigure", "commit", "edit")] == [
        (0, 0),
        (2, 2),
        (2, 2),
        (1, 0),
    ]
    [cause] = scenario(report)["causes"]
    assert (cause["kind"], cause["path"], cause["line"]) == ("same-bytes", TOP, FIRST_LINE)
    assert (cause["files"], cause["targets"], cause["compiles"]) == (
        ["<build>/config.h"],
        ["app"],
        2,
    )
    assert cause["seconds"] > 0
    [finding] = report["findings"]
    assert finding["measured"] == "confirmed"
    assert "configure_file" in finding["fix"]["diff"]


def test_a_clean_project_passes_and_says_what_was_left_out(project):
    text = project(CLEAN).commit().buildguard("audit", ok=(0,)).stdout
    assert text.startswith("No wasted steps in noop, reconfigure and edit:")
    assert "Not checked: commit: neither the configure nor the build consults git" in text


BLAME = {
    "hidden output": (
        "execute_process(COMMAND true)\n"
        "execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh"
        " WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
        "execute_process(COMMAND uname)\n",
        "reconfigure",
        ("same-bytes", 1, 2),
    ),
    "appends in a loop": (
        'file(WRITE ${CMAKE_BINARY_DIR}/config.h "")\nforeach(name SIZE A B)\n'
        '  file(APPEND ${CMAKE_BINARY_DIR}/config.h "#define ${name} 8\\n")\nendforeach()\n',
        "reconfigure",
        ("same-bytes", 0, 2),
    ),
    "time in a header": (
        'string(TIMESTAMP now "%s")\n'
        'set(SIZE "(${now} - ${now})")\n'
        "configure_file(config.h.in config.h)\n",
        "reconfigure",
        ("changed-bytes", 0, 2),
    ),
    "value of an unknown program in flags": (
        CLEAN + 'execute_process(COMMAND python3 -c "import time; print(time.time_ns(),'
        ' end=str())" OUTPUT_VARIABLE n)\n'
        "target_compile_definitions(app PRIVATE STAMP=${n})\n",
        "reconfigure",
        ("changed-command", 1, 3),
    ),
    "growing flags": (
        CLEAN + 'set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -Wall" CACHE STRING "" FORCE)\n',
        "reconfigure",
        ("changed-command", 1, 3),
    ),
    "a setting that only the first configure makes": (
        CLEAN + "if(NOT DONE)\n"
        "  set_target_properties(app PROPERTIES POSITION_INDEPENDENT_CODE ON)\n"
        "endif()\n"
        'set(DONE ON CACHE INTERNAL "")\n',
        "reconfigure",
        ("changed-command", 2, 3),
    ),
    "a header behind a link": (
        'file(WRITE ${CMAKE_BINARY_DIR}/real.h "#define SIZE 8\\n")\n'
        "file(CREATE_LINK real.h ${CMAKE_BINARY_DIR}/config.h SYMBOLIC)\n",
        "reconfigure",
        ("same-bytes", 0, 2),
    ),
    "a program that try_run builds": (
        "try_run(status built ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/emit.c"
        " ARGS ${CMAKE_BINARY_DIR}/config.h)\n",
        "reconfigure",
        ("same-bytes", 0, 2),
    ),
    "a command that depends on a file of CMake's": (
        "add_custom_command(OUTPUT config.h COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh\n"
        "  DEPENDS ${CMAKE_BINARY_DIR}/CMakeFiles/cmake.check_cache)\n"
        "target_sources(app PRIVATE config.h)\n",
        "reconfigure",
        ("same-bytes", 0, 2),
    ),
    "a POST_BUILD command": (
        CLEAN
        + "add_custom_command(TARGET app POST_BUILD COMMAND sleep 0.05 COMMAND touch config.h)\n",
        "noop",
        ("same-bytes", 1, 2),
    ),
    "a source that only the second configure finds": (
        CLEAN + "file(GLOB more ${CMAKE_BINARY_DIR}/*.c)\ntarget_sources(app PRIVATE ${more})\n"
        "configure_file(fixed.h late.c COPYONLY)\n",
        "reconfigure",
        ("changed-command", 3, 1),
    ),
    "output never made": (
        "add_custom_command(OUTPUT stamp config.h"
        " COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h config.h)\n"
        "target_sources(app PRIVATE stamp config.h)\n",
        "noop",
        ("missing-output", 0, 2),
    ),
    "target that always writes": (
        "add_custom_target(header COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh BYPRODUCTS config.h)\n"
        "add_custom_target(other ALL COMMAND echo config.h)\nadd_dependencies(app header)\n",
        "noop",
        ("always-runs", 0, 2),
    ),
    "undeclared write, seen on every second build by Ninja": (
        "add_custom_target(header COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh)\n"
        "add_dependencies(app header)\n",
        "noop",
        ("always-runs", 0, 2),
    ),
}


@both_tools
@pytest.mark.parametrize("case", BLAME)
def test_blame(project, generator, case):
    code, name, (kind, offset, count) = BLAME[case]
    report = project(code, HIDDEN).report("audit", "-G", generator, "--scenario", name, ok=(1,))
    assert blamed(report, name) == [(kind, TOP, FIRST_LINE + offset)]
    assert compiles(report, name) == (count, count)
    assert bool(scenario(report, name)["causes"][0]["difference"]) == kind.startswith("changed")


@pytest.mark.parametrize("case", BLAME)
def test_blame_without_a_trace(project, case):
    code, name, (kind, offset, _) = BLAME[case]
    report = project(code, HIDDEN).report("audit", "--no-trace", "--scenario", name, ok=(1,))
    assert blamed(report, name) == [(kind, TOP, FIRST_LINE + offset)]


@pytest.mark.parametrize(
    ("options", "offset"), [pytest.param([], 0, marks=needs_strace), (["--no-trace"], 1)]
)
def test_only_a_trace_shows_the_script_that_removes_a_file_first(project, options, offset):
    code = 'execute_process(COMMAND sh -c "rm -f conf*.h" WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n'
    report = project(code + CLEAN).report("audit", "--scenario", "reconfigure", *options, ok=(1,))
    assert blamed(report, "reconfigure") == [("same-bytes", TOP, FIRST_LINE + offset)]


def test_the_innermost_line_of_the_project_is_blamed_with_its_callers(project):
    files = {
        "parts/CMakeLists.txt": "include(../Emit.cmake)\nemit(config.h)\n",
        "Emit.cmake": "function(emit name)\n"
        '  file(WRITE ${CMAKE_BINARY_DIR}/${name} "#define SIZE 8\\n")\n'
        "endfunction()\n",
    }
    [cause] = scenario(project("add_subdirectory(parts)\n", files).report(*ONLY_RECONFIGURE))[
        "causes"
    ]
    assert (cause["path"], cause["line"]) == ("Emit.cmake", 2)
    assert [(p["path"], p["line"]) for p in cause["stack"]] == [
        ("parts/CMakeLists.txt", 2),
        (TOP, FIRST_LINE),
    ]


def test_overlapping_causes_say_what_each_saves_alone(project):
    code = WASTEFUL + 'file(WRITE ${CMAKE_BINARY_DIR}/more.h "")\n'
    files = {"size.c": '#include "config.h"\n#include "more.h"\nint size(void) { return SIZE; }\n'}
    causes = scenario(project(code, files).report(*ONLY_RECONFIGURE))["causes"]
    assert [(cause["compiles"], cause["fixed_alone"]["compiles"]) for cause in causes] == [
        (2, 1),
        (1, 0),
    ]


def test_waste_that_no_line_explains_is_reported_as_unplaced(project):
    launcher = {"touch.sh": '#!/bin/sh\n"$@" && sleep 0.05 && touch config.h\n'}
    code = (
        CLEAN + "set_property(TARGET app PROPERTY RULE_LAUNCH_COMPILE"
        ' "sh ${CMAKE_SOURCE_DIR}/touch.sh")\n'
    )
    report = project(code, launcher).report("audit", "--scenario", "noop", ok=(1,))
    assert [(path, line) for _, path, line in blamed(report, "noop")] == [(None, None)]
    assert [finding["rule"] for finding in report["findings"]] == ["measured-waste"]


@both_tools
def test_steps_that_are_meant_to_run_and_change_nothing_are_no_waste(project, generator):
    code = CLEAN + (
        "add_custom_target(greet ALL COMMAND ${CMAKE_COMMAND} -E echo hello)\n"
        "add_custom_command(OUTPUT check BYPRODUCTS check.log"
        " COMMAND ${CMAKE_COMMAND} -E touch check.log)\n"
        "set_source_files_properties(check PROPERTIES SYMBOLIC TRUE)\n"
        "add_custom_target(checks ALL DEPENDS check)\n"
    )
    report = project(code).report("audit", "-G", generator, "--scenario", "noop")
    assert not blamed(report, "noop")
    assert [step["wasted"] for step in scenario(report, "noop")["steps"]] == [False, False]


@both_tools
def test_after_a_commit_only_objects_that_come_out_the_same_are_waste(project, generator):
    code = CLEAN + REVISION + 'add_compile_definitions(REVISION="${revision}")\n'
    made = project(
        code, {"other.c": "const char *revision = REVISION;\nint other(void) { return 0; }\n"}
    ).commit()
    report = made.report("audit", "-G", generator, "--scenario", "commit", ok=(1,))
    assert compiles(report, "commit") == (3, 2)
    assert blamed(report, "commit") == [("changed-command", TOP, FIRST_LINE + 1)]


def test_an_edit_is_charged_only_with_what_the_graph_does_not_explain(project):
    code = WASTEFUL + "configure_file(other.h.in other.h)\n"
    files = {
        "other.h.in": "#define OTHER 0\n",
        "other.c": '#include "other.h"\nint other(void) { return OTHER; }\n',
    }
    report = project(code, files).report("audit", "--scenario", "edit", "--edit", "other.h.in")
    steps = scenario(report, "edit:other.h.in")["steps"]
    wasted = {
        step["output"].rpartition("/")[2]: step["wasted"]
        for step in steps
        if step["kind"] == "compile"
    }
    assert wasted == {"main.c.o": True, "size.c.o": True, "other.c.o": False}
    assert blamed(report, "edit") == [("same-bytes", TOP, FIRST_LINE)]


def test_a_refuted_finding_fails_nothing_and_an_unrun_one_stays_untested(project):
    careful = (
        "import os, sys\n"
        "if not os.access(sys.argv[2], 0):\n"
        "    print('#define SIZE 8', file=open(sys.argv[2], 'w'))\n"
    )
    code = (
        "execute_process(COMMAND python3 ${CMAKE_SOURCE_DIR}/once.py"
        " -o ${CMAKE_BINARY_DIR}/config.h)\n"
    )
    code += "set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS once.py)\n"
    made = project(code, {"once.py": careful})
    assert [f["measured"] for f in made.report(*ONLY_RECONFIGURE, ok=(0,))["findings"]] == [
        "refuted"
    ]
    made.write({TOP: f"if(WIN32)\n{WASTEFUL}else()\n{CLEAN}endif()\n"})
    assert [f["measured"] for f in made.report(*ONLY_RECONFIGURE, ok=(1,))["findings"]] == [
        "untested"
    ]


def test_a_date_is_not_refuted_within_a_day(project):
    code = 'string(TIMESTAMP SIZE "%Y%m%d")\nconfigure_file(config.h.in config.h)\n'
    assert project(code).report(*ONLY_RECONFIGURE)["findings"][0]["measured"] in (
        "untested",
        "confirmed",
    )


@both_tools
def test_a_language_with_its_own_suffix_counts_like_c(project, generator):
    code = CLEAN + (
        'file(WRITE ${CMAKE_BINARY_DIR}/kernel.xpu "int kernel;\\n")\n'
        "set_source_files_properties(${CMAKE_BINARY_DIR}/kernel.xpu"
        " PROPERTIES LANGUAGE C COMPILE_OPTIONS -xc)\n"
        "target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/kernel.xpu)\n"
    )
    assert compiles(project(code).report(*ONLY_RECONFIGURE, "-G", generator)) == (1, 1)


@needs("gfortran")
@both_tools
def test_fortran_sources_are_counted_and_edited(project, generator):
    code = (
        "cmake_minimum_required(VERSION 3.16)\nproject(demo Fortran)\n"
        "file(WRITE ${CMAKE_BINARY_DIR}/sizes.f90"
        ' "module sizes\\ninteger :: n = 8\\nend module\\n")\n'
        "add_executable(app main.f90 ${CMAKE_BINARY_DIR}/sizes.f90)\n"
    )
    made = project(code, {"main.f90": "program main\nuse sizes\nprint *, n\nend program\n"})
    report = made.report("audit", "-G", generator)
    assert (compiles(report), compiles(report, "edit:main.f90")) == ((1, 1), (1, 0))
    assert blamed(report) == [("same-bytes", TOP, 3)]


@needs_cmake(3, 21)
def test_options_reach_cmake(project):
    code = (
        "if(FROM_PRESET AND FROM_TOOLCHAIN AND GIVEN)\n"
        f"{WASTEFUL}endif()\n"
        "add_library(broken broken.c)\n"
    )
    presets = '{"version": 3, "configurePresets": [{"name": "ci", "generator": "Unix Makefiles", '
    presets += '"binaryDir": "${sourceDir}/out", "cacheVariables": {"FROM_PRESET": "ON"}}]}'
    files = {
        "CMakePresets.json": presets,
        "chain.cmake": "set(FROM_TOOLCHAIN ON)\n",
        "broken.c": "#error\n",
    }
    made = project(code, files)
    options = [
        "--preset",
        "ci",
        "-DGIVEN=ON",
        "-D",
        "CMAKE_TOOLCHAIN_FILE=chain.cmake",
        "--target",
        "app",
        "-j",
        "1",
    ]
    assert compiles(made.report(*ONLY_RECONFIGURE, *options)) == (2, 2)
    assert not (made.source / "out").exists()


def test_like_takes_the_options_of_a_build(project):
    made = project(f"if(GIVEN)\n{WASTEFUL}endif()\n").configure(MAKE, "-DGIVEN=ON")
    text = made.buildguard(*ONLY_RECONFIGURE, "--like", made.binary, ok=(1,)).stdout
    assert "needlessly runs 2 compiles" in text
    assert "with Unix Makefiles" in text


def test_a_kept_build_starts_warm_and_follows_the_users_edits(project):
    code = (
        CLEAN + "set_property(TARGET app PROPERTY RULE_LAUNCH_COMPILE"
        ' "sh ${CMAKE_SOURCE_DIR}/count.sh")\n'
    )
    made = project(code, {"count.sh": 'echo >> "$COUNT"\nexec "$@"\n'}).commit()
    count = made.source.parent / "count"
    options = (*ONLY_RECONFIGURE, "--work-dir", "work")
    made.report(*options, ok=(0,), env={"COUNT": count})
    made.report(*options, ok=(0,), env={"COUNT": count})
    assert len(count.read_text()) == 3
    assert not made.git("status", "--porcelain")
    made.write({TOP: code.replace(CLEAN, WASTEFUL)})
    assert compiles(made.report(*options, ok=(1,), env={"COUNT": count})) == (2, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-G", "Xcode"], "cannot follow the generator `Xcode`"),
        (["--scenario", "nop"], "noop"),
        (["--edit", "absent.c"], "--edit absent.c: no such file"),
        (["-DBARE"], "expected VAR=VALUE"),
        (["--like", "."], "not a CMake build folder"),
        (["--work-dir", "."], "holds other files"),
        (["--build-dir", ".", "--quick"], "cannot go with --quick"),
        (["absent"], "absent: no such folder"),
    ],
)
def test_bad_requests_are_refused(project, arguments, message):
    assert message in project(CLEAN).buildguard("audit", *arguments, ok=(2,)).stderr


@both_tools
def test_of_two_busy_targets_the_one_that_names_the_folder_is_blamed(project, generator):
    script = 'sleep 0.2; mkdir -p "$1"; echo "#define SIZE 8" > "$1/config.h"; sleep 0.2\n'
    code = "".join(
        f"add_custom_target({name})\nadd_dependencies(app {name})\n"
        f"add_custom_command(TARGET {name} POST_BUILD\n"
        f"  COMMAND sh ${{CMAKE_SOURCE_DIR}}/emit.sh ${{CMAKE_BINARY_DIR}}/{name})\n"
        for name in ("used", "used_not")
    )
    made = project(code + "include_directories(${CMAKE_BINARY_DIR}/used)\n", {"emit.sh": script})
    [cause] = scenario(
        made.report("audit", "-G", generator, "--scenario", "noop", "-j", "2"), "noop"
    )["causes"]
    assert (cause["line"], cause["stack"][0]["line"]) == (FIRST_LINE + 2, FIRST_LINE)


def test_without_a_trace_the_lines_come_from_the_linter(project):
    settings = f"audit:\n  configure: {shutil.which('cmake')} -B out\n  build_folder: out\n"
    report = project(WASTEFUL, {".buildguard.yaml": settings}).report(*ONLY_RECONFIGURE)
    assert (compiles(report), blamed(report)) == ((2, 2), [("same-bytes", TOP, FIRST_LINE)])
    assert any("lines come from the linter" in line for line in report["skipped"])


@needs_cmake(3, 20)
@both_tools
def test_an_input_that_only_a_depfile_names(project, generator):
    code = 'file(WRITE ${CMAKE_BINARY_DIR}/hidden.txt "")\ntarget_sources(app PRIVATE config.h)\n'
    code += (
        "add_custom_command(OUTPUT config.h COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh"
        " DEPFILE config.d)\n"
    )
    script = HIDDEN["make.sh"] + 'echo "config.h: $PWD/hidden.txt" > config.d\n'
    made = project(HEAD.replace("3.16", "3.20") + code, {"make.sh": script})
    assert blamed(made.report(*ONLY_RECONFIGURE, "-G", generator)) == [
        ("same-bytes", TOP, FIRST_LINE)
    ]


def test_a_symbolic_output_makes_ninja_rebuild_after_a_careful_copy(project):
    code = "add_custom_command(OUTPUT config.h always\n"
    code += (
        "  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/fixed.h config.h)\n"
    )
    code += (
        "set_source_files_properties(always PROPERTIES SYMBOLIC ON)\n"
        "target_sources(app PRIVATE config.h)\n"
    )
    assert blamed(project(code).report("audit", "--scenario", "noop"), "noop") == [
        ("always-runs", TOP, FIRST_LINE)
    ]


@pytest.mark.parametrize("flag", ["-flto", "-g3"])
def test_an_object_that_differs_for_no_use_of_the_commit_is_still_waste(project, flag):
    code = (
        CLEAN + REVISION + f"target_compile_options(app PRIVATE {flag})\n"
        f'add_compile_definitions(HASH="${{revision}}")\n'
    )
    uses = (
        '#define VERSION "1-" HASH\nconst char *version = VERSION;\nint other(void) { return 0; }\n'
    )
    report = (
        project(code, {"other.c": uses}).commit().report("audit", "--scenario", "commit", ok=(1,))
    )
    assert compiles(report, "commit") == (3, 2)


def test_no_program_is_built_outside_the_copy(project, tmp_path):
    made = project(CLEAN).configure(NINJA, f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tmp_path}/bin")
    options = ("audit", "--scenario", "noop")
    made.buildguard(*options, "--like", made.binary, ok=(0,))
    made.buildguard(*options, f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={made.source}/bin", ok=(0,))
    said = made.buildguard(
        *options, f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tmp_path}/bin", ok=(2,)
    ).stderr
    assert "outside the scratch copy" in said
    assert not list(tmp_path.glob("**/bin/app"))


def test_a_kept_build_sees_a_new_default(project, tmp_path):
    code = f'option(SLOW "" OFF)\nif(SLOW)\n{WASTEFUL}else()\n{CLEAN}endif()\n'
    options = (*ONLY_RECONFIGURE, "--work-dir", tmp_path / "work")
    assert compiles(project(code).report(*options)) == (0, 0)
    assert compiles(project(code.replace("OFF", "ON")).report(*options)) == (2, 2)


@needs_cmake(3, 21)
@pytest.mark.parametrize("route", [[], ["--quick"]])
def test_a_preset_keeps_its_environment_and_hook_and_resets_no_flags(project, route):
    variables = {"CMAKE_C_FLAGS": "-O1", "CMAKE_PROJECT_INCLUDE_BEFORE": "${sourceDir}/first.cmake"}
    preset = {
        "name": "p",
        "generator": NINJA,
        "cacheVariables": variables,
        "environment": {"MORE": "-Wall"},
    }
    code = (
        CLEAN + "if(FIRST AND DEFINED ENV{MORE})\n"
        '  set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} $ENV{MORE}" CACHE STRING "" FORCE)\n'
    )
    files = {
        "CMakePresets.json": json.dumps({"version": 3, "configurePresets": [preset]}),
        "first.cmake": "set(FIRST ON)",
    }
    assert compiles(
        project(code + "endif()\n", files).report(*ONLY_RECONFIGURE, "--preset", "p", *route)
    ) == (3, 3)


def test_the_leftovers_of_an_in_source_build_hide_nothing(project):
    made = project(WASTEFUL)
    made.binary = made.source
    report = made.configure().report(*ONLY_RECONFIGURE, ok=(1,))
    assert compiles(report) == (2, 2)
    assert any("in-source build" in line for line in report["skipped"])


@pytest.mark.parametrize("report_format", ["text", "markdown", "html"])
def test_each_scenario_lists_the_targets_that_it_rebuilt(project, report_format):
    code = (
        WASTEFUL + "add_library(engine engine.c)\n"
        "target_link_libraries(app engine)\n"
        "add_library(idle other.c)\n"
    )
    made = project(code, {"engine.c": "int engine;\n"})
    text = made.buildguard("audit", "--edit", "engine.c", "--format", report_format, ok=(1,)).stdout
    cells = " ".join(re.sub(r"<[^>]*>|[|]|-{3}|[\d.]+ s\b", " ", text).split())
    headings = "compiles links other time needless steps time"
    assert f"Targets in reconfigure {headings} app 2 1 0 3 " in cells
    edit = cells.partition(f"Targets in edit:engine.c {headings} ")[2]
    assert sorted(edit.split(" - ")[:2]) == ["app 0 1 0 0", "engine 1 1 0 0"]
    assert " idle " not in cells


@both_tools
def test_a_library_whose_name_holds_the_commit_is_no_waste(project, generator):
    code = CLEAN + REVISION + "add_library(part SHARED other.c)\n"
    code += "set_target_properties(part PROPERTIES VERSION 1.${revision} SOVERSION 1)\n"
    report = project(code).commit().report("audit", "-G", generator, "--scenario", "commit")
    assert [step["wasted"] for step in scenario(report, "commit")["steps"]] == [False]
