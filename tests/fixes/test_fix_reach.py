"""Which code a fix may edit, and which it has to leave."""

from fix_support import OPEN, configure, left_of, make, run_fix

from buildguard.fixes.options import Options
from buildguard.fixes.planner import planners_for
from buildguard.linter.selection import Selection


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


def test_a_copy_for_another_platform_does_not_stop_the_staging(project):
    code = f"if(WIN32)\n  file(COPY windows/config.h DESTINATION @B)\nelse()\n  {OPEN}endif()\n"
    made = make(project, (code, {"windows/config.h": ""}))
    assert left_of(run_fix(made)) == []
    configure(made).build()
    assert made.reconfigure().build() == 0
