"""Seeded snippets of CMake, each of which leaves its result in `r`.

In a form, `«name»` stands for one of that name's parts, and ` | ` separates commands.
"""

import random
import re

_PLACEHOLDER = re.compile(r"«(\w+)»")


def _parts(text):
    """Separated by commas. An empty one leaves an optional word out."""
    return [part.strip() for part in text.split(",")]


def _forms(text):
    """One a line. An indented line goes on with the one before."""
    return text.strip().replace("\n  ", " ").split("\n")


PRELUDE = """
macro(show)
  foreach(shown ${ARGN})
    if(DEFINED ${shown})
      string(APPEND r "<${${shown}}>")
    else()
      string(APPEND r "<undefined>")
    endif()
  endforeach()
endmacro()
function(is_long item out)
  string(LENGTH "${item}" size)
  string(COMPARE GREATER ${size} 1 long)
  set(${out} ${long} PARENT_SCOPE)
endfunction()
function(doubled item out)
  set(${out} "${item}${item}" PARENT_SCOPE)
endfunction()
function(is_older left right out)
  set(${out} FALSE PARENT_SCOPE)
  if(left VERSION_LESS right)
    set(${out} TRUE PARENT_SCOPE)
  endif()
endfunction()
"""

PARTS = {
    "piece": [*_parts(r"a, a, b, ab, B, 1, 10, 02, ., /, -, ;, \;, [, ], é, $<1:x>, >,"), " "],
    "text": ['"«piece»"', '"«piece»«piece»«piece»"', '"«piece»«piece»«piece»«piece»«piece»"'],
    "item": _parts(r"a, a, b, B, ab, aab, a1, a10, a2, 01, d/a, c/b, , [x;y], p\;q, $<1:x>"),
    "list": ['""', '"«item»"', '"«item»;«item»;«item»"', '"«item»;«item»;«item»;«item»;«item»"'],
    "word": ["a", "b", "1", '""', '"«item»"', "«list»"],
    "words": ["", "«word»", "«word» «word»", "«word» «word» «word»"],
    "index": _parts("0, 0, 1, 1, 2, 3, -1, -2"),
    "atom": _parts(r"a, a, b, ., [ab], [^a], [0-9], (a), (a|b), (b*), (a)?, \\., a*, .+, b?, /"),
    "regex": ['"«atom»"', '"«atom»«atom»"', '"^«atom»"', '"«atom»$"', '"^«atom»|«atom»«atom»"'],
    "replacement": _parts(r'"", x, "<\\0>", "\\1", "\\\\", "\\n", "a;b"'),
    "relation": _parts("LESS, GREATER, EQUAL, LESS_EQUAL, GREATER_EQUAL"),
    "template": _parts(r"@v@, \${v}, @e@, \", x, \n, #cmakedefine v 1\n, #cmakedefine01 e\n"),
    "action": _parts(
        "APPEND «word», PREPEND «word», TOUPPER, TOLOWER, STRIP, GENEX_STRIP,"
        "REPLACE «regex» «replacement»"
    ),
    "selector": _parts(
        ", AT «index», AT «index» «index», FOR «index» «index», FOR 0 «index» 2, REGEX «regex»"
    ),
    "sorting": _parts(", COMPARE STRING, COMPARE NATURAL, COMPARE FILE_BASENAME"),
    "case": _parts(", CASE SENSITIVE, CASE INSENSITIVE"),
    "order": _parts(", ORDER ASCENDING, ORDER DESCENDING"),
    "filter": _parts("INCLUDE, EXCLUDE"),
    "number": _parts("0, 1, 2, 7, 010, 64, 0x1F, 9223372036854775807, -3, +4, ~5, («sum»)"),
    "operator": _parts("+, -, *, /, %, &, |, ^, <<, >>"),
    "sum": ["«number»", "«number»«operator»«number»", "«number» «operator»«number»*«number»"],
    "format": _parts(", , OUTPUT_FORMAT DECIMAL, OUTPUT_FORMAT HEXADECIMAL"),
    "name": _parts("a, b, a.c, b.tar.gz, .rc, .a.b, a., ., .., , ..a"),
    "root": _parts(", /"),
    "tail": _parts(", /«name», /«name», /«name»/«name»"),
    "path": ['"«root»«name»"', '"«root»«first»/«name»«tail»"', '"«root»«first»«tail»"'],
    "first": _parts("a, a.c, .rc, ., .."),
    "folder": _parts("/, /a, /a/b, /a/b/, /a/../b"),
    "part": _parts(
        "ROOT_NAME, ROOT_DIRECTORY, ROOT_PATH, FILENAME, EXTENSION, STEM, RELATIVE_PART,PARENT_PATH"
    ),
    "last": _parts(", LAST_ONLY"),
    "normalize": _parts(", NORMALIZE"),
    "output": _parts(", OUTPUT_VARIABLE o"),
    "component": _parts("DIRECTORY, PATH, NAME, EXT, NAME_WE, LAST_EXT, NAME_WLE"),
    "argument": _parts('ON, ONE, ONE, MANY, MANY, a, b, "", "a;b", "ONE;a", "p\\;q"'),
    "arguments": ["«argument»", "«argument» «argument»", "«argument» «argument» «arguments»"],
    "parsed": _parts("A_ON, A_ONE, A_MANY, A_UNPARSED_ARGUMENTS, A_KEYWORDS_MISSING_VALUES"),
    "value": _parts(
        '"", 0, 1, 00, 0.0, 1e1, 0x10, 16, 1a, on, n, Ignore, notfound, a-NOTFOUND, a, b,'
        '1.2, 1.2.0, 1.02, 1.2.3.4.5, 1.2.3.4, 1.2-rc1, v1, "a;b", /a//b, /a/b, ~'
    ),
    "operand": ["«value»", "v", "w", '"v"', '"${v}"'],
    "test": _parts(
        "«operand», «operand» «relation» «operand», «operand» STR«relation» «operand»,"
        "«operand» VERSION_«relation» «operand», «operand» PATH_EQUAL «operand»,"
        "«operand» IN_LIST w, «operand» MATCHES «regex», IS_ABSOLUTE «value», DEFINED v,"
        "DEFINED CACHE{v}, COMMAND show"
    ),
    "condition": _parts(
        "«test», «test», «test», NOT «test», («condition») AND «test», «test» OR NOT («condition»)"
    ),
    "change": _parts(
        "set(v «word»), set(v «word» PARENT_SCOPE), unset(v), unset(v PARENT_SCOPE), set(v),"
        "list(APPEND v x), string(APPEND v), set(w ${v}), show(v)"
    ),
    "scope": _parts(
        ", PROPAGATE v, PROPAGATE v w, SCOPE_FOR POLICIES, SCOPE_FOR VARIABLES PROPAGATE w"
    ),
    "exit": _parts("return(), return(PROPAGATE v), return(PROPAGATE v w), set(w 3)"),
    "setting": _parts("OLD, NEW"),
    "version": _parts("3.20, 3.21, 3.10...3.25"),
    "scopes": _parts("VARIABLES, POLICIES, VARIABLES POLICIES"),
    "policy_use": ['set(c plain)\nset(c cached CACHE INTERNAL "")\nset(r ${c})\nunset(c CACHE)'],
    "reference": _parts("${p}, ${ARGC}, ${ARGV}, ${ARGN}, ${ARGV0}, ${ARGV1}"),
}

