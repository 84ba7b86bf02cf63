"""Shared by the tests of the audit."""

import shutil
import time

import pytest
from support import MAKE, NINJA

from buildguard.measure.environment import cmake_version

both_tools = pytest.mark.parametrize("generator", [NINJA, MAKE])
REVISION = (
    "execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}\n"
    "                OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE)\n"
)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def needs_cmake(*version):
    return pytest.mark.skipif(cmake_version("cmake") < version, reason=f"needs CMake {version}")


def scenario(report, name="reconfigure"):
    return next(each for each in report["scenarios"] if each["name"].startswith(name))


def compiles(report, name="reconfigure"):
    """All compiles, and the wasted ones."""
    steps = [step for step in scenario(report, name)["steps"] if step["kind"] == "compile"]
    return len(steps), sum(step["wasted"] for step in steps)


def blamed(report, name="reconfigure"):
    return [(cause["kind"], cause["path"], cause["line"]) for cause in scenario(report, name)["causes"]]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
