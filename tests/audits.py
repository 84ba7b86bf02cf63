"""Shared by the tests of the audit."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest
from support import BUILDGUARD, MAKE, NINJA

from buildguard.measure.sandbox.environment import cmake_version
from buildguard.measure.sandbox.strace import why_unusable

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
    return [
        (cause["kind"], cause["path"], cause["line"]) for cause in scenario(report, name)["causes"]
    ]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def built(made, generator=NINJA, *options, env=None):
    made.configure(generator, *options, env=env).build(env)
    return made


def on_build(made, *arguments, **options):
    return made.report("audit", "--build-dir", made.binary, *arguments, **options)


def _has_overlay():
    if os.environ.get("CI"):  # there, a skip would hide that half of --build-dir went untested
        return True
    return (
        subprocess.run("unshare -Urm true", shell=True, capture_output=True, check=False).returncode
        == 0
    )


needs_overlay = pytest.mark.skipif(
    not _has_overlay(), reason="this system allows no user namespaces"
)
needs_strace = pytest.mark.skipif(
    not os.environ.get("CI") and bool(why_unusable()), reason="strace does not work here"
)
both_routes = pytest.mark.parametrize(
    "route",
    [
        pytest.param([], marks=needs_overlay, id="overlay"),
        pytest.param(["--no-overlay"], id="in place"),
    ],
)

TIME = 'string(TIMESTAMP SIZE "%s")\nconfigure_file(config.h.in config.h)\n'
# File times lag by a clock tick. The first sleep keeps what a test does next apart from what CMake
# has just done.
PAUSE = """\
if(DEFINED ENV{PAUSE})
  execute_process(COMMAND sh -c
    "sleep 0.05; touch $PAUSE.reached; while [ ! -e $PAUSE.go ]; do sleep 0.05; done")
endif()
"""


@contextlib.contextmanager
def paused(made, tmp_path, *route):
    """An audit of a project with PAUSE in it, held while it has CMake running."""
    (tmp_path / "temporary").mkdir()
    command = [*BUILDGUARD, "audit", "--build-dir", str(made.binary), "--format", "json", *route]
    env = os.environ | {"PAUSE": str(tmp_path / "pause"), "TMPDIR": str(tmp_path / "temporary")}
    with subprocess.Popen(
        command, cwd=made.source, env=env, stdout=subprocess.PIPE, text=True
    ) as audit:

        def finish():
            (tmp_path / "pause.go").touch()
            return json.loads(audit.communicate()[0])

        audit.finish = finish
        try:
            wait_for(lambda: (tmp_path / "pause.reached").exists() or audit.poll() is not None)
            assert audit.poll() is None
            yield audit
        finally:
            (tmp_path / "pause.go").touch()
