"""Missed rebuilds. Each fault is first shown by the real tools, with no help from buildguard."""

import json
import shutil
import time

import pytest
from audits import REVISION, both_tools, built, needs_overlay, needs_strace, on_build
from support import CLEAN, FIRST_LINE, MAKE, NINJA, state_of

pytestmark = needs_strace

SOURCE = "${CMAKE_SOURCE_DIR}"
BINARY = "${CMAKE_BINARY_DIR}"
USES_HEADER = "target_sources(app PRIVATE config.h)\n"
# Scripts that find their files by themselves, so that no CMake text names those.
SCRIPTS = {
    "hidden.py": "import pathlib, sys\n"
    "size = (pathlib.Path(__file__).parent / ('si' + 'ze.txt')).read_text()\n"
    "text = f'#define SIZE {size}\\n'\n"
    "if len(sys.argv) < 2: sys.exit(print(size))\n"
    "out = pathlib.Path(sys.argv[1])\n"
    "if not out.exists() or out.read_text() != text: out.write_text(text)\n",
    "importer.py": "import sys\nsys.dont_write_bytecode = False\nimport sizes\n"
    "open(sys.argv[1], 'w').write(f'#define SIZE {sizes.SIZE}\\n')\n",
    "sizes.py": "SIZE = 8\n",
    "pair.py": "import pathlib, sys\n"
    "text = f'#define SIZE {open(sys.argv[1]).read()}\\n'\n"
    "pathlib.Path('pair.stamp').write_text('')\n"
    "out = pathlib.Path('con' + 'fig.h')\n"
    "if not out.exists() or out.read_text() != text: out.write_text(text)\n",
    "careful.py": "import pathlib, sys\n"
    "text = f'#define SIZE {open(sys.argv[1]).read()}\\n'\n"
    "out = pathlib.Path(__file__).parent / ('con' + 'fig.h')\n"
    "if out.read_text() != text: out.write_text(text)\n",
    "tool.c": "#include <stdio.h>\n"
    'int main(void) { return fputs("#define SIZE 8\\n", fopen("config.h", "w")) < 0; }\n',
}
HIDDEN_INPUT = (
    f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/hidden.py config.h\n"
    "  DEPENDS hidden.py)\n" + USES_HEADER
)
OTHER_FROM_SYMBOL = "extern const {} outside[];\nint other(void) {{ return outside[0]; }}\n"
CAREFUL = (
    f"add_custom_command(OUTPUT stamp COMMAND python3 {SOURCE}/careful.py {SOURCE}/size.txt\n"
    "  COMMAND touch stamp DEPENDS careful.py size.txt)\ntarget_sources(app PRIVATE stamp)\n"
)
CHECKED_IN = {"config.h": "#define SIZE 8\n"}

# The line to blame comes first in each. Then: the file in which an 8 changes, and further files.
FAULTS = {
    "a file that a script finds": (HIDDEN_INPUT, "size.txt", {}),
    "an imported module": (
        f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/importer.py config.h\n"
        "  DEPENDS importer.py)\n" + USES_HEADER,
        "sizes.py",
        {},
    ),
    "a tool that is built here": (
        "add_custom_command(OUTPUT config.h COMMAND sh -c ./t??l VERBATIM)\n"
        "add_executable(tool tool.c)\nadd_dependencies(app tool)\n" + USES_HEADER,
        "tool.c",
        {},
    ),
    "a script of the configure": (
        f"execute_process(COMMAND python3 {SOURCE}/hidden.py OUTPUT_VARIABLE SIZE)\n"
        "configure_file(config.h.in config.h)\n"
        "set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS hidden.py)\n",
        "size.txt",
        {},
    ),
    "a careful generator of the configure": (
        f"execute_process(COMMAND python3 {SOURCE}/hidden.py {BINARY}/staged)\n"
        f"configure_file({BINARY}/staged config.h COPYONLY)\n"
        "set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS hidden.py)\n",
        "size.txt",
        {},
    ),
    "a flag": (
        f"execute_process(COMMAND python3 {SOURCE}/hidden.py OUTPUT_VARIABLE size\n"
        "  OUTPUT_STRIP_TRAILING_WHITESPACE)\n"
        "add_compile_definitions(SIZE=${size})\n"
        "set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS hidden.py)\n",
        "size.txt",
        {"config.h": ""},
    ),
    "an undeclared output": (
        f"add_custom_command(OUTPUT pair.stamp COMMAND python3 {SOURCE}/pair.py {SOURCE}/size.txt\n"
        "  DEPENDS pair.py size.txt)\ntarget_sources(app PRIVATE pair.stamp)\n",
        "size.txt",
        {},
    ),
    "an embedded file": (
        "add_library(blob OBJECT blob.c)\ntarget_link_libraries(app blob)\n"
        f"target_compile_options(blob PRIVATE -Wa,-I{SOURCE})\n" + CLEAN,
        "size.txt",
        {
            "blob.c": '__asm__(".data\\n.global outside\\noutside: .incbin \\"size.txt\\"");\n',
            "other.c": OTHER_FROM_SYMBOL.format("char"),
        },
    ),
    "a response file": (
        f"add_library(part OBJECT part.c)\ntarget_compile_options(part PRIVATE @{SOURCE}/flags)\n"
        "target_link_libraries(app part)\n" + CLEAN,
        "flags",
        {
            "flags": "-DVALUE=8",
            "part.c": "const int outside[] = {VALUE};\n",
            "other.c": OTHER_FROM_SYMBOL.format("int"),
        },
    ),
}
ONLY_WITH_NINJA = ("an undeclared output",)


