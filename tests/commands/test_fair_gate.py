"""A change answers for the faults that it adds or spreads, and not for those that it meets."""

import json

import pytest
from audits import built, scenario
from support import CLEAN, WASTEFUL

from buildguard.commands.baselines import Earlier
from buildguard.commands.new_waste import mark_new_waste
from buildguard.results.causes import Cause, CauseKind, Step, StepKind
from buildguard.results.findings import Place
from buildguard.results.reports import Report, Scenario

INCLUDER = '#include "config.h"\nint added;\n'
SPREAD = '#include "config.h"\nint other(void) { return 0; }\n'
ADD = "target_sources(app PRIVATE added.c)\n"
EMIT = """\
function(emit)
  foreach(name ${ARGN})
    file(WRITE ${CMAKE_BINARY_DIR}/${name} "#define SIZE 8\\n")
  endforeach()
endfunction()
"""
AUDIT = ("audit", "--scenario", "reconfigure", "--no-trace")


def new_causes(report):
    return [cause["line"] for cause in scenario(report)["causes"] if cause["new"]]


def rename(made, old, new):
    (made.source / new).parent.mkdir(exist_ok=True)
    (made.source / old).rename(made.source / new)
    made.write({"CMakeLists.txt": made.read("CMakeLists.txt").replace(old, new)})


class Gate:
    """Against a saved report. It builds in one folder, which is quicker than --base."""

    def __init__(self, made):
        self.made = built(made)
        self.saved = made.binary.parent / "main.json"
        self.audit = (*AUDIT, "--build-dir", made.binary, "--no-overlay")
        made.buildguard(*self.audit, "--output", self.saved, ok=(1,))

    def check(self, status):
        self.made.configure().build()
        return self.made.report(*self.audit, "--baseline", self.saved, ok=(status,))


def test_added_renamed_and_moved_sources_pass_until_an_old_one_is_drawn_in(project):
    made = project(WASTEFUL)
    gate = Gate(made)
    second_target = "add_library(again size.c)\ntarget_include_directories(again PRIVATE ../out)\n"
    made.write({"CMakeLists.txt": WASTEFUL + ADD + second_target, "added.c": INCLUDER})
    rename(made, "main.c", "start.c")
    rename(made, "other.c", "lib/other.c")
    passed = gate.check(0)
    assert (scenario(passed)["causes"][0]["compiles"], new_causes(passed)) == (4, [])
    made.write({"lib/other.c": SPREAD})
    assert new_causes(gate.check(1))


def test_a_spread_is_not_excused_by_a_source_that_no_longer_recompiles(project):
    made = project(WASTEFUL)
    gate = Gate(made)
    made.write({"other.c": SPREAD, "size.c": "int size(void) { return 8; }\n"})
    assert new_causes(gate.check(1))


def test_a_longer_list_passes_and_a_further_call_fails(project):
    made = project(EMIT + "emit(config.h)\n")
    gate = Gate(made)
    made.write({"added.c": '#include "more.h"\nint added;\n'})
    made.write({"CMakeLists.txt": EMIT + "emit(config.h more.h)\n" + ADD})
    assert not new_causes(gate.check(0))
    made.write({"CMakeLists.txt": EMIT + "emit(config.h)\nemit(more.h)\n" + ADD})
    assert new_causes(gate.check(1))


def test_a_report_without_sources_gates_on_counts_and_says_so(project):
    made = project(WASTEFUL)
    gate = Gate(made)
    stored = json.loads(gate.saved.read_text())
    del stored["source_files"]
    gate.saved.write_text(json.dumps(stored))
    made.write({"CMakeLists.txt": WASTEFUL + ADD, "added.c": INCLUDER})
    assert any("save it again" in line for line in gate.check(1)["skipped"])


def test_git_tells_that_a_renamed_source_is_an_old_one(project):
    body = (
        "".join(f"int value{number};\n" for number in range(20)) + "int other(void) { return 0; }\n"
    )
    made = project(WASTEFUL, {"other.c": body}).commit()
    made.write({"CMakeLists.txt": WASTEFUL + ADD, "added.c": INCLUDER})
    rename(made, "other.c", "rest.c")
    made.write({"rest.c": f'#include "config.h"\n{body}'}).commit()
    said = made.buildguard(*AUDIT, "--base", "HEAD~", ok=(1,)).stdout
    assert "has now spread to rest.c\n" in said


def test_a_source_may_be_added_to_an_external_project_that_is_not_watched(project):
    code = "include(ExternalProject)\n"
    code += "ExternalProject_Add(part SOURCE_DIR ${CMAKE_SOURCE_DIR}/part)\n"
    inner = "project(part C)\nadd_library(inner inner.c)\n"
    made = project(CLEAN + code, {"part/CMakeLists.txt": inner, "part/inner.c": ""}).commit()
    made.write({"part/CMakeLists.txt": inner.replace(".c", ".c more.c"), "part/more.c": ""})
    [finding] = made.report("lint", "--base", "HEAD", ok=(0,))["findings"]
    assert ("part/more.c" in finding["subjects"], finding["new"]) == (True, False)


def test_a_time_that_is_added_to_a_file_of_an_old_fault_is_new(project):
    made = project(WASTEFUL)
    gate = Gate(made)
    stamped = 'string(TIMESTAMP now "%s")\n' + WASTEFUL.replace("8", "${now}")
    made.write({"CMakeLists.txt": stamped})
    assert new_causes(gate.check(1))


def report_of(*scenarios):
    sources = {step.source_file for each in scenarios for step in each.steps}
    return Report("audit", "/p", scenarios=list(scenarios), source_files=sorted(sources))


def measured(name, wasted=(), useful=()):
    """A scenario in which one line is behind all waste."""
    steps = [
        Step(StepKind.COMPILE, "app", f"{source}.o", None, source in wasted, source)
        for source in (*wasted, *useful)
    ]
    place = Place("/p/CMakeLists.txt", 3)
    cause = Cause(CauseKind.SAME_BYTES, place, files=["config.h"], steps=steps[: len(wasted)])
    return Scenario(name, steps, [cause] if wasted else [])


@pytest.mark.parametrize(("simpler", "name"), [("noop", "edit:a.c"), ("reconfigure", "commit")])
def test_a_fault_that_a_useful_compile_hid_is_still_an_old_one(simpler, name):
    before = report_of(measured(simpler, ["a.c"]), measured(name, useful=["a.c"]))
    now = report_of(measured(simpler, ["a.c", "new.c"]), measured(name, ["new.c"], ["a.c"]))
    mark_new_waste(now, Earlier.of(before))
    assert not now.fails


def test_a_fault_has_not_spread_to_a_source_that_compiled_anyway():
    now = report_of(measured("commit", ["a.c", "b.c"]))
    mark_new_waste(now, Earlier.of(report_of(measured("commit", ["a.c"], ["b.c"]))))
    assert not now.fails


def test_a_cause_is_shown_as_new_although_it_costs_more_where_it_is_old():
    old = ("reconfigure", ["a.c", "b.c"])
    now = report_of(measured("noop", ["a.c"]), measured(*old))
    mark_new_waste(now, Earlier.of(report_of(measured("noop"), measured(*old))))
    assert (now.fails, now.worst_causes()[0].cause.new) == (True, True)
