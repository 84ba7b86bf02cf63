"""The costly finding comes first, and each says how far it reaches."""

import pytest

from buildguard.analysis.queries.bundled import is_test_code


def library(folder, name, sources):
    """A folder whose sources all include a header that each CMake run writes again."""
    files = {f"{folder}/s{number}.c": f'#include "{name}.h"\n' for number in range(sources)}
    files[f"{folder}/CMakeLists.txt"] = (
        f'file(WRITE ${{CMAKE_BINARY_DIR}}/{name}.h "")\n'
        "file(GLOB sources CONFIGURE_DEPENDS *.c)\n"
        f"add_library({name} ${{sources}})\n"
        f"target_include_directories({name} PRIVATE ${{CMAKE_BINARY_DIR}})\n"
    )
    return files


def test_own_findings_come_first_by_the_sources_they_reach(project):
    sizes = {"a": 1, "b": 3, "tests": 4, "third_party/zip": 5}
    files = {}
    for folder, sources in sizes.items():
        files |= library(folder, folder.replace("/", "_"), sources)
    made = project("".join(f"add_subdirectory({folder})\n" for folder in sizes), files)

    findings = made.report("lint")["findings"]
    assert [(each["origin"], each["sources"]) for each in findings] == [
        ("own", 3),
        ("own", 1),
        ("bundled", 5),
        ("tests", 4),
    ]
    lines = made.buildguard("lint").stdout.splitlines()
    assert [line.partition("reach: ")[2] for line in lines if "reach: " in line] == [
        "3 sources (estimated)",
        "1 source (estimated)",
        "5 sources (estimated); the line is in bundled code",
        "4 sources (estimated); tests only",
    ]


@pytest.mark.parametrize("path", ["test/a.c", "lib/unit_tests/a.c", "a_test.cc", "test_a.c"])
def test_test_code_is_known_by_its_path(path):
    assert is_test_code(path)


@pytest.mark.parametrize("path", ["latest/a.c", "contest.c", "attestation/a.c", "testament.c"])
def test_a_word_that_holds_test_makes_no_test_code(path):
    assert not is_test_code(path)


def test_each_target_of_a_function_is_named_with_its_own_file(project):
    made = project(
        "function(publish target name)\n"
        "  add_custom_target(${target} COMMAND ${CMAKE_COMMAND} -E copy_if_different\n"
        "    ${CMAKE_SOURCE_DIR}/fixed.h ${name})\n"
        "  add_dependencies(app ${target})\n"
        "endfunction()\n"
        "publish(first config.h)\npublish(second b.h)\npublish(third c.h)\n",
        {"other.c": '#include "b.h"\n#include "c.h"\n'},
    )
    (finding,) = made.report("lint")["findings"]
    first, second, rest = finding["message"].split("; ")
    assert first.startswith("the target first writes <build>/config.h without")
    assert second.startswith("the target second writes <build>/b.h without")
    assert rest == "and 1 more like that"


def test_a_part_with_a_copy_of_the_licence_is_the_projects_own(project):
    files = library("core", "core", 1) | {"LICENSE-MIT": "Free.\n", "core/LICENSE": "Free.\r\n"}
    files["core/CMakeLists.txt"] = "project(core)\n" + files["core/CMakeLists.txt"]
    (finding,) = project("add_subdirectory(core)\n", files).report("lint")["findings"]
    assert finding["origin"] == "own"


def test_a_project_of_its_own_among_the_tests_is_test_code(project):
    files = library("tests/demo", "demo", 1)
    files["tests/demo/CMakeLists.txt"] = "project(demo)\n" + files["tests/demo/CMakeLists.txt"]
    (finding,) = project("", files).report("lint")["findings"]
    assert finding["origin"] == "tests"
