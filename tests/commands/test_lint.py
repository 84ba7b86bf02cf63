"""The linter as a whole: what it looks at, how sure it is, and how users quieten it."""

import pytest
from lint_support import findings, loud, spelled_out
from support import CLEAN, FIRST_LINE, WASTEFUL

from buildguard.commands.lint import run_lint
from buildguard.config import project_config
from buildguard.report.wording import label_of

WRITE = ("unconditional-write", "CMakeLists.txt", FIRST_LINE)
HELPER = {"Emit.cmake": f"function(emit)\n  {WASTEFUL}endfunction()\n"}
CALLS_HELPER = "include(Emit.cmake)\nemit()\n"


def severities(made):
    return [(finding.rule, finding.severity) for finding in findings(made.source)]


def reported(made, *args):
    return [(found["rule"], found["path"]) for found in made.report("lint", *args)["findings"]]


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (WASTEFUL, "error"),
        (f"if(WIN32)\n{WASTEFUL}endif()\n", "warning"),
        (CLEAN + WASTEFUL.replace("config.h", "unused.h"), "note"),
    ],
)
def test_severity_says_how_sure_we_are(project, code, severity):
    assert severities(project(code)) == [("unconditional-write", severity)]


def test_one_fault_is_one_finding_with_its_other_places(project):
    code = spelled_out("include(Emit.cmake)\nemit()\nemit()\nfile(APPEND $B/config.h x)\n")
    (finding,) = findings(project(code, HELPER).source)
    places = [
        (place.path.rpartition("/")[2], place.line, label_of(place).split(",")[0])
        for place in finding.related
    ]
    assert (
        finding.place.path.endswith("/Emit.cmake"),
        finding.place.line,
        finding.place.column,
    ) == (True, 2, 3)
    assert ("CMakeLists.txt", FIRST_LINE + 1, "called here") in places
    assert ("CMakeLists.txt", FIRST_LINE + 3, "also appended to here") in places
    assert places[-1][2] == "included here"


def test_a_replacement_shows_the_chain_from_read_to_write(project):
    code = spelled_out(
        'file(READ config.h.in text)\nstring(REPLACE @SIZE@ 8 text "${text}")\n'
        'file(WRITE $B/config.h "${text}")\n'
    )
    (finding,) = (found for found in findings(project(code).source) if found.category == "waste")
    assert [(place.line, place.message) for place in finding.related[:2]] == [
        (FIRST_LINE, "read here"),
        (FIRST_LINE + 1, "the text is edited here"),
    ]


def test_single_files_are_judged_within_their_project(project):
    made = project(CALLS_HELPER + "include(Other.cmake)\n", {**HELPER, "Other.cmake": "set(a 1)\n"})
    assert (
        reported(made, "Emit.cmake")
        == reported(made, "CMakeLists.txt")
        == [("unconditional-write", "Emit.cmake")]
    )
    assert reported(made, "Other.cmake") == []


def test_files_that_nothing_reaches_are_checked_with_less_confidence(project):
    stray = spelled_out(
        "function(stub name)\nfile(WRITE $B/${name}.c x)\n"
        "add_library(${name} $B/${name}.c)\nendfunction()\n"
    )
    assert severities(project(CLEAN, {"Stub.cmake": stray})) == [("unconditional-write", "warning")]


def test_skips_build_folders_caches_and_ignored_files(project):
    files = {f"{folder}/bad.cmake": "oops(" for folder in ("build", "scratch", "ignored", "kept")}
    marks = {"build/CMakeCache.txt": "", "scratch/CACHEDIR.TAG": "", ".gitignore": "ignored/\n"}
    assert loud(project(CLEAN, files | marks).commit().source) == {
        ("syntax-error", "kept/bad.cmake", 1)
    }


def linted(made, *names):
    """The files with errors or warnings, and what was not checked."""
    report = run_lint([str(made.source / name) for name in names])
    places = [finding.place for finding in report.findings if finding.severity != "note"]
    return [place.path.removeprefix(f"{made.source}/") for place in places], report.skipped


