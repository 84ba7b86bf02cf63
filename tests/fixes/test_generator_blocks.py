"""Several generators get one repair."""

from fix_support import configure, left_of, make, run_fix

GENERATOR = """\
import os, shutil
top = os.path.dirname(__file__) + "/autogen_NAME"
shutil.rmtree(top, ignore_errors=True)
os.makedirs(top + "/impl")
open(top + "/NAME.h", "w").write("#define NAME_VALUE 41\\n")
open(top + "/impl/NAME.c", "w").write('#include "../NAME.h"\\nint NAME = NAME_VALUE;\\n')
"""
BLOCK = """\
configure_file(fixed.h config.h COPYONLY)
execute_process(COMMAND python3 @S/first.py COMMAND python3 @S/second.py)
execute_process(COMMAND python3 @S/third.py RESULT_VARIABLE status)
if(status)
  message(FATAL_ERROR failed)
endif()
file(GLOB made autogen_first/impl/*.c autogen_second/impl/*.c autogen_third/impl/*.c)
target_sources(app PRIVATE ${made})
"""
FILES = {f"{name}.py": GENERATOR.replace("NAME", name) for name in ("first", "second", "third")}
FILES["other.c"] = "extern int third;\nint other(void) { return third; }\n"


def test_one_pair_of_calls_keeps_the_sources_and_their_headers(project):
    made = make(project, (BLOCK, FILES))
    plan = run_fix(made, unsafe=True)
    assert left_of(plan) == []
    assert made.read("CMakeLists.txt").count("keep_timestamps_begin") == 1
    assert any("run at the same time" in applied.rewrite.remark for applied in plan.applied)
    configure(made).build()
    assert made.reconfigure().build() == 0
    made.write({"third.py": FILES["third.py"].replace("41", "57")})
    assert (made.build(), made.output()) == (1, "65")


def test_generators_that_fill_a_wiped_folder_share_the_pair(project):
    code = """
        configure_file(fixed.h config.h COPYONLY)
        file(REMOVE_RECURSE @B/made)
        execute_process(COMMAND python3 @S/fill.py @B/made first)
        execute_process(COMMAND python3 @S/fill.py @B/made second)
        file(GLOB made @B/made/*.c)
        target_sources(app PRIVATE ${made})
        """
    script = "import os, sys\n_, top, name = sys.argv\nos.makedirs(top, exist_ok=True)\n"
    script += "open(f'{top}/{name}.c', 'w').write(f'int {name};')\n"
    made = make(project, (code, {"fill.py": script}))
    assert left_of(run_fix(made, unsafe=True)) == []
    configure(made).build()
    assert made.reconfigure().build() == 0
