"""`fix --verify` keeps the rewrites that real builds confirm, and drops the others."""

import pytest
from fix_support import GENERATE, OPEN, WRITER, left_of, make
from support import MAKE, NINJA, state_of

from buildguard.commands.audit.request import Request
from buildguard.commands.fix_choice import Choice
from buildguard.commands.fix_filter import Filter
from buildguard.commands.verify.run import verify
from buildguard.common.progress import Progress
from buildguard.fixes.methods import staging_file
from buildguard.fixes.options import Options
from buildguard.fixes.planner import planners_for
from buildguard.linter.selection import Selection
from buildguard.results.fix_report import Verification

MORE_C = 'file(WRITE @B/more.c "int more;")\ntarget_sources(app PRIVATE @B/more.c)\n'


def verified(made, **options):
    (planner,) = planners_for(Selection.of([str(made.source)]), Options(unsafe=True, **options))
    return verify(Choice(planner, Filter()), Request(), Progress())


def test_builds_the_named_project_and_not_the_one_that_ignores_it(project):
    project("message(FATAL_ERROR outer)\n", {".gitignore": "/downloads/\n"}).commit()
    plan = verified(make(project, OPEN, name="src/downloads/demo"))
    assert (len(plan.applied), plan.left) == (1, [])
    assert plan.gains


def waste_in(plan):
    return [applied for applied in plan.applied if applied.finding.category == "waste"]


@pytest.mark.parametrize("generator", [NINJA, MAKE])
def test_prints_the_gain_and_names_what_never_ran(project, generator):
    run = f"execute_process(COMMAND {GENERATE} OUTPUT_FILE @B/config.h)\n"
    made = make(
        project,
        "if(NOT ASKED)\n  message(FATAL_ERROR no)\nendif()\n"
        + run
        + f"if(RARE)\n{MORE_C}endif()\n",
    )
    said = made.buildguard("fix", "--verify", "-G", generator, "-D", "ASKED=ON", ok=(0,)).stdout
    assert (said.count(" verified: "), said.count(" unverified: ")) == (2, 1)
    assert "reconfigure: 2 compiles, " in said
    assert " s → 0\n" in said
    assert not made.binary.exists()
    assert not (made.source / "config.h").exists()


WRONG = {
    "would not be the same": lambda staged, path: (
        f'configure_file("{staged}" "{path}.in" COPYONLY)\n'
        f'configure_file("{path}.in" "{path}" @ONLY)'
    ),
    "could go stale": lambda staged, path: (
        f'if(NOT EXISTS "{path}")\nconfigure_file("{staged}" "{path}" COPYONLY)\nendif()'
    ),
    "would still be rewritten": lambda staged, path: (
        f'configure_file("{staged}" "{path}" COPYONLY)\n'
        f'execute_process(COMMAND find "{path}" -exec touch {{}} +)'
    ),
    "does not configure": lambda staged, path: (
        f'configure_file("{staged}" "{path}" COPYONLY)\nno_such_command()'
    ),
}


@pytest.mark.parametrize("reason", WRONG)
def test_wrong_rewrite_is_dropped_and_the_rest_kept(project, monkeypatch, tmp_path, reason):
    right = staging_file.publish

    def wrong_for_config(staged, path):
        publish = WRONG[reason] if "config" in path else right
        return publish(staged, path)

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setattr(staging_file, "publish", wrong_for_config)
    made = make(project, MORE_C + OPEN.replace("41", "41 // @mail@"))
    plan = verified(made)
    assert [applied.finding.subjects for applied in plan.applied] == [["<build>/more.c"]]
    ((message, why),) = left_of(plan)
    assert "config.h" in message
    assert "failed verification" in why
    assert reason in why
    assert b"config.h.tmp" not in plan.changes[0].new


def test_generator_that_writes_its_path_gets_the_other_method(project):
    script = "import sys\nopen(sys.argv[1], 'w').write('#define SIZE 41 // ' + sys.argv[1])\n"
    plan = verified(
        make(project, ("execute_process(COMMAND python3 @S/w.py @B/config.h)\n", {"w.py": script}))
    )
    assert [applied.rewrite.methods for applied in waste_in(plan)] == [["keep"]]
    assert left_of(plan) == []


def test_builds_overrule_a_finding(project):
    script = (
        "import os, sys\nif not os.path.lexists(sys.argv[1]):\n    " + WRITER.partition("\n")[2]
    )
    plan = verified(
        make(project, ("execute_process(COMMAND python3 @S/w.py @B/config.h)\n", {"w.py": script}))
    )
    assert waste_in(plan) == []


def test_file_that_differs_in_every_build_is_no_reason_to_drop(project):
    stamp = (
        'if(NOT EXISTS @B/id.txt)\n  string(RANDOM id)\n  file(WRITE @B/id.txt "${id}")\nendif()\n'
    )
    assert left_of(verified(make(project, OPEN + stamp))) == []


def test_script_that_is_both_rewritten_and_watched(project):
    run = "execute_process(COMMAND ${CMAKE_COMMAND} -DOUT=@B/config.h -P @S/e.cmake)\n"
    plan = verified(make(project, (run, {"e.cmake": OPEN.replace("@B/config.h", "${OUT}")})))
    assert (len(plan.applied), left_of(plan)) == (2, [])


def test_moved_generator_is_verified(project):
    plan = verified(
        make(project, f"execute_process(COMMAND {GENERATE} -o @B/config.h)\n"), move=True
    )
    assert [(applied.rewrite.methods, applied.verdict) for applied in plan.applied] == [
        (["move"], Verification.NOT_RENEWED)
    ]


def test_project_that_does_not_build_is_left_untouched(project, tmp_path):
    made = make(project, (OPEN, {"other.c": "not C"}))
    before = state_of(made.source)
    assert (
        "does not build"
        in made.buildguard("fix", "--verify", ok=(2,), env={"TMPDIR": tmp_path}).stderr
    )
    assert state_of(made.source) == before


def test_build_options_need_verify(project):
    assert "are for --verify" in project(OPEN).buildguard("fix", "-D", "A=1", ok=(2,)).stderr
