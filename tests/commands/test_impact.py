"""`impact` against real builds of one project that has a little of everything."""

import os
import re
import time

import pytest
from audits import built, needs
from support import MAKE, MULTI, NINJA, Project, call, state_of

from buildguard import BuildguardError
from buildguard.commands.impact import run_impact

CODE = """\
cmake_minimum_required(VERSION 3.16)
project(demo C)
include_directories(${CMAKE_BINARY_DIR} linked)
configure_file(config.h.cmake config.h)
file(STRINGS version.txt version)

add_executable(maker maker.c)
add_custom_command(OUTPUT table.h COMMAND maker > table.h DEPENDS maker table.txt)
add_custom_command(OUTPUT first.stamp BYPRODUCTS side.h DEPENDS side.txt
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/side.txt side.h
  COMMAND ${CMAKE_COMMAND} -E touch first.stamp VERBATIM)

add_library(objects OBJECT "core/with space.c")
add_library(core SHARED core/a.c core/b.c table.h first.stamp $<TARGET_OBJECTS:objects>)
set_target_properties(core objects PROPERTIES VERSION 1.2 POSITION_INDEPENDENT_CODE ON)
add_library(quick STATIC quick1.c quick2.c)
target_precompile_headers(quick PRIVATE common.h)
add_library(joined STATIC joined1.c joined2.c)
set_target_properties(joined PROPERTIES UNITY_BUILD ON)
add_executable(app app.c)
target_link_libraries(app core quick)
add_dependencies(app joined)
add_executable(extra EXCLUDE_FROM_ALL extra.c)
"""
FILES = {
    "CMakeLists.txt": CODE,
    "config.h.cmake": "#define SIZE 8\n",
    "version.txt": "1\n",
    "notes.md": "",
    "table.txt": "",
    "side.txt": "",
    "maker.h": "",
    "maker.c": '#include <stdio.h>\n#include "maker.h"\nint main(void) { puts(""); }\n',
    "core/types.h": "#pragma once\n",
    "core/api.h": '// #include "old.h"\n#include "types.h"\n',
    "core/a.c": '#ifdef NEVER\n#include "types.h"\n#endif\n#include "api.h"\n#include "side.h"\n',
    "core/b.c": '#include "table.h"\n#include "config.h"\nint b;\n',
    "core/with space.c": '#include "with space.h"\nint c;\n',
    "core/with space.h": "",
    "common.h": '#pragma once\n#include "deep.h"\n',
    "deep.h": "",
    "quick1.c": "int q1;\n",
    "quick2.c": "int q2;\n",
    "joined1.c": "#include <behind.h>\nint j1;\n",
    "joined2.c": '#include "real/behind.h"\n#include "by_macro.h"\nint j2;\n',
    "by_macro.h": '#define CHOSEN "chosen.h"\n#include CHOSEN\n',
    "chosen.h": "",
    "real/behind.h": "",
    "app.c": '#include "core/api.h"\n#include <behind.h>\nint main(void) { return 0; }\n',
    "extra.c": "int main(void) { return 0; }\n",
}


@pytest.fixture(scope="module", params=[NINJA, MAKE])
def made(request, tmp_path_factory):
    """The project is a subfolder of its repository. Every test leaves it built."""
    top = tmp_path_factory.mktemp("my repository")
    made = Project(top / "src", top / "out").write(FILES)
    (made.source / "linked").symlink_to("real")
    Project(top, made.binary).commit()
    return built(made, request.param)


def impact(made, *files, base=None, targets=()):
    return run_impact(str(made.binary), files, base, targets)


def through(file):
    return {target.name: target.through for target in file.targets}


def counts(cost):
    return cost.compiles, cost.links


def real_counts(made, name):
    time.sleep(0.02)
    made.write({name: made.read(name) + "\n"})
    log = call("cmake", "--build", made.binary, cwd=made.source).stdout
    return len(re.findall("Building C object", log)), len(re.findall("Linking C ", log))


def test_the_counts_are_those_of_a_real_build(made):
    names = "core/types.h config.h.cmake maker.h side.txt deep.h real/behind.h joined1.c".split()
    for name in [*names, "core/with space.h"]:
        [file] = impact(made, name).files
        assert (counts(file.cost), file.doubt) == (real_counts(made, name), None), name


def test_each_target_has_its_chain(made):
    names = ("core/types.h", "config.h.cmake", "maker.h", "deep.h", "chosen.h")
    chains = {file.path: through(file) for file in impact(made, *names).files}
    assert chains["core/types.h"] == {
        "core": ["core/a.c", "core/api.h", "core/types.h"],
        "app": ["app.c", "core/api.h", "core/types.h"],
    }
    assert chains["config.h.cmake"]["core"] == ["core/b.c", "<build>/config.h", "config.h.cmake"]
    generated = ["core/b.c", "<build>/table.h", "<build>/maker", "maker.c", "maker.h"]
    assert chains["maker.h"]["core"] == generated
    assert chains["maker.h"]["app"] == ["<build>/libcore.so.1.2", *generated]
    assert chains["deep.h"]["quick"][0] in ("quick1.c", "quick2.c")
    assert chains["deep.h"]["quick"][1:] == ["common.h", "deep.h"]
    assert chains["chosen.h"]["joined"][1:] == ["joined2.c", "by_macro.h", "chosen.h"]


