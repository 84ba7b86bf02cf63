"""`impact` names what it cannot tell."""

import time

import pytest
from audits import both_tools, built
from support import CLEAN

from buildguard import BuildguardError
from buildguard.commands.impact import run_impact


def doubts(made, *files):
    answer = run_impact(str(made.binary), files, None, ())
    return {file.path: (file.cost.compiles, file.doubt) for file in answer.files}


@both_tools
def test_a_folder_that_was_never_built_knows_only_its_sources(project, generator):
    made = project(CLEAN, {"lone.h": ""}).configure(generator)
    assert doubts(made, "other.c", "lone.h", "fixed.h") == {
        "other.c": (1, None),
        "lone.h": (0, "not-built"),
        "fixed.h": (0, "not-built"),
    }
    with pytest.raises(BuildguardError, match="nothing has been compiled"):
        doubts(made)


def test_edits_since_the_last_build_are_noticed(project):
    files = {"a.h": "", "b.h": "", "size.c": '#include "a.h"\n#include "b.h"\nint size(void) {}\n'}
    made = built(project(CLEAN, files).commit())
    time.sleep(0.02)
    made.write({"other.c": '#include "a.h"\n', "new.c": ""})
    (made.source / "size.txt").unlink()
    assert doubts(made, "a.h", "b.h", "new.c", "size.txt") == {
        "a.h": (1, "out-of-date"),
        "b.h": (1, None),
        "new.c": (0, "new"),
        "size.txt": (0, "deleted"),
    }
    made.write({"CMakeLists.txt": CLEAN})
    includes, cmake = run_impact(str(made.binary), ["b.h"], None, ()).skipped
    assert "1 of 3 sources" in includes
    assert "because of CMakeLists.txt" in cmake


def test_what_the_graph_hides_is_named(project):
    code = """\
add_custom_command(OUTPUT made.stamp DEPENDS size.txt
  COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt -o config.h
  COMMAND ${CMAKE_COMMAND} -E touch made.stamp)
target_sources(app PRIVATE made.stamp)
configure_file(flags.cmake.in flags.cmake)
include(${CMAKE_BINARY_DIR}/flags.cmake)
include(ExternalProject)
ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner INSTALL_COMMAND "")
"""
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(inner NONE)\n"
    made = built(project(code, {"flags.cmake.in": "", "inner/CMakeLists.txt": inner}))
    assert doubts(made, "size.txt", "generate.py", "flags.cmake.in", "inner/CMakeLists.txt") == {
        "size.txt": (0, "undeclared-output"),
        "generate.py": (0, "undeclared-input"),
        "flags.cmake.in": (0, "cmake-input"),
        "inner/CMakeLists.txt": (0, "external-project"),
    }


COMMANDS = """\
cmake_minimum_required(VERSION 3.16)
project(demo C)
include_directories(${CMAKE_BINARY_DIR})
configure_file(fixed.h config.h COPYONLY)
foreach(name declares hides copies)
  add_executable(${name} ${name}.c)
endforeach()
add_custom_command(TARGET declares POST_BUILD COMMAND touch declared.h BYPRODUCTS declared.h)
add_custom_command(TARGET hides POST_BUILD COMMAND touch hidden.h)
add_custom_command(TARGET copies POST_BUILD COMMAND cp config.h copy.h)
target_link_options(copies PRIVATE -Wl,--version-script=${CMAKE_SOURCE_DIR}/names.map)
add_custom_target(always BYPRODUCTS joined.h WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
  COMMAND cat "a part.txt" part.h > ${CMAKE_BINARY_DIR}/joined.h)
add_library(user user.c late.c)
add_dependencies(user declares hides always)
"""


@both_tools
def test_commands_around_links_and_on_every_build_pass_a_change_on(project, generator):
    main = "int main(void) {}\n"
    files = {
        "declares.c": main,
        "hides.c": main,
        "copies.c": f'#include "part.h"\n{main}',
        "user.c": '#include "declared.h"\n#include "hidden.h"\n#include "config.h"\n',
        "late.c": '#include "joined.h"\n',
        "a part.txt": "",
        "part.h": "",
        "names.map": "{ global: *; };",
    }
    made = built(project(COMMANDS, files), generator)
    assert doubts(made, "declares.c", "hides.c", "copies.c", "a part.txt", "part.h") == {
        "declares.c": (2, None),
        "hides.c": (1, "undeclared-output"),
        "copies.c": (1, None),
        "a part.txt": (0, "undeclared-input"),
        "part.h": (1, "undeclared-input"),
    }
    assert "LINK_DEPENDS" in run_impact(str(made.binary), ["names.map"], None, ()).skipped[0]


def test_a_gained_include_brings_the_headers_behind_it(project):
    includes = '#include "a.h"\n#include "apart.h"\nint size(void) {}\n'
    files = {"a.h": '#include "b.h"\n', "b.h": "", "apart.h": "", "size.c": includes}
    made = built(project(CLEAN, files))
    time.sleep(0.02)
    made.write({"other.c": "#include <sub/new.h>\n", "sub/new.h": '#include "../a.h"\n'})
    assert doubts(made, "b.h", "apart.h") == {"b.h": (1, "out-of-date"), "apart.h": (1, None)}


def test_a_header_that_a_command_writes_among_the_sources_is_noticed(project):
    code = """\
add_custom_command(OUTPUT made.stamp DEPENDS size.txt WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
  COMMAND python3 generate.py size.txt -o config.h COMMAND touch ${CMAKE_BINARY_DIR}/made.stamp)
target_sources(app PRIVATE made.stamp)
"""
    made = built(project(code).commit())
    assert doubts(made, "size.txt") == {"size.txt": (0, "undeclared-output")}
    (made.source / "dangling").symlink_to("/nowhere")
    branch = run_impact(str(made.binary), [], "HEAD", ())
    assert {file.path: file.doubt for file in branch.files}["dangling"] == "new"


@both_tools
def test_damaged_build_files_are_an_error(project, generator):
    made = project(CLEAN).configure(generator)
    for name in ("build.ninja", "CMakeFiles/app.dir/build.make"):
        (made.binary / name).write_text("# cut off" if name == "build.ninja" else "")
    with pytest.raises(BuildguardError, match=r"build\.(ninja|make): .* run `cmake "):
        doubts(made, "other.c")
