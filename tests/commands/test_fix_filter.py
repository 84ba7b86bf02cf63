"""`fix` takes the options with which `lint` chooses findings."""

import pytest
from audits import built, needs_overlay, needs_strace
from support import CLEAN, WASTEFUL

MORE = (
    'file(WRITE ${CMAKE_BINARY_DIR}/more.c "int more;\\n")\n'
    "target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/more.c)\n"
)
UNFIXABLE = 'string(TIMESTAMP now "%s")\nadd_compile_options(-Wl,--defsym=now=${now})\n'


def hidden_fault(name):
    """A script that nothing in its text gives away."""
    code = (
        f"execute_process(COMMAND sh ${{CMAKE_SOURCE_DIR}}/{name}.sh\n"
        "  WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
        f"target_sources(app PRIVATE ${{CMAKE_BINARY_DIR}}/{name}.c)\n"
    )
    script = f'ending=c; eval "echo \'int {name};\' $(printf "\\076") {name}.$ending"\n'
    return code, {f"{name}.sh": script}


@pytest.mark.parametrize("option", ["--base=HEAD", "--baseline=../main.json"])
def test_only_a_new_fault_is_fixed(project, option):
    made = project(WASTEFUL).commit()
    made.buildguard("lint", "--output", "../main.json")
    said = made.buildguard("fix", option, "--diff", ok=(0,))
    assert (said.stdout, "fixes for 1 finding not known to be new" in said.stderr) == ("", True)
    made.write({"CMakeLists.txt": MORE + WASTEFUL})
    patch = made.buildguard("fix", option, "--diff", ok=(1,)).stdout
    assert ("more.c.tmp" in patch, "config.h.tmp" in patch) == (True, False)
    made.buildguard("fix", option, "CMakeLists.txt", ok=(0,))
    assert WASTEFUL in made.read("CMakeLists.txt")
    made.buildguard("lint", option, ok=(0,))


def test_with_a_base_a_new_fault_in_another_file_counts_as_it_does_for_lint(project):
    made = project(CLEAN + "include(Other.cmake)\n", {"Other.cmake": "", "Named.cmake": ""})
    made.commit().write({"Other.cmake": MORE})
    assert not made.buildguard("fix", "--diff", "Named.cmake", ok=(0,)).stdout
    made.buildguard("lint", "--base", "HEAD", "Named.cmake", ok=(1,))
    made.buildguard("fix", "--base", "HEAD", "Named.cmake", ok=(0,))
    made.buildguard("lint", ok=(0,))


def test_rules_are_chosen_and_no_cached_answer_serves_another_choice(project):
    made = project(WASTEFUL + UNFIXABLE)
    assert not made.buildguard("fix", "--ignore=unconditional-write,volatile-value", ok=(0,)).stderr
    left = made.buildguard("fix", "--ignore", "unconditional-write", ok=(1,)).stdout
    assert "[volatile-value]" in left
    made.buildguard("fix", "--select", "syntax-error", "--ignore", "", ok=(0,))
    assert WASTEFUL in made.read("CMakeLists.txt")
    made.buildguard("fix", "--select", "unconditional-write", ok=(0,))
    assert WASTEFUL not in made.read("CMakeLists.txt")


def test_a_cached_answer_ends_when_the_base_moves(project):
    made = project(CLEAN).commit().write({"CMakeLists.txt": WASTEFUL})
    made.buildguard("fix", "--diff", "--base", "HEAD", ok=(1,))
    made.commit().buildguard("fix", "--diff", "--base", "HEAD", ok=(0,))


def test_the_threshold_decides_only_the_exit_status(project):
    made = project(WASTEFUL, {".buildguard.yaml": "rules: {unconditional-write: warning}\n"})
    assert made.buildguard("fix", "--diff", "--fail-on", "error", ok=(0,)).stdout
    made.buildguard("fix", "--diff", ok=(1,))


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("--select unconditional", "there is no rule"),
        ("--base HEAD", "needs a git repository"),
        ("--base HEAD --baseline x.json", "either"),
        ("--fail-on note", "does not look at notes"),
        ("--base=", "--base is empty"),
    ],
)
def test_a_bad_choice_is_refused(project, arguments, problem):
    assert problem in project(WASTEFUL).buildguard("fix", *arguments.split(), ok=(2,)).stderr


@needs_strace
def test_verify_measures_the_base_to_tell_what_is_new(project):
    old, old_script = hidden_fault("old")
    new, new_script = hidden_fault("new")
    made = project(WASTEFUL + old, old_script).commit()
    made.write({"CMakeLists.txt": WASTEFUL + old + new, **new_script})
    made.buildguard("lint", "--base", "HEAD", ok=(0,))
    said = made.buildguard("fix", "--verify", "--unsafe", "--base", "HEAD", ok=(0,)).stdout
    assert "reconfigure: 4 compiles" in said
    assert "→ 3 compiles" in said
    text = made.read("CMakeLists.txt")
    assert (WASTEFUL in text, old in text) == (True, True)


@needs_overlay
def test_verify_on_a_build_folder_goes_by_the_linter(project):
    old, old_script = hidden_fault("old")
    made = project(WASTEFUL + old, old_script).commit()
    built(made.write({"CMakeLists.txt": WASTEFUL + old + MORE}))
    options = ("--verify", "--unsafe", "--build-dir", made.binary, "--base", "HEAD")
    said = made.buildguard("fix", *options, ok=(0,)).stdout
    assert "Fixed 1 finding" in said
    assert "findings not known to be new since HEAD" in said


def test_no_rewrite_brings_along_that_of_an_ignored_rule(project):
    code = (
        'file(WRITE ${CMAKE_BINARY_DIR}/size.txt "8")\n'
        "add_custom_command(OUTPUT config.h COMMAND python3 ${CMAKE_SOURCE_DIR}/generate.py\n"
        "  ${CMAKE_BINARY_DIR}/size.txt -o config.h DEPENDS generate.py)\n"
        "target_sources(app PRIVATE config.h)\n"
    )
    made = project(code)
    assert "[unconditional-write]" in made.buildguard("fix", "--diff").stderr
    assert not made.buildguard("fix", "--diff", "--ignore", "unconditional-write", ok=(1,)).stdout
