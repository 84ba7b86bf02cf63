"""`audit --build-dir` gives the full audit's answer and loses no work, overlay or not."""

import json

import pytest
from audits import (
    PAUSE,
    TIME,
    blamed,
    both_routes,
    both_tools,
    built,
    compiles,
    on_build,
    paused,
    scenario,
)
from support import CLEAN, FIRST_LINE, MULTI, NINJA, WASTEFUL, call, state_of

ONLY_RECONFIGURE = ("--scenario", "reconfigure")
CASES = {
    "same bytes": (WASTEFUL, "same-bytes", 0, 2),
    "time in a header": (TIME, "changed-bytes", 0, 2),
    "time in the source tree": (
        TIME.replace("config.h)", "${CMAKE_SOURCE_DIR}/config.h)"),
        "changed-bytes",
        0,
        2,
    ),
    "growing flags": (
        CLEAN + 'set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -g" CACHE STRING "" FORCE)\n',
        "changed-command",
        1,
        3,
    ),
    "second configure": (
        CLEAN + 'if(CHECKS)\n  add_compile_definitions(CHECKED)\nendif()\noption(CHECKS "" ON)\n',
        "changed-command",
        4,
        3,
    ),
    "wiped output": (
        "file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/made)\n"
        "file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/made)\n"
        "add_custom_command(OUTPUT made/config.h"
        " COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h made/config.h)\n"
        "target_sources(app PRIVATE made/config.h)\n"
        "include_directories(${CMAKE_BINARY_DIR}/made)\n",
        "missing-output",
        0,
        2,
    ),
    "a folder as an input": (
        "file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/assets)\n"
        "file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/assets)\n"
        "add_custom_command(OUTPUT config.h COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h config.h\n"
        "  DEPENDS ${CMAKE_BINARY_DIR}/assets)\ntarget_sources(app PRIVATE config.h)\n",
        "same-bytes",
        0,
        2,
    ),
    "a header outside both folders": (
        'file(WRITE ${CMAKE_SOURCE_DIR}/../sdk/config.h "#define SIZE 8")\n'
        "include_directories(../sdk)\n",
        "same-bytes",
        0,
        2,
    ),
}


@both_routes
@both_tools
@pytest.mark.parametrize("case", CASES)
def test_the_waste_of_a_rerun_is_counted_and_blamed(project, generator, route, case):
    code, kind, offset, count = CASES[case]
    report = on_build(built(project(code), generator), *route, *ONLY_RECONFIGURE, ok=(1,))
    assert compiles(report) == (count, count)
    assert blamed(report) == [(kind, "CMakeLists.txt", FIRST_LINE + offset)]
    assert scenario(report)["basis"] == ("worked out" if route else "measured")
    if (
        kind != "missing-output" and "folder" not in case
    ):  # there, a generator really runs and is timed
        assert (scenario(report)["causes"][0]["seconds"] is None) == (generator != NINJA)


@both_routes
@both_tools
@pytest.mark.parametrize("case", ["same bytes", "a header outside both folders"])
def test_the_audit_costs_the_next_build_nothing(project, generator, route, case):
    made = built(project(CASES[case][0]), generator)
    assert on_build(made, *route, ok=(1,))["changed"] == []
    assert made.build() == 0


@both_routes
@both_tools
def test_a_changed_environment_is_drift_and_hides_no_waste(project, generator, route):
    code = WASTEFUL + "target_compile_options(app PRIVATE $ENV{EXTRA_FLAG})\n"
    made = built(project(code), generator, env={"EXTRA_FLAG": "-DFROM_SHELL"})
    report = on_build(made, *route, *ONLY_RECONFIGURE, ok=(1,))
    assert (compiles(report), blamed(report)) == (
        (2, 2),
        [("same-bytes", "CMakeLists.txt", FIRST_LINE)],
    )
    [line] = report["drift"]
    assert "-DFROM_SHELL" in line
    assert "3 compiles" in line


@both_routes
@both_tools
def test_pending_work_is_told_apart_and_stays_pending(project, generator, route):
    made = built(project(WASTEFUL), generator)
    made.write({"other.c": "int other(void) { return 1; }\n"})
    report = on_build(made, *route, ok=(1,))
    assert report["pending"] == {"steps": 2, "compiles": 1}
    assert compiles(report) == (2, 2)
    assert (made.build(), made.output()) == (1, "9")


