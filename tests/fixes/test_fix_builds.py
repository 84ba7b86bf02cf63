"""Rewrites that concern build steps, checked by building. `41` is a value that later changes."""

import time

import pytest
from fix_support import GENERATE, OPEN, USES, WRITER, configure, left_of, make, run_fix
from support import HEAD, MAKE, NINJA

STEP = "add_dependencies(app step)\n"
COPY = "${CMAKE_COMMAND} -E copy"
RUN = f"execute_process(COMMAND {GENERATE} -o @B/config.h)\n"
TOP = "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\ninclude_directories(@B)\n"
APP = "add_executable(app main.c size.c other.c)\n"
READER = "import os, sys\nsize = open(os.path.dirname(__file__) + '/size.txt').read()\n"
READER += "open(sys.argv[1], 'w').write('#define SIZE ' + size)\n"
EMITTER = '#include <stdio.h>\nint main(void) { return puts("#define SIZE 41") < 0; }\n'
HEADER = {"in.h": "#define SIZE 41\n"}

# The file that changes, and the project. After the fix a plain build has to bring the change in.
FIXED = {
    "target copies": (
        "in.h",
        f"add_custom_target(step COMMAND {COPY} @S/in.h config.h)\n" + STEP,
        HEADER,
    ),
    "target copies twice": (
        "in.h",
        "add_custom_target(step\n"
        f"  COMMAND {COPY} @S/fixed.h other.h\n"
        f"  COMMAND {COPY} @S/in.h config.h)\n" + STEP,
        {**HEADER, "other.c": '#include "other.h"\nint other(void) { return 0; }\n'},
    ),
    "script runs at both times": (
        "size.txt",
        "set(run ${CMAKE_COMMAND} -DIN=@S/size.txt -DOUT=@B/config.h -P @S/e.cmake)\n"
        "execute_process(COMMAND ${run})\n"
        "add_custom_target(step COMMAND ${run} BYPRODUCTS config.h)\n" + STEP,
        {"e.cmake": 'file(READ ${IN} size)\nfile(WRITE ${OUT} "#define SIZE ${size}")\n'},
    ),
    "target redirects": (
        "size.txt",
        f"add_custom_target(step COMMAND {GENERATE} > config.h VERBATIM)\n" + STEP,
    ),
    "target names its output": (
        "size.txt",
        f"add_custom_target(step ALL {GENERATE} -o @B/config.h)\n" + STEP,
    ),
    "no DEPENDS at all": (
        "size.txt",
        f"add_custom_command(OUTPUT config.h COMMAND {GENERATE} -o config.h)\n" + USES,
    ),
    "DEPENDS in a function": (
        "size.txt",
        """
        function(generate from to)
          add_custom_command(OUTPUT ${to}
            COMMAND python3 generate.py ${from} -o ${to}
            WORKING_DIRECTORY @S
            VERBATIM)
        endfunction()
        generate(two.txt @B/two.h)
        generate(size.txt @B/config.h)
        target_sources(app PRIVATE @B/config.h @B/two.h)""",
        {"two.txt": "2"},
    ),
    "tool that is run by its path": (
        "emit.c",
        """
        add_executable(emit emit.c)
        add_custom_command(OUTPUT config.h COMMAND @B/emit > config.h)
        add_dependencies(app emit)
        """
        + USES,
        {"emit.c": EMITTER},
    ),
    "input of a script": (
        "size.txt",
        "add_custom_command(OUTPUT config.h "
        "COMMAND ${CMAKE_COMMAND} -DIN=@S/size.txt -P @S/e.cmake)\n" + USES,
        {"e.cmake": 'file(READ ${IN} size)\nfile(WRITE config.h "#define SIZE ${size}")\n'},
    ),
    "rebuild hid a missing input": (
        "size.txt",
        'file(WRITE @B/mode.txt "fast")\n'
        "add_custom_command(OUTPUT config.h COMMAND python3 @S/r.py config.h mode.txt "
        "DEPENDS r.py @B/mode.txt)\n" + USES,
        {"r.py": READER},
    ),
    "missing input is itself renewed": (
        "CMakeLists.txt",
        'file(WRITE @B/n.txt "41")\n'
        "add_custom_command(OUTPUT config.h "
        "COMMAND python3 @S/generate.py n.txt -o config.h DEPENDS generate.py)\n" + USES,
    ),
    "read under two spellings": (
        "size.txt",
        """
        function(load path)
          file(STRINGS ${path} value)
          set(SIZE ${value} PARENT_SCOPE)
        endfunction()
        load(@S/in/two.txt)
        configure_file(config.h.in two.h)
        load(@S/in/../size.txt)
        configure_file(config.h.in config.h)
        if(NOT LEAN)
          load(@S/size.txt)
        endif()""",
        {"in/two.txt": "2", "other.c": '#include "two.h"\nint other(void) { return 0; }\n'},
    ),
    "copied folder": (
        "in/config.h",
        "file(COPY in/ DESTINATION @B)\ntarget_sources(app PRIVATE "
        + " ".join(f"@B/{n}.c" for n in range(7))
        + ")\n",
        {"in/config.h": HEADER["in.h"], **{f"in/{n}.c": "" for n in range(7)}},
    ),
    "read in a loop": (
        "size.txt",
        "foreach(name two size)\n  file(STRINGS ${name}.txt SIZE)\nendforeach()\n"
        "configure_file(config.h.in config.h)\n",
        {"two.txt": "2"},
    ),
    "copied list": (
        "in/config.h",
        "file(GLOB all in/*.h)\nfile(COPY ${all} DESTINATION @B)\n",
        {"in/config.h": HEADER["in.h"]},
    ),
}

