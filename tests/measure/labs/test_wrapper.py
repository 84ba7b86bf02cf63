"""Projects that are built by commands of their own."""

import pytest
from audits import blamed, compiles, needs
from support import CLEAN, FIRST_LINE, WASTEFUL, call, state_of

SETTINGS = "audit:\n  configure: sh setup.sh\n  build: cd out && make -j2\n  build_folder: out\n"
EXTERNAL = """\
include(ExternalProject)
ExternalProject_Add(dependency SOURCE_DIR ${CMAKE_SOURCE_DIR}/dependency
  BUILD_ALWAYS ON INSTALL_COMMAND "")
add_dependencies(app dependency)
"""
DEPENDENCY = """\
cmake_minimum_required(VERSION 3.16)
project(dependency C)
add_custom_target(stamp COMMAND ${CMAKE_COMMAND} -E touch ${CMAKE_BINARY_DIR}/stamp.h
  BYPRODUCTS stamp.h)
add_library(part part.c)
target_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})
add_dependencies(part stamp)
"""


@needs("ccache")
def test_a_script_with_make_an_external_project_and_ccache(project, tmp_path):
    script = "mkdir -p out\necho 'int other(void) { return 0; }' > other.c\n"
    script += "cd out && cmake .. -DCMAKE_C_COMPILER_LAUNCHER=ccache\n"
    files = {
        ".buildguard.yaml": SETTINGS,
        "setup.sh": script,
        "dependency/CMakeLists.txt": DEPENDENCY,
    }
    made = project(
        WASTEFUL + EXTERNAL, files | {"dependency/part.c": '#include "stamp.h"\nint part;\n'}
    )
    env = {"CCACHE_DIR": tmp_path / "cache"}
    call("ccache", "cc", "-c", "other.c", "-o", tmp_path / "other.o", cwd=made.source, env=env)
    before = state_of(tmp_path)
    report = made.report("audit", "--scenario", "reconfigure", env=env)
    assert state_of(tmp_path) == before
    assert compiles(report) == (4, 4)
    assert {(path, line) for _, path, line in blamed(report)} == {
        ("CMakeLists.txt", FIRST_LINE),
        ("setup.sh", 2),
        ("dependency/CMakeLists.txt", 3),
    }


def test_an_external_project_that_finds_nothing_to_do_is_no_waste(project):
    dependency = (
        "cmake_minimum_required(VERSION 3.16)\nproject(dependency C)\nadd_library(part part.c)\n"
    )
    made = project(
        CLEAN + EXTERNAL,
        {"dependency/CMakeLists.txt": dependency, "dependency/part.c": "int part;\n"},
    )
    assert not blamed(made.report("audit", "--scenario", "noop"), "noop")


@pytest.mark.parametrize(
    ("script", "kind", "line"),
    [
        ("rm -rf out\ncmake -S . -B out\n", "missing-output", 1),
        (
            "# Stamps the build.\ncmake -S . -B out -DCMAKE_C_FLAGS=-DSTAMP=$(date +%s)\n",
            "changed-command",
            2,
        ),
    ],
)
def test_waste_of_the_script_itself(project, script, kind, line):
    made = project(CLEAN, {".buildguard.yaml": SETTINGS, "setup.sh": script})
    report = made.report("audit", "--scenario", "reconfigure")
    assert (compiles(report), blamed(report)) == ((3, 3), [(kind, "setup.sh", line)])


def test_one_command_that_configures_and_builds(project):
    settings = (
        "audit:\n"
        "  build: cmake -B out -G Ninja && cmake --build out > /dev/null\n"
        "  build_folder: out\n"
    )
    report = project(WASTEFUL, {".buildguard.yaml": settings}).report("audit", "--scenario", "noop")
    assert blamed(report, "noop") == [("same-bytes", "CMakeLists.txt", FIRST_LINE)]


def test_the_audit_says_what_lies_ahead(project, tmp_path):
    code = CLEAN + f'if(WIN32)\n  file(WRITE {tmp_path}/outside.txt "")\n'
    code += "  file(DOWNLOAD https://example.invalid/data ${CMAKE_BINARY_DIR}/data)\nendif()\n"
    said = project(code).buildguard("audit", "--scenario", "noop").stderr
    for words in (
        "GB free",
        "may download",
        f"outside the scratch copy: {tmp_path}/outside.txt",
        "4 steps (3 compiles)",
    ):
        assert words in said


def test_one_command_that_starts_from_scratch(project):
    files = {".buildguard.yaml": "audit:\n  build: sh all.sh\n  build_folder: out\n"}
    made = project(
        CLEAN, files | {"all.sh": "set -e\nrm -rf out\ncmake -B out\ncmake --build out\n"}
    )
    assert blamed(made.report("audit", "--scenario", "noop"), "noop") == [
        ("missing-output", "all.sh", 2)
    ]
