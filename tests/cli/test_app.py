"""`buildguard` with no command, and on a system that is not POSIX."""

import sys

import pytest
from support import BUILDGUARD, CLEAN, call

# Takes away what Windows lacks. pathlib goes by os.name too, so only our check is told.
ELSEWHERE = """
import os, signal, sys, types
sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource termios".split()))
for name in "fork getuid killpg mkfifo setsid O_PATH O_NOFOLLOW POSIX_SPAWN_OPEN".split():
    delattr(os, name)
for name in "SIGHUP SIGKILL SIG_BLOCK pthread_sigmask".split():
    delattr(signal, name)
from buildguard.cli import main, systems
systems.os = types.SimpleNamespace(name="nt")
main()
"""


def advice_in(folder):
    return call(*BUILDGUARD, cwd=folder, ok=(2,)).stderr.splitlines()


def elsewhere(made, *arguments, ok):
    return call(sys.executable, "-c", ELSEWHERE, *arguments, cwd=made.source, ok=ok)


def test_outside_a_project_there_is_only_the_help(tmp_path):
    assert advice_in(tmp_path)[0].startswith("Usage: buildguard")


def test_the_advice_follows_the_state_of_the_build(project):
    made = project(CLEAN, {"lib/CMakeLists.txt": ""})
    assert advice_in(made.source)[1] == "  buildguard audit"
    made.binary = made.source / "build" / "my debug"
    made.configure()
    assert advice_in(made.source)[1] == "  buildguard audit --like 'build/my debug'"
    made.build()
    assert advice_in(made.source / "lib")[1] == "  buildguard audit --build-dir '../build/my debug'"
    assert advice_in(made.binary)[1] == "  buildguard audit --build-dir ."
    neighbour = project(CLEAN, name="src/build/neighbour").commit()
    assert advice_in(neighbour.source)[1] == "  buildguard audit"


def test_the_shell_still_completes_commands_in_a_project(project):
    asked = {"_BUILDGUARD_COMPLETE": "complete_bash", "COMP_WORDS": "b au", "COMP_CWORD": 1}
    assert project().buildguard(env=asked).stdout.split() == ["audit"]


@pytest.mark.parametrize("command", ["audit", "why .", "watch .", "impact .", "fix --verify"])
def test_a_command_that_needs_posix_says_so_in_one_line(project, command):
    [line] = elsewhere(project(), *command.split(), ok=(2,)).stderr.splitlines()
    assert f"`{command.removesuffix(' .')}` needs a POSIX system" in line


def test_lint_and_fix_need_no_posix(project):
    made = project('file(WRITE ${CMAKE_BINARY_DIR}/config.h "")\n')
    assert "buildguard lint" in elsewhere(made, ok=(2,)).stderr.splitlines()[1]
    assert "unconditional-write" in elsewhere(made, "lint", ok=(1,)).stdout
    elsewhere(made, "fix", ok=(0,))
    assert "COPYONLY" in made.read("CMakeLists.txt")


def test_the_advice_finds_a_project_below_the_top_of_its_repository(project, tmp_path):
    project(CLEAN, name="build/cmake").configure()
    call("git", "init", cwd=tmp_path)
    assert advice_in(tmp_path)[1] == "  buildguard audit --like out build/cmake"
