"""`audit --build-dir` on an overlay: real runs of every scenario, and no write to user files."""

import os
import shlex
import shutil
import signal
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import pytest
from audits import (
    PAUSE,
    REVISION,
    TIME,
    blamed,
    both_tools,
    built,
    compiles,
    needs,
    needs_overlay,
    on_build,
    paused,
    scenario,
    wait_for,
)
from support import (
    BUILDGUARD,
    CLEAN,
    FILES,
    FIRST_LINE,
    MAKE,
    NINJA,
    REPOSITORY,
    WASTEFUL,
    Project,
    call,
    state_of,
)

pytestmark = needs_overlay
TOP = "CMakeLists.txt"
HASH_IN_FLAGS = CLEAN + REVISION + 'add_compile_definitions(REVISION="${revision}")\n'
USES_HASH = {"other.c": "const char *revision = REVISION;\nint other(void) { return 0; }\n"}
TOOL = """\
add_library(text STATIC text.c)
add_executable(emit emit.c)
target_link_libraries(emit text)
add_custom_command(OUTPUT config.h COMMAND emit > new.h
  COMMAND ${CMAKE_COMMAND} -E copy_if_different new.h config.h DEPENDS emit)
target_sources(app PRIVATE config.h)
target_include_directories(emit PRIVATE ${CMAKE_BINARY_DIR})
"""
TOOL_FILES = {
    "text.c": 'const char *text = "#define SIZE";\n',
    "emit.c": '#include <stdio.h>\n#include "value.h"\nextern const char *text;\n'
    'int main(void) { return printf("%s %ld\\n", text, (long)VALUE) < 0; }\n',
    "value.h.in": "#define VALUE @VALUE@\n",
}


@pytest.fixture
def compiler(tmp_path):
    """Keeps a log. `compiled()` gives the sources that it really compiled since the last call."""
    script, log = tmp_path / "logging-cc", tmp_path / "compiler.log"
    script.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\nexec cc "$@"\n')
    script.chmod(0o755)

    def compiled():
        calls = [line.split() for line in log.read_text().splitlines() if " -c " in line]
        log.write_text("")
        return sorted(
            word.rpartition("/")[2] for words in calls for word in words if word.endswith(".c")
        )

    return {"CC": script}, compiled


def audit_leaves_alone(made, folder, *arguments, **options):
    before = state_of(folder)
    report = on_build(made, *arguments, **options)
    assert state_of(folder) == before
    return report


@both_tools
def test_every_scenario_runs_and_only_the_user_of_the_commit_is_compiled(
    project, compiler, generator
):
    env, compiled = compiler
    made = built(
        project(WASTEFUL + HASH_IN_FLAGS.removeprefix(CLEAN), USES_HASH).commit(),
        generator,
        env=env,
    )
    compiled()
    before = state_of(made.source), state_of(made.binary)
    report = on_build(made, "--edit", "size.c", ok=(1,))
    assert (state_of(made.source), state_of(made.binary)) == before
    counts = {each["name"]: compiles(report, each["name"]) for each in report["scenarios"]}
    assert counts == {
        "noop": (0, 0),
        "reconfigure": (2, 2),
        "commit": (3, 2),
        "edit:size.c": (1, 0),
    }
    assert compiled() == ["other.c"]


@both_tools
def test_a_link_behind_a_spared_link_of_new_objects_is_no_waste(project, generator):
    code = (
        "configure_file(version.c.in version.c)\n"
        "add_library(version SHARED ${CMAKE_BINARY_DIR}/version.c)\n"
        "set_target_properties(version PROPERTIES VERSION 1.2)\n"
        "target_link_libraries(app version)\n"
    )
    files = {"version.c.in": 'const char *version = "@revision@";\n'}
    made = built(project(CLEAN + REVISION + code, files).commit(), generator)
    steps = scenario(on_build(made, "--scenario", "commit"), "commit")["steps"]
    assert {step["target"] for step in steps} == {"version", "app"}
    assert not any(step["wasted"] for step in steps)