@both_routes
@both_tools
def test_a_pending_change_to_a_template_is_no_waste(project, generator, route):
    made = built(project(CLEAN), generator)
    made.write({"fixed.h": "#define SIZE 9\n"})
    assert compiles(on_build(made, *route, ok=(0,))) == (0, 0)
    assert (made.build(), made.output()) == (2, "9")


@both_routes
def test_a_failing_configure_shows_its_log_and_costs_nothing(project, tmp_path, route):
    made = built(
        project(WASTEFUL + "if(DEFINED ENV{FAIL})\n  message(FATAL_ERROR broken)\nendif()\n")
    )
    header = state_of(made.binary)["config.h"]
    env = {"FAIL": "1", "TMPDIR": tmp_path}
    assert (
        "broken"
        in made.buildguard("audit", "--build-dir", made.binary, *route, ok=(2,), env=env).stderr
    )
    assert state_of(made.binary)["config.h"] == header


@both_routes
def test_what_the_user_does_meanwhile_survives_and_is_no_waste(project, tmp_path, route):
    made = built(project(CLEAN + PAUSE, {".gitignore": "*.local\n"}).commit())
    with paused(made, tmp_path, *route) as audit:
        made.write(
            {
                "other.c": "int other(void) { return 100; }\n",
                "new.c": "int fresh;\n",
                "mine.local": "x",
            }
        )
        (made.source / "size.c").touch()
        (made.binary / "results.csv").write_text("1")
        report = audit.finish()
    assert report["passed"]
    assert "other.c" in json.dumps([report["skipped"], report["changed"]])
    assert (made.build(), made.output()) == (2, "108")
    assert (made.read("new.c"), made.read("mine.local")) == ("int fresh;\n", "x")
    assert (made.binary / "results.csv").read_text() == "1"


@both_routes
@both_tools
def test_a_build_in_the_source_folder(project, generator, route):
    made = project(WASTEFUL)
    made.binary = made.source
    assert compiles(on_build(built(made, generator), *route, ok=(1,))) == (2, 2)
    assert made.build() == 0


@both_routes
def test_of_several_configurations_the_last_built_is_used(project, route):
    made = project(
        WASTEFUL + "target_sources(app PRIVATE $<$<CONFIG:Debug>:${CMAKE_SOURCE_DIR}/debug.c>)\n"
    )
    made.write({"debug.c": '#include "config.h"\n'}).configure(MULTI)
    for configuration in ("Debug", "Release"):
        call("cmake", "--build", made.binary, "--config", configuration, cwd=made.source)
    assert compiles(on_build(made, *route, ok=(1,))) == (2, 2)
    assert made.report("why", made.binary)["pending"] == []


@both_routes
@both_tools
def test_folders_that_cmake_knows_by_a_link_with_odd_names(project, tmp_path, generator, route):
    made = project(WASTEFUL, name="re,al: 1/src")
    (tmp_path / "a link").symlink_to("re,al: 1")
    made.source, made.binary = tmp_path / "a link/src", tmp_path / "a link/out"
    report = on_build(built(made, generator), *route, ok=(1,))
    assert (compiles(report), blamed(report)) == (
        (2, 2),
        [("same-bytes", "CMakeLists.txt", FIRST_LINE)],
    )
    assert made.build() == 0


@both_routes
def test_a_journal_of_the_first_release_is_named_and_left(project, route):
    made = built(project(CLEAN))
    journal = made.binary / ".buildguard-journal"
    journal.mkdir()
    (journal / "index").write_text("saved")
    assert any(str(journal) in line for line in on_build(made, *route, ok=(0,))["skipped"])
    assert (journal / "index").read_text() == "saved"


@both_routes
def test_what_cannot_be_audited_is_refused(project, route):
    made = project(WASTEFUL).configure()
    command = ("audit", "--build-dir", made.binary, *route)
    assert "nothing is built yet" in made.buildguard(*command, ok=(2,)).stderr
    assert "no target `ap`" in made.buildguard(*command, "--target", "ap", ok=(2,)).stderr