def missed(report):
    return [
        (finding["line"], finding["subjects"])
        for finding in report["findings"]
        if finding["category"] == "stale"
        and finding["measured"] == "confirmed"
        and finding["severity"] != "note"
    ]


def of_rule(report, rule):
    return [finding for finding in report["findings"] if finding["rule"] == rule]


def audit(made, generator=NINJA, *arguments, **options):
    return made.report("audit", "-G", generator, "--scenario", "noop", *arguments, **options)


def is_stale_after_changing(made, name):
    before = made.output()
    time.sleep(0.05)
    made.write({name: made.read(name).replace("8", "9")}).build()
    return made.output() == before


@both_tools
@pytest.mark.parametrize("fault", FAULTS)
def test_a_missed_rebuild_is_measured_at_its_line(project, fault, generator):
    code, changed, files = FAULTS[fault]
    made = project(code, SCRIPTS | files)
    report = audit(made, generator)
    is_fault = generator == NINJA or fault not in ONLY_WITH_NINJA
    assert is_stale_after_changing(built(made, generator), changed) == is_fault
    assert [line for line, _ in missed(report)] == [FIRST_LINE] * is_fault
    assert not (is_fault and report["passed"])


@needs_overlay
@pytest.mark.parametrize("fault", FAULTS)
def test_a_finished_build_shows_the_same(project, fault):
    code, _, files = FAULTS[fault]
    made = built(project(code, SCRIPTS | files))
    assert [line for line, _ in missed(on_build(made, "--scenario", "noop"))] == [FIRST_LINE]


def test_a_kept_build_shows_the_same(project, tmp_path):
    made = project(HIDDEN_INPUT, SCRIPTS)
    for _ in range(2):
        report = audit(made, NINJA, "--work-dir", tmp_path / "work")
        assert missed(report) == [(FIRST_LINE, ["size.txt"])]


def test_the_finding_names_the_file_and_the_process(project):
    [finding] = of_rule(audit(project(HIDDEN_INPUT, SCRIPTS)), "missed-rebuild")
    assert finding["measurement"] == "`python3 hidden.py` read size.txt to make <build>/config.h"


def test_the_finding_says_what_the_step_did(project):
    tool, _, _ = FAULTS["a tool that is built here"]
    embedded, _, files = FAULTS["an embedded file"]
    copy = f"add_custom_command(TARGET app POST_BUILD COMMAND cp {SOURCE}/fixed.h copy)\n"
    report = audit(project(tool + embedded.removesuffix(CLEAN) + copy, SCRIPTS | files))
    assert {finding["measurement"] for finding in report["findings"]} == {
        "the step ran <build>/tool to make <build>/config.h",
        "`as` read size.txt to compile blob.c",
        "`cp` read fixed.h in a command that runs only when app is linked",
    }


