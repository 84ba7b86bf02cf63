"""Each kind of fault is rewritten, and real CMake runs show that the rewrite is right.

In every case `41` stands for a value that later changes.
"""

import os

import pytest
from fix_support import GEN, GENERATE, MORE, OPEN, USES, WRITER, configure, left_of, make, run_fix

FOLDER = """\
import os, sys
os.makedirs(sys.argv[2], exist_ok=True)
for name in ('config.h', 'more.h'):
    open(sys.argv[2] + '/' + name, 'w').write('#define SIZE 41\\n')
"""

SAFE = {
    "loop": OPEN + 'foreach(n 1 2 3)\n  file(APPEND @B/config.h "// ${n}\\n")\nendforeach()\n',
    "one file a round": """
        foreach(name config other)
          file(WRITE @B/${name}.h "#define SIZE 41\\n")
          if(name STREQUAL other)
            continue()
          endif()
          file(APPEND @B/${name}.h "// ${name}\\n")
        endforeach()""",
    "both arms": 'if(BIG)\n  file(WRITE @B/config.h "#define SIZE 9")\nelse()\n  '
    + OPEN
    + "endif()\n",
    "both arms, then more": 'if(BIG)\n  file(WRITE @B/config.h "")\nelse()\n  '
    + OPEN
    + "endif()\n"
    + MORE,
    "other arm is careful": "if(BIG)\n  configure_file(fixed.h config.h)\nelse()\n  "
    + OPEN
    + MORE
    + "endif()\n",
    "same condition twice": "if(NOT OFFLINE)\n  "
    + OPEN
    + "endif()\nif(NOT OFFLINE)\n  "
    + MORE
    + "endif()\n",
    "other arm is a fallback": "if(EXISTS @S/size.txt)\n  "
    + OPEN
    + 'else()\n  file(WRITE @B/config.h "")\nendif()\n',
    "written twice": 'file(WRITE @B/config.h "draft")\n' + OPEN,
    "called twice": "function(emit)\n  " + OPEN + MORE + "endfunction()\nemit()\nemit()\n",
    "emptied first": 'file(WRITE @B/config.h)\nfile(APPEND @B/config.h "#define SIZE 41\\n")\n',
    "removed first": "file(REMOVE @B/config.h)\n" + OPEN + MORE,
    "removed with others": "file(REMOVE @B/old.txt @B/config.h)\n" + OPEN,
    "removed if there": "if(EXISTS @B/config.h)\n  file(REMOVE @B/config.h)\nendif()\n" + OPEN,
    "removed, then appended": (
        'file(REMOVE @B/config.h)\nfile(APPEND @B/config.h "#define SIZE 41\\n")\n'
    ),
    "removed if there, then appended": """
        if(EXISTS @B/config.h)
          file(REMOVE @B/config.h)
        endif()
        foreach(n 41)
          file(APPEND @B/config.h "#define SIZE ${n}\\n")
        endforeach()""",
    "removed before configure_file": (
        "set(SIZE 41)\nfile(REMOVE @B/config.h)\nconfigure_file(config.h.in config.h)\n"
    ),
    "removed by a process": "execute_process(COMMAND ${CMAKE_COMMAND} -E remove @B/config.h)\n"
    + OPEN,
    "caller appends": """
        function(start path)
          file(WRITE ${path} "#pragma once\\n")
        endfunction()
        start(@B/other.h)
        start(@B/config.h)
        file(APPEND @B/config.h "#define SIZE 41\\n")""",
    "all through helpers": """
        function(start name)
          set(path @B/${name}.h)
          file(WRITE ${path} "#pragma once\\n")
        endfunction()
        macro(define name text)
          file(APPEND @B/${name}.h "#define ${text}\\n")
        endmacro()
        start(config)
        start(other)
        define(config "SIZE 41")
        define(other "OTHER 1")""",
    "variable reused": """
        set(out @B/config.h)
        file(WRITE ${out} "#pragma once\\n")
        foreach(n 41)
          file(APPEND ${out} "#define SIZE ${n}\\n")
          set(out @B/other.h)
        endforeach()
        file(WRITE ${out} "")""",
    "arm that this call skips": """
        function(emit path extra)
          file(WRITE ${path} "#define SIZE 41\\n")
          if(extra)
            file(APPEND ${path} "// extra\\n")
          endif()
        endfunction()
        emit(@B/config.h OFF)
        emit(@B/other.h ON)""",
    "started in a subdirectory": (
        "add_subdirectory(a)\nadd_subdirectory(b)\n",
        {
            "a/CMakeLists.txt": (
                'set(H @B/config.h CACHE INTERNAL "")\nfile(WRITE ${H} "#pragma once\\n")\n'
            ),
            "b/CMakeLists.txt": (
                'if(SKIP)\n  return()\nendif()\nfile(APPEND ${H} "#define SIZE 41\\n")\n'
            ),
        },
    ),
    "appended in an included file": (OPEN + "include(more.cmake)\n", {"more.cmake": MORE}),
    "return from an included file": (
        "include(a.cmake)\n",
        {"a.cmake": OPEN + "if(NOT FULL)\n  return()\nendif()\n" + MORE},
    ),
    "two in the source tree at once": """
        foreach(name config other)
          file(WRITE ${name}.h "#pragma once\\n")
        endforeach()
        foreach(name config other)
          file(APPEND ${name}.h "#define SIZE 41\\n")
        endforeach()""",
    "folder is globbed": OPEN.replace("@B", "@B/gen")
    + GEN
    + 'file(GLOB all @B/gen/*)\nfile(WRITE @B/list.txt "${all}")\n',
    "folder is copied": OPEN.replace("@B", "@B/new")
    + GEN
    + "file(COPY @B/new/ DESTINATION @B/gen)\n",
    "read when complete": OPEN + 'file(READ @B/config.h text)\nfile(WRITE @B/copy.txt "${text}")\n',
    "a query in between": OPEN + "execute_process(COMMAND uname OUTPUT_VARIABLE name)\n" + MORE,
    "checked in": (OPEN.replace("@B", "@S") + MORE.replace("@B", "@S"), {"config.h": "old"}),
    "read at generate time": OPEN + "file(GENERATE OUTPUT copy.txt INPUT @B/config.h)\n" + MORE,
    "patched in the build tree": """
        if(NOT EXISTS @B/config.h)
          file(WRITE @B/config.h "#define SIZE 1")
        endif()
        file(READ @B/config.h text)
        string(REGEX REPLACE "[0-9]+" 41 text "${text}")
        file(WRITE @B/config.h "${text}")""",
    "copies in both arms": (
        "if(BIG)\n  execute_process(COMMAND cp @S/fixed.h @B/config.h)\nelse()\n"
        "  execute_process(COMMAND ${CMAKE_COMMAND} -E copy @S/in.h @B/config.h)\nendif()\n",
        {"in.h": "#define SIZE 41\n"},
    ),
    "rename with a result": OPEN.replace(".h", ".new")
    + "file(RENAME @B/config.new @B/config.h RESULT done)\n",
    "break out of a search": """
        foreach(n 41 2)
          file(WRITE @B/config.h "#define SIZE ${n}\\n")
          if(n GREATER 5)
            break()
          endif()
        endforeach()""",
    "same function in two directories": (
        "function(stub)\n"
        '  file(WRITE ${CMAKE_CURRENT_SOURCE_DIR}/${ARGV0} "#define SIZE 41")\n'
        "endfunction()\n"
        "stub(config.h)\nadd_subdirectory(part)\n",
        {"part/CMakeLists.txt": "stub(part.c)\nadd_library(part part.c)\n"},
    ),
    "file(CONFIGURE), then more": 'file(CONFIGURE OUTPUT config.h CONTENT "#define SIZE 41\\n")\n'
    + MORE,
    "input read from two directories": (
        "add_subdirectory(part)\n"
        "file(READ size.txt n)\n"
        'file(WRITE @B/config.h "#define SIZE ${n}")\n',
        {
            "part/CMakeLists.txt": "if(NOT LEAN)\n  file(READ ../size.txt n)\n"
            '  file(WRITE @B/part.c "int part = ${n};")\n  add_library(part @B/part.c)\nendif()\n'
        },
    ),
    "bracket path": 'file(WRITE [[config.h]] "#define SIZE 41")\n',
    "folder with a space": (
        'file(WRITE "@B/my gen/config.h" "#define SIZE 41")\ninclude_directories("@B/my gen")\n'
    ),
    "output file": (
        f"execute_process(COMMAND {GENERATE} OUTPUT_FILE config.h WORKING_DIRECTORY @B)\n"
    ),
    "output file, then more": f"execute_process(COMMAND {GENERATE} OUTPUT_FILE @B/config.h)\n"
    + MORE,
    "output file in the source tree": (
        f"execute_process(COMMAND {GENERATE} OUTPUT_FILE @S/config.h)\n"
    ),
    "shell redirect": (
        f'execute_process(COMMAND sh -c "{GENERATE} > config.h" WORKING_DIRECTORY @B)\n'
    ),
    "copy into a folder": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -E copy @S/in/config.h @B/)\n",
        {"in/config.h": "#define SIZE 41\n"},
    ),
    "copy, then more": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -E copy @S/in.h @B/config.h)\n" + MORE,
        {"in.h": "#define SIZE 41\n"},
    ),
    "cp": ("execute_process(COMMAND cp @S/in.h @B/config.h)\n", {"in.h": "#define SIZE 41\n"}),
    "copy_directory": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -E copy_directory in @B/gen "
        "WORKING_DIRECTORY @S)\n" + GEN,
        {"in/config.h": "#define SIZE 41 // @x@\n", "in/deep/.hidden": "x"},
    ),
    "copy_directory with a result": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -E copy_directory @S/in @B "
        "RESULT_VARIABLE status)\n"
        "if(NOT status EQUAL 0)\n  message(FATAL_ERROR no)\nendif()\n",
        {"in/config.h": "#define SIZE 41\n"},
    ),
    "rename by a process": OPEN.replace(".h", ".new")
    + "execute_process(COMMAND ${CMAKE_COMMAND} -E rename @B/config.new @B/config.h)\n",
    "script in the source folder": (
        "execute_process(COMMAND ${CMAKE_COMMAND} -P emit.cmake WORKING_DIRECTORY @S)\n",
        {
            "emit.cmake": (
                'file(WRITE config.h "#pragma once\\n")\n'
                'file(APPEND config.h "#define SIZE 41\\n")\n'
            )
        },
    ),
    "configured script": (
        "set(OUT @B/config.h)\nconfigure_file(emit.cmake.in emit.cmake @ONLY)\n"
        "execute_process(COMMAND ${CMAKE_COMMAND} -P @B/emit.cmake)\n",
        {"emit.cmake.in": 'file(WRITE "@OUT@" "#define SIZE 41\\n")\n'},
    ),
}

