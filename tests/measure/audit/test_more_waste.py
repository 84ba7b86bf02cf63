"""Waste that follows a real edit, builds that run CMake, and writers that only a trace shows."""

import json

import pytest
from audits import blamed, both_tools, compiles, needs_strace, scenario
from support import FIRST_LINE

SOURCE = "${CMAKE_SOURCE_DIR}"
BINARY = "${CMAKE_BINARY_DIR}"
FILES = {
    "table.py": "# The table.\nSIZE = 8\n",
    "emit.py": "import random, sys, table\n"
    "noise = random.random() if 'noisy' in sys.argv else ''\n"
    "open('config.h', 'w').write(f'#define SIZE {table.SIZE} /* {noise} */\\n')\n",
    "quote.py": "import pathlib\n"
    "size = (pathlib.Path(__file__).parent / 'table.py').stat().st_size\n"
    "open('config.h', 'w').write(f'#define SIZE {size}\\n')\n"
    "import table\n",
}


def generated(command, further=""):
    script = command.split()[0]
    return (
        f"add_custom_command(OUTPUT config.h COMMAND python3 -B {SOURCE}/{command}\n"
        f"  DEPENDS {script} table.py {further})\ntarget_sources(app PRIVATE config.h)\n"
    )


def after_edit(made, name, *arguments):
    return made.report("audit", "--scenario", f"edit:{name}", *arguments)


@both_tools
@pytest.mark.parametrize(
    ("command", "kinds"),
    [("emit.py", ["same-bytes"]), ("emit.py noisy", ["changed-bytes"]), ("quote.py", [])],
)
def test_a_generator_that_has_nothing_new_to_say(project, generator, command, kinds):
    report = after_edit(project(generated(command), FILES), "table.py", "-G", generator)
    assert compiles(report, "edit") == (2, 2 * len(kinds))
    assert blamed(report, "edit") == [(kind, "CMakeLists.txt", FIRST_LINE) for kind in kinds]


def test_a_save_of_the_same_bytes_says_nothing_of_a_plain_generator(project):
    code = (
        f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/generate.py\n"
        f"  {SOURCE}/size.txt -o config.h DEPENDS generate.py size.txt)\n"
        "target_sources(app PRIVATE config.h)\n"
    )
    report = after_edit(project(code), "size.txt")
    assert compiles(report, "edit") == (2, 0)
    assert any("saved with the same bytes" in line for line in report["skipped"])


@needs_strace
def test_a_dependency_that_is_never_read(project):
    report = after_edit(project(generated("emit.py", "other.c"), FILES), "other.c")
    assert compiles(report, "edit") == (3, 2)
    assert blamed(report, "edit") == [("unread-input", "CMakeLists.txt", FIRST_LINE)]


def test_an_edit_contract_that_is_met_passes(project):
    contract = "version: 1\ncontracts:\n  - edit: table.py\n    may_compile: [app]\n"
    made = project(generated("emit.py"), FILES | {".buildguard.yaml": contract})
    assert made.report("audit", "--scenario", "edit")["passed"]


RENEWS_WATCHED_FILE = (
    f"add_custom_target(refresh ALL COMMAND touch {BINARY}/options.cmake)\n"
    f"configure_file(options.in options.cmake)\ninclude({BINARY}/options.cmake)\n"
    "configure_file(fixed.h config.h)\n"
)


@both_tools
def test_a_build_that_runs_cmake(project, generator):
    made = project(RENEWS_WATCHED_FILE, {"options.in": ""})
    report = made.report("audit", "-G", generator, "--scenario", "noop", ok=(1,))
    noop = scenario(report, "noop")
    [step] = (step for step in noop["steps"] if step["kind"] == "configure")
    assert step["wasted"]
    assert step["seconds"] > 0
    assert [(cause["line"], cause["files"]) for cause in noop["causes"]] == [
        (FIRST_LINE, ["<build>/options.cmake"])
    ]


@pytest.mark.parametrize(
    ("code", "name"), [(RENEWS_WATCHED_FILE, "noop"), (generated("emit.py"), "edit:table.py")]
)
def test_new_kinds_of_waste_pass_a_baseline_of_the_first_release(project, tmp_path, code, name):
    made = project(code, FILES | {"options.in": ""})
    earlier = {"schema_version": 1, "findings": []}
    earlier["scenarios"] = [{"name": name, "steps": [], "causes": []}]
    baseline = tmp_path / "baseline.json"
    baseline.write_text(json.dumps(earlier))
    report = made.report("audit", "--scenario", name, "--baseline", baseline, ok=(0,))
    assert [cause["new"] for cause in scenario(report, name)["causes"]] == [False]


@needs_strace
def test_the_writer_is_the_process_that_wrote(project):
    """The second script names the header and runs at once after it; the first hides the name."""
    code = (
        f"execute_process(COMMAND ${{CMAKE_COMMAND}} -P {SOURCE}/outer.cmake\n"
        f"  WORKING_DIRECTORY {BINARY})\n"
        f"execute_process(COMMAND sh {SOURCE}/decoy.sh {BINARY}/config.h)\n"
    )
    files = {
        "outer.cmake": "execute_process(COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/inner.sh)\n",
        "inner.sh": "n=fig; echo '#define SIZE 8' > con$n.h\n",
        "decoy.sh": 'test -e "$1" || echo > "$1"\n',
    }
    [cause] = scenario(project(code, files).report("audit", "--scenario", "reconfigure"))["causes"]
    assert (cause["line"], cause["writer"], cause["candidates"]) == (FIRST_LINE, "sh inner.sh", [])
