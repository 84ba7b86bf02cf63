"""Only what is new fails: `--base` and `--baseline`."""

import json
import shutil

import pytest
from audits import REVISION, scenario
from support import CLEAN, FIRST_LINE, REPOSITORY, WASTEFUL, Project, state_of

EMIT = (
    'function(emit name)\n  file(WRITE ${CMAKE_BINARY_DIR}/${name} "#define SIZE 8\\n")\n'
    "endfunction()\n"
)
WITH_MORE = {"other.c": '#include "more.h"\nint other(void) { return 0; }\n'}


def branched(made):
    made.commit().git("switch", "-qc", "work")
    return made


def new_findings(report):
    return [
        (f["rule"], f["path"]) for f in report["findings"] if f["new"] and f["severity"] != "note"
    ]


def test_the_sample_passes_a_harmless_change_and_fails_a_new_fault(tmp_path):
    made = Project(tmp_path / "sample", tmp_path / "out")
    shutil.copytree(REPOSITORY / "sample_project", made.source)
    made.write(
        {"kernels/codegen/operations.txt": "add a + b\nmul a * b\n"}
    )  # fewer kernels, for a quick test
    branched(made).write(
        {"cmake/Umbrella.cmake": "# Moved down.\n\n" + made.read("cmake/Umbrella.cmake")}
    ).commit()
    for command in ("lint", "audit"):
        assert not new_findings(made.report(command, "--base", "main", ok=(0,)))
    fault = 'file(WRITE ${PROJECT_BINARY_DIR}/include/common/build.h "#pragma once\\n")\n'
    made.write({"common/CMakeLists.txt": made.read("common/CMakeLists.txt") + fault})
    made.write(
        {"common/tensor.c": '#include "common/build.h"\n' + made.read("common/tensor.c")}
    ).commit()
    before = state_of(made.source)
    for command in ("lint", "audit"):
        report = made.report(command, "--base", "main", ok=(1,))
        assert new_findings(report) == [("unconditional-write", "common/CMakeLists.txt")]
    assert [cause["path"] for cause in scenario(report)["causes"] if cause["new"]] == [
        "common/CMakeLists.txt"
    ]
    assert scenario(report)["base_compiles"] == 25
    assert state_of(made.source) == before


def test_a_renamed_file_and_faults_that_main_gained_later_are_not_new(project):
    made = branched(project("include(Old.cmake)\n", {"Old.cmake": WASTEFUL}))
    made.git("mv", "Old.cmake", "New.cmake")
    made.write({"CMakeLists.txt": "include(New.cmake)\n"}).commit()
    made.git("switch", "-q", "main")
    made.write({"Old.cmake": CLEAN}).commit().git("switch", "-q", "work")
    assert "1 already in main" in made.buildguard("lint", "--base", "main", ok=(0,)).stdout


def test_a_new_call_makes_an_old_helper_a_new_fault(project):
    made = branched(project("include(Emit.cmake)\nemit(config.h)\n", {"Emit.cmake": EMIT}))
    made.write(
        {"CMakeLists.txt": "include(Emit.cmake)\nemit(config.h)\nemit(more.h)\n", **WITH_MORE}
    )
    assert new_findings(made.report("lint", "--base", "main", ok=(1,))) == [
        ("unconditional-write", "Emit.cmake")
    ]


def test_a_new_include_makes_a_harmless_write_a_new_fault(project):
    made = branched(project(CLEAN + 'file(WRITE ${CMAKE_BINARY_DIR}/more.h "")\n')).write(WITH_MORE)
    assert new_findings(made.report("lint", "--base", "main", "other.c", ok=(1,))) == [
        ("unconditional-write", "CMakeLists.txt")
    ]


def test_the_audit_gates_on_counts_against_a_saved_report(project, tmp_path):
    made, saved = project(WASTEFUL), tmp_path / "main.json"
    options = ("audit", "--scenario", "reconfigure")
    assert made.buildguard(*options, "--output", saved, ok=(1,)).stdout.startswith("Waste")
    assert "2 -> 2" in made.buildguard(*options, "--baseline", saved, ok=(0,)).stdout
    made.write(
        {"other.c": '#include "config.h"\nint other(void) { return 0; }\n'}
    ).configure().build()
    assert (
        "2 -> 3"
        in made.buildguard("audit", "--build-dir", made.binary, "--baseline", saved, ok=(1,)).stdout
    )