UNSAFE = {
    "hash of the part so far": OPEN
    + 'file(MD5 @B/config.h sum)\nfile(APPEND @B/config.h "// ${sum}\\n")\n',
    "copy of the part so far": OPEN + "configure_file(@B/config.h @B/part.txt COPYONLY)\n" + MORE,
    "first append starts it": """
        file(REMOVE @B/config.h)
        function(define text)
          if(NOT EXISTS @B/config.h)
            file(WRITE @B/config.h "#pragma once\\n")
          endif()
          file(APPEND @B/config.h "#define ${text}\\n")
        endfunction()
        define("SIZE 41")
        define("MORE 1")""",
    "date macro": (
        OPEN,
        {"size.c": '#include "config.h"\nint size(void) { return sizeof __DATE__; }\n'},
    ),
    "named output": f"execute_process(COMMAND {GENERATE} -o @B/config.h)\n",
    "named output in a function": f"""
        function(generate out)
          execute_process(COMMAND {GENERATE} -o ${{out}})
        endfunction()
        generate(@B/config.h)""",
    "positional output": (
        "execute_process(COMMAND python3 @S/w.py @B/config.h)\n",
        {"w.py": WRITER},
    ),
    "relative output": (
        "execute_process(COMMAND python3 @S/w.py config.h WORKING_DIRECTORY @B)\n",
        {"w.py": WRITER},
    ),
    "output with a sibling": (
        "execute_process(COMMAND python3 @S/w.py @B/config.h)\n",
        {"w.py": WRITER + "open(sys.argv[1][:-1] + 'txt', 'w').write('41')\n"},
    ),
    "two outputs": (
        "execute_process(COMMAND python3 @S/w.py @B/config.h @B/more.c)\n"
        "target_sources(app PRIVATE @B/more.c)\n",
        {"w.py": WRITER + "open(sys.argv[2], 'w').write('int more = 41;')\n"},
    ),
    "outputs in two folders": (
        "execute_process(COMMAND python3 @S/w.py @B/config.h @S/more.c)\n"
        "target_sources(app PRIVATE @S/more.c)\n",
        {"w.py": WRITER + "open(sys.argv[2], 'w').write('int more = 41;')\n"},
    ),
    "generated, then more": (
        "execute_process(COMMAND python3 @S/w.py @B/config.h)\n" + MORE,
        {"w.py": WRITER},
    ),
    "output folder": (
        "execute_process(COMMAND python3 @S/w.py --out-dir @B/gen)\n" + GEN,
        {"w.py": FOLDER},
    ),
    "wiped output folder": (
        "file(REMOVE_RECURSE @B/gen)\nexecute_process(COMMAND python3 @S/w.py --out-dir @B/gen)\n"
        + GEN,
        {"w.py": FOLDER},
    ),
    "wiped folder": "file(REMOVE_RECURSE @B/gen)\nforeach(name config other)\n"
    '  file(WRITE @B/gen/${name}.h "#define SIZE 41")\nendforeach()\n' + GEN,
    "hidden output in a function": (
        "include(cmake/run.cmake)\nrun()\n",
        {
            "cmake/run.cmake": "function(run)\n"
            "  execute_process(COMMAND sh @S/w.sh WORKING_DIRECTORY @B)\nendfunction()",
            "w.sh": "echo '#define SIZE 41' > config.h\n",
        },
    ),
}

