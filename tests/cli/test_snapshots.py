"""What each command prints, to the letter. After a change on purpose: `make snapshots`."""

import re
import shutil
import time

import pytest
from audits import REVISION, built, needs_overlay, needs_strace
from support import CLEAN, FILES, MAKE, NINJA, REPOSITORY, WASTEFUL, Project

from buildguard.report.formats import Format

FORMATS = [each.value for each in Format]
GENERATOR = "${CMAKE_SOURCE_DIR}/generate.py ${CMAKE_SOURCE_DIR}/size.txt"
PROJECTS = {
    "writes": {
        "CMakeLists.txt": "include(Emit.cmake)\nemit(config.h)\n"
        f"execute_process(COMMAND python3 {GENERATOR} -o ${{CMAKE_BINARY_DIR}}/more.h)\n",
        "Emit.cmake": "function(emit name)\n"
        + WASTEFUL.replace("config.h", "${name}")
        + "endfunction()\n",
        "size.c": '#include "more.h"\n' + FILES["size.c"],
    },
    "values": {
        "CMakeLists.txt": CLEAN + REVISION + 'add_compile_definitions(REVISION="${revision}")\n'
        'set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -Wall" CACHE STRING "" FORCE)\n'
    },
    "steps": {
        "CMakeLists.txt": "add_custom_target(header BYPRODUCTS config.h\n"
        f"  COMMAND python3 {GENERATOR} -o config.h)\n"
        f"add_custom_command(OUTPUT table.h COMMAND python3 {GENERATOR} -o table.h)\n"
        "add_dependencies(app header)\ntarget_sources(app PRIVATE table.h)\n"
        "# buildguard: ignore[volatile-value] for nothing\nset(unused 1)\n",
        "tools/Broken.cmake": 'message("never closed)\n',
    },
}
every_project = pytest.mark.parametrize("name", [*PROJECTS, "sample"])


@pytest.fixture
def made(name, project, tmp_path):
    if name == "sample":
        shutil.copytree(REPOSITORY / "sample_project", tmp_path / "src")
        return Project(tmp_path / "src", tmp_path / "out").commit()
    return project(files=PROJECTS[name]).commit()


def printed(made, *arguments):
    """With the exit status, and without what differs from run to run."""
    done = made.buildguard(*arguments)
    text = done.stdout.replace(str(made.source.parent), "/ROOT")
    return re.sub(r"\b[0-9a-f]{40}\b", "HASH", text) + f"[exit {done.returncode}]"


def without_times(text):
    return re.sub(r" {2,}", "  ", re.sub(r"[\d.]+ s\b", "TIME", text))


def with_fixed_log(made):
    """Every step took a quarter of a second."""
    log = made.binary / ".ninja_log"
    log.write_text(re.sub(r"(?m)^\d+\t\d+\t", "0\t250\t", log.read_text()))
    return made


@every_project
def test_lint(name, made, snapshot):
    for report_format in ("text", "markdown") if name == "sample" else FORMATS:
        assert printed(made, "lint", "--format", report_format) == snapshot(name=report_format)
    assert printed(made, "lint", "--verbose", "--notes") == snapshot(name="verbose")


@every_project
def test_fix(made, snapshot):
    assert printed(made, "fix", "--diff") == snapshot(name="safe")
    assert printed(made, "fix", "--diff", "--unsafe") == snapshot(name="unsafe")
    assert printed(made, "fix", "--diff", "--unsafe", "--prefer", "custom-command") == snapshot(
        name="moved"
    )
    assert printed(made, "fix", "--unsafe") == snapshot(name="account")


@pytest.mark.parametrize("name", ["writes"])
def test_verified_fix(made, snapshot):
    assert without_times(printed(made, "fix", "--unsafe", "--verify")) == snapshot


@pytest.mark.parametrize("name", ["writes"])
def test_audit_in_place_in_every_format(made, snapshot):
    with_fixed_log(built(made))
    for report_format in FORMATS:
        options = ("--no-overlay", "--format", report_format)
        assert printed(made, "audit", "--build-dir", made.binary, *options) == snapshot(
            name=report_format
        )


@needs_overlay
@needs_strace
@pytest.mark.parametrize("name", ["writes", "values", "sample"])
def test_audit_on_an_overlay(made, snapshot):
    """Under Make and with one job, the order of the steps is fixed."""
    text = printed(built(made, MAKE), "audit", "--build-dir", made.binary, "-j1", "--verbose")
    assert without_times(text) == snapshot


@needs_strace
@pytest.mark.parametrize("name", ["steps"])
def test_audit_in_a_copy(made, snapshot):
    assert (
        without_times(printed(made, "audit", "-G", MAKE, "-j1", "--scenario", "noop", "--verbose"))
        == snapshot
    )


@pytest.mark.parametrize("name", ["writes", "values", "steps"])
def test_why(made, snapshot):
    built(made, MAKE).reconfigure()
    time.sleep(0.05)
    (made.source / "other.c").touch()
    for report_format in ("text", "json"):
        assert printed(made, "why", made.binary, "--format", report_format) == snapshot(
            name=report_format
        )


@pytest.mark.parametrize("name", ["values"])
def test_why_with_ninjas_log(made, snapshot):
    text = printed(with_fixed_log(built(made, NINJA).reconfigure()), "why", made.binary)
    assert text.partition("\nThe last build")[0] == snapshot


@pytest.mark.parametrize("name", ["writes"])
def test_rules(made, snapshot):
    assert printed(made, "rules") == snapshot(name="all")
    assert printed(made, "rules", "unconditional-write") == snapshot(name="one")