# What the outer project holds so that lib/ is set aside.
HIDING = {
    "plain": {},
    "ignored": {".gitignore": "/lib/\n"},
    "ignored from within": {"lib/demo/.gitignore": "*\n"},
    "build folder": {"lib/CMakeCache.txt": ""},
    "cache": {"lib/CACHEDIR.TAG": ""},
    "venv": {"lib/pyvenv.cfg": ""},
    "excluded": {".buildguard.yaml": "exclude: [lib]"},
}
INNER = "lib/demo/CMakeLists.txt"


@pytest.mark.parametrize("is_clone", [False, True], ids=["folder", "clone"])
@pytest.mark.parametrize("hiding", HIDING.values(), ids=HIDING)
def test_a_named_project_is_linted_wherever_it_lies(project, hiding, is_clone):
    outer = project(WASTEFUL, hiding).commit()
    inner = project(WASTEFUL, name="src/lib/demo")
    if is_clone:
        inner.commit()
    assert linted(outer, "lib/demo") == ([INNER], [])
    for names in ((".", "lib/demo"), ("lib/demo", "."), ("lib/demo", ".", "lib/demo")):
        assert linted(outer, *names) == (["CMakeLists.txt", INNER], [])


@pytest.mark.parametrize("folder", ["node_modules/demo", "ignored/demo"])
@pytest.mark.parametrize("name", ["Emit.cmake", "CMakeLists.txt", "size.c", ".."])
def test_any_part_of_a_hidden_project_can_be_named(project, folder, name):
    outer = project(WASTEFUL, {".gitignore": "/ignored/\n"}).commit()
    project(CALLS_HELPER, HELPER, name=f"src/{folder}")
    assert linted(outer, f"{folder}/{name}") == ([f"{folder}/Emit.cmake"], [])


@pytest.mark.parametrize("hiding", HIDING.values(), ids=HIDING)
def test_a_named_folder_that_the_project_adds_is_judged_within_it(project, hiding):
    code = CLEAN + "include(Emit.cmake)\nadd_subdirectory(lib/demo)\n"
    part = "emit()\nadd_library(part part.c)\ninclude_directories(${CMAKE_BINARY_DIR})\n"
    files = {INNER: part, "lib/demo/part.c": '#include "made.h"\n'}
    helper = {"Emit.cmake": HELPER["Emit.cmake"].replace("config.h", "made.h")}
    made = project(code, files | helper | hiding).commit()
    assert linted(made, "lib/demo") == (["Emit.cmake"], [])


def test_a_named_clone_keeps_its_own_ignore_rules_and_settings(project):
    outer = project(CLEAN, {".gitignore": "/lib/\n"}).commit()
    broken = {"old/bad.cmake": "oops(", "data/bad.cmake": "oops("}
    rules = {".gitignore": "old/\n", ".buildguard.yaml": "exclude: [data]"}
    project(WASTEFUL, broken | rules, name="src/lib/demo").commit()
    assert linted(outer, ".", "lib/demo") == linted(outer, "lib/demo") == ([INNER], [])


def test_a_named_project_gets_the_fault_of_a_helper_that_it_shares(project):
    outer = project(CALLS_HELPER, HELPER).commit()
    project("include(../../Emit.cmake)\nemit()\n", name="src/lib/demo")
    assert linted(outer, "lib/demo") == linted(outer, ".", "lib/demo") == (["Emit.cmake"], [])


def test_a_named_project_is_not_guessed_to_read_the_outer_ones_header(project):
    vague = "file(STRINGS list.txt sources)\nadd_executable(app ${sources})\n"
    code = "project(outer C)\ninclude_directories(${CMAKE_BINARY_DIR})\n" + vague + WASTEFUL
    outer = project(code).commit()
    project(CLEAN, name="src/lib/demo")
    assert linted(outer, ".")[0] == ["CMakeLists.txt"]
    assert linted(outer, "lib/demo")[0] == []


def test_a_folder_that_is_added_through_a_link_can_be_named(project):
    made = project("add_subdirectory(linked)\n", {"real/CMakeLists.txt": WASTEFUL}).commit()
    (made.source / "linked").symlink_to("real")
    assert linted(made, "linked")[0] == linted(made, "real")[0] == ["linked/CMakeLists.txt"]


