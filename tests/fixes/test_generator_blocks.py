"""Several generators get one repair, and bundled code none unless it is named."""

from fix_support import OPEN, configure, left_of, make, run_fix

from buildguard.fixes.planner import Options, planners_for
from buildguard.linter.selection import Selection

GENERATOR = """\
import os, shutil
top = os.path.dirname(__file__) + "/autogen_NAME"
shutil.rmtree(top, ignore_errors=True)
os.makedirs(top + "/impl")
open(top + "/NAME.h", "w").write("#define NAME_VALUE 41\\n")
open(top + "/impl/NAME.c", "w").write('#include "../NAME.h"\\nint NAME = NAME_VALUE;\\n')
"""
BLOCK = """\
configure_file(fixed.h config.h COPYONLY)
execute_process(COMMAND python3 @S/first.py COMMAND python3 @S/second.py)
execute_process(COMMAND python3 @S/third.py RESULT_VARIABLE status)
if(status)
  message(FATAL_ERROR failed)
endif()
file(GLOB made autogen_first/impl/*.c autogen_second/impl/*.c autogen_third/impl/*.c)
target_sources(app PRIVATE ${made})
"""
FILES = {f"{name}.py": GENERATOR.replace("NAME", name) for name in ("first", "second", "third")}
FILES["other.c"] = "extern int third;\nint other(void) { return third; }\n"


def test_one_pair_of_calls_keeps_the_sources_and_their_headers(project):
    made = make(project, (BLOCK, FILES))
    plan = run_fix(made, unsafe=True)
    assert left_of(plan) == []
    assert made.read("CMakeLists.txt").count("keep_timestamps_begin") == 1
    assert any("run at the same time" in applied.rewrite.remark for applied in plan.applied)
    configure(made).build()
    assert made.reconfigure().build() == 0
    made.write({"third.py": FILES["third.py"].replace("41", "57")})
    assert (made.build(), made.output()) == (1, "65")


def test_bundled_code_is_changed_only_when_it_is_named(project):
    made = make(
        project, ("add_subdirectory(third_party/lib)\n", {"third_party/lib/CMakeLists.txt": OPEN})
    )
    plan = run_fix(made)
    assert plan.changes == []
    assert "name third_party/lib" in left_of(plan)[0][1]
    (planner,) = planners_for(Selection.of([str(made.source / "third_party/lib")]), Options())
    assert len(planner.plan().changes) == 1


def test_the_projects_own_glue_for_bundles_is_changed(project):
    made = make(
        project, ("include(cmake/external/lib.cmake)\n", {"cmake/external/lib.cmake": OPEN})
    )
    assert len(run_fix(made).changes) == 1


def test_code_that_cmake_evaluates_from_a_string_is_never_edited(project):
    loop = 'foreach(n 1 2)\n  file(WRITE @B/config.h "")\nendforeach()\n'
    code = f"cmake_language(EVAL CODE [[\n{loop}]])\n"
    plan = run_fix(make(project, code), unsafe=True)
    assert (plan.changes, len(plan.left)) == ([], 1)