@needs_overlay
def test_a_compile_that_an_edit_spared_has_not_been_seen(project):
    code, _, files = FAULTS["an embedded file"]
    traced = "add_custom_target(anything ALL COMMAND true)\n"
    report = on_build(built(project(code + traced, files)), "--scenario", "edit:blob.c")
    assert missed(report) == [(FIRST_LINE, ["size.txt"])]


@both_tools
def test_a_checked_in_file_that_a_careful_step_keeps_up_is_its_output(project, generator):
    made = project(CAREFUL, SCRIPTS | CHECKED_IN).commit()
    report = audit(made, generator)
    is_late = is_stale_after_changing(built(made, generator), "size.txt")
    assert is_late == (generator == NINJA)
    assert missed(report) == [(FIRST_LINE, ["config.h"])] * is_late
    for finding in of_rule(report, "missed-rebuild"):
        assert "wrote config.h" in finding["measurement"]


@needs_overlay
def test_a_careful_step_is_found_out_on_the_overlay_alone(project):
    made = built(project(CAREFUL, SCRIPTS | CHECKED_IN).commit())
    before = state_of(made.source)
    [finding] = of_rule(on_build(made, "--scenario", "noop"), "missed-rebuild")
    assert "wrote config.h" in finding["measurement"]
    assert state_of(made.source) == before


def test_a_checked_in_header_that_a_step_cannot_do_without_is_an_input(project):
    """The step fails while the header is spoiled."""
    script = "import sys\nassert open(sys.argv[1] + '/config.h').read() == '#define SIZE 8\\n'\n"
    code = (
        f"add_custom_command(OUTPUT stamp COMMAND python3 {SOURCE}/check.py {SOURCE}\n"
        "  COMMAND touch stamp DEPENDS check.py)\ntarget_sources(app PRIVATE stamp)\n"
    )
    report = audit(project(code, CHECKED_IN | {"check.py": script}).commit())
    assert missed(report) == [(FIRST_LINE, ["config.h"])]


def test_what_git_and_diff_turn_into_a_product_is_an_input(project):
    code = (
        f"add_custom_command(OUTPUT config.h COMMAND cp {SOURCE}/fixed.h config.h\n"
        f"  COMMAND env GIT_DIR=none git apply {SOURCE}/fix.patch DEPENDS fixed.h)\n"
        f"add_custom_command(OUTPUT changes COMMAND diff {SOURCE}/size.txt {SOURCE}/fixed.h\n"
        "  > changes || true DEPENDS fixed.h)\ntarget_sources(app PRIVATE config.h changes)\n"
    )
    patch = "--- a/config.h\n+++ b/config.h\n@@ -1 +1 @@\n-#define SIZE 8\n+#define SIZE 9\n"
    report = audit(project(code, {"fix.patch": patch}))
    assert sorted(missed(report)) == [(FIRST_LINE, ["fix.patch"]), (FIRST_LINE + 2, ["size.txt"])]


def test_a_list_of_sources(project):
    code = (
        "file(STRINGS ours.txt ours)\nfile(STRINGS theirs.txt theirs)\n"
        "target_sources(app PRIVATE ${ours})\n"
        "if(WIN32)\n  target_sources(app PRIVATE ${theirs})\nendif()\n" + CLEAN
    )
    made = project(code, {"ours.txt": "a.c\n", "theirs.txt": "windows.c\n", "a.c": "int a;\n"})
    assert missed(audit(made)) == [(FIRST_LINE, ["ours.txt"])]


@pytest.mark.parametrize("rule", ["", "config.mk: $(S)/configure\n\tsh $(S)/configure\n"])
def test_the_configure_script_of_an_external_project_that_always_builds(project, rule):
    code = (
        f"include(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR {SOURCE}/inner\n"
        f"  CONFIGURE_COMMAND sh <SOURCE_DIR>/configure INSTALL_COMMAND true BUILD_ALWAYS ON\n"
        "  BUILD_COMMAND make -f <SOURCE_DIR>/Makefile S=<SOURCE_DIR>)\n" + CLEAN
    )
    inner = {
        "inner/configure": "echo V=8 > config.mk\n",
        "inner/Makefile": "value: config.mk\n\techo $(V) > value\ninclude config.mk\n" + rule,
    }
    found = missed(audit(project(code, inner)))
    assert found == ([] if rule else [(FIRST_LINE + 1, ["inner/configure"])])


