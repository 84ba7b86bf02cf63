"""How many analyses it takes to find the rewrites that hold, and which are blamed."""

from fix_support import left_of, make, run_fix

from buildguard.fixes import planner
from buildguard.fixes.draft import Draft
from buildguard.fixes.text import edits

COUNT = 12
HARMLESS = "".join(f'file(WRITE @B/h{n}.h "")\n' for n in range(COUNT))
INCLUDES = "".join(f'#include "h{n}.h"\n' for n in range(COUNT))


def spoil(monkeypatch, name, code):
    """Every rewrite for this file also adds the code."""
    honest = planner.rewrite_for

    def spoiled(item, excluded):
        rewrite = honest(item, excluded)
        if item.finding.subjects == [f"<build>/{name}"]:
            project_call = item.project.model.tree.scripts[item.finding.place.path].commands[1]
            rewrite.edits.append(edits.after(project_call, [code]))
        return rewrite

    monkeypatch.setattr(planner, "rewrite_for", spoiled)


def count_analyses(monkeypatch):
    tries = []
    after = Draft.after

    def counted(draft, rewrites):
        tries.append(len(rewrites))
        return after(draft, rewrites)

    monkeypatch.setattr(Draft, "after", counted)
    return tries


def fixed_in(plan):
    return {applied.finding.subjects[0].removeprefix("<build>/") for applied in plan.applied}


def with_headers(project, *others):
    includes = INCLUDES + "".join(f'#include "{other}"\n' for other in others)
    return make(project, (HARMLESS, {"other.c": includes}))


def all_but(name):
    return {f"h{n}.h" for n in range(COUNT)} - {name}


def test_rewrites_that_hold_together_take_one_analysis(project, monkeypatch):
    tries = count_analyses(monkeypatch)
    assert len(run_fix(with_headers(project)).applied) == COUNT
    assert tries == [COUNT]


def test_the_only_suspect_is_blamed_without_halving(project, monkeypatch):
    spoil(monkeypatch, "h5.h", 'file(WRITE ${CMAKE_BINARY_DIR}/sub/h5.h "")')
    tries = count_analyses(monkeypatch)
    plan = run_fix(with_headers(project, "sub/h5.h"))
    assert fixed_in(plan) == all_but("h5.h")
    assert min(tries) >= COUNT - 1
    ((_, reason),) = left_of(plan)
    assert reason.startswith("after the rewrite, <build>/sub/h5.h")


def test_a_harm_with_no_suspect_is_found_by_halving(project, monkeypatch):
    spoil(monkeypatch, "h5.h", 'file(WRITE ${CMAKE_BINARY_DIR}/unrelated.h "")')
    assert fixed_in(run_fix(with_headers(project, "unrelated.h"))) == all_but("h5.h")


def test_a_rewrite_that_was_blamed_for_its_neighbours_harm_is_still_made(project, monkeypatch):
    spoil(monkeypatch, "h5.h", 'file(WRITE ${CMAKE_BINARY_DIR}/sub/h9.h "")')
    plan = run_fix(with_headers(project, "sub/h9.h"))
    assert fixed_in(plan) == all_but("h5.h")
    assert {tuple(applied.rewrite.methods) for applied in plan.applied} == {("stage",)}
