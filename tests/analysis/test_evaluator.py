"""Where the evaluator claims to know a value, real CMake must compute the same one."""

import os
import random

import pytest
from differential import cmake_version, run_both
from snippets import FORMS, NEW_FORMS, PRELUDE, generate

from buildguard.analysis.model.values import is_known


def disagreements(folder, snippets, prelude=""):
    results = run_both(folder, snippets, prelude)
    assert len(results) == len(snippets)
    return [each for each in results if each.ours != [each.real]]


# One snippet a line, with `|` between its commands. An indented line goes on with the one before.
EXACT = r"""
set(a 1 2 "3;4") | set(r ${a} "${a}")
set(a x) | set(x_y 5) | set(r ${${a}_y}\t\;\${a})
set(r [=[${a}\n]=] "a\nb")
set(a "x;;[y;z];w\;v") | foreach(i ${a}) | string(APPEND r "<${i}>") | endforeach()
set(a "x;;y") | foreach(i IN LISTS a ITEMS z) | string(APPEND r "<${i}>") | endforeach()
foreach(i RANGE 2 9 3) | string(APPEND r ${i}) | endforeach() | foreach(i RANGE 1)
  | string(APPEND r ${i}) | endforeach()
set(a 1 2) | set(b x) | foreach(i j IN ZIP_LISTS a b) | string(APPEND r "${i}${j},") | endforeach()
foreach(i a b c d) | if(i STREQUAL b) | continue() | elseif(i STREQUAL d) | break() | endif()
  | list(APPEND r ${i}) | endforeach()
set(i 0) | while(i LESS 4) | math(EXPR i "${i} + 1") | list(PREPEND r ${i}) | endwhile()
function(g a) | set(r "${ARGC}/${ARGV0}/${ARGN}/${ARGV}" PARENT_SCOPE) | endfunction()
  | g(1 "2;3" 4)
function(g) | set(r 1 PARENT_SCOPE) | set(r "${r}x" PARENT_SCOPE) | endfunction() | g()
set(r plain) | set(r cached CACHE INTERNAL "") | set(x "${r}") | unset(r CACHE) | set(r "${x}")
cmake_policy(PUSH) | cmake_policy(SET CMP0126 OLD) | set(p126 plain)
  | set(p126 cached CACHE INTERNAL "")
  | cmake_policy(POP) | set(r "${p126}")
function(g out) | block() | set(${out} 7) | return(PROPAGATE ${out}) | endblock() | endfunction()
  | g(r)
cmake_policy(PUSH) | cmake_policy(VERSION ${CMAKE_VERSION}) | cmake_policy(GET CMP0126 was)
  | cmake_policy(SET CMP0126 OLD) | cmake_policy(SET CMP0126 ${was}) | set(kept plain)
  | set(kept cached CACHE INTERNAL "") | cmake_policy(POP) | set(r "${kept}")
set(entry 1 CACHE INTERNAL "") | function(g) | return(PROPAGATE entry) | endfunction() | g()
  | block(PROPAGATE entry) | endblock() | set(entry 2 CACHE INTERNAL "") | set(r ${entry})
cmake_language(CALL cmake_language EVAL CODE "set(r 1)")
add_library(real INTERFACE) | add_library(other ALIAS real)
  | cmake_language(CALL set_target_properties real PROPERTIES MINE 1)
  | get_target_property(r other MINE)
cmake_language(EVAL CODE "foreach(i 1 2)\n string(APPEND r \${i})\n endforeach()")
macro(m a) | set(r "${a}") | if(a) | set(r wrong) | endif() | endmacro() | set(a "") | m(1)
function(g n) | if(n GREATER 0) | math(EXPR m "${n} - 1") | g(${m}) | set(r "${r}${n}" PARENT_SCOPE)
  | endif() | endfunction() | g(4)
function(g) | set(r 7) | return(PROPAGATE r) | endfunction() | g()
block(PROPAGATE r) | set(r 1) | endblock() | block() | set(r 2) | endblock()
cmake_parse_arguments(A "X;Y" "ONE" "MANY" u X ONE 1 2 MANY 3 4)
  | set(r "${A_X} ${A_Y} ${A_ONE} ${A_MANY} ${A_UNPARSED_ARGUMENTS}")
cmake_parse_arguments(A "" "ONE" "" u) | if(DEFINED A_ONE) | set(r defined) | endif()
set(a 1) | unset(a) | if(NOT DEFINED a) | set(r gone) | endif()
set(C 1 CACHE INTERNAL "") | set(C 2) | set(r ${C}$CACHE{C}) | unset(C) | string(APPEND r ${C})
set_property(GLOBAL PROPERTY P a) | set_property(GLOBAL APPEND PROPERTY P b)
  | get_property(r GLOBAL PROPERTY P)
string(REGEX REPLACE "([a-z]+)\\.([a-z]+)$" "\\2_\\1" r "dir/name.ext")
string(REGEX MATCH "([0-9]+)\\.([0-9]+)" r "v1.22") | string(APPEND r " ${CMAKE_MATCH_2}")
string(REGEX MATCHALL "[^,]+" r "a,b,,c")
if("ab" MATCHES "(a)(x)?") | set(r "${CMAKE_MATCH_1}/${CMAKE_MATCH_2}") | endif()
set(v 1) | string(CONFIGURE "@v@ \${v}" r @ONLY)
string(MAKE_C_IDENTIFIER "1a-b.c" r)
string(JOIN - r a b c) | string(REPEAT "${r}" 2 r) | string(PREPEND r >)
string(COMPARE EQUAL a a r)
set(r b a c a) | list(REMOVE_DUPLICATES r) | list(SORT r) | list(TRANSFORM r PREPEND x)
  | list(INSERT r -1 i)
set(r a1 b2 a3) | list(FILTER r EXCLUDE REGEX "^a") | list(TRANSFORM r REPLACE "[0-9]" "_")
set(r a b c) | list(TRANSFORM r TOUPPER AT 0 2)
set(r a b c) | list(SORT r ORDER DESCENDING)
set(a x y z) | list(POP_BACK a r) | list(GET a -1 0 b) | list(LENGTH a n) | list(FIND a y i)
  | list(APPEND r ${b} ${n} ${i})
math(EXPR r "(7 + 2) * -3 / 2 % 5 + (1 << 4)")
get_filename_component(a /x/y.tar.gz NAME_WE) | get_filename_component(b /x/y.tar.gz LAST_EXT)
  | get_filename_component(c /x/y DIRECTORY) | set(r ${a}${b}${c})
get_filename_component(r ../b ABSOLUTE BASE_DIR /x/a)
file(RELATIVE_PATH r /x/a /x/b/c)
set(p a/b.c.d) | cmake_path(REPLACE_EXTENSION p LAST_ONLY e) | cmake_path(GET p STEM s)
  | cmake_path(APPEND p q OUTPUT_VARIABLE r) | string(APPEND r ${s})
file(GLOB r RELATIVE ${CMAKE_SOURCE_DIR} *.tx?)
set(r "a  b") | separate_arguments(r UNIX_COMMAND "-x 'a b' c")
cmake_language(CALL set r 1) | cmake_language(EVAL CODE "string(APPEND r 2)")
"""
SNIPPETS = [line.replace(" | ", "\n") for line in EXACT.strip().replace("\n  |", " |").split("\n")]