def test_what_a_stand_in_reads_is_no_evidence(project):
    code = f"target_link_options(app PRIVATE -Wl,-Map={SOURCE}/app.map)\n" + CLEAN
    assert not missed(audit(project(code, {"app.map": "old"}).commit(), NINJA, "--quick"))


SERVER = """
import os, subprocess, sys, time
if sys.argv[1] == "serve":
    for _ in range(2):
        source, output = open("requests").read().split("\\n")
        text = f"#define SIZE {open(source).read()}\\n"
        open(output + ".part", "w").write(text)
        os.rename(output + ".part", output)
    sys.exit()
if not os.path.exists("requests"):
    os.mkfifo("requests")
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen([sys.executable, __file__, "serve"], **quiet)
open("requests", "w").write("\\n".join(sys.argv[1:]))
while not os.path.exists(sys.argv[2]):
    time.sleep(0.02)
"""


def test_what_a_server_reads_belongs_to_no_step(project):
    code = (
        f"add_custom_command(OUTPUT first.h COMMAND python3 {SOURCE}/ask.py\n"
        f"  {SOURCE}/first.txt first.h DEPENDS ask.py first.txt)\n"
        f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/ask.py\n"
        f"  {SOURCE}/size.txt config.h DEPENDS ask.py size.txt first.h)\n" + USES_HEADER
    )
    assert audit(project(code, {"ask.py": SERVER, "first.txt": "1"}))["findings"] == []


@both_tools
@pytest.mark.parametrize("route", ["copy", pytest.param("overlay", marks=needs_overlay)])
def test_a_linker_script(project, generator, route):
    code = f"target_link_options(app PRIVATE -Wl,-T,{SOURCE}/extra.ld)\n" + CLEAN
    script = "SECTIONS { .extra : ALIGN(4) { outside = .; LONG(8) } } INSERT AFTER .rodata;\n"
    made = project(code, {"extra.ld": script, "other.c": OTHER_FROM_SYMBOL.format("int")})
    built(made, generator)
    report = on_build(made, "--scenario", "noop") if route == "overlay" else audit(made, generator)
    is_stale = is_stale_after_changing(made, "extra.ld")  # a new CMake asks the linker
    assert [files for _, files in missed(report)] == [["extra.ld"]] * is_stale


@both_tools
@pytest.mark.parametrize("always", ["", "BUILD_ALWAYS ON"])
def test_the_sources_of_an_external_project(project, generator, always):
    code = (
        f"ExternalProject_Add(inner SOURCE_DIR {SOURCE}/inner INSTALL_COMMAND true {always})\n"
        + CLEAN
    )
    inner = {
        "inner/CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(inner C)\n"
        "add_library(inner inner.c)\n",
        "inner/inner.c": "int inner;\n",
    }
    found = missed(audit(project("include(ExternalProject)\n" + code, inner), generator))
    assert [(line, "inner/inner.c" in files) for line, files in found] == (
        [] if always else [(FIRST_LINE + 1, True)]
    )


@both_tools
def test_a_race_is_found_although_the_build_wins_it(project, generator):
    code = (
        "add_custom_target(slow ALL COMMAND sh -c\n"
        '  "until test -e made.txt; do sleep 0.05; done; cat made.txt" VERBATIM)\n'
        "add_custom_command(OUTPUT made.txt COMMAND echo made > made.txt)\n"
        "add_custom_target(maker ALL DEPENDS made.txt)\n" + CLEAN
    )
    [race] = of_rule(audit(project(code), generator, "-j", "4"), "missing-order")
    assert (race["line"], race["subjects"]) == (FIRST_LINE, ["<build>/made.txt"])
    assert [place["line"] for place in race["related"]] == [FIRST_LINE + 2]

    ordered = project(code + "add_dependencies(slow maker)\n")
    assert not missed(audit(ordered, generator, "-j", "4"))


