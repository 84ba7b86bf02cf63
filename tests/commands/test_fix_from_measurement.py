"""`fix --verify` repairs what only builds show, and admits what it leaves."""

import time

import pytest
from audits import needs_overlay, needs_strace
from fix_support import GENERATE, OPEN, USES, configure, make
from support import CLEAN, MAKE, NINJA, state_of

# Neither its arguments nor its text show what it reads or writes.
SECRETIVE = """\
import os, pathlib
size = pathlib.Path(__file__).with_name("ezis"[::-1] + ".txt").read_text()
out = os.open("gifnoc"[::-1] + "." + "h", os.O_CREAT | os.O_WRONLY | os.O_TRUNC)
os.write(out, b"#define SIZE %d\\n" % int(size.partition("#")[0]))
"""
RUN = "python3 @S/secret.py"
AT_CONFIGURE = f"execute_process(COMMAND {RUN} WORKING_DIRECTORY @B)\n"
EMBEDS = """\
__asm__(".data\\nblob: .incbin \\"size.txt\\"\\n.byte 0\\n.text");
extern char blob[];
int atoi(const char *);
int other(void) { return atoi(blob) - 8; }
"""

# After the fix, nothing is wasted, and a plain build brings in a change to size.txt.
HIDDEN = {
    "generator at configure time": (AT_CONFIGURE, {}),
    "generator in a target": (
        f"add_custom_target(step COMMAND {RUN})\nadd_dependencies(app step)\n",
        {},
    ),
    "input of a command": (
        f"add_custom_command(OUTPUT config.h COMMAND {RUN} DEPENDS secret.py)\n" + USES,
        {},
    ),
    "stamp that is never made, and the input that this hid": (
        f"add_custom_command(OUTPUT config.h done.txt COMMAND {RUN} DEPENDS secret.py)\n" + USES,
        {},
    ),
    "embedded file": (
        CLEAN + "target_compile_options(app PRIVATE -Wa,-I@S)\n",
        {"other.c": EMBEDS},
    ),
    "order of two targets": (
        "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\ninclude_directories(@B)\n"
        f"add_custom_target(a_step ALL COMMAND {GENERATE} > size.tmp\n"
        "  COMMAND ${CMAKE_COMMAND} -E copy_if_different size.tmp config.h BYPRODUCTS config.h)\n"
        "add_executable(app main.c size.c other.c)\n",
        {},
    ),
}


def fixed(made, *options, ok=(0,)):
    return made.buildguard("fix", "--unsafe", "--verify", *options, ok=ok).stdout


def assert_sound(made):
    assert (made.build(), made.reconfigure().build(), made.output()) == (0, 0, "41")
    time.sleep(1.1)
    made.write({"size.txt": "57"}).build()
    assert made.output() == "57"


@needs_strace
@pytest.mark.parametrize("name", HIDDEN)
def test_repairs_what_the_linter_cannot_see(project, name):
    code, files = HIDDEN[name]
    made = make(project, (code, {"secret.py": SECRETIVE, **files}))
    # The race goes right only with one job, and only under Make.
    options = ["-G", MAKE, "-j1"] if "order" in name else ["-G", NINJA]
    assert "0 findings left" in fixed(made, *options)
    configure(made).build()
    assert_sound(made)


@needs_overlay
@needs_strace
def test_on_an_overlay_of_the_users_build(project):
    made = make(project, (AT_CONFIGURE, {"secret.py": SECRETIVE}))
    configure(made).build()
    before = state_of(made.binary)
    said = fixed(made, "--build-dir", made.binary)
    assert "reconfigure: 2 compiles" in said
    assert state_of(made.binary) == before
    made.build()
    assert_sound(made)


def test_generator_that_has_nothing_new_to_say_after_an_edit(project):
    code = f"add_custom_command(OUTPUT config.h COMMAND {RUN} DEPENDS secret.py size.txt)\n"
    made = make(project, (code + USES, {"secret.py": SECRETIVE}))
    assert "edit:secret.py: 2 compiles" in fixed(made, "--edit", "secret.py")
    configure(made).build()
    time.sleep(1.1)
    assert made.write({"size.txt": "41 # the same"}).build() == 0
    assert_sound(made)


def test_waste_with_no_rewrite_is_admitted(project):
    touch = "execute_process(COMMAND find @S -name other.c -exec touch {} +)\n"
    made = make(project, OPEN + touch)
    said = fixed(made, ok=(1,))
    assert "left CMakeLists.txt:7 [measured-waste]" in said
    assert "reconfigure: 3 compiles" in said
    assert "→ 1 compile" in said


def test_silenced_line_is_not_rewritten(project):
    made = make(project, "# buildguard: ignore[unconditional-write] meant\n" + OPEN)
    before = state_of(made.source)
    fixed(made, ok=(0, 1))
    assert state_of(made.source) == before


def test_dependency_on_a_tool_is_kept(project):
    code = (
        "add_executable(emit emit.c)\nadd_custom_command(OUTPUT config.h COMMAND emit > config.h)\n"
    )
    emitter = '#include <stdio.h>\nint main(void) { return puts("#define SIZE 41") < 0; }\n'
    assert " verified: " in fixed(make(project, (code + USES, {"emit.c": emitter})))


def test_option_that_is_read_too_early_is_moved_up(project):
    code = 'if(CHECKS)\n  add_compile_definitions(CHECKED)\nendif()\noption(CHECKS "" ON)\n'
    made = make(project, CLEAN + code)
    assert "reconfigure: 3 compiles" in fixed(made)
    made.configure().build()
    assert made.reconfigure().build() == 0
