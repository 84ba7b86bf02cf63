"""`audit --build-dir` gives the full audit's answer, and costs its user nothing."""

import os
import signal
import subprocess

import pytest
from audits import blamed, both_tools, compiles, scenario, wait_for
from support import BUILDGUARD, CLEAN, FIRST_LINE, MULTI, NINJA, WASTEFUL, call, state_of

TIME = 'string(TIMESTAMP SIZE "%s")\nconfigure_file(config.h.in config.h)\n'
CASES = {
    "same bytes": (WASTEFUL, "same-bytes", 0, 2),
    "time in a header": (TIME, "changed-bytes", 0, 2),
    "time in the source tree": (TIME.replace("config.h)", "${CMAKE_SOURCE_DIR}/config.h)"), "changed-bytes", 0, 2),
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
        "file(REMOVE_RECURSE ${CMAKE_BINARY_DIR}/made)\nfile(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/made)\n"
        "add_custom_command(OUTPUT made/config.h COMMAND cp ${CMAKE_SOURCE_DIR}/fixed.h made/config.h)\n"
        "target_sources(app PRIVATE made/config.h)\ninclude_directories(${CMAKE_BINARY_DIR}/made)\n",
        "missing-output",
        0,
        2,
    ),
}


def built(made, generator=NINJA, env=None):
    made.configure(generator, env=env).build(env)
    return made


def in_place(made, **options):
    return made.report("audit", "--build-dir", made.binary, **options)


@both_tools
@pytest.mark.parametrize("case", CASES)
def test_the_answer_is_worked_out_and_everything_is_put_back(project, tmp_path, generator, case):
    code, kind, offset, count = CASES[case]
    made = built(project(code), generator)
    before = state_of(tmp_path)
    report = in_place(made, ok=(1,))
    assert state_of(tmp_path) == before
    assert (compiles(report), blamed(report)) == ((count, count), [(kind, "CMakeLists.txt", FIRST_LINE + offset)])
    assert scenario(report)["basis"] == "worked out"
    assert (scenario(report)["causes"][0]["seconds"] is None) == (generator != NINJA)
    assert made.build() == 0


@both_tools
def test_a_changed_environment_is_drift(project, generator):
    code = CLEAN + "target_compile_options(app PRIVATE $ENV{EXTRA_FLAG})\n"
    made = built(project(code), generator, {"EXTRA_FLAG": "-DFROM_SHELL"})
    report = in_place(made, ok=(0,))
    assert not blamed(report)
    assert "-DFROM_SHELL" in report["drift"][0]
    assert made.build() == 0


@both_tools
def test_pending_work_stays_pending(project, generator):
    made = built(project(CLEAN), generator)
    made.write({"fixed.h": "#define SIZE 9\n"})
    in_place(made)
    assert (made.build(), made.output()) == (2, "9")


def test_a_failing_configure_is_undone(project, tmp_path):
    made = built(project(TIME + "if(DEFINED ENV{FAIL})\n  message(FATAL_ERROR broken)\nendif()\n"))
    before = state_of(made.binary)
    done = made.buildguard("audit", "--build-dir", made.binary, ok=(2,), env={"FAIL": "1", "TMPDIR": tmp_path})
    assert "broken" in done.stderr
    assert state_of(made.binary) == before


PAUSE = """\
if(DEFINED ENV{PAUSE})
  execute_process(COMMAND sh -c "touch $PAUSE.reached; while [ ! -e $PAUSE.go ]; do sleep 0.05; done")
endif()
"""


def paused(made, tmp_path):
    command = [*BUILDGUARD, "audit", "--build-dir", str(made.binary)]
    env = os.environ | {"PAUSE": str(tmp_path / "pause")}
    audit = subprocess.Popen(command, cwd=made.source, env=env, stdout=subprocess.PIPE, text=True)
    wait_for((tmp_path / "pause.reached").exists)
    return audit


@both_tools
def test_ctrl_c_puts_everything_back(project, tmp_path, generator):
    made = built(project(TIME + PAUSE), generator)
    before = state_of(made.binary)
    with paused(made, tmp_path) as audit:
        audit.send_signal(signal.SIGINT)
    assert state_of(made.binary) == before


def killed(made, tmp_path):
    with paused(made, tmp_path) as audit:
        audit.kill()
    assert "another audit is at work" in made.buildguard("audit", "--build-dir", made.binary, ok=(2,)).stderr
    (tmp_path / "pause.go").touch()
    call("flock", made.binary, "true", cwd=tmp_path)


def test_the_next_start_undoes_a_killed_audit(project, tmp_path):
    made = built(project(TIME + PAUSE))
    before = state_of(made.binary)
    killed(made, tmp_path)
    assert "was killed" in made.buildguard("audit", "--build-dir", made.binary, ok=(1,)).stderr
    assert state_of(made.binary) == before


def test_nothing_is_put_back_over_a_later_build(project, tmp_path):
    made = built(project(TIME + PAUSE))
    killed(made, tmp_path)
    assert made.build() == 2
    assert "was not undone" in made.buildguard("audit", "--build-dir", made.binary, ok=(1,)).stderr
    assert made.output() in (made.binary / "config.h").read_text()


