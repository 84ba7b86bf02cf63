"""The audit leaves the user's files, repository and machine as they were, whatever happens."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from audits import REVISION, blamed, compiles, wait_for
from support import BUILDGUARD, CLEAN, FIRST_LINE, WASTEFUL, Project, call, state_of

HASH_IN_FLAGS = CLEAN + REVISION + 'add_compile_definitions(REVISION="${revision}")\n'
COMMIT = ("audit", "--scenario", "commit")
RECONFIGURE = ("audit", "--scenario", "reconfigure")
IN_SOURCE = 'file(WRITE ${CMAKE_SOURCE_DIR}/config.h "#define SIZE 8\\n")\n'


def audit_leaves_alone(made, folder, *arguments, **options):
    before = state_of(folder)
    report = made.report(*arguments, **options)
    assert state_of(folder) == before
    return report


def test_a_linked_worktree_with_staged_work(project, tmp_path):
    project(HASH_IN_FLAGS).commit().git("worktree", "add", "-q", "../linked")
    linked = Project(tmp_path / "linked", tmp_path / "out").write({"staged.txt": "x"})
    linked.git("add", "staged.txt")
    assert compiles(audit_leaves_alone(linked, tmp_path, *COMMIT), "commit") == (3, 3)


def test_submodules_as_the_project_and_as_a_part_of_it(project, tmp_path):
    project(HASH_IN_FLAGS, name="library").commit()
    top = "cmake_minimum_required(VERSION 3.16)\nproject(outer C)\nadd_subdirectory(part)\n"
    top += "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/part)\n"
    top += "execute_process(COMMAND git -c user.name=a -c user.email=a@b commit --allow-empty -m x "
    top += "WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/part)\n"
    outer = Project(tmp_path / "outer", tmp_path / "out").write({"CMakeLists.txt": top}).commit()
    outer.git("submodule", "add", "-q", "../library", "part")
    outer.commit()
    assert compiles(audit_leaves_alone(outer, tmp_path, *COMMIT), "commit") == (3, 3)
    assert compiles(audit_leaves_alone(outer, tmp_path, *COMMIT, "part"), "commit") == (3, 3)


def test_variables_of_a_hook_and_a_repository_that_signs_and_has_hooks(project, tmp_path):
    made = project(HASH_IN_FLAGS).commit()
    made.git("config", "commit.gpgsign", "true")
    made.git("config", "user.useConfigOnly", "true")
    for name in ("pre-commit", "reference-transaction"):
        made.write({f".git/hooks/{name}": f"#!/bin/sh\ntouch {tmp_path}/hook-ran\nexit 1\n"})
        (made.source / ".git/hooks" / name).chmod(0o755)
    env = {
        "GIT_DIR": made.source / ".git",
        "GIT_INDEX_FILE": made.source / ".git/index",
        "HOME": tmp_path,
    }
    assert compiles(audit_leaves_alone(made, tmp_path, *COMMIT, env=env), "commit") == (3, 3)


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_project_that_reaches_a_sibling_folder(project, tmp_path, in_repository):
    made = project("include(../common/Emit.cmake)\n", name="all/project")
    whole = Project(tmp_path / "all", tmp_path / "out").write({"common/Emit.cmake": IN_SOURCE})
    if in_repository:
        whole.commit()
    report = audit_leaves_alone(made, tmp_path, *RECONFIGURE)
    assert blamed(report) == [("same-bytes", "../common/Emit.cmake", 1)]


@pytest.mark.parametrize(
    ("prepare", "reason"), [("true", "in no git repository"), ("git init -q", "no commit yet")]
)
def test_commit_is_skipped_with_a_reason(project, prepare, reason):
    made = project(HASH_IN_FLAGS)
    call("sh", "-c", prepare, cwd=made.source)
    assert any(reason in line for line in made.report(*COMMIT)["skipped"])


def test_links_lead_nowhere_back(project, tmp_path):
    code = "".join(
        f'file(WRITE ${{CMAKE_SOURCE_DIR}}/{link}/{link}.txt "")\n'
        for link in ("absolute", "up", "outside")
    )
    made = project(WASTEFUL + code, {"real/keep.txt": ""})
    (tmp_path / "elsewhere").mkdir()
    links = {
        "absolute": made.source / "real",
        "up": "..",
        "outside": tmp_path / "elsewhere",
        "loop": "loop",
    }
    for name, target in links.items():
        (made.source / name).symlink_to(target)
    os.mkfifo(made.source / "pipe")
    assert compiles(made.report(*RECONFIGURE)) == (2, 2)
    assert [
        path.name
        for path in (*tmp_path.glob("*/*.txt"), *tmp_path.glob("*.txt"))
        if path.stem in links
    ] == []
    assert os.listdir(made.source / "real") == ["keep.txt"]


def test_build_folders_are_left_out_and_read_only_files_from_the_future_do_no_harm(project):
    made = project(
        CLEAN + 'if(EXISTS ${CMAKE_SOURCE_DIR}/out)\n  message(FATAL_ERROR "copied")\nendif()\n'
    )
    made.write({"out/CMakeCache.txt": ""})
    for path in made.source.iterdir():
        os.utime(path, (time.time() + 9999,) * 2)
        path.chmod(path.stat().st_mode & ~0o222)
    made.report("audit", "--scenario", "noop", ok=(0,))
    (made.source / "out").chmod(0o755)


@pytest.mark.parametrize("name", ["with space", "naïve-目录", "a+b@c"])
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_unusual_paths_and_a_plain_locale(project, name, generator):
    made = project(IN_SOURCE, name=name)
    report = made.report(*RECONFIGURE, "-G", generator, env={"LC_ALL": "C", "LANGUAGE": "de"})
    assert (compiles(report), blamed(report)) == (
        (2, 2),
        [("same-bytes", "CMakeLists.txt", FIRST_LINE)],
    )


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {"CMakeLists.txt": 'message(FATAL_ERROR "needs libfoo")\n'},
            "does not configure.*needs libfoo",
        ),
        ({"other.c": "#error not today\n"}, "does not build.*not today"),
    ],
)
def test_a_failure_shows_the_end_of_the_log_and_keeps_the_rest(project, tmp_path, files, said):
    done = project(CLEAN, files).buildguard("audit", ok=(2,), env={"TMPDIR": tmp_path})
    assert re.search(said, done.stderr, re.S)
    assert not done.stdout
    [log] = tmp_path.glob("buildguard-*")
    assert f"The full log is in {log}" in done.stderr
    assert said.partition("*")[2] in log.read_text()


def hanging(project, tmp_path):
    script = (
        f"trap '' TERM INT\n"
        f"echo $$ > {tmp_path}/pid.new\n"
        f"mv {tmp_path}/pid.new {tmp_path}/pid\n"
        f"exec sleep 600\n"
    )
    (tmp_path / "scratch").mkdir()
    return project(
        CLEAN + "add_custom_target(hang ALL COMMAND sh ${CMAKE_SOURCE_DIR}/hang.sh)\n",
        {"hang.sh": script},
    )


def is_gone(pid_file):
    listed = call(
        "sh", "-c", f"cat /proc/{pid_file.read_text().strip()}/stat", cwd="/", ok=(0, 1)
    ).stdout
    return not listed or " Z " in listed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_file(project, tmp_path, number):
    made = hanging(project, tmp_path)
    env = os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    with subprocess.Popen(
        [*BUILDGUARD, "audit"], cwd=made.source, env=env, stderr=subprocess.PIPE
    ) as audit:
        wait_for(lambda: (tmp_path / "pid").exists() or audit.poll() is not None)
        assert audit.poll() is None, audit.stderr.read()
        audit.send_signal(number)
        assert b"Traceback" not in audit.communicate()[1]
    assert audit.returncode == 128 + number
    assert not os.listdir(tmp_path / "scratch")
    wait_for(lambda: is_gone(tmp_path / "pid"))


def test_a_time_limit_stops_a_hanging_build(project, tmp_path):
    done = hanging(project, tmp_path).buildguard(
        "audit", "--timeout", "5", ok=(2,), env={"TMPDIR": tmp_path / "scratch"}
    )
    assert "within the time limit" in done.stderr
    wait_for(lambda: not (tmp_path / "pid").exists() or is_gone(tmp_path / "pid"))


def test_a_work_folder_takes_one_audit_at_a_time(project, tmp_path):
    made = hanging(project, tmp_path)
    arguments = ("audit", "--work-dir", str(tmp_path / "scratch"))
    with subprocess.Popen(
        [*BUILDGUARD, *arguments], cwd=made.source, stderr=subprocess.DEVNULL
    ) as first:
        try:
            wait_for((tmp_path / "pid").exists)
            assert "another audit is at work" in made.buildguard(*arguments, ok=(2,)).stderr
        finally:
            first.terminate()


def path_without(tmp_path, *missing):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("cmake", "ninja", "make", "git", "cc", "as", "ld", "ar", "ranlib", "sh", "uname"):
        if name not in missing:
            (folder / name).symlink_to(Path(shutil.which(name)).resolve())
    return {"PATH": folder, "CC": None}


@pytest.mark.parametrize(
    ("missing", "arguments", "said"),
    [
        ("cmake", [], "cmake is not installed"),
        ("ninja", ["-G", "Ninja"], "Ninja"),
        ("cc", ["-DCMAKE_C_COMPILER=cc"], "cc"),
    ],
)
def test_a_missing_program_is_named(project, tmp_path, missing, arguments, said):
    env = path_without(tmp_path, missing) | {"TMPDIR": tmp_path}
    assert said in project(CLEAN).buildguard("audit", *arguments, ok=(2,), env=env).stderr


def test_without_ninja_and_git_the_audit_uses_make(project, tmp_path):
    made = project(WASTEFUL).commit()
    text = made.buildguard(
        *RECONFIGURE, "--scenario", "commit", ok=(1,), env=path_without(tmp_path, "ninja", "git")
    ).stdout
    assert "with Unix Makefiles" in text
    assert "commit: git is not installed" in text


def test_a_full_disk_is_an_error_and_leaves_nothing(project, tmp_path):
    made = project(CLEAN, {"large.bin": b"x" * 300_000})
    (tmp_path / "scratch").mkdir()
    limited = 'ulimit -f 100; exec "$@"'
    done = call(
        "sh",
        "-c",
        limited,
        "sh",
        *BUILDGUARD,
        "audit",
        cwd=made.source,
        ok=(2,),
        env={"TMPDIR": tmp_path / "scratch"},
    )
    assert re.search(r"large\.bin.*: File too large", done.stderr)
    assert not os.listdir(tmp_path / "scratch")


def test_a_closed_pipe_keeps_the_exit_status(project):
    made = project(WASTEFUL)
    with subprocess.Popen(
        [*BUILDGUARD, *RECONFIGURE], cwd=made.source, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as audit:
        audit.stdout.close()
        audit.stderr.close()
    assert audit.returncode == 1


def test_a_failure_that_the_copy_may_have_caused_says_so(project, tmp_path):
    (tmp_path / "beside").mkdir()
    code = (
        "get_filename_component(up ${CMAKE_SOURCE_DIR} DIRECTORY)\n"
        "add_subdirectory(${up}/beside beside)\n"
    )
    said = project(code).buildguard("audit", ok=(2,), env={"TMPDIR": tmp_path}).stderr
    assert f"the scratch copy lacks {tmp_path}/beside" in said


def test_a_commit_in_the_outer_project_refutes_nothing_in_a_submodule(project, tmp_path):
    project(
        HASH_IN_FLAGS.replace("CMAKE_SOURCE_DIR", "CMAKE_CURRENT_SOURCE_DIR"), name="library"
    ).commit()
    top = "cmake_minimum_required(VERSION 3.16)\nproject(outer C)\nadd_subdirectory(part)\n"
    top += "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/part)\n"
    outer = Project(tmp_path / "outer", tmp_path / "out").write({"CMakeLists.txt": top}).commit()
    outer.git("submodule", "add", "-q", "../library", "part")
    findings = outer.commit().report(*COMMIT)["findings"]
    assert [each["measured"] for each in findings if each["category"] == "waste"] == ["untested"]
