"""C++20 modules, presets, short folder names, launchers and Make's flags."""

import json
import os
import re
import subprocess

import pytest
from audits import (
    blamed,
    both_routes,
    both_tools,
    built,
    compiles,
    needs,
    needs_cmake,
    on_build,
    scenario,
)
from support import CLEAN, FIRST_LINE, MAKE, NINJA, WASTEFUL, call, state_of

RECONFIGURE = ("audit", "--scenario", "reconfigure")
MODULES = """\
cmake_minimum_required(VERSION 3.28)
project(demo CXX)
set(CMAKE_CXX_STANDARD 20)
@HEADER@
add_library(core)
target_sources(core PUBLIC FILE_SET CXX_MODULES FILES core.cppm)
add_executable(app main.cpp reader.cpp other.cpp)
target_link_libraries(app PRIVATE core)
include_directories(${CMAKE_BINARY_DIR})
"""
MODULE_FILES = {
    "core.cppm": (
        'module;\n#include "config.h"\nexport module core;\nexport int size() { return SIZE; }\n'
    ),
    "main.cpp": "import core;\nint main() { return size() - 8; }\n",
    "reader.cpp": '#include "config.h"\nint reader = SIZE;\n',
    "other.cpp": "int other;\n",
}


def _gcc_version():
    said = subprocess.run(
        "c++ -dumpversion", shell=True, capture_output=True, text=True, check=False
    ).stdout
    return int(re.match(r"\d*", said)[0] or 0)


def needs_modules(test):
    return needs_cmake(3, 28)(pytest.mark.skipif(_gcc_version() < 14, reason="needs GCC 14")(test))


@needs_modules
@both_routes
def test_a_clean_project_with_modules_has_no_waste_and_nothing_pending(project, route):
    made = built(project(MODULES.replace("@HEADER@", CLEAN.strip()), MODULE_FILES))
    report = on_build(made, *route, ok=(0,))
    assert scenario(report)["steps"] == []
    assert made.reconfigure().report("why", made.binary)["pending"] == []
    (made.source / "other.cpp").touch()
    [group] = made.report("why", made.binary)["pending"]
    assert (group["compiles"], group["at_most"]) == (made.build(), False)


@needs_modules
@both_routes
def test_waste_goes_through_a_module_to_its_importers(project, route):
    made = built(project(MODULES.replace("@HEADER@", WASTEFUL.strip()), MODULE_FILES))
    report = on_build(made, *route, ok=(1,))
    assert blamed(report) == [("same-bytes", "CMakeLists.txt", 4)]
    assert compiles(report)[1] == made.reconfigure().build() == 3


@needs_modules
@pytest.mark.parametrize("route", [[], ["--quick"]])
def test_a_scratch_copy_with_modules(project, route):
    report = project(MODULES.replace("@HEADER@", WASTEFUL.strip()), MODULE_FILES).report(
        "audit", *route, ok=(1,)
    )
    assert (compiles(report, "noop"), compiles(report)) == ((0, 0), (3, 3))


@needs_cmake(4, 2)
@both_tools
@both_routes
def test_short_intermediate_folders(project, generator, route):
    code = (
        WASTEFUL
        + "add_library(part size.c)\ntarget_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})\n"
    )
    code += "add_custom_target(greet ALL COMMAND echo hello)\n"
    made = built(project(code), generator, "-DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT")
    steps = scenario(on_build(made, *route, ok=(1,)))["steps"]
    wasted = sorted(f"{step['kind']} {step['target']}" for step in steps if step["wasted"])
    assert wasted == ["compile app", "compile app", "compile part", "link app", "link part"]


@needs_cmake(3, 23)
def test_the_presets_and_toolchain_file_that_conan_puts_into_the_build_folder(project):
    made = project(f"if(FROM_TOOLCHAIN)\n{WASTEFUL}endif()\n")
    made.binary = made.source / "build/Release"
    base = {"name": "base", "hidden": True, "binaryDir": "${sourceDir}/build/Release"}
    preset = {
        "name": "conan",
        "inherits": "base",
        "generator": NINJA,
        "toolchainFile": "generators/toolchain.cmake",
    }
    made.write(
        {
            "CMakeUserPresets.json": json.dumps(
                {"version": 4, "include": ["build/Release/generators/presets.json"]}
            ),
            "build/Release/generators/presets.json": json.dumps(
                {"version": 3, "configurePresets": [base, preset]}
            ),
            "build/Release/generators/toolchain.cmake": "set(FROM_TOOLCHAIN ON)\n",
        }
    )
    assert compiles(made.report(*RECONFIGURE, "--preset", "conan")) == (2, 2)
    call("cmake", "--preset", "conan", cwd=made.source)
    before = state_of(made.source)
    for options in (["--preset", "conan"], ["--like", made.binary]):
        assert compiles(made.report(*RECONFIGURE, *options)) == (2, 2)
    assert state_of(made.source) == before