def test_edits_that_the_user_makes_meanwhile_survive(project, tmp_path):
    made = built(project(WASTEFUL + PAUSE))
    with paused(made, tmp_path) as audit:
        made.write({"other.c": "int other(void) { return 100; }\n", "new.c": "int fresh;\n"})
        (tmp_path / "pause.go").touch()
        assert "other.c changed during the audit" in audit.communicate()[0]
    assert (made.build(), made.output(), made.read("new.c")) == (1, "108", "int fresh;\n")


def test_a_build_in_the_source_folder(project):
    made = project(TIME)
    made.binary = made.source
    before = state_of(built(made).source)
    assert compiles(in_place(made, ok=(1,))) == (2, 2)
    assert state_of(made.source) == before


def test_a_folder_that_was_never_built_is_refused(project):
    made = project(WASTEFUL).configure()
    assert "nothing is built yet" in made.buildguard("audit", "--build-dir", made.binary, ok=(2,)).stderr


def test_of_several_configurations_the_built_one_is_used(project):
    made = project(WASTEFUL).configure(MULTI)
    call("cmake", "--build", made.binary, "--config", "Release", cwd=made.source)
    assert compiles(in_place(made, ok=(1,))) == (2, 2)
    assert made.report("why", made.binary)["pending"] == []


def test_nothing_is_written_through_a_link_that_the_re_run_makes(project):
    made = built(project(CLEAN))
    link = "file(CREATE_LINK ${CMAKE_SOURCE_DIR}/fixed.h ${CMAKE_BINARY_DIR}/config.h SYMBOLIC)\n"
    made.write({"CMakeLists.txt": link, "fixed.h": "#define SIZE 9\n"})
    before = state_of(made.source.parent)
    in_place(made)
    assert state_of(made.source.parent) == before
    assert not (made.binary / "config.h").is_symlink()


def test_files_that_the_user_writes_while_a_program_runs_survive(project, tmp_path):
    script = 'for name in notes.md local.mk "$OUT/results.csv"; do echo more >> "$name"; done\n'
    code = TIME + 'if(DEFINED ENV{USER_AT_WORK})\n  execute_process(COMMAND python3 -c "import os; os.system(os.getenv('
    code += "'USER_AT_WORK'))\")\nendif()\n"
    made = built(project(code, {"notes.md": "", "local.mk": "", ".gitignore": "local.mk\n"}).commit())
    in_place(made, env={"USER_AT_WORK": f"cd {made.source}; {script}", "OUT": made.binary})
    assert {
        path.read_text() for path in (made.source / "notes.md", made.source / "local.mk", made.binary / "results.csv")
    } == {"more\nmore\n"}
    assert made.build() == 0


def test_a_hidden_generator_in_the_source_tree_is_undone(project):
    code = "execute_process(COMMAND sh ${CMAKE_SOURCE_DIR}/stamp.sh WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"
    made = built(project(code, {"stamp.sh": 'echo "#define SIZE $(date +%s)" > config.h\n'}))
    before = state_of(made.source)
    assert compiles(in_place(made, ok=(1,))) == (2, 2)
    assert state_of(made.source) == before


def test_the_report_can_be_redirected_into_the_build_folder(project):
    made = built(project(WASTEFUL))
    log = made.binary / "logs/audit.txt"
    log.parent.mkdir()
    with log.open("w") as file:
        subprocess.run([*BUILDGUARD, "audit", "--build-dir", made.binary], stdout=file, stderr=file, check=False)
    assert "needlessly runs 2 compiles" in log.read_text()


def test_folders_that_cmake_knows_by_a_link(project, tmp_path):
    made = project(TIME, name="real/src")
    (tmp_path / "link").symlink_to("real")
    made.source, made.binary = tmp_path / "link/src", tmp_path / "link/out"
    before = state_of(built(made).source.parent)
    assert blamed(in_place(made, ok=(1,))) == [("changed-bytes", "CMakeLists.txt", FIRST_LINE)]
    assert state_of(made.source.parent) == before


def test_a_patch_that_has_to_stay_keeps_its_stamp(project):
    made = built(project(CLEAN))
    patch = 'if(NOT EXISTS ${CMAKE_BINARY_DIR}/patched)\n  execute_process(COMMAND sed -i "s/return 0/return 0+1/" '
    patch += "${CMAKE_SOURCE_DIR}/other.c)\n  file(TOUCH ${CMAKE_BINARY_DIR}/patched)\nendif()\n"
    in_place(made.write({"CMakeLists.txt": CLEAN + patch}))
    made.build()
    assert made.output() == "9"


@both_tools
def test_an_unknown_target_is_refused_and_an_external_build_is_named(project, generator):
    code = (
        CLEAN
        + 'include(ExternalProject)\nExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part INSTALL_COMMAND "")\n'
    )
    made = built(
        project(code, {"part/CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(part NONE)\n"}), generator
    )
    assert "no target `ap`" in made.buildguard("audit", "--build-dir", made.binary, "--target", "ap", ok=(2,)).stderr
    for report in (in_place(made), made.report("why", made.binary)):
        assert any("inside external projects" in line for line in report["skipped"])


def test_with_no_room_to_save_nothing_is_run(project):
    made = built(project(WASTEFUL))
    before = state_of(made.binary)
    command = ("sh", "-c", 'ulimit -f 20; exec "$@"', "sh", *BUILDGUARD, "audit", "--build-dir", made.binary)
    assert "nothing was changed" in call(*command, cwd=made.source, ok=(2,)).stderr
    assert state_of(made.binary) == before
