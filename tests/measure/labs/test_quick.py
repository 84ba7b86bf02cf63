"""`audit --quick` counts and blames as the full audit does, and compiles only what it must."""

import shlex

import pytest
from audits import REVISION, blamed, both_tools, compiles, needs, needs_cmake, scenario
from support import CLEAN, FIRST_LINE, WASTEFUL, call

pytestmark = needs_cmake(3, 19)


@pytest.fixture
def quick(tmp_path):
    """Returns the report, and the names of the sources that were really compiled."""
    compiler, log = tmp_path / "cc", tmp_path / "compiler.log"
    compiler.write_text(f'#!/bin/sh\necho "$@" >> {shlex.quote(str(log))}\nexec cc "$@"\n')
    compiler.chmod(0o755)

    def run(made, *arguments):
        report = made.report("audit", "--quick", *arguments, env={"CC": compiler})
        calls = [
            line.split()
            for line in log.read_text().splitlines()
            if " -c " in line and "cmTC_" not in line
        ]
        return report, {
            word.rpartition("/")[2] for words in calls for word in words if word.endswith(".c")
        }

    return run


@both_tools
def test_nothing_is_compiled_or_timed(project, quick, generator):
    code = (
        WASTEFUL + "add_library(part STATIC size.c)\n"
        "target_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})\n"
    )
    code += (
        'set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "OWN=1 env")\n'
        "target_link_libraries(app part)\n"
    )
    report, compiled = quick(project(code), "-G", generator, "--scenario", "reconfigure")
    assert (compiles(report), blamed(report)) == (
        (3, 3),
        [("same-bytes", "CMakeLists.txt", FIRST_LINE)],
    )
    assert [step["seconds"] for step in scenario(report)["steps"]] == [None] * 5
    assert not compiled


@both_tools
def test_a_generator_that_the_build_runs_is_really_built(project, quick, generator):
    code = (
        "add_library(text STATIC text.c)\n"
        "add_executable(emit emit.c)\n"
        "target_link_libraries(emit text)\n"
    )
    code += (
        "add_custom_command(OUTPUT config.h COMMAND emit > config.h)\n"
        "target_sources(app PRIVATE config.h)\n"
    )
    files = {
        "text.c": 'const char *text = "#define SIZE 8";\n',
        "emit.c": (
            "#include <stdio.h>\n"
            "extern const char *text;\n"
            "int main(void) { return puts(text) < 0; }\n"
        ),
    }
    report, compiled = quick(project(code, files), "-G", generator, "--scenario", "noop")
    assert (compiles(report, "noop"), compiled) == ((0, 0), {"text.c", "emit.c"})


def test_a_build_that_needs_a_hidden_program_is_made_for_real_and_says_so(project):
    code = (
        CLEAN + "add_custom_target(run ALL COMMAND sh ${CMAKE_SOURCE_DIR}/run.sh)\n"
        "add_dependencies(run app)\n"
    )
    done = project(code, {"run.sh": "./app\n"}).buildguard(
        "audit", "--quick", "--scenario", "noop", ok=(0,)
    )
    assert "real builds, since the build fails with placeholders" in done.stdout


def test_a_commit_is_judged_by_the_object_not_by_the_text(project, quick):
    code = CLEAN + REVISION + 'add_compile_definitions(REVISION="${revision}")\n'
    files = {
        "other.c": "const char *revision = REVISION;\nint other(void) { return 0; }\n",
        "size.c": (
            "static inline const char *unused(void) { return REVISION; }\n"
            "int size(void) { return 8; }\n"
        ),
    }
    report, _ = quick(project(code, files).commit(), "--scenario", "commit")
    assert compiles(report, "commit") == (3, 2)


@needs("nvcc")
def test_cuda_has_a_stand_in_and_its_objects_can_be_compared(project):
    code = (
        "cmake_minimum_required(VERSION 3.16)\n"
        "set(CMAKE_CUDA_ARCHITECTURES 75 80)\n"
        "project(demo CUDA)\n" + REVISION
    )
    code += (
        'set(SIZE "8 // ${revision}")\n'
        "configure_file(config.h.in config.h)\n"
        "add_library(kernel kernel.cu)\n"
    )
    code += "target_include_directories(kernel PRIVATE ${CMAKE_BINARY_DIR})\n"
    made = project(
        code, {"kernel.cu": '#include "config.h"\n__global__ void fill(int *p) { *p = SIZE; }\n'}
    ).commit()
    for route in ([], ["--quick"]):
        report = made.report("audit", "--scenario", "commit", *route)
        assert compiles(report, "commit") == (1, 1)
        assert (scenario(report, "commit")["steps"][0]["seconds"] is None) == bool(route)


def test_no_stand_in_is_copied_out_of_the_scratch_folder(project, quick, tmp_path):
    copy = f"${{CMAKE_COMMAND}} -E copy $<TARGET_FILE:app> {tmp_path}/deployed"
    quick(
        project(CLEAN + f"add_custom_command(TARGET app POST_BUILD COMMAND {copy})\n"),
        "--scenario",
        "noop",
    )
    assert call(tmp_path / "deployed", cwd=tmp_path).stdout == "8\n"


def test_without_compile_times_causes_rank_by_compiles(project):
    code = (
        WASTEFUL + 'file(WRITE ${CMAKE_BINARY_DIR}/table.txt "")\n'
        "add_custom_target(slow ALL DEPENDS slow.txt)\n"
    )
    code += "add_custom_command(OUTPUT slow.txt COMMAND sleep 0.1 COMMAND touch slow.txt\n"
    code += "  DEPENDS ${CMAKE_BINARY_DIR}/table.txt)\n"
    report = project(code).report("audit", "--quick", "--scenario", "reconfigure")
    assert [cause["compiles"] for cause in scenario(report)["causes"]] == [2, 0]
