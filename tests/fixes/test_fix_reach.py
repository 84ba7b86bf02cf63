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


def test_calls_that_may_share_a_file_are_staged_one_by_one_and_unsafely(project):
    code = """function(header name text)
          file(WRITE @B/${name}.h "${text}")
        endfunction()
        set(first config)
        set(second extra)
        if(SWAP)
          set(first extra)
          set(second config)
        endif()
        header(${first} "#define SIZE 1")
        header(${second} "#define SIZE 2")
    """
    made = make(project, code)
    assert "a file that two calls write" in left_of(run_fix(made))[0][1]
    assert left_of(run_fix(made, unsafe=True)) == []
    header = configure(made).binary / "config.h"
    written = header.stat().st_mtime_ns
    made.configure()
    assert (header.read_text(), header.stat().st_mtime_ns) == ("#define SIZE 1", written)


def test_the_files_of_a_copied_folder_are_not_listed_one_by_one(project):
    code = """add_custom_command(TARGET app POST_BUILD
          COMMAND ${CMAKE_COMMAND} -E copy_directory @S/data @B/data)
    """
    plan = run_fix(make(project, (code, {f"data/{n}.txt": "" for n in range(7)})), unsafe=True)
    assert plan.changes == []
    assert "7 files would have to be listed" in left_of(plan)[0][1]


def test_a_formatter_that_knows_no_tabs_follows_a_file_that_has_them(project):
    files = {".cmake-format.yaml": "line_width: 40\ntab_size: 8\n"}
    made = make(project, (f"if(TRUE)\n\t{OPEN}endif()\n", files))
    run_fix(made)
    text = (made.source / "CMakeLists.txt").read_text()
    assert "\n\t\t" in text
    assert " " * 8 not in text