FORMS = {
    "string": r"""
string(REPLACE «text» «text» r «text» «text»)
string(FIND «text» "«piece»" r)
set(o old) | string(FIND «text» "«piece»" o REVERSE) | show(o)
string(SUBSTRING «text» «index» «index» r)
string(STRIP «text» r)
string(GENEX_STRIP «text» r)
string(REPEAT «text» «index» r)
string(JOIN «text» r «words»)
string(CONCAT r «words»)
set(r «text») | string(PREPEND r «words»)
string(COMPARE «relation» «text» «text» r)
string(COMPARE NOTEQUAL «word» «word» r)
string(HEX «text» r)
string(ASCII 65 59 r)
string(SHA1 r «text»)
string(SHA3_256 r «text»)
string(MAKE_C_IDENTIFIER «text» r)
set(e old) | string(JSON o ERROR_VARIABLE e GET "[1]" «index») | show(e)
set(v «text») | set(e "") | string(CONFIGURE "«template»«template»" r)
set(v "a\"b") | set(e "") | string(CONFIGURE "«template»«template»" r @ONLY ESCAPE_QUOTES)
""",
    "regex": r"""
string(REGEX MATCH «regex» r «text» «text»)
string(REGEX MATCHALL «regex» r «text» «list»)
string(REGEX REPLACE «regex» «replacement» r «text» «list»)
string(REGEX REPLACE «regex» «replacement» r "«item»")
string(REGEX MATCH "(x)(y)" o xy) | string(REGEX MATCH «regex» o «list») | set(r «group»)
string(REGEX MATCH "(x)(y)" o xy) | string(REGEX MATCHALL «regex» o «list») | set(r «group»)
string(REGEX MATCH "(x)(y)" o xy) | string(REGEX REPLACE «regex» x o «list») | set(r «group»)
string(REGEX MATCH "(x)(y)" o xy) | if(«list» MATCHES «regex») | endif() | set(r «group»)
""".replace("«group»", '"${CMAKE_MATCH_0}/${CMAKE_MATCH_1}/${CMAKE_MATCH_2}"'),
    "list": r"""
set(l «list») | list(LENGTH l r)
set(l «list») | list(GET l «index» «index» r)
set(l «list») | list(FIND l «word» r)
set(l «list») | list(JOIN l «text» r)
set(l «list») | list(SUBLIST l «index» «index» r)
set(r «list») | list(APPEND r «words»)
set(r «list») | list(PREPEND r «words»)
set(r «list») | list(INSERT r «index» «word» «words»)
set(r «list») | list(REMOVE_ITEM r «words»)
set(r «list») | list(REMOVE_AT r «index» «index»)
set(r «list») | list(REMOVE_DUPLICATES r)
set(r «list») | list(REVERSE r)
set(r «list») | list(SORT r «sorting» «case» «order»)
set(r «list») | list(FILTER r «filter» REGEX «regex»)
set(l «list») | list(POP_BACK l v w) | show(l v w)
set(l «list») | list(POP_FRONT l v w) | show(l v w)
set(l «list») | list(POP_FRONT l) | show(l)
set(l «list») | set(o old) | list(TRANSFORM l «action» «selector» «output») | show(l o)
set(r «list») | list(TRANSFORM r «action» «selector»)
unset(l) | list(TRANSFORM l «action» «output») | show(l)
unset(l) | list(REMOVE_DUPLICATES l) | list(REVERSE l) | list(REMOVE_ITEM l a) | show(l)
unset(l) | list(GET l 0 r)
""",
    "math": r"""
math(EXPR r "«sum»" «format»)
""",
    "cmake_path": r"""
cmake_path(SET r «normalize» «path»)
set(p «path») | cmake_path(GET p «part» r)
set(p «path») | cmake_path(GET p EXTENSION LAST_ONLY r)
set(p «path») | cmake_path(GET p STEM LAST_ONLY r)
set(p «path») | cmake_path(HAS_«part» p r)
set(p «path») | cmake_path(IS_ABSOLUTE p r)
set(p «path») | cmake_path(IS_PREFIX p «path» «normalize» r)
set(r «path») | cmake_path(APPEND r «path» "«name»")
set(r «path») | cmake_path(APPEND_STRING r «path»)
set(r «path») | cmake_path(REMOVE_FILENAME r)
set(r «path») | cmake_path(REPLACE_FILENAME r «path»)
set(r «path») | cmake_path(REMOVE_EXTENSION r «last»)
set(r «path») | cmake_path(REPLACE_EXTENSION r «last» "«name»")
set(p «path») | set(o old) | cmake_path(NORMAL_PATH p «output») | show(p o)
set(r «path») | cmake_path(RELATIVE_PATH r BASE_DIRECTORY «folder»)
set(r «path») | cmake_path(ABSOLUTE_PATH r BASE_DIRECTORY «folder» «normalize»)
set(p «path») | cmake_path(NATIVE_PATH p «normalize» r)
cmake_path(COMPARE «path» EQUAL «path» r)
set(r old) | cmake_path(CONVERT «path» TO_CMAKE_PATH_LIST r «normalize»)
""",
    "filenames": r"""
get_filename_component(r «path» «component»)
get_filename_component(r «path» «component»)
get_filename_component(r «path» ABSOLUTE BASE_DIR «folder»)
set(o old) | get_filename_component(p "sh -c" PROGRAM PROGRAM_ARGS o) | show(o)
file(RELATIVE_PATH r «folder» "/«first»«tail»")
get_filename_component(c «path» NAME CACHE) | get_filename_component(c b NAME CACHE) | show(c)
  | unset(c CACHE)
get_filename_component(r C:/«first» DIRECTORY)
file(TO_CMAKE_PATH «path» r)
""",
    "arguments": r"""
cmake_parse_arguments(A ON ONE MANY «arguments») | show(«parsed» «parsed»)
function(g) | cmake_parse_arguments(PARSE_ARGV «index» A ON ONE MANY) | show(«parsed» «parsed»)
  | return(PROPAGATE r) | endfunction() | g(«arguments»)
set(r «text») | separate_arguments(r)
separate_arguments(r UNIX_COMMAND «text»)
separate_arguments(r NATIVE_COMMAND «text»)
separate_arguments(r UNIX_COMMAND PROGRAM SEPARATE_ARGS "sh -c")
""",
    "foreach": r"""
foreach(i «words») | show(i) | endforeach()
foreach(i RANGE «index») | show(i) | endforeach()
foreach(i RANGE «index» «index») | show(i) | endforeach()
foreach(i RANGE «index» «index» «index») | show(i) | endforeach()
set(l «list») | foreach(i IN LISTS l l ITEMS «words») | show(i) | endforeach()
set(l «list») | foreach(i IN ITEMS «words» LISTS l) | show(i) | endforeach()
set(l «list») | set(m «list») | foreach(i j IN ZIP_LISTS l m) | show(i j) | endforeach()
set(l «list») | set(m «list») | foreach(i IN ZIP_LISTS l m) | show(i_0 i_1) | endforeach()
set(l «list») | set(i_0 old) | foreach(i IN ZIP_LISTS l) | show(i_0) | endforeach()
set(i «word») | foreach(i «words») | set(i x) | endforeach() | show(i)
""",
    "if": r"""
set(v «value») | set(w «value») | if(«condition») | set(r yes) | endif()
""",
    "policies": r"""
cmake_policy(PUSH) | cmake_policy(SET CMP0124 «setting») | foreach(i a) | endforeach() | show(i)
  | cmake_policy(POP)
cmake_policy(PUSH) | cmake_policy(SET CMP0126 «setting») | «policy_use» | cmake_policy(POP)
cmake_policy(PUSH) | cmake_policy(SET CMP0126 «setting») | cmake_policy(POP) | «policy_use»
cmake_policy(PUSH) | cmake_policy(VERSION «version») | «policy_use» | cmake_policy(POP)
block() | cmake_policy(SET CMP0126 OLD) | endblock() | «policy_use»
  | cmake_policy(SET CMP0126 NEW)
cmake_policy(PUSH) | block(SCOPE_FOR «scopes») | cmake_policy(SET CMP0126 OLD) | endblock()
  | «policy_use» | cmake_policy(POP)
cmake_policy(PUSH) | cmake_policy(SET CMP0126 «setting») | macro(g) | «policy_use» | endmacro()
  | cmake_policy(SET CMP0126 «setting») | g() | cmake_policy(POP)
cmake_policy(PUSH) | function(g) | cmake_policy(SET CMP0126 OLD) | endfunction() | g()
  | «policy_use» | cmake_policy(POP)
set(c plain) | option(c "" ON) | set(r ${c}) | unset(c CACHE)
set(r old) | cmake_policy(GET CMP0054 r)
set(v 1) | function(g) | set(v 2) | return(PROPAGATE v) | endfunction() | g() | show(v)
""",
    "undecided": r"""
set(l «list») | if(UNIX) | set(l «list») | endif() | list(JOIN l - r)
set(l «list») | if(UNIX) | list(APPEND l a b) | endif() | list(LENGTH l r)
set(l «list») | if(UNIX) | set(l "b;c") | endif() | list(POP_FRONT l r)
set(l «list») | if(UNIX) | list(APPEND l b c) | endif() | list(POP_BACK l r)
set(t «text») | if(UNIX) | set(t «text») | endif() | string(STRIP "${t}" r)
set(t «text») | if(UNIX) | set(t «text») | endif() | string(GENEX_STRIP "${t}" r)
set(t «text») | if(UNIX) | set(t «text») | endif() | string(REGEX REPLACE «regex» x r "${t}")
set(r «list») | list(FILTER r «filter» REGEX "${CMAKE_SYSTEM_NAME}")
set(r «list») | list(TRANSFORM r TOUPPER AT ${CMAKE_MAJOR_VERSION})
get_filename_component(r ${CMAKE_ROOT}/.. ABSOLUTE)
cmake_path(SET r NORMALIZE ${CMAKE_ROOT}/..)
""",
    "scopes": r"""
set(v 1) | set(w 2) | block(«scope») | «change» | «change» | endblock() | show(v w)
set(v 1) | set(w 2) | function(g) | «change» | «change» | «exit» | «change» | endfunction() | g()
  | show(v w)
set(v 1) | set(w 2) | function(g) | block(«scope») | «change» | «exit» | endblock() | «change»
  | endfunction() | g() | show(v w)
set(v 1) | set(w 2) | macro(m) | «change» | «exit» | endmacro() | function(g) | m() | «change»
  | endfunction() | g() | show(v w)
function(g p) | set(r "«reference»/«reference»" PARENT_SCOPE) | endfunction() | g(«word» «words»)
macro(m p) | set(r "«reference»/«reference»") | endmacro() | m(«word» «words»)
macro(m p) | set(r «reference» [[«reference»]]) | endmacro() | m(«word» «words»)
""",
}