@pytest.mark.parametrize(
    ("name", "files", "reason"),
    [
        ("lib/bad.cmake", {".buildguard.yaml": "exclude: [lib]"}, "`exclude`"),
        ("lib", {".buildguard.yaml": "exclude: [bad.cmake]"}, "`exclude`"),
        ("lib", {".gitignore": "bad.cmake\n", "lib/kept.txt": ""}, "ignored by git"),
        ("size.txt", {}, "no CMake code"),
    ],
)
def test_a_named_path_that_is_not_checked_is_not_called_clean(project, name, files, reason):
    made = project(CLEAN, {"lib/bad.cmake": "oops(", **files}).commit()
    found, (skipped,) = linted(made, name)
    assert found == []
    assert reason in skipped


def test_a_named_template_counts_as_checked(project):
    template = {"config.cmake.in": "#cmakedefine A\n"}
    made = project("configure_file(config.cmake.in config.h)\n", template)
    assert linted(made, "config.cmake.in") == ([], [])


def test_a_named_file_is_linted_though_git_ignores_it(project):
    made = project(CLEAN, {"local.cmake": "oops(", ".gitignore": "local.cmake\n"}).commit()
    assert linted(made, "local.cmake") == (["local.cmake"], [])


def test_an_example_that_links_back_to_its_project_repeats_nothing(project):
    made = project(
        WASTEFUL, {"example/CMakeLists.txt": "project(example C)\nadd_subdirectory(library)\n"}
    )
    (made.source / "example/library").symlink_to("..")
    assert loud(made.source) == {WRITE}


def test_a_file_that_does_not_parse_leaves_the_rest_analysed(project):
    made = project(WASTEFUL + "include(Broken.cmake)\n", {"Broken.cmake": 'set(a)\nset(b "c)\n'})
    assert loud(made.source) == {WRITE, ("syntax-error", "Broken.cmake", 2)}


@pytest.mark.parametrize(
    "text", ["@PACKAGE_INIT@\nset(a 1)\n", "#cmakedefine A\nint a = {{ b }};\n"]
)
def test_a_template_that_only_looks_like_cmake_fails_nothing(project, text):
    assert findings(project(CLEAN, {"Config.cmake": text}).source) == []


def test_a_template_of_a_whole_project_fails_nothing(project):
    files = {
        "new/CMakeLists.txt": "project({{name}})\ninclude(More.cmake)\n",
        "new/More.cmake": "{% if tests %}\n",
    }
    assert findings(project(CLEAN, files).source) == []


def test_a_comment_for_a_rule_of_the_audit_is_not_unused(project):
    assert (
        findings(project(f"# buildguard: ignore[foreign-source] shared on purpose\n{CLEAN}").source)
        == []
    )


def test_runs_none_of_the_projects_code(project):
    made = project(
        CLEAN + "execute_process(COMMAND touch ran WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n"
        "file(TOUCH ran)\n"
    )
    made.buildguard("lint", ok=(0,), env={"PATH": ""})
    assert not (made.source / "ran").exists()


IGNORE = "# buildguard: ignore[unconditional-write] written once in practice"


@pytest.mark.parametrize(
    ("code", "files"),
    [
        (f"{IGNORE}\n{WASTEFUL}", {}),
        (f"{WASTEFUL.strip()}  {IGNORE}\n", {}),
        (WASTEFUL.replace(" ", f" {IGNORE}\n", 1), {}),
        (CALLS_HELPER.replace("emit()", f"emit() {IGNORE}"), HELPER),
    ],
    ids=["above", "beside", "inside", "at the call"],
)
def test_a_comment_silences_a_finding_from_any_of_its_places(project, code, files):
    assert findings(project(code, files).source) == []


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("ignore[volatile-value]", "nothing here triggers `volatile-value`"),
        ("ignore[unconditional-writ]", "unconditional-write"),
        ("ignore", "names no rule"),
        ("ignore[]", "names no rule"),
        ("ignore[ , ]", "names no rule"),
    ],
)
def test_a_comment_that_silences_nothing_is_reported(project, comment, message):
    unused, standing = findings(project(f"# buildguard: {comment}\n{WASTEFUL}").source)
    assert (unused.rule, standing.rule) == ("unused-suppression", "unconditional-write")
    assert message in unused.message


