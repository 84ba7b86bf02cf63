"""Rewrites of build steps hold with other options, and with what the project does later."""

import time

import pytest
from fix_support import GENERATE, USES, configure, left_of, make, run_fix
from support import CLEAN, MAKE, NINJA

OPTIONAL_FILE = """\
option(EXTRA "" ON)
if(EXTRA)
  add_custom_command(OUTPUT extra.map COMMAND ${CMAKE_COMMAND} -E copy @S/all.map extra.map)
  add_custom_target(extra DEPENDS extra.map)
  add_dependencies(app extra)
endif()
"""
ONLY_WITH_EXTRA = "$<$<BOOL:${EXTRA}>:{}>"
SCRIPT = "-Wl,--version-script="
MAP = {"all.map": "{ global: *; };\n"}
USES_OPTIONAL_FILE = {
    "command": f"add_custom_command(OUTPUT config.h COMMAND {GENERATE} -o config.h "
    + ONLY_WITH_EXTRA.replace("{}", "@B/extra.map")
    + " DEPENDS generate.py size.txt)\n"
    + USES,
    "link": CLEAN
    + "target_link_options(app PRIVATE "
    + ONLY_WITH_EXTRA.replace("{}", f"{SCRIPT}@B/extra.map")
    + ")\n",
}


@pytest.mark.parametrize("name", USES_OPTIONAL_FILE)
def test_no_dependency_on_a_file_that_an_option_leaves_out(project, name):
    plan = run_fix(make(project, (OPTIONAL_FILE + USES_OPTIONAL_FILE[name], MAP)), unsafe=True)
    assert any("every configuration" in reason for _, reason in left_of(plan))


def test_tool_that_an_option_takes_from_the_system(project):
    code = """
        option(OWN "" ON)
        if(OWN)
          add_executable(cat emit.c)
        endif()
        add_custom_command(OUTPUT config.h COMMAND cat < @S/fixed.h > config.h DEPENDS fixed.h)
        """
    emitter = '#include <stdio.h>\nint main(void) { return puts("#define SIZE 41") < 0; }\n'
    made = make(project, (code + USES, {"emit.c": emitter}))
    assert left_of(run_fix(made)) == []
    configure(made).build()
    time.sleep(1.1)
    made.write({"emit.c": emitter.replace("41", "57")}).build()
    assert made.output() == "57"
    made.configure(NINJA, "-DOWN=OFF").build()
    assert made.output() == "8"


def test_link_dependency_outlasts_a_later_setting_of_the_property(project):
    code = CLEAN + f"target_link_options(app PRIVATE {SCRIPT}@S/all.map)\n"
    code += "set_target_properties(app PROPERTIES LINK_DEPENDS @S/size.txt)\n"
    made = make(project, (code, MAP))
    assert left_of(run_fix(made)) == []
    configure(made).build()
    linked = (made.binary / "app").stat().st_mtime_ns
    time.sleep(1.1)
    made.write(MAP).build()
    assert (made.binary / "app").stat().st_mtime_ns > linked


@pytest.mark.parametrize("generator", [NINJA, MAKE])
def test_kept_generator_still_finds_its_old_output(project, generator):
    """It also has no COMMAND keyword, and changes its folder."""
    script = """\
import os
old = open("../config.h").read() if os.path.exists("../config.h") else "#define SIZE 41\\n"
open("../config.h", "w").write(old)
"""
    code = """
        file(MAKE_DIRECTORY @B/work)
        add_custom_target(step cd work && python3 @S/keep.py BYPRODUCTS config.h)
        add_dependencies(app step)
        """
    made = make(project, (code, {"keep.py": script}))
    assert left_of(run_fix(made, unsafe=True)) == []
    configure(made, generator).build()
    assert made.build() == 0
    (made.binary / "config.h").write_text("#define SIZE 57\n")
    made.build()
    assert made.output() == "57"


def test_byproduct_goes_to_the_command_that_is_attached_later(project):
    code = """
        add_custom_target(step)
        add_custom_command(TARGET step PRE_BUILD
          COMMAND ${CMAKE_COMMAND} -E copy_if_different @S/fixed.h @B/config.h)
        add_dependencies(app step)
        """
    made = make(project, code)
    assert left_of(run_fix(made)) == []
    configure(made).build()
    time.sleep(1.1)
    made.write({"fixed.h": "#define SIZE 57\n"}).build()
    assert made.output() == "57"
