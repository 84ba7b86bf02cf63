"""What the evaluator leaves out or merges: it must save work, and keep what reaches the build."""

import pytest

from buildguard.analysis.model.source_tree import Tree
from buildguard.analysis.model.values import is_known
from buildguard.analysis.project import evaluate_project
from buildguard.common import limits, paths

SPIN = "foreach(n RANGE 999)\nset(spun ${n})\nendforeach()\n"
ENDLESS = "foreach(i RANGE 999)\n" + SPIN + "endforeach()\n"
CALLS = "foreach(i RANGE 19)\nf(${i})\nendforeach()\n"


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """With so little work allowed that a needless thousand rounds, a few times, leave a gap."""
    monkeypatch.setattr(limits, "WORK", 16_000)
    monkeypatch.setattr(limits, "WORK_PER_COMMAND", 0)

    def run(code, files=None):
        for name, text in {"CMakeLists.txt": code, **(files or {})}.items():
            (tmp_path / name).write_text(text)
        root = paths.real(tmp_path)
        return evaluate_project(Tree(root), root).model

    return run


def contents(model):
    return {paths.name(event.path): event.content for event in model.events}


def test_a_function_that_only_prints_is_not_run(evaluate):
    model = evaluate(f"function(f x)\n{SPIN}message(STATUS ${{spun}})\nendfunction()\n{CALLS}")
    assert not model.gaps


def test_a_function_counts_once_what_it_calls_is_defined(evaluate):
    model = evaluate(
        "function(f)\ng()\nendfunction()\nf()\nfunction(g)\nfile(WRITE out x)\nendfunction()\nf()\n"
    )
    assert contents(model) == {"out": "x"}


def test_values_for_a_test_alone_are_not_computed(evaluate):
    model = evaluate(
        f"function(f x)\n{SPIN}add_test(t ${{spun}})\nfile(WRITE ${{x}} y)\nendfunction()\n{CALLS}"
    )
    assert not model.gaps
    assert len(contents(model)) == 20


HELPERS = """
function(give out)\nset(${out} yes PARENT_SCOPE)\nendfunction()
function(give_v)\nset(v yes PARENT_SCOPE)\nendfunction()
function(write_v)\nfile(WRITE ${x} ${v})\nendfunction()
function(write_named name)\nfile(WRITE ${x} ${${name}})\nendfunction()
macro(write_in_place)\nfile(WRITE ${x} ${v})\nendmacro()
"""
WAYS_TO_A_FILE = {
    "output parameter": "give(v) | file(WRITE ${x} ${v})",
    "fixed output": "give_v() | file(WRITE ${x} ${v})",
    "callee": "set(v yes) | write_v()",
    "name as an argument": "set(v yes) | write_named(v)",
    "macro": "set(v yes) | write_in_place()",
    "computed name": "set(a_v yes) | set(p a) | file(WRITE ${x} ${${p}_v})",
    "wholly computed name": "set(V yes) | string(TOUPPER v p) | file(WRITE ${x} ${${p}})",
    "condition": "set(v ON) | if(v) | file(WRITE ${x} yes) | endif()",
    "match": 'if("yes1" MATCHES "[a-z]+") | endif() | file(WRITE ${x} ${CMAKE_MATCH_0})',
    "next round": "foreach(r 1 2) | file(WRITE ${x} ${v}) | set(v yes) | endforeach()",
    "template": "set(v yes) | configure_file(v.in ${x})",
    "template and test": "set(v yes) | add_test(t ${v}) | configure_file(v.in ${x})",
    "included file": "set(v yes) | include(write.cmake)",
}


@pytest.mark.parametrize("body", WAYS_TO_A_FILE.values(), ids=WAYS_TO_A_FILE)
def test_a_value_that_reaches_a_file_is_computed_in_every_call(evaluate, body):
    lines = body.replace(" | ", "\n")
    files = {"v.in": "@v@", "write.cmake": "file(WRITE ${x} ${v})"}
    model = evaluate(f"{HELPERS}function(f x)\n{lines}\nendfunction()\n{CALLS}", files)
    assert contents(model)["19"] == "yes"