def test_computes_what_cmake_computes(tmp_path):
    assert disagreements(tmp_path, SNIPPETS) == []


SPACES = " \t\n\v\f\r\x1c\x85\u00a0\u2028\u3000"
ON_TEXT = r"""
string(STRIP "${t}" r)
string(GENEX_STRIP "${t}" r)
set(r "${t}") | list(TRANSFORM r STRIP)
set(r "${t}") | separate_arguments(r)
separate_arguments(r UNIX_COMMAND "${t}")
separate_arguments(r WINDOWS_COMMAND "${t}")
string(TOUPPER "${t}" r)
string(LENGTH "${t}" r)
string(FIND "${t}" 1 r REVERSE)
string(FIND "${t}" 1 at) | string(SUBSTRING "${t}" ${at} -1 r)
string(MAKE_C_IDENTIFIER "${t}" r)
if("${t}" EQUAL 1) | set(r equal) | endif()
""".strip().split("\n")


def test_takes_for_white_space_what_cmake_does(tmp_path):
    texts = [f"{space}1{space}{space}\u00e9a1{space}" for space in SPACES]
    codes = [line.replace(" | ", "\n") for line in ON_TEXT]
    snippets = [f'set(t "{text}")\n{code}' for text in texts for code in codes]
    assert disagreements(tmp_path, snippets) == []


