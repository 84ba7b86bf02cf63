import time

from audits import both_tools
from support import CLEAN, FIRST_LINE, WASTEFUL, state_of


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
    assert f"written by CMakeLists.txt:{FIRST_LINE} [unconditional-write]" in made.buildguard("why", made.binary).stdout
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
    assert summary(made.report("why", made.binary)["last_build"]) == [("newer", ["<build>/config.h"], FIRST_LINE, 2)]
    time.sleep(0.05)
    made.write({"other.c": "int other(void) { return 1; }\n"}).build()
    assert summary(made.report("why", made.binary)["last_build"]) == [("newer", ["other.c"], None, 1)]


@both_tools
def test_a_due_configure_is_announced(project, generator):
    made = project(CLEAN).configure(generator)
    made.build()
    made.write({"fixed.h": "#define SIZE 9\n"})
    assert made.report("why", made.binary)["cmake_runs_for"] == ["fixed.h"]


def test_a_folder_that_is_no_build_is_refused(project):
    assert "not a CMake build folder" in project(CLEAN).buildguard("why", ".", ok=(2,)).stderr