def test_optional_sources_are_looked_up_in_the_tree(evaluate):
    model = evaluate(
        "function(f x)\nset(sources main.c)\n"
        "if(EXISTS ${CMAKE_SOURCE_DIR}/${x}.cu)\nlist(APPEND sources ${x}.cu)\nendif()\n"
        f"add_library(t${{x}} ${{sources}})\nendfunction()\n{CALLS}",
        {"18.cu": ""},
    )
    assert len(model.targets["t18"].properties["SOURCES"]) == 2
    assert len(model.targets["t19"].properties["SOURCES"]) == 1


def test_a_guard_on_a_missing_file_stays_open(evaluate):
    model = evaluate(
        "function(f x)\nif(NOT EXISTS ${CMAKE_SOURCE_DIR}/${x}.h)\nfile(WRITE ${x}.h x)\n"
        f"list(APPEND made ${{x}}.h)\nendif()\nendfunction()\n{CALLS}"
    )
    assert all(event.site.guards for event in model.events)


def test_each_item_goes_into_a_batch(evaluate):
    model = evaluate(
        "foreach(i RANGE 349)\nlist(APPEND batch lib${i})\nif(i EQUAL LIMIT_${i} OR FULL)\n"
        "target_link_libraries(all ${batch})\nset(batch)\nendif()\nendforeach()"
    )
    linked = model.targets["all"].properties["LINK_LIBRARIES"]
    assert len(set(linked)) == 350
    assert len(linked) < 400


def test_a_loop_that_parses_files_keeps_the_origin_of_its_result(evaluate):
    model = evaluate(
        f'function(f x)\nfile(READ ${{x}}.in text)\nwhile(NOT text STREQUAL "")\n{SPIN}'
        'string(REGEX MATCH "a.*" text "${text}")\nset(found "${text}${spun}")\nendwhile()\n'
        f'file(WRITE ${{x}} "${{found}}")\nendfunction()\n{CALLS}'
    )
    origins = model.holes.origins(contents(model)["19"])
    assert not model.gaps
    assert [paths.name(hole.name) for hole in origins if hole.kind == "file"] == ["19.in"]


def test_a_find_module_tries_only_a_few_places(evaluate):
    search = f"foreach(i RANGE 99)\n{SPIN}if(HAS_${{i}})\nbreak()\nendif()\nendforeach()\n"
    code = "set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR})\nfind_package(X)"
    assert not evaluate(code, {"FindX.cmake": search}).gaps


def test_a_loop_ends_if_an_unknown_macro_counts_its_rounds(evaluate):
    assert not evaluate("set(i 0)\nwhile(i LESS 3)\nincrement(i)\nendwhile()").gaps


def test_long_rounds_for_optional_variants_are_merged(evaluate, monkeypatch):
    monkeypatch.setattr(limits, "WORK", 400_000)
    model = evaluate(
        "set(cpus a)\nif(ALL_CPUS)\nlist(APPEND cpus b c d e f)\nendif()\n"
        f"foreach(cpu ${{cpus}} z)\n{SPIN * 11}file(WRITE ${{cpu}} x)\nendforeach()"
    )
    assert list(contents(model)) == ["a", "b", "c", "z"]


def test_a_long_list_is_extended_as_a_short_one_is(evaluate):
    items = ";".join(f"item{n}" for n in range(300))
    model = evaluate(
        f'set(a "{items}")\nset(b ${{a}} CACHE INTERNAL "")\nset(gaps "${{b}};;x")\n'
        'set(c ${gaps} y)\nfile(WRITE out "${c}")'
    )
    assert contents(model)["out"] == f"{items};x;y"


def test_sources_earn_work(evaluate):
    code = f"function(f x)\n{SPIN}file(WRITE ${{x}} ${{spun}})\nendfunction()\n{CALLS}"
    model = evaluate(code, {f"{n}.c": "" for n in range(20)})
    assert not model.gaps
    assert is_known(contents(model)["19"])


def test_the_limit_on_work_names_its_place(evaluate):
    (gap,) = evaluate("set(a b)\n" + ENDLESS).gaps
    assert gap.startswith(("CMakeLists.txt:2: the limit on", "CMakeLists.txt:3: the limit on"))


def test_a_value_that_is_too_long_names_its_place(evaluate):
    (gap,) = evaluate("set(a b)\nstring(REPEAT x 99999999999 a)").gaps
    assert gap.startswith("CMakeLists.txt:2: a value grew")