def test_a_comment_in_a_string_is_no_suppression(project):
    assert len(loud(project(f'set(a "{IGNORE}")\n{WASTEFUL}').source)) == 1


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("rules: {unconditional-write: warning}", ["warning"]),
        ("rules: {unconditional-write: off}", []),
        ("exclude: [Emit.cmake]", []),
        ("exclude: [other/]", ["error"]),
        ("rules:\n\u00a0\u00a0unconditional-write:\u00a0warning\n", ["warning"]),
        ("exclude:\n-\u00a0Emit.cmake\u00a0\n", []),
        ("rules:\n  unconditional-write:\n", ["error"]),
        ("exclude: ['', /]", ["error"]),
    ],
)
def test_configuration_sets_severities_and_excludes(project, settings, expected):
    made = project(CALLS_HELPER, {**HELPER, ".buildguard.yaml": settings})
    assert [severity for _, severity in severities(made)] == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("outputs: [--into]", ["error"]),
        ("writes: [config.h]", ["error"]),
        ("outputs: [--into], keeps_unchanged: true", []),
    ],
)
def test_configuration_describes_the_projects_own_generators(project, fields, expected):
    code = spelled_out(
        "execute_process(COMMAND mkconfig --into $B/config.h WORKING_DIRECTORY $B)\n"
    )
    made = project(
        code, {".buildguard.yaml": f"generators: [{{name: mkconfig, operands: none, {fields}}}]"}
    )
    assert [severity for _, severity in severities(made)] == expected


def test_a_mistake_in_the_configuration_gets_its_line_and_the_nearest_key(project):
    made = project(CLEAN, {".buildguard.yaml": "exclude: []\nrules:\n  volatile-valeu: off\n"})
    message = made.buildguard("lint", ok=(2,)).stderr
    assert ".buildguard.yaml:3" in message
    assert "volatile-value" in message


EMPTY_SETTINGS = """\
version: @
exclude: @
exclude: [@]
rules: @
rules: {volatile-value: @}
generators: [@]
contracts: [@]
audit: @
audit: {generator: @, preset: @, targets: [@], defines: @, allow: @}
audit: {configure: @, build: @, build_folder: @}
audit: {allow: {noop: @}}"""


@pytest.mark.parametrize("empty", ["", "~", '""', '" "'])
@pytest.mark.parametrize("line", EMPTY_SETTINGS.split("\n"))
def test_an_empty_setting_means_the_default(tmp_path, line, empty):
    (tmp_path / project_config.NAME).write_text(line.replace("@", empty))
    assert project_config.load(str(tmp_path)) == project_config.Config(str(tmp_path))


def test_only_a_define_in_quotes_is_set_to_nothing(tmp_path):
    (tmp_path / project_config.NAME).write_text(
        'audit: {defines: {BARE: , QUOTED: ""}, allow: {noop: 0}}'
    )
    settings = project_config.load(str(tmp_path)).audit
    assert (settings.defines, settings.allow) == ({"QUOTED": ""}, {"noop": 0})


@pytest.mark.parametrize("select", ["", "unconditional-write,"])
def test_an_empty_choice_of_rules_turns_none_off(project, select):
    report = run_lint([str(project(WASTEFUL).source)], select=[select], ignore=[""])
    assert [finding.rule for finding in report.findings] == ["unconditional-write"]


def test_another_tools_file_that_is_named_like_cmakes_is_a_note_with_advice(project):
    made = project(CLEAN, {"profile.cmake": "[settings]\nos=Linux\n"})
    (finding,) = made.report("lint")["findings"]
    assert (finding["rule"], finding["severity"]) == ("syntax-error", "note")
    assert "exclude" in finding["advice"]