MOVED = {
    "target before": RUN,
    "target after": TOP + RUN + APP,
    "piped in and out": (
        "execute_process(COMMAND sh @S/f.sh INPUT_FILE @S/size.txt OUTPUT_FILE @B/config.h)\n",
        {"f.sh": 'read size\necho "#define SIZE $size"\n'},
    ),
    "failure is checked": RUN.replace(")\n", " RESULT_VARIABLE failed ERROR_VARIABLE why)\n")
    + 'if(failed)\n  message(FATAL_ERROR "${why}")\nendif()\n',
    "input named by the script": (
        "execute_process(COMMAND python3 @S/r.py @B/config.h)\n",
        {"r.py": READER},
    ),
    "two targets": TOP + RUN + "add_library(part size.c)\n"
    "add_executable(app main.c other.c)\n"
    "target_link_libraries(app part)\n",
    "in a subdirectory": (TOP + "add_subdirectory(gen)\n" + APP, {"gen/CMakeLists.txt": RUN}),
    "under a condition": TOP + "if(NOT OFFLINE)\n  " + RUN + "endif()\n" + APP,
    "in a function": TOP
    + f"function(generate out)\n  execute_process(COMMAND {GENERATE} -o ${{out}})\nendfunction()\n"
    + "generate(@B/config.h)\n"
    + APP,
    "in a loop": TOP + "foreach(name config other)\n"
    f"  execute_process(COMMAND {GENERATE} -o @B/${{name}}.h)\n"
    "endforeach()\n" + APP + "target_compile_options(app PRIVATE -include @B/other.h)\n",
    "shell line": f'execute_process(COMMAND sh -c "{GENERATE} > @B/config.h")\n',
    "cmake script": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -DIN=@S/size.txt -DOUT=@B/config.h "
        "-P @S/e.cmake)\n",
        {
            "e.cmake": (
                "file(READ ${IN} size)\n"
                'file(WRITE ${OUT} "#define SIZE ")\n'
                "file(APPEND ${OUT} ${size})\n"
            )
        },
    ),
    "a source": (
        TOP + "execute_process(COMMAND sed -f @S/wrap.sed @S/size.txt OUTPUT_FILE @B/size.c)\n"
        "add_executable(app main.c @B/size.c other.c)\n",
        {"wrap.sed": "s/.*/int size(void) { return &; }/\n", "config.h": ""},
    ),
}