GENERATE = f"COMMAND python3 {SOURCE}/generate.py {SOURCE}/size.txt -o config.h"
SOUND = {
    "all declared": f"add_custom_command(OUTPUT config.h {GENERATE} DEPENDS generate.py size.txt)\n"
    + USES_HEADER,
    "by way of a stamp": "add_custom_command(OUTPUT stamp COMMAND touch stamp DEPENDS size.txt)\n"
    f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/hidden.py config.h\n"
    "  COMMAND touch config.h DEPENDS hidden.py stamp)\n" + USES_HEADER,
    "by way of a link": f"file(CREATE_LINK {SOURCE}/size.txt {BINARY}/link SYMBOLIC)\n"
    f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/hidden.py config.h\n"
    f"  COMMAND touch config.h DEPENDS hidden.py {BINARY}/link)\n" + USES_HEADER,
    "on every build": f"add_custom_target(header COMMAND python3 {SOURCE}/hidden.py config.h\n"
    "  BYPRODUCTS config.h)\nadd_dependencies(app header)\n",
    "a cache and a temporary file": "add_custom_command(OUTPUT config.h\n"
    f"  COMMAND python3 {SOURCE}/importer.py part COMMAND cat part > config.h\n"
    "  DEPENDS importer.py sizes.py)\n" + USES_HEADER,
    "only printed": f"execute_process(COMMAND python3 {SOURCE}/hidden.py OUTPUT_VARIABLE size)\n"
    "message(STATUS ${size})\n" + CLEAN,
    "only installed": f"execute_process(COMMAND python3 {SOURCE}/hidden.py {BINARY}/public.h)\n"
    f"install(FILES {BINARY}/public.h DESTINATION include)\n" + CLEAN,
    "made early, and kept up by a step": f"execute_process({GENERATE} WORKING_DIRECTORY {BINARY})\n"
    f"add_custom_command(OUTPUT config.h {GENERATE} DEPENDS generate.py size.txt)\n" + USES_HEADER,
    "made early, and kept up by a careful target": "execute_process(\n"
    f"  COMMAND python3 {SOURCE}/hidden.py {BINARY}/config.h)\n"
    f"add_custom_target(header COMMAND python3 {SOURCE}/hidden.py config.h BYPRODUCTS config.h)\n"
    "add_dependencies(app header)\n",
    "by way of a hash": f"add_custom_target(scan COMMAND cksum {SOURCE}/size.txt > new\n"
    "  COMMAND ${CMAKE_COMMAND} -E copy_if_different new hash BYPRODUCTS hash)\n"
    f"add_custom_command(OUTPUT config.h COMMAND python3 {SOURCE}/hidden.py config.h\n"
    f"  COMMAND touch config.h DEPENDS hidden.py {BINARY}/hash scan)\n" + USES_HEADER,
    "a formatter": f"add_custom_command(OUTPUT tidy COMMAND sed -i -e s/x/x/ {SOURCE}/other.c\n"
    "  COMMAND touch tidy DEPENDS other.c size.txt)\n"
    "add_custom_target(format DEPENDS tidy)\nadd_dependencies(app format)\n" + CLEAN,
    "a copy that diff spares": f"add_custom_command(OUTPUT config.h COMMAND cat {SOURCE}/fixed.h\n"
    f"  > config.h COMMAND diff config.h {SOURCE}/config.h.in || true DEPENDS fixed.h)\n"
    + USES_HEADER,
    "a header that a script only reads": "execute_process(\n"
    f"  COMMAND perl -Ilib -ne print fixed.h size.txt WORKING_DIRECTORY {SOURCE})\n" + CLEAN,
}


@both_tools
@pytest.mark.parametrize("name", SOUND)
def test_no_false_alarm(project, name, generator):
    made = project(SOUND[name], SCRIPTS).commit()
    assert not missed(audit(made, generator))


def test_an_unwatched_commit_is_a_note(project):
    stamped = "set_source_files_properties(other.c PROPERTIES COMPILE_DEFINITIONS R=${revision})\n"
    report = audit(project(REVISION + stamped + CLEAN).commit())
    [note] = of_rule(report, "unwatched-commit")
    assert (note["line"], note["severity"], report["passed"]) == (FIRST_LINE, "note", True)

    watched = "set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS .git/logs/HEAD)\n"
    made = project(REVISION + stamped + CLEAN + watched).commit()
    assert not of_rule(audit(made), "unwatched-commit")