@pytest.mark.parametrize("mode", ["UNIX_COMMAND", "WINDOWS_COMMAND"])
def test_separates_random_command_lines_as_cmake_does(tmp_path, mode):
    chance = random.Random(3)
    lines = ["".join(chance.choices("ab  \"'\\>;", k=chance.randint(0, 10))) for _ in range(400)]
    snippets = [f"separate_arguments(r {mode} [[{line}]])" for line in lines]
    assert disagreements(tmp_path, snippets) == []


VALUES = ["", "0", "1", "OFF", "yes", "x-NOTFOUND", "2.10", "2.9", "abc", "a;b", "3", "b"]


def condition(chance, depth=0):
    def operand():
        return chance.choice([f"v{chance.randrange(len(VALUES))}", f'"{chance.choice(VALUES)}"'])

    kind = chance.randrange(8 if depth < 2 else 4)
    if kind == 0:
        return operand()
    if kind < 3:
        operators = "STREQUAL EQUAL LESS GREATER_EQUAL STRLESS VERSION_LESS VERSION_EQUAL".split()
        return f"{operand()} {chance.choice(operators)} {operand()}"
    if kind == 3:
        tests = ["IN_LIST v9", 'MATCHES "^[ab]"', 'MATCHES "[0-9]+$"']
        return f"{operand()} {chance.choice(tests)}"
    if kind == 4:
        return f"NOT ({condition(chance, depth + 1)})"
    left = condition(chance, depth + 1)
    joiner = chance.choice(["AND", "OR"])
    return f"{left} {joiner} {condition(chance, depth + 1)}"


def test_decides_random_conditions_as_cmake_does(tmp_path):
    chance = random.Random(2)
    prelude = "".join(f'set(v{n} "{value}")\n' for n, value in enumerate(VALUES))
    snippets = [f"if({condition(chance)})\nset(r yes)\nendif()" for _ in range(600)]
    assert disagreements(tmp_path, snippets, prelude) == []


def statement(chance, depth=0):
    word = chance.choice(["a", "b.c", "x;y", "${s}", "${r}"])
    if depth < 2 and chance.random() < 0.3:
        test = chance.choice(
            ["UNIX", "WIN32", "NOT APPLE", "UNIX AND WIN32", "s", 's STREQUAL "a"']
        )
        arms = [statement(chance, depth + 1) for _ in range(2)]
        return f"if({test})\n{arms[0]}\n" + chance.choice(["", f"else()\n{arms[1]}\n"]) + "endif()"
    return chance.choice(
        [
            f'set(r "{word}")',
            f'set(s "{word}")',
            f'string(APPEND r "{word}")',
            f'string(TOUPPER "{word}" s)',
            f'string(REPLACE "a" "" r "{word}")',
            f'string(CONCAT r "${{s}}" "{word}")',
        ]
    )


@pytest.mark.parametrize("seed", [3, 4])
def test_what_cmake_computes_is_among_the_possible_values(tmp_path, seed):
    """The platform is not known to the evaluator, so it takes both arms."""
    chance = random.Random(seed)
    snippets = ['set(s "")\n' + "\n".join(statement(chance) for _ in range(5)) for _ in range(200)]
    known = [each for each in run_both(tmp_path, snippets) if all(map(is_known, each.ours))]
    assert len(known) > 150
    assert sum(len(each.ours) > 1 for each in known) > 20
    assert [each for each in known if each.real not in each.ours] == []


def check_generated(folder, forms, least_claimed, policies="3.25"):
    """BUILDGUARD_SEED gives other snippets."""
    snippets = generate(forms, seed=int(os.environ.get("BUILDGUARD_SEED", "1")), count=200)
    results = run_both(folder, snippets, PRELUDE, policies)
    assert [each for each in results if each.is_wrong] == []
    assert len(results) > 100
    assert sum(each.is_claimed for each in results) >= least_claimed * len(results)


@pytest.mark.parametrize("topic", FORMS)
def test_claims_no_wrong_value(tmp_path, topic):
    check_generated(tmp_path, FORMS[topic], least_claimed=0 if topic == "undecided" else 0.5)


@pytest.mark.parametrize("version", NEW_FORMS, ids=str)
def test_claims_no_wrong_value_for_newer_forms(tmp_path, version):
    if cmake_version() < version:
        pytest.skip("CMake is too old")
    check_generated(tmp_path, NEW_FORMS[version], 0, policies="{}.{}".format(*version))