# The reason, and the project.
LEFT = {
    "append only": ("afresh", MORE),
    "started once": ("afresh", "if(NOT EXISTS @B/config.h)\n  " + OPEN + "endif()\n" + MORE),
    "globbed halfway": ("glob", OPEN + "file(GLOB all @B/*.h)\n" + MORE),
    "macro returns": (
        "can return",
        "macro(stop)\n  if(DONE)\n    return()\n  endif()\nendmacro()\n" + OPEN + "stop()\n" + MORE,
    ),
    "program reads it halfway": (
        "may use",
        OPEN + "execute_process(COMMAND sh @S/r.sh WORKING_DIRECTORY @B)\n" + MORE,
        {"r.sh": "wc config.h\n"},
    ),
    "copied halfway": (
        "copied or moved",
        OPEN + "file(COPY @B/config.h DESTINATION @B/draft)\n" + MORE,
    ),
    "timestamp is compared": (
        "counts on",
        OPEN + "if(@B/config.h IS_NEWER_THAN @B/table.txt)\n"
        f"  execute_process(COMMAND {GENERATE} OUTPUT_FILE @B/table.txt)\nendif()\n",
    ),
    "trigger for a compile": (
        "force a rebuild",
        'file(WRITE @B/again "")\n'
        "set_source_files_properties(other.c PROPERTIES OBJECT_DEPENDS @B/again)\n",
    ),
    "archive merged after the link": (
        "other targets",
        'file(WRITE @B/stub.c "")\n'
        "add_library(all STATIC @B/stub.c)\n"
        "add_library(part STATIC other.c)\n"
        "add_custom_command(TARGET all POST_BUILD "
        "COMMAND ar qL $<TARGET_FILE:all> $<TARGET_FILE:part>)\n",
    ),
    "helper serves another project": (
        "never be published",
        OPEN + "include(add.cmake)\nadd(@B/config.h)\n",
        {
            "add.cmake": 'function(add path)\n  file(APPEND ${path} "// more")\nendfunction()\n',
            "demo/CMakeLists.txt": "project(other)\ninclude(../add.cmake)\nadd(@B/notes.txt)\n",
        },
    ),
    "touch forces a rebuild": ("force a rebuild", "file(TOUCH @S/size.c)\n"),
    "trigger for a command": (
        "there to make it run",
        'file(WRITE @B/again "")\n'
        f"add_custom_command(OUTPUT config.h COMMAND {GENERATE} -o config.h\n"
        "  DEPENDS @B/again generate.py size.txt)\n" + USES,
    ),
    "command lists a folder": (
        "listdir",
        'file(WRITE @B/n.txt "1")\n'
        "add_custom_command(OUTPUT config.h COMMAND python3 @S/w.py config.h n.txt\n"
        "  DEPENDS @B/n.txt w.py)\n" + USES,
        {"w.py": WRITER + "import os\nos.listdir('data')\n"},
    ),
    "incbin": (
        "incbin",
        'file(WRITE @B/blob.c "__asm__(\\".incbin \\\\\\"@S/size.txt\\\\\\"\\");")\n'
        "target_sources(app PRIVATE @B/blob.c)\n",
    ),
    "input that a target writes": (
        "without declaring",
        "add_custom_target(step ALL "
        "COMMAND ${CMAKE_COMMAND} -E copy_if_different @S/fixed.h @S/size.txt)\n"
        f"add_custom_command(OUTPUT config.h COMMAND {GENERATE} -o config.h DEPENDS generate.py)\n"
        + USES,
    ),
}