@both_tools
def test_a_macro_that_appears_is_seen_by_ifdef(project, generator):
    code = (
        CLEAN + "execute_process(COMMAND git rev-list --count HEAD"
        " WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}\n"
    )
    code += (
        "  OUTPUT_VARIABLE count)\nif(count GREATER 1)\n  add_compile_definitions(LATER)\nendif()\n"
    )
    files = {"other.c": "#ifdef LATER\nint later;\n#endif\nint other(void) { return 0; }\n"}
    report = on_build(built(project(code, files).commit(), generator), "--scenario", "commit")
    assert compiles(report, "commit") == (3, 2)


@both_tools
def test_a_target_that_always_writes_is_waste_with_no_cmake_run(project, tmp_path, generator):
    code = (
        "add_custom_target(header COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h config.h"
        " BYPRODUCTS config.h)\n"
    )
    made = built(project(code + "add_dependencies(app header)\n"), generator)
    report = audit_leaves_alone(made, tmp_path, "--scenario", "noop", ok=(1,))
    assert [each["name"] for each in report["scenarios"]] == ["noop"]
    assert (compiles(report, "noop"), blamed(report, "noop")) == (
        (2, 2),
        [("always-runs", TOP, FIRST_LINE)],
    )
    assert report["pending"]["steps"] == 0


@both_tools
def test_a_program_of_the_build_is_compiled_only_if_it_may_differ(project, compiler, generator):
    env, compiled = compiler
    steady = 'file(WRITE ${CMAKE_BINARY_DIR}/value.h "#define VALUE 8\\n")\n'
    made = built(project(TOOL + steady, TOOL_FILES), generator, env=env)
    compiled()
    assert compiles(on_build(made, "--scenario", "reconfigure")) == (
        1,
        1,
    )  # the generator then changes nothing
    assert compiled() == []

    made.write(
        {TOP: TOOL + 'string(TIMESTAMP VALUE "%s")\nconfigure_file(value.h.in value.h)\n'}
    ).build()
    compiled()
    assert compiles(on_build(made, "--scenario", "reconfigure")) == (3, 3)
    assert set(compiled()) == {"emit.c"}


@both_tools
def test_steps_after_a_link_get_real_bytes(project, generator):
    code = (
        WASTEFUL + "add_library(part STATIC size.c)\n"
        "target_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})\n"
    )
    code += (
        "add_custom_target(inspect ALL COMMAND sh ${CMAKE_SOURCE_DIR}/inspect.sh)\n"
        "add_dependencies(inspect part)\n"
    )
    code += "add_custom_command(TARGET app POST_BUILD COMMAND app)\n"
    made = built(project(code, {"inspect.sh": "nm libpart.a | grep -q size\n"}), generator)
    done = made.buildguard("audit", "--build-dir", made.binary, ok=(1,))
    assert "needlessly runs 3 compiles" in done.stdout
    assert "starts again" not in done.stderr


@both_tools
def test_a_pending_edit_and_an_unbuilt_source_count_with_their_new_headers(
    project, compiler, generator
):
    env, compiled = compiler
    made = built(project(WASTEFUL), generator, env=env)
    compiled()
    code = (
        WASTEFUL
        + "add_library(more SHARED more.c)\nset_target_properties(more PROPERTIES VERSION 1)\n"
    )
    code += "target_include_directories(more PRIVATE ${CMAKE_BINARY_DIR})\n"
    made.write(
        {
            TOP: code,
            "more.c": '#include "config.h"\n',
            "other.c": '#include "config.h"\n' + FILES["other.c"],
        }
    )
    report = on_build(made, ok=(1,))
    assert (compiles(report, "noop"), compiles(report)) == ((0, 0), (4, 4))
    assert scenario(report, "noop")["steps"] == []
    assert compiled() == []


def test_pending_work_that_a_script_turns_out_to_need_is_built_after_all(project):
    code = CLEAN + "add_library(part part.c)\nadd_custom_target(check ALL DEPENDS checked)\n"
    code += "add_dependencies(check part)\n"
    code += (
        "add_custom_command(OUTPUT checked"
        " COMMAND sh ${CMAKE_SOURCE_DIR}/check.sh > checked DEPENDS check.sh)\n"
    )
    made = built(project(code, {"part.c": "int old;\n", "check.sh": "nm libpart.a | grep old\n"}))
    made.write({"part.c": "int new;\n", "check.sh": "nm libpart.a | grep new\n"})
    said = made.buildguard("audit", "--build-dir", made.binary, "--no-trace", ok=(0,)).stderr
    assert "starts again" in said