@needs_cmake(3, 21)
def test_a_preset_adds_to_a_variable_of_the_environment_once(project):
    preset = {"name": "p", "generator": NINJA, "environment": {"MORE": "$penv{MORE};-Wall"}}
    files = {"CMakePresets.json": json.dumps({"version": 3, "configurePresets": [preset]})}
    made = project(CLEAN + 'string(REPLACE ";" " " CMAKE_C_FLAGS "$ENV{MORE}")\n', files)
    assert compiles(made.report(*RECONFIGURE, "--preset", "p", ok=(0,), env={"MORE": "-g"})) == (
        0,
        0,
    )


def test_like_writes_nothing_through_a_link(project, tmp_path):
    code = (
        'file(WRITE ${MADE}/config.h "#define SIZE 8")\n'
        'file(WRITE ${KEPT}/more.h "")\n'
        "include_directories(${MADE})\n"
    )
    made = project('set(MADE ${CMAKE_BINARY_DIR} CACHE PATH "")\n' + code, name="disk/src")
    (tmp_path / "link").symlink_to("disk")
    made.source, made.binary = tmp_path / "link/src", tmp_path / "link/out"
    built(made, NINJA, f"-DMADE={made.binary}/made", f"-DKEPT={made.source}/kept")
    before = state_of(tmp_path / "disk")
    assert compiles(made.report(*RECONFIGURE, "--like", made.binary)) == (2, 2)
    assert state_of(tmp_path / "disk") == before


@pytest.mark.parametrize(
    "cache", [pytest.param(name, marks=needs(name)) for name in ("ccache", "sccache")]
)
@pytest.mark.parametrize("route", [[], ["--quick"]])
def test_a_compiler_cache_that_is_given_by_its_path_is_not_filled(project, tmp_path, cache, route):
    launcher = call("sh", "-c", f"command -v {cache}", cwd=tmp_path).stdout.strip()
    env = {"CCACHE_DIR": tmp_path / "cache", "SCCACHE_DIR": tmp_path / "cache"}
    report = project(WASTEFUL).report(
        *RECONFIGURE, f"-DCMAKE_C_COMPILER_LAUNCHER={launcher}", *route, env=env
    )
    assert compiles(report) == (2, 2)
    assert not (tmp_path / "cache").exists()


@both_tools
@pytest.mark.parametrize("route", [[], ["--quick"]])
def test_a_launcher_in_the_project_is_found_by_a_relative_path(project, generator, route):
    made = project(WASTEFUL, {"tools/launch": '#!/bin/sh\nexec "$@"\n'})
    os.chmod(made.source / "tools/launch", 0o755)
    report = made.report(
        *RECONFIGURE, "-G", generator, "-DCMAKE_C_COMPILER_LAUNCHER:FILEPATH=tools/launch", *route
    )
    assert compiles(report) == (2, 2)


def test_the_make_of_a_step_is_not_disturbed(project, tmp_path):
    code = "add_custom_command(OUTPUT config.h DEPENDS ${CMAKE_BINARY_DIR}/stamp\n"
    code += "  COMMAND make -s -f config.mk > config.h)\ntarget_sources(app PRIVATE config.h)\n"
    code += "configure_file(config.mk config.mk COPYONLY)\n"
    makefile = (
        "first:\n"
        '\t@echo "#define SIZE $(words $(MAKEFILE_LIST))"; test $(words'
        " $(MAKEFILE_LIST)) = 1\n"
    )
    made = project('file(WRITE ${CMAKE_BINARY_DIR}/stamp "")\n' + code, {"config.mk": makefile})
    (tmp_path / "with space").mkdir()
    report = made.report(
        *RECONFIGURE, "-G", MAKE, env={"MAKEFLAGS": "-n", "TMPDIR": tmp_path / "with space"}
    )
    assert (compiles(report), blamed(report)) == (
        (2, 2),
        [("same-bytes", "CMakeLists.txt", FIRST_LINE)],
    )
    assert all(step["seconds"] is not None for step in scenario(report)["steps"])