def test_steps_behind_a_generator_are_an_upper_bound(made):
    files = impact(made, "table.txt", "deep.h").files
    assert {file.path: file.cost.at_most for file in files} == {"table.txt": True, "deep.h": False}


def test_a_file_has_one_name_and_a_step_counts_once(made, monkeypatch):
    monkeypatch.chdir(made.source / "core")
    answer = impact(made, "types.h", "core/types.h", "api.h", "../linked/behind.h")
    assert {file.path for file in answer.files} == {"core/types.h", "core/api.h", "real/behind.h"}
    assert counts(answer.total) == (3, 3)


def test_a_target_narrows_or_widens_the_count(made):
    assert counts(impact(made, "core/types.h", targets=["core"]).total) == (1, 1)
    assert counts(impact(made, "extra.c").total) == (0, 0)
    assert counts(impact(made, "extra.c", targets=["extra"]).total) == (1, 1)


def test_what_cannot_be_told_is_never_free(made):
    report = made.report("impact", made.binary, "CMakeLists.txt", "version.txt", "notes.md")
    assert {file["path"]: (file["compiles"], file["unknown"]) for file in report["files"]} == {
        "CMakeLists.txt": (None, "cmake-input"),
        "version.txt": (None, "unwatched"),
        "notes.md": (0, None),
    }
    assert (report["total"]["compiles"], report["total"]["complete"]) == (None, False)
    assert "CMakeLists.txt" in report["skipped"][0]


def test_the_ranking_names_the_include_that_spares_most(made):
    answer = impact(made)
    files = {file.path: file for file in answer.files}
    removals = {path: file.removal for path, file in files.items() if file.removal}
    assert removals["deep.h"][:3] == ("common.h", 2, '"deep.h"')
    assert counts(removals["deep.h"].spares) == counts(files["deep.h"].cost) == (3, 2)
    assert counts(removals["maker.h"].spares) == counts(files["maker.h"].cost)
    assert removals["real/behind.h"].path == "app.c"  # the unity source has two ways to it
    assert not removals.keys() & {"common.h", "app.c"}
    assert not any(path.startswith(("<build>", "/")) for path in files)
    is_ninja = (made.binary / "build.ninja").exists()
    assert answer.is_timed == is_ninja == (answer.total.seconds is not None)


def test_nothing_changes_on_disk(made):
    top = made.source.parent
    os.utime(made.source / "notes.md")  # git would like to save that in its index
    before = state_of(top)
    assert "notes.md" not in {file.path for file in impact(made, base="HEAD").files}
    assert impact(made).files
    assert state_of(top) == before


def test_bad_arguments_are_named(made):
    with pytest.raises(BuildguardError, match="core/typo: no such file"):
        impact(made, "core/typo")
    with pytest.raises(BuildguardError, match="core: not a file"):
        impact(made, "core")
    with pytest.raises(BuildguardError, match="did you mean `core`"):
        impact(made, targets=["coer"])
    with pytest.raises(BuildguardError, match="does not have nowhere"):
        impact(made, base="nowhere")


def test_a_configuration_is_counted_alone(project):
    made = built(project("configure_file(fixed.h config.h COPYONLY)\n"), MULTI)
    answer = impact(made, "fixed.h")
    assert (counts(answer.total), answer.configuration) == ((2, 1), "Debug")


@needs("gfortran")
def test_a_fortran_module_may_recompile_its_users(project):
    files = {"m.f90": "module m\nend module\n", "p.f90": "program p\nuse m\nend program\n"}
    code = "cmake_minimum_required(VERSION 3.16)\nproject(demo Fortran)\n"
    made = built(project(code + "add_executable(p m.f90 p.f90)\n", files))
    [module] = impact(made, "m.f90").files
    [program] = impact(made, "p.f90").files
    assert (counts(module.cost), module.cost.at_most) == ((2, 1), True)
    assert (counts(program.cost), program.doubt) == ((1, 1), None)


def test_only_an_include_that_the_compile_hangs_on_is_suggested(project):
    code = """\
cmake_minimum_required(VERSION 3.16)
project(demo C)
add_library(all_of_them OBJECT twice.c declared.c arms.c)
set_source_files_properties(declared.c PROPERTIES OBJECT_DEPENDS ${CMAKE_SOURCE_DIR}/declared.h)
"""
    files = {
        "twice.c": '#include "twice.h"\n#include "twice.h"\n',
        "declared.c": '#include "declared.h"\n',
        "arms.c": '#ifdef NEVER\n#include "twice.h"\n#endif\n#include "end.h"\n',
        "twice.h": '#include "end.h"\n',
        "declared.h": "",
        "end.h": "",
    }
    answer = impact(built(project(code, files), MAKE))
    removals = {file.path: file.removal[:2] for file in answer.files if file.removal}
    assert removals == {"end.h": ("arms.c", 4)}