# The reason why the generator stays at configure time, and the project.
NOT_MOVED = {
    "read by CMake": ("at configure time", RUN + "file(STRINGS @B/config.h lines)\n"),
    "environment": ("environment", "set(ENV{PYTHONPATH} @S)\n" + RUN),
    "globbed": ("at configure time", RUN + "file(GLOB headers @B/*.h)\n"),
    "tested": (
        "at configure time",
        RUN + "if(EXISTS @B/config.h)\n  add_definitions(-DHAVE)\nendif()\n",
    ),
    "result is used": (
        "result",
        RUN.replace(")\n", " RESULT_VARIABLE failed)\n")
        + "if(failed)\n  add_definitions(-DFALLBACK)\nendif()\n",
    ),
    "script lists a folder": (
        "listdir",
        "execute_process(COMMAND python3 @S/w.py @B/config.h)\n",
        {"w.py": WRITER + "import os\nos.listdir('.')\n"},
    ),
}


def check_builds(made, generator, changing):
    configure(made, generator).build()
    assert made.output() == "41"
    assert made.configure(generator).build() == 0
    assert made.build() == 0
    # file(COPY) counts in whole seconds.
    time.sleep(1.1 if "COPY " in made.read("CMakeLists.txt") else 0.05)
    made.write({changing: made.read(changing).replace("41", "57")}).build()
    assert made.output() == "57"


def with_generators(cases, *also_for_make):
    """Make runs the cases in which the two build tools differ."""
    return [(name, NINJA) for name in cases] + [(name, MAKE) for name in also_for_make]


@pytest.mark.parametrize(
    ("name", "generator"),
    with_generators(
        FIXED, "target copies", "target redirects", "no DEPENDS at all", "read in a loop"
    ),
)
def test_a_change_gets_through_and_nothing_else(project, name, generator):
    changing, *case = FIXED[name]
    made = make(project, case)
    plan = run_fix(made, unsafe=name == "target names its output")
    assert plan.applied
    assert left_of(plan) == []
    check_builds(made, generator, changing)


@pytest.mark.parametrize(
    ("name", "generator"),
    with_generators(MOVED, "target after", "two targets", "in a subdirectory", "piped in and out"),
)
def test_generator_moves_to_build_time(project, name, generator):
    made = make(project, MOVED[name])
    plan = run_fix(made, unsafe=True, move=True)
    assert [(applied.rewrite.methods, applied.rewrite.remark) for applied in plan.applied] == [
        (["move"], "")
    ]
    assert left_of(plan) == []
    check_builds(made, generator, "size.txt")


@pytest.mark.parametrize("name", NOT_MOVED)
def test_generator_stays_where_cmake_needs_it(project, name):
    reason, *case = NOT_MOVED[name]
    made = make(project, case)
    plan = run_fix(made, unsafe=True, move=True)
    assert left_of(plan) == []
    assert any(reason in applied.rewrite.remark for applied in plan.applied)
    assert "add_custom_command" not in made.read("CMakeLists.txt")


def test_moved_generator_depends_on_a_file_that_joins_its_list(project):
    code = "file(GLOB parts @S/*.part)\n"
    code += "execute_process(COMMAND python3 @S/sum.py @B/config.h ${parts})\n"
    script = "import sys\nsize = sum(int(open(name).read()) for name in sys.argv[2:])\n"
    script += "open(sys.argv[1], 'w').write('#define SIZE %d' % size)\n"
    made = make(project, (code, {"sum.py": script, "a.part": "1", "b.part": "2"}))
    plan = run_fix(made, unsafe=True, move=True)
    assert [applied.rewrite.methods for applied in plan.applied] == [["move"]]
    configure(made.write({"c.part": "3"})).build()
    made.write({"c.part": "38"}).build()
    assert made.output() == "41"


def test_linker_script_becomes_a_dependency_when_the_relink_stops(project):
    made = make(
        project,
        (
            OPEN + "target_link_options(app PRIVATE -Wl,--version-script=@S/v.map)\n",
            {"v.map": "A { };"},
        ),
    )
    run_fix(made)
    configure(made).build()
    made.write({"v.map": "CHANGED_VERSION { global: *; };"}).build()
    assert b"CHANGED_VERSION" in (made.binary / "app").read_bytes()