def test_a_dependency_that_is_never_read_is_a_note(project):
    code = f"add_custom_command(OUTPUT config.h {GENERATE} DEPENDS generate.py size.txt fixed.h)\n"
    report = audit(project(code + USES_HEADER))
    [note] = of_rule(report, "unread-dependency")
    assert (note["line"], note["subjects"], report["passed"]) == (FIRST_LINE, ["fixed.h"], True)


def test_what_the_linter_saw_is_confirmed_and_not_repeated(project):
    code = f"add_custom_command(OUTPUT config.h {GENERATE} DEPENDS generate.py)\n" + USES_HEADER
    [finding] = audit(project(code))["findings"]
    assert (finding["rule"], finding["measured"]) == ("missing-dependency", "confirmed")

    silenced = project("# buildguard: ignore[missing-dependency] it never changes\n" + code)
    assert audit(silenced)["findings"] == []


def test_a_comment_silences_a_measured_miss(project):
    made = project(
        "# buildguard: ignore[missed-rebuild] it never changes\n" + HIDDEN_INPUT, SCRIPTS
    )
    assert audit(made)["passed"]


@pytest.mark.parametrize("name", ['a "b" <c>.txt', "é\\n, (x) = 1.txt", "line\nbreak\udcff"])
def test_odd_names(project, name):
    reads_all = "import glob, sys\nfor n in glob.glob(sys.argv[1] + '/*'): open(n).close()\n"
    code = (
        f"add_custom_command(OUTPUT list COMMAND python3 {SOURCE}/all.py {SOURCE}/data\n"
        "  COMMAND touch list DEPENDS all.py)\ntarget_sources(app PRIVATE list)\n" + CLEAN
    )
    made = project(code, {"all.py": reads_all, f"data/{name}": ""}, name="sp ace é")
    assert missed(audit(made)) == [(FIRST_LINE, [f"data/{name}"])]


@pytest.mark.parametrize("generator", [NINJA, MAKE])
def test_a_process_that_outlives_its_step_holds_nothing_up(project, generator):
    daemon = 'COMMAND sh -c "setsid sleep 900 < /dev/null > /dev/null 2>&1 &" VERBATIM'
    made = project(HIDDEN_INPUT.replace("  DEPENDS", f"  {daemon} DEPENDS"), SCRIPTS)
    assert missed(audit(made, generator)) == [(FIRST_LINE, ["size.txt"])]


def test_without_a_trace_the_report_says_what_was_not_checked(project):
    made = project(HIDDEN_INPUT, SCRIPTS)
    report = audit(made, NINJA, "--no-trace")
    assert report["passed"]
    assert "missed-rebuild" not in report["checks"]
    assert any("missed rebuilds" in line and "--no-trace" in line for line in report["skipped"])
    assert "missed rebuild" not in made.buildguard("audit", "--no-trace").stdout.split("\n")[0]


def test_without_strace_the_report_says_how_to_install_it(project, tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    for name in ("cmake", "ninja", "cc", "as", "ld", "git", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    report = audit(project(CLEAN), env={"PATH": programs})
    assert any("apt install strace" in line for line in report["skipped"])


@pytest.mark.parametrize("lists_checks", [True, False])
def test_what_a_baseline_did_not_check_is_listed_and_not_new(project, tmp_path, lists_checks):
    made = project(HIDDEN_INPUT, SCRIPTS)
    earlier = audit(made, NINJA, "--no-trace")
    if not lists_checks:  # as in the first release
        del earlier["checks"]
    baseline = tmp_path / "baseline.json"
    baseline.write_text(json.dumps(earlier))

    done = made.buildguard("audit", "--scenario", "noop", "--baseline", baseline, ok=(0,))
    assert "not new: error[missed-rebuild]" in done.stdout


def test_a_miss_is_new_against_a_baseline_that_checked(project, tmp_path):
    declared = HIDDEN_INPUT.replace("DEPENDS", "DEPENDS size.txt")
    baseline = tmp_path / "baseline.json"
    baseline.write_text(json.dumps(audit(project(declared, SCRIPTS))))
    report = audit(project(HIDDEN_INPUT, SCRIPTS), NINJA, "--baseline", baseline, ok=(1,))
    assert [finding["new"] for finding in report["findings"]] == [True]