def test_a_generator_that_had_work_once_is_no_waste(project):
    script = "[ $1/config.h -nt fixed.h ] || cp fixed.h $1/config.h\n"
    code = (
        "execute_process(COMMAND sh once.sh ${CMAKE_BINARY_DIR}"
        " WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"
    )
    made = built(project(code, {"once.sh": script}))
    (made.source / "fixed.h").touch()
    report = on_build(made, "--scenario", "reconfigure")
    assert not blamed(report)
    assert "config.h got a new timestamp in one run" in report["drift"][0]


@both_tools
def test_an_edit_contract_is_checked(project, generator):
    contracts = "contracts:\n  - {edit: fixed.h, may_compile: [app], max_compiles: 2}\n"
    contracts += "  - {edit: other.c, may_link: [app]}\n"
    made = built(project(CLEAN, {".buildguard.yaml": contracts}), generator)
    [breach] = on_build(made, ok=(1,))["findings"]
    assert (breach["rule"], breach["line"]) == ("broken-contract", 3)


@both_tools
def test_the_compiles_of_an_external_project_count_and_are_spared(
    project, tmp_path, compiler, generator
):
    env, compiled = compiler
    code = CLEAN + "include(ExternalProject)\n"
    code += (
        "ExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part BUILD_ALWAYS ON"
        ' INSTALL_COMMAND "")\n'
    )
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(part C)\nadd_library(inner inner.c)\n"
    inner += (
        "add_custom_target(renew COMMAND touch made.h BYPRODUCTS made.h)\n"
        "add_dependencies(inner renew)\n"
    )
    inner += "target_include_directories(inner PRIVATE ${CMAKE_BINARY_DIR})\n"
    files = {"part/CMakeLists.txt": inner, "part/inner.c": '#include "made.h"\n'}
    made = built(project(code, files), generator, env=env)
    compiled()
    report = on_build(made, "--scenario", "noop", ok=(1,))
    assert (compiles(report, "noop"), compiled()) == ((1, 1), [])
    assert blamed(report, "noop") == [("always-runs", "part/CMakeLists.txt", 4)]


def test_a_linked_worktree_and_programs_outside_both_folders(project, tmp_path):
    project(HASH_IN_FLAGS).commit().git("worktree", "add", "-q", "../linked")
    linked = Project(tmp_path / "linked", tmp_path / "out")
    built(linked, NINJA, f"-DCMAKE_RUNTIME_OUTPUT_DIRECTORY={tmp_path}/bin")
    assert compiles(audit_leaves_alone(linked, tmp_path, "--scenario", "commit"), "commit") == (
        3,
        3,
    )


