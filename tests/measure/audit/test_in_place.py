"""`audit --build-dir` without an overlay.

CMake runs as the user would run it, and only timestamps go back.
"""

import os
import signal
import subprocess

import pytest
from audits import PAUSE, TIME, both_tools, built, compiles, on_build, paused, wait_for
from support import CLEAN, WASTEFUL, state_of

IN_PLACE = "--no-overlay"


def test_where_no_namespace_can_be_had_the_report_says_what_was_not_run(project, tmp_path):
    refusal = tmp_path / "bin/unshare"
    refusal.parent.mkdir()
    refusal.write_text("#!/bin/sh\necho 'unshare failed: Operation not permitted' >&2\nexit 1\n")
    refusal.chmod(0o755)
    made = built(project(WASTEFUL, {".buildguard.yaml": "contracts:\n  - {edit: other.c}\n"}))
    report = on_build(made, ok=(1,), env={"PATH": f"{refusal.parent}:{os.environ['PATH']}"})
    assert [each["name"] for each in report["scenarios"]] == ["reconfigure"]
    because = "since without an overlay no build can run (this system allows no user namespaces)"
    assert report["skipped"] == [
        f"noop, commit and edit, {because}",
        f"1 contract by edit, {because}",
        "missed rebuilds, and who really wrote each file, since no build can run",
    ]


def test_a_request_with_nothing_to_run_is_refused(project):
    made = built(project(CLEAN))
    said = made.buildguard(
        "audit", "--build-dir", made.binary, IN_PLACE, "--scenario", "noop", ok=(2,)
    ).stderr
    assert "cannot run noop, since without an overlay" in said
    assert "goes with --build-dir" in made.buildguard("audit", IN_PLACE, ok=(2,)).stderr


@both_tools
def test_new_bytes_stay_and_are_listed(project, generator):
    made = built(project(TIME + "file(WRITE ${CMAKE_SOURCE_DIR}/stamp.txt ${SIZE})\n"), generator)
    assert on_build(made, IN_PLACE, ok=(1,))["changed"] == ["<build>/config.h", "stamp.txt"]
    assert (made.build(), made.output()) == (2, made.read("stamp.txt"))


GENERATORS = {
    "in the build folder": ("${CMAKE_BINARY_DIR}", {}, 0),
    "ignored by git": ("${CMAKE_SOURCE_DIR}", {".gitignore": "config.h\n"}, 0),
    "among the user's own files, which a checker would name too": ("${CMAKE_SOURCE_DIR}", {}, 2),
}


@pytest.mark.parametrize("case", GENERATORS)
def test_the_file_of_a_script_gets_its_time_back_only_if_it_is_plainly_generated(project, case):
    folder, files, later_compiles = GENERATORS[case]
    code = f"execute_process(COMMAND sh ${{CMAKE_SOURCE_DIR}}/make.sh WORKING_DIRECTORY {folder})\n"
    made = built(project(code, {"make.sh": "echo '#define SIZE 8' > config.h\n", **files}).commit())
    report = on_build(made, IN_PLACE, ok=(1,))
    assert compiles(report) == (2, 2)
    assert report["changed"] == (["config.h"] if later_compiles else [])
    assert made.build() == later_compiles


def test_a_generated_header_that_the_user_touches_afterwards_keeps_that_time(project, tmp_path):
    made = built(project(CLEAN + PAUSE))
    with paused(made, tmp_path, IN_PLACE) as audit:
        (made.binary / "config.h").touch()
        assert audit.finish()["changed"] == ["<build>/config.h"]
    assert made.build() == 2


def test_an_interrupt_puts_the_timestamps_back(project, tmp_path):
    # CMake buffers its trace, so enough has to follow the write for that to be on record.
    made = built(project(WASTEFUL + "foreach(n RANGE 500)\n  set(x ${n})\nendforeach()\n" + PAUSE))
    header = state_of(made.binary)["config.h"]
    with paused(made, tmp_path, IN_PLACE) as audit:
        audit.send_signal(signal.SIGTERM)
        audit.wait()
    assert state_of(made.binary)["config.h"] == header


def test_after_a_kill_cmake_finishes_its_work(project, tmp_path):
    code = (
        CLEAN + PAUSE + 'message(STATUS "more")\n'
        "if(DEFINED ENV{PAUSE})\n"
        '  file(GENERATE OUTPUT done CONTENT "")\n'
    )
    made = built(project(code + "endif()\n"))
    with paused(made, tmp_path, IN_PLACE) as audit:
        assert (
            "another audit"
            in made.buildguard("audit", "--build-dir", made.binary, IN_PLACE, ok=(2,)).stderr
        )
        audit.kill()
        audit.wait()
    wait_for((made.binary / "done").exists)


@both_tools
def test_a_folder_with_a_running_build_is_refused(project, tmp_path, generator):
    hold = f"touch {tmp_path}/building; while [ -e {tmp_path}/hold ]; do sleep 0.05; done\n"
    code = CLEAN + "add_custom_target(slow ALL COMMAND sh ${CMAKE_SOURCE_DIR}/hold.sh)\n"
    made = built(project(code, {"hold.sh": hold}), generator)
    (tmp_path / "building").unlink()
    (tmp_path / "hold").touch()
    with subprocess.Popen(["cmake", "--build", made.binary], stdout=subprocess.DEVNULL):
        try:
            wait_for((tmp_path / "building").exists)
            said = made.buildguard("audit", "--build-dir", made.binary, IN_PLACE, ok=(2,)).stderr
        finally:
            (tmp_path / "hold").unlink()
    assert "a build is running here" in said