def generated(made):
    """The files of both trees, without CMake's own and without staging files in the build tree."""
    found = {}
    for path in (*made.source.rglob("*"), *made.binary.rglob("*")):
        own = "CMakeFiles" in path.parts or "cmake" in path.name.lower() or "ninja" in path.name
        staged = path.suffix == ".tmp" and made.binary in path.parents
        if path.is_file() and not own and not staged:
            found[path] = path.read_bytes()
    return found


def change_value(made, old, new, spare=()):
    for path in made.source.rglob("*"):
        if path.is_file() and path not in spare and old in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(old, new))


def start_again(made, keep):
    for path in set(made.source.rglob("*")) - keep:
        if path.is_file():
            path.unlink()


def check(project, case, unsafe):
    made = make(project, case)
    sources = {path: path.read_bytes() for path in made.source.rglob("*") if path.is_file()}
    before = generated(configure(made))
    start_again(made, set(sources))
    made.write(sources)

    if unsafe:
        assert any("--unsafe" in reason for _, reason in left_of(run_fix(made)))
    assert left_of(run_fix(made, unsafe=unsafe)) == []
    assert run_fix(made, unsafe=True).changes == []
    assert generated(configure(made)) == before

    (header,) = [
        path for path in before if path.name == "config.h" and path.parent.name not in ("in", "new")
    ]
    for path in before:
        os.utime(path, ns=(10**18 + 1, 10**18 + 1))
    made.configure()
    assert header.stat().st_mtime_ns == 10**18 + 1
    assert generated(made) == before

    outputs = set(before) - set(sources) | {header}
    change_value(made, b"41", b"57", spare=outputs)
    made.configure()
    assert header.stat().st_mtime_ns > 10**18 + 1
    for path in outputs:
        assert b" 41" not in path.read_bytes()
        assert path.read_bytes() != b"41"


@pytest.mark.parametrize("name", SAFE)
def test_safe_rewrite(project, name):
    check(project, SAFE[name], unsafe=False)


@pytest.mark.parametrize("name", UNSAFE)
def test_unsafe_rewrite(project, name):
    check(project, UNSAFE[name], unsafe=True)


@pytest.mark.parametrize("name", LEFT)
def test_left_alone(project, name):
    reason, *case = LEFT[name]
    plan = run_fix(make(project, case), unsafe=True)
    of_waste = [applied for applied in plan.applied if applied.finding.category == "waste"]
    assert [applied.rewrite.title for applied in of_waste] == []
    assert any(reason in why for _, why in left_of(plan)), left_of(plan)