def test_an_allowance_lets_that_much_waste_pass(project):
    made = project(WASTEFUL, {".buildguard.yaml": "audit:\n  allow: {reconfigure: 2}\n"})
    made.buildguard("audit", "--scenario", "reconfigure", ok=(0,))
    made.write({".buildguard.yaml": "audit:\n  allow: {reconfigure: 1}\n"})
    made.buildguard("audit", "--scenario", "reconfigure", ok=(1,))


def test_a_report_of_the_first_format_still_serves_as_a_baseline(project):
    finding = {
        "rule": "unconditional-write",
        "category": "waste",
        "severity": "error",
        "path": "CMakeLists.txt",
    }
    finding |= {
        "line": FIRST_LINE + 7,
        "source": WASTEFUL.strip(),
        "subjects": ["<build>/config.h"],
    }
    stored = json.dumps({"schema_version": 1, "command": "lint", "findings": [finding]})
    made = project(
        WASTEFUL,
        {"utf8.json": b"\xef\xbb\xbf" + stored.encode(), "utf16.json": stored.encode("utf-16")},
    )
    for name in ("utf8.json", "utf16.json"):
        made.buildguard("lint", "--baseline", name, ok=(0,))


@pytest.mark.parametrize(
    "text", ["", "[]", "{", '{"schema_version": 1}', '{"schema_version": 99}', "[" * 100_000]
)
def test_a_bad_baseline_is_named(project, text):
    assert (
        "saved.json: "
        in project(CLEAN, {"saved.json": text})
        .buildguard("lint", "--baseline", "saved.json", ok=(2,))
        .stderr
    )


def test_a_shallow_clone_is_told_what_to_fetch(project, tmp_path):
    origin = branched(project(WASTEFUL)).commit()
    origin.git("clone", "-q", "--depth", "1", f"file://{origin.source}", "../shallow")
    clone = Project(tmp_path / "shallow", tmp_path / "out")
    advice = clone.buildguard("lint", "--base", "origin/main", ok=(2,)).stderr.split("`")[1]
    clone.git(*advice.split()[1:])
    clone.buildguard("lint", "--base", "origin/main", ok=(0,))


def test_a_base_that_does_not_build_is_reported_as_such(project, tmp_path):
    made = branched(project("message(FATAL_ERROR old)\n")).write({"CMakeLists.txt": CLEAN})
    done = made.buildguard(
        "audit", "--scenario", "noop", "--base", "main", ok=(2,), env={"TMPDIR": tmp_path}
    )
    assert "in the base" in done.stderr
    assert "does not configure" in done.stderr


def test_an_old_cause_whose_line_was_reworded_is_not_new(project):
    code = CLEAN + 'string(TIMESTAMP now "%s")\nadd_compile_definitions(NOW=${now})\n'
    made = branched(project(code)).write({"CMakeLists.txt": code.replace("%s", "1%H%M%S")})
    made.buildguard("audit", "--scenario", "reconfigure", "--base", "main", ok=(0,))


def test_in_a_project_that_the_base_lacks_everything_is_new(project, tmp_path):
    whole = Project(tmp_path / "whole", tmp_path / "out").write({"README": ""})
    branched(whole)
    made = project(WASTEFUL, name="whole/new")
    for command in (["lint"], ["audit", "--scenario", "reconfigure"]):
        assert new_findings(made.report(*command, "--base", "main", ok=(1,))) == [
            ("unconditional-write", "CMakeLists.txt")
        ]


def test_a_renamed_project_folder_is_not_new(project, tmp_path):
    project(WASTEFUL, name="whole/old")
    whole = branched(Project(tmp_path / "whole", tmp_path / "out"))
    whole.git("mv", "old", "new")
    whole.buildguard("lint", "new", "--base", "main", ok=(0,))


def test_an_allowance_covers_the_same_waste_in_a_later_scenario(project):
    made = project(
        WASTEFUL + REVISION, {".buildguard.yaml": "audit:\n  allow: {reconfigure: 2}\n"}
    ).commit()
    assert (
        scenario(made.report("audit", "--scenario", "reconfigure,commit", ok=(0,)), "commit")[
            "allowance"
        ]
        == 2
    )


def test_a_branch_without_a_commit_is_told_so(project):
    made = project(WASTEFUL)
    made.git("init", "-q")
    assert "has none yet" in made.buildguard("lint", "--base", "HEAD", ok=(2,)).stderr