GROW = 'set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -DSIZE=41" CACHE STRING "flags" FORCE)\n'
CACHES = {
    "twice": GROW + GROW.replace("-DSIZE=41", "-Wall"),
    "in a function": "function(tune)\n  " + GROW + "endfunction()\ntune()\n",
    "in a subdirectory": (
        "add_subdirectory(tune)\n",
        {"tune/CMakeLists.txt": GROW + "add_library(part ../other.c)\n"},
    ),
    "collected": (
        "add_subdirectory(part)\n"
        'string(REPLACE ";" " " text "${LINES}")\n'
        'set(CMAKE_C_FLAGS "${text}")\n',
        {"part/CMakeLists.txt": 'set(LINES ${LINES} -DSIZE=41 CACHE INTERNAL "")\n'},
    ),
}


@pytest.mark.parametrize("name", CACHES)
def test_cache_variable_stops_growing(project, name):
    made = make(project, CACHES[name]).write({"config.h": ""})
    assert run_fix(made).changes == []
    plan = run_fix(made, unsafe=True)
    assert plan.applied
    assert left_of(plan) == []
    configure(made).build()
    assert made.output() == "41"
    assert made.configure().build() == 0


@pytest.mark.parametrize(
    ("version", "expected"), [("3.16", "GLOB_RECURSE"), ("3.26", "copy_directory_if_different")]
)
def test_rewrite_stays_within_the_minimum_version(project, version, expected):
    code = HEAD.replace("3.16", version) + f"execute_process(COMMAND {COPY}_directory @S/in @B)\n"
    made = make(project, (code, {"in/config.h": ""}))
    run_fix(made)
    assert expected in made.read("CMakeLists.txt")


def test_no_dependency_on_a_file_of_another_configuration(project):
    code = """
        set(tool @B/tool.sh)
        if(CROSS)
          set(tool @B/host/tool.sh)
        endif()
        add_custom_command(OUTPUT ${tool} COMMAND cp @S/tool.sh ${tool} DEPENDS tool.sh)
        add_custom_command(OUTPUT config.h COMMAND sh ${tool} > config.h)
        """
    made = make(project, (code + USES, {"tool.sh": "echo '#define SIZE 41'"}))
    run_fix(made, unsafe=True)
    assert "host/tool.sh" not in made.read("CMakeLists.txt").partition("endif")[2]


def test_no_dependency_on_a_tool_that_a_cross_build_lacks(project):
    code = """
        if(NOT CMAKE_CROSSCOMPILING)
          add_executable(emit emit.c)
          add_dependencies(app emit)
        endif()
        add_custom_command(OUTPUT config.h COMMAND @B/emit > config.h)
        """
    made = make(project, (code + USES, {"emit.c": EMITTER}))
    plan = run_fix(made, unsafe=True)
    assert [finding.rule for finding, _ in plan.left] == ["missing-tool-dependency"]
    assert "DEPENDS" not in made.read("CMakeLists.txt")


def test_byproducts_are_not_added_for_a_cmake_without_them(project):
    code = (
        HEAD.replace("3.16", "3.0")
        + f"add_custom_target(step COMMAND {COPY} @S/fixed.h config.h)\n"
        + STEP
    )
    plan = run_fix(make(project, code), unsafe=True)
    assert plan.changes == []
    assert all("3.2" in reason for _, reason in left_of(plan))


def test_a_header_whose_name_an_option_chooses_is_fixed(project):
    code = 'option(NEXT "" OFF)\nset(name config)\nif(NEXT)\n  set(name config-next)\nendif()\n'
    code += 'file(WRITE ${CMAKE_BINARY_DIR}/${name}.h "#define SIZE 8\\n")\n'
    made = project(code)
    made.buildguard("fix", ok=(0,))
    made.configure().build()
    assert (made.reconfigure().build(), made.output()) == (0, "8")


def test_a_report_leaves_out_a_rewrite_of_very_many_files(project):
    code = 'foreach(n RANGE 1100)\n  file(WRITE ${CMAKE_BINARY_DIR}/s${n}.c "")\n'
    code += "  target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/s${n}.c)\nendforeach()\n"
    [finding] = project(code).report("lint")["findings"]
    assert finding["fix"] is None
    assert "buildguard fix --diff" in finding["advice"]
