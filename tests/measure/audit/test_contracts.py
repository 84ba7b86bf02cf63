import pytest
from audits import both_tools, compiles, needs_strace
from support import CLEAN, REPOSITORY, Project

CODE = CLEAN + "add_subdirectory(core)\ntarget_link_libraries(app core)\n"
CORE = """\
add_library(core core.c table.h)
target_include_directories(core PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ..)
add_custom_command(OUTPUT table.h COMMAND cp ${CMAKE_CURRENT_SOURCE_DIR}/@TABLE@ table.h \
DEPENDS @TABLE@)
configure_file(@SETTINGS@ settings.h COPYONLY)
"""
FOLDER = "contracts:\n  - target: core\n    only_from: [core]\n"


def modular(project, contract, include="own.h", table="own.h", settings="own.h"):
    source = (
        "#include <stdio.h>\n"
        '#include "table.h"\n'
        '#include "settings.h"\n'
        f'#include "{include}"\n'
        "int core;\n"
    )
    core = CORE.replace("@TABLE@", table).replace("@SETTINGS@", settings)
    return project(
        CODE,
        {
            "core/CMakeLists.txt": core,
            "core/core.c": source,
            "core/own.h": "",
            ".buildguard.yaml": contract,
        },
    )


def breaches(made, *arguments, ok):
    return [
        f
        for f in made.report("audit", *arguments, ok=(ok,))["findings"]
        if f["rule"] == "broken-contract"
    ]


@both_tools
def test_a_folder_contract_holds_until_an_include_crosses_the_border(project, generator):
    options = ("-G", generator, "--scenario", "noop")
    assert not breaches(modular(project, FOLDER), *options, ok=0)
    [breach] = breaches(modular(project, FOLDER, include="fixed.h"), *options, ok=1)
    assert (breach["path"], breach["line"], breach["subjects"]) == (
        ".buildguard.yaml",
        2,
        ["fixed.h"],
    )
    assert breach["measurement"] == "fixed.h -> <build>/core/CMakeFiles/core.dir/core.c.o"
    assert [(place["path"], place["line"]) for place in breach["related"]] == [("core/core.c", 4)]


@both_tools
@pytest.mark.parametrize("generated", ["table", "settings"])
def test_a_folder_contract_looks_through_generated_files_in_a_finished_build(
    project, generator, generated
):
    made = modular(project, FOLDER, **{generated: "../fixed.h"}).configure(generator)
    made.build()
    [breach] = breaches(made, "--build-dir", made.binary, ok=1)
    assert breach["measurement"].startswith(f"fixed.h -> <build>/core/{generated}.h -> ")


@both_tools
def test_an_edit_contract_holds_or_shows_its_path(project, generator):
    contracts = [
        "may_compile: [core], may_link: [app], max_compiles: 1",
        "may_compile: [core]",
        "may_link: ['*']",
    ]
    contracts += ["may_compile: [core, app], max_compiles: 0"]
    text = "contracts:\n" + "".join(f"  - {{edit: core/core.c, {rest}}}\n" for rest in contracts)
    found = breaches(modular(project, text), "-G", generator, "--scenario", "edit", ok=1)
    to_object = "core/core.c -> <build>/core/CMakeFiles/core.dir/core.c.o"
    assert [(breach["line"], breach["measurement"]) for breach in found] == [
        (3, f"{to_object} -> <build>/core/libcore.a -> <build>/app"),
        (4, to_object),
        (5, to_object),
    ]


def test_a_contract_on_an_unknown_target_is_an_error(project):
    said = (
        modular(project, FOLDER.replace("target: core", "target: cor"))
        .buildguard("audit", ok=(2,))
        .stderr
    )
    assert ".buildguard.yaml:2: this build has no target `cor`" in said


@needs_strace
def test_the_sample_shows_its_five_faults_and_no_look_alike(tmp_path):
    report = Project(REPOSITORY / "sample_project", tmp_path).report("audit", ok=(1,))
    assert compiles(report) == (155, 155)
    assert {
        (f["rule"], f["path"])
        for f in report["findings"]
        if f["severity"] != "note" or f["measured"] == "confirmed"
    } == {
        ("configure-time-codegen", "kernels/CMakeLists.txt"),
        ("missed-rebuild", "kernels/CMakeLists.txt"),
        ("replace-and-write", "cmake/Umbrella.cmake"),
        ("broken-contract", ".buildguard.yaml"),
        ("foreign-source", "runtime/CMakeLists.txt"),
    }