def test_what_a_configure_does_to_the_sources_and_the_repository_stays_on_the_overlay(
    project, tmp_path
):
    script = 'rm -rf notes; echo "/* more */" >> other.c; git tag -f mine; ln -sf fixed.h link.h\n'
    code = (
        CLEAN + "if(DEFINED ENV{RUDE})\n"
        "  execute_process(COMMAND sh rude.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"
    )
    made = built(
        project(code + "endif()\n", {"rude.sh": script, "notes/today.md": "mine"}).commit()
    )
    report = audit_leaves_alone(
        made, tmp_path, "--scenario", "reconfigure", ok=(1,), env={"RUDE": "1"}
    )
    assert blamed(report) == [("changed-bytes", TOP, FIRST_LINE + 2)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_changes_nothing_and_leaves_nothing(project, tmp_path, number):
    made = built(project(TIME + PAUSE))
    before = state_of(made.source), state_of(made.binary)
    with paused(made, tmp_path) as audit:
        audit.send_signal(number)
        audit.wait()
        wait_for(lambda: not os.listdir(tmp_path / "temporary"))
    assert (state_of(made.source), state_of(made.binary)) == before


def test_a_full_disk_is_an_error_and_changes_nothing(project):
    made = built(project(WASTEFUL))
    before = state_of(made.binary)
    command = (
        "sh",
        "-c",
        'ulimit -f 20; exec "$@"',
        "sh",
        *BUILDGUARD,
        "audit",
        "--build-dir",
        made.binary,
    )
    assert (
        "Traceback"
        not in call(*command, cwd=made.source, ok=(2,), env={"TMPDIR": made.source.parent}).stderr
    )
    assert state_of(made.binary) == before


def test_a_baseline_that_built_nothing_does_not_fail_on_what_it_could_not_see(project, tmp_path):
    made = built(project(HASH_IN_FLAGS).commit())
    saved = tmp_path / "saved.json"
    made.buildguard("audit", "--build-dir", made.binary, "--no-overlay", "--output", saved)
    report = on_build(made, "--baseline", saved, ok=(0,))
    assert compiles(report, "commit") == (3, 3)


@needs("gfortran")
@both_tools
def test_an_unchanged_fortran_module_rebuilds_no_user(project, generator):
    code = (
        "cmake_minimum_required(VERSION 3.16)\nproject(demo Fortran)\n"
        'file(WRITE ${CMAKE_BINARY_DIR}/sizes.f90 "module sizes\\ninteger :: n ='
        ' 8\\nend module\\n")\n'
        "add_executable(app main.f90 ${CMAKE_BINARY_DIR}/sizes.f90)\n"
    )
    made = built(
        project(code, {"main.f90": "program main\nuse sizes\nprint *, n\nend program\n"}), generator
    )
    assert (
        compiles(on_build(made, "--scenario", "reconfigure"))[0] == made.reconfigure().build() == 1
    )


@pytest.mark.skipif(os.getuid() != 0, reason="for any other user, every test here shows it")
@needs("setpriv")
def test_an_ordinary_user_gets_an_overlay_and_stays_that_user():
    as_user = (
        "setpriv",
        "--reuid=4242",
        "--regid=4242",
        "--clear-groups",
        "env",
        "HOME=/nonexistent",
    )
    # Our own interpreter may lie where only root can read.
    python = (
        "env",
        f"PYTHONPATH={REPOSITORY}:{sysconfig.get_path('purelib')}",
        "/usr/bin/python3",
        "-B",
    )
    if subprocess.run(
        [*as_user, "unshare", "-Urm", *python, "-c", "import buildguard.cli"], check=False
    ).returncode:
        pytest.skip("an ordinary user cannot run this clone in a namespace")
    folder = Path(tempfile.mkdtemp())
    try:
        code = (
            WASTEFUL + "execute_process(COMMAND id -u OUTPUT_VARIABLE who"
            " OUTPUT_STRIP_TRAILING_WHITESPACE)\n"
        )
        made = Project(folder / "src", folder / "out").write(
            {**FILES, TOP: code + "add_definitions(-DWHO=${who})\n"}
        )
        call("chown", "-R", "4242:4242", folder, cwd=folder)
        for command in (
            ["cmake", "-S", made.source, "-B", made.binary, "-G", MAKE],
            ["cmake", "--build", made.binary],
        ):
            call(*as_user, *command, cwd=folder)
        before = state_of(folder)
        said = call(
            *as_user,
            *python,
            "-m",
            "buildguard",
            "audit",
            "--build-dir",
            "out",
            cwd=folder,
            ok=(1,),
        ).stdout
        assert state_of(folder) == before
    finally:
        shutil.rmtree(folder)
    assert "private overlay" in said
    assert "needlessly runs 2 compiles" in said
    assert "A one-time change" not in said


@both_tools
def test_what_an_external_project_installs_outside_is_left_alone(project, tmp_path, generator):
    code = (
        CLEAN
        + REVISION
        + "include(ExternalProject)\nExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part\n"
    )
    code += (
        f"  CMAKE_ARGS -DCMAKE_C_FLAGS=-DR=${{revision}}"
        f" -DCMAKE_INSTALL_PREFIX={tmp_path}/prefix)\n"
    )
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(part C)\nadd_library(inner inner.c)\n"
    files = {
        "part/CMakeLists.txt": inner + "install(TARGETS inner DESTINATION lib)\n",
        "part/inner.c": "int inner;\n",
    }
    made = built(project(code, files).commit(), generator)
    assert compiles(audit_leaves_alone(made, tmp_path, "--scenario", "commit"), "commit") == (1, 1)


def test_a_program_that_gets_past_the_overlay_is_one_that_a_real_build_would_make(
    project, tmp_path
):
    code = CLEAN + "add_library(part part.c)\ntarget_link_libraries(app part)\n"
    code += (
        f"add_custom_command(TARGET app POST_BUILD"
        f" COMMAND ${{CMAKE_COMMAND}} -E copy app {tmp_path}/deployed)\n"
    )
    files = {
        "other.c": "extern int part;\nint other(void) { return part; }\n",
        "part.c": "int part = 0;\n",
    }
    made = built(project(code, files))
    on_build(made.write({"part.c": "int part = 1;\n"}), "--scenario", "noop")
    assert call(tmp_path / "deployed", cwd=tmp_path).stdout == "9\n"


@pytest.mark.parametrize("folder", ["../sdk", ".."])
def test_no_made_up_commit_gets_into_a_header_outside(project, tmp_path, folder):
    code = REVISION + f'set(SIZE "8 // ${{revision}}")\nset(there ${{CMAKE_SOURCE_DIR}}/{folder})\n'
    made = built(
        project(
            code + "configure_file(config.h.in ${there}/config.h)\ninclude_directories(${there})\n"
        ).commit()
    )
    report = audit_leaves_alone(made, tmp_path, "--scenario", "commit")
    is_refused = any("past the overlay" in line for line in report["skipped"])
    assert (is_refused, len(report["scenarios"])) == ((True, 0) if folder == ".." else (False, 1))


def test_a_pending_edit_hides_no_waste_of_a_commit(project):
    code = REVISION + "configure_file(config.h.in config.h)\n"
    files = {"config.h.in": '// @revision@\n#include "../src/fixed.h"\n'}
    made = built(project(code, files).commit()).write({"fixed.h": "#define SIZE 9\n"})
    assert compiles(on_build(made, "--scenario", "commit"), "commit") == (2, 2)


@both_tools
def test_pending_work_behind_a_generator_counts_with_its_new_headers(project, generator):
    code = 'file(WRITE ${CMAKE_BINARY_DIR}/more.h "")\ntarget_sources(app PRIVATE config.h)\n'
    code += (
        "add_custom_command(OUTPUT config.h"
        " COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h config.h DEPENDS fixed.h)\n"
    )
    made = built(project(code), generator).write({"fixed.h": '#include "more.h"\n#define SIZE 8\n'})
    assert compiles(on_build(made, "--scenario", "reconfigure")) == (2, 2)


@both_tools
def test_a_program_that_only_a_script_names_follows_a_real_change(project, generator):
    code = (
        TOOL.partition("add_custom_command")[0]
        + "target_include_directories(emit PRIVATE ${CMAKE_BINARY_DIR})\n"
    )
    code += 'string(TIMESTAMP VALUE "%s")\nconfigure_file(value.h.in value.h)\n'
    code += "add_custom_target(header COMMAND sh ${CMAKE_SOURCE_DIR}/run.sh BYPRODUCTS config.h)\n"
    code += "add_dependencies(header emit)\nadd_dependencies(app header)\n"
    files = {**TOOL_FILES, "run.sh": "./emit > new.h; cmp -s new.h config.h || cp new.h config.h\n"}
    assert compiles(
        on_build(built(project(code, files), generator), "--scenario", "reconfigure")
    ) == (3, 3)


def test_a_source_from_the_future_is_named_as_such(project):
    made = project(CLEAN)
    os.utime(made.source / "other.c", (2**32, 2**32))
    said = (
        built(made)
        .buildguard("audit", "--build-dir", made.binary, "--scenario", "noop", ok=(1,))
        .stdout
    )
    assert "timestamp lies in the future" in said


def test_an_edit_in_an_external_project_is_no_waste(project):
    code = CLEAN + "include(ExternalProject)\n"
    code += "ExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part BUILD_ALWAYS ON\n"
    code += "  CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${CMAKE_BINARY_DIR})\nadd_dependencies(app part)\n"
    code += "target_link_libraries(app ${CMAKE_BINARY_DIR}/lib/libinner.a)\n"
    inner = "cmake_minimum_required(VERSION 3.16)\nproject(part C)\nadd_library(inner inner.c)\n"
    files = {
        "part/CMakeLists.txt": inner + "install(TARGETS inner DESTINATION lib)\n",
        "part/inner.c": "int inner;\n",
    }
    report = on_build(built(project(code, files), MAKE), "--edit", "part/inner.c", ok=(0,))
    assert {step["target"] for step in scenario(report, "edit")["steps"]} == {
        "part",
        "inner",
        "app",
    }
