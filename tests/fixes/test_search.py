"""How many analyses it takes to find the rewrites that hold, and which are blamed."""

from fix_support import expand, left_of, make, run_fix

from buildguard.fixes import planner, search
from buildguard.fixes.draft import Draft
from buildguard.fixes.options import Options
from buildguard.fixes.text import edits
from buildguard.linter.selection import Selection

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


def step(number, reads=""):
    header = f"@B/h{number}.h"
    command = f"python3 @S/generate.py {reads} -o {header}"
    return (
        f"add_custom_command(OUTPUT {header} COMMAND {command} DEPENDS generate.py)\n"
        f"target_sources(app PRIVATE {header})\n"
    )


def with_steps(project, *code):
    return make(project, ("".join(code), {"other.c": INCLUDES}))


def test_commands_that_lack_the_same_dependency_take_one_analysis(project, monkeypatch):
    made = with_steps(project, *(step(n, "@S/size.txt") for n in range(COUNT)))
    tries = count_analyses(monkeypatch)
    assert len(run_fix(made).applied) == COUNT
    assert tries == [COUNT]


def test_a_rejection_spares_other_commands_with_the_same_fault(project):
    made = with_steps(project, step(0, "@S/size.txt"), step(1, "@S/size.txt"))
    (planning,) = planner.planners_for(Selection.of([str(made.source)]), Options())
    first, second = planning.plan().applied
    planning.rejections.add(first, "it failed")
    methods = {each.spot: each.rewrite.methods for each in planning.plan().applied}
    assert methods == {first.spot: ["declare path"], second.spot: ["declare"]}


def test_dependencies_that_would_form_a_cycle_are_not_added(project):
    plan = run_fix(with_steps(project, step(0, "@B/h1.h"), step(1, "@B/h0.h")))
    assert not plan.changes
    assert all(reason.endswith("would depend on itself") for _, reason in left_of(plan))


# Once a step depends on made.txt, it shows that CMake reads size.txt without watching it.
MADE = "execute_process(COMMAND python3 @S/generate.py @S/size.txt OUTPUT_FILE @B/made.txt)\n"


def test_a_fault_that_a_neighbour_brings_out_is_not_held_against_a_rewrite(project):
    made = with_steps(project, MADE, step(0, "@S/size.txt"), step(1, "@B/made.txt"))
    assert left_of(run_fix(made, unsafe=True)) == []


def test_a_second_miss_of_a_file_is_a_harm(project, monkeypatch):
    further = expand(step(2, "@S/size.txt")).replace("$", "\\$")
    spoil(monkeypatch, "h1.h", f'cmake_language(EVAL CODE "{further}")')
    made = with_steps(project, step(0, "@S/size.txt"), 'file(WRITE @B/h1.h "")\n')
    (planning,) = planner.planners_for(Selection.of([str(made.source)]), Options())
    plan = planning.plan(only=lambda key: key.rule == "unconditional-write")
    assert not plan.changes


def test_findings_that_the_search_has_no_time_for_say_so(project, monkeypatch):
    monkeypatch.setattr(search, "_SPARE_ROUNDS", 0)
    monkeypatch.setattr(search, "_ROUNDS_PER_FINDING", 0)
    plan = run_fix(with_headers(project))
    assert [reason.endswith("run `fix` again") for _, reason in left_of(plan)] == [True] * COUNT