# By the version of CMake that added them.
NEW_FORMS = {
    (4, 1): r"""
cmake_policy(PUSH) | cmake_policy(SET CMP0186 «setting»)
  | string(REGEX REPLACE "^«atom»" «replacement» r «list») | cmake_policy(POP)
cmake_policy(PUSH) | cmake_policy(SET CMP0174 «setting») | function(g)
  | cmake_parse_arguments(PARSE_ARGV 0 A ON ONE MANY) | show(A_ONE) | return(PROPAGATE r)
  | endfunction() | g(«arguments») | cmake_policy(POP)
""",
    (4, 2): r"""
string(REGEX QUOTE r «text» «text»)
set(CACHE{c} TYPE STRING FORCE VALUE «words») | set(r "${c}") | unset(CACHE{c})
set(CACHE{c} FORCE VALUE a) | set(CACHE{c} TYPE INTERNAL VALUE b) | set(r ${c}) | unset(CACHE{c})
set(c a CACHE INTERNAL "") | unset(CACHE{c}) | set(r "${c}")
cmake_language(TRACE OFF)
""",
    (4, 3): r"""
set(r old) | string(JSON r STRING_ENCODE «text»)
""",
    (4, 4): r"""
set(r «list») | list(FILTER r «filter» PREDICATE is_long)
set(r «list») | list(TRANSFORM r APPLY doubled «selector»)
set(r «list») | list(TRANSFORM r «action» PREDICATE is_long)
set(r 1.10 3 1.2) | list(SORT r COMPARATOR is_older «order»)
function(g p) | cmake_parse_arguments(PARSE_ARGN A ON ONE MANY) | show(«parsed» «parsed»)
  | return(PROPAGATE r) | endfunction() | g(«arguments»)
set(v 1) | block(SCOPE_FOR DIAGNOSTICS) | «change» | endblock() | show(v)
if(DIAGNOSTIC CMD_AUTHOR) | set(r yes) | endif()
cmake_diagnostic(GET CMD_AUTHOR r)
cmake_language(GET_MESSAGE_LOG_LEVEL r)
""",
    (4, 5): r"""
if(«path» PATH_IS_PREFIX «path») | set(r yes) | endif()
set(r «index») | math(INCREMENT r)
set(r «index») | math(DECREMENT r)
function(g p) | set(r "${ARGNC}" PARENT_SCOPE) | endfunction() | g(«word» «words»)
""",
}


def generate(forms, seed, count):
    chance = random.Random(seed)

    def fill(text):
        return _PLACEHOLDER.sub(lambda name: fill(chance.choice(PARTS[name[1]])), text)

    choices = [form.replace(" | ", "\n") for form in _forms(forms)]
    return [fill(choices[number % len(choices)]) for number in range(count)]
