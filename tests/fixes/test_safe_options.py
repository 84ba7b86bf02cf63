"""Options, configurations and subprojects that a rewrite must not overlook, one a test."""

import io
import tarfile
import time

import pytest
from fix_support import GEN, GENERATE, USES, configure, left_of, make, run_fix
from support import HEAD, MAKE, NINJA, Project
from varied_projects import Defining

E = "${CMAKE_COMMAND} -E"
HEADER = {"in/config.h": "#define SIZE 41\n"}
SUBPROJECT = "cmake_minimum_required(VERSION 3.16)\nproject(tool C)\n"
SUBPROJECT += "add_executable(app ../main.c ../size.c ../other.c)\n"
SUBPROJECT += "target_include_directories(app PRIVATE ${CMAKE_CURRENT_BINARY_DIR})\n"
SUITE = "cmake_minimum_required(VERSION 3.16)\nproject(suite C)\nadd_subdirectory(tool)\n"


def process(line):
    return f"execute_process(COMMAND {line})\n"


def output_after(made, files):
    time.sleep(0.03)  # past a tick of the clock that stamps files
    made.write(files).build()
    return made.output()


def archive(size):
    text = f"#define SIZE {size}\n".encode()
    member = tarfile.TarInfo("size.h")
    member.size = len(text)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.addfile(member, io.BytesIO(text))
    return {"data.tar": packed.getvalue()}


@pytest.mark.parametrize(
    "unpack",
    [
        f"{E} tar xf @S/data.tar",
        "tar fx @S/data.tar",
        "tar -C . -xvf @S/data.tar",
        "tar --extract --file=@S/data.tar",
        "${CMAKE_COMMAND} -Darchive=@S/data.tar -P @S/unpack.cmake",
    ],
)
def test_an_archive_becomes_a_dependency(project, unpack):
    code = f"add_custom_command(OUTPUT config.h COMMAND {unpack} COMMAND cat size.h > config.h)\n"
    script = {"unpack.cmake": "file(ARCHIVE_EXTRACT INPUT ${archive})\n"}
    made = make(project, (code + USES, script)).write(archive(41))
    assert left_of(run_fix(made)) == []
    configure(made).build()
    assert output_after(made, archive(57)) == "57"


def test_a_copied_folder_keeps_its_empty_folders(project):
    made = make(project, (process(f"{E} copy_directory @S/in @B/gen") + GEN, HEADER))
    (made.source / "in/logs/old").mkdir(parents=True)
    assert left_of(run_fix(made)) == []
    assert (configure(made).binary / "gen/logs/old").is_dir()


def test_losing_empty_folders_is_unsafe_where_a_glob_cannot_list_them(project):
    code = HEAD.replace("3.16", "3.0") + process(f"{E} copy_directory @S/in @B/gen") + GEN
    made = make(project, (code, HEADER))
    (made.source / "in/logs").mkdir()
    assert any("empty folders" in reason for _, reason in left_of(run_fix(made)))


@pytest.mark.parametrize(
    "copy",
    [
        f"{E} copy -t @B @S/in/config.h",
        "cp -t @B @S/in/config.h",
        "cp @S/in/config.h -f --target-directory=@B",
        "cp --preserve=mode @S/in/config.h @B/config.h",
        "cp -v @S/in/config.h @B/config.h",
    ],
)
def test_a_copy_with_options_is_rewritten_for_any_cmake(project, copy):
    made = make(project, (process(copy), HEADER))
    assert left_of(run_fix(made)) == []
    configure(made).build()
    assert (made.configure().build(), made.output()) == (0, "41")


@pytest.mark.parametrize("option", ["-n", "--no-clobber", "-fvn", "${SEED_ONLY}"])
def test_a_header_that_is_only_seeded_keeps_an_edit(project, option):
    code = 'set(SEED_ONLY "" CACHE STRING "")\n' + process(
        f"cp {option} @S/in/config.h @B/config.h"
    )
    made = make(project, (code, HEADER))
    run_fix(made)
    header = configure(Defining(made.source, made.binary, "-DSEED_ONLY=-n")).binary / "config.h"
    header.write_text("edited")
    made.configure()
    assert header.read_text() == "edited"


@pytest.mark.parametrize(
    "code",
    [
        process("cp --backup @S/in/config.h @B/config.h"),
        process("cp --no-clob @S/in/config.h @B/config.h"),
        "function(seed to)\n  " + process("cp ${ARGN} @S/in/config.h ${to}") + "endfunction()\n"
        "seed(@B/config.h)\nseed(@B/settings.h -n)\n",
    ],
)
def test_a_copy_with_an_option_that_is_not_understood_has_no_safe_rewrite(project, code):
    plan = run_fix(make(project, (code, HEADER)))
    assert not any(applied.ends_waste for applied in plan.applied)
    assert any(unfixed.finding.category == "waste" for unfixed in plan.left)


@pytest.mark.parametrize(
    "code",
    [
        # The source is relative, though it starts with a variable.
        "set(folder in)\n" + process(f"{E} copy_directory ${{folder}} @B WORKING_DIRECTORY @S/a"),
        "set(folders @S/a/in @S/b)\n" + process(f"{E} copy_directory ${{folders}} @B"),
        process(f"{E} chdir a {E} copy_directory in @B WORKING_DIRECTORY @S"),
        'file(WRITE @B/draft.h "#define SIZE 41")\nset(draft draft.h)\n'
        + process("mv ${draft} config.h WORKING_DIRECTORY @B"),
        # Nothing makes the file that would replace the header.
        'if(CUSTOM)\n  file(WRITE @B/new.h "")\nendif()\n'
        + process("mv @B/new.h @B/config.h")
        + "include_directories(a/in)\n",
    ],
)
def test_a_process_is_replaced_only_by_code_that_finds_the_same_files(project, code):
    made = make(project, (code, {"a/in/config.h": "#define SIZE 41\n", "b/b.h": ""}))
    run_fix(made)
    configure(made).build()
    assert made.output() == "41"


CHOSEN = {
    "read": "file(READ ${CMAKE_CURRENT_SOURCE_DIR}/a/../${BOARD}/config.h text)\n"
    'file(CONFIGURE OUTPUT config.h CONTENT "@text@")\n',
    "read beside the default": "file(READ @S/small/config.h default)\n"
    'file(CONFIGURE OUTPUT default.c CONTENT "@default@")\n'
    "target_sources(app PRIVATE @B/default.c)\n"
    "file(READ @S/${BOARD}/config.h text)\n"
    'file(CONFIGURE OUTPUT config.h CONTENT "@text@")\n',
    "read under either option": "if(LEAN)\n  file(READ @S/large/config.h text)\n"
    '  file(CONFIGURE OUTPUT config.h CONTENT "@text@")\nendif()\n'
    "if(NOT OFFLINE)\n  file(READ @S/large/config.h text)\n"
    '  file(CONFIGURE OUTPUT config.h CONTENT "@text@")\nendif()\n',
    "copied folder": process(f"{E} copy_directory @S/${{BOARD}} @B"),
    "in a list": f"set(copy {E} copy @S/${{BOARD}}/config.h)\n"
    "add_custom_command(OUTPUT config.h COMMAND ${copy} config.h)\n" + USES,
    "given to a script": "add_custom_command(OUTPUT config.h\n"
    "  COMMAND ${CMAKE_COMMAND} -Dinput=@S/${BOARD}/config.h -P @S/emit.cmake)\n" + USES,
}


@pytest.mark.parametrize("name", CHOSEN)
def test_the_input_that_a_cache_variable_chooses_is_followed(project, name):
    files = {
        "small/config.h": "#define SIZE 1\n",
        "large/config.h": "#define SIZE 41\n",
        "a/a.txt": "",
        "emit.cmake": 'file(READ ${input} text)\nfile(WRITE config.h "${text}")\n',
    }
    made = make(project, ('set(BOARD small CACHE STRING "")\n' + CHOSEN[name], files))
    assert not any(unfixed.finding.category == "stale" for unfixed in run_fix(made).left)
    configure(Defining(made.source, made.binary, "-DBOARD=large")).build()
    assert output_after(made, {"large/config.h": "#define SIZE 57\n"}) == "57"


@pytest.mark.parametrize(
    "listing",
    [
        "set(run python3 ${top}/generate.py ${top}/size.txt)\n",
        'string(REPLACE " " ";" run "python3 ${top}/generate.py ${top}/size.txt")\n',
    ],
)
@pytest.mark.parametrize("wrapper", ["{}", "function(step)\n{}endfunction()\nstep()\n"])
def test_a_subproject_still_builds_alone(project, listing, wrapper):
    step = "add_custom_command(OUTPUT config.h COMMAND ${run} -o config.h)\n"
    code = SUBPROJECT + "set(top ${CMAKE_CURRENT_SOURCE_DIR}/..)\n" + wrapper.format(listing + step)
    made = make(
        project, (SUITE, {"tool/CMakeLists.txt": code + "target_sources(app PRIVATE config.h)\n"})
    )
    assert left_of(run_fix(made)) == []
    alone = Project(made.source / "tool", made.binary)
    configure(alone).build()
    assert output_after(alone, {"../size.txt": "57"}) == "57"


@pytest.mark.parametrize("generator", [NINJA, MAKE])
def test_a_moved_generator_gets_the_same_arguments_and_streams(project, generator):
    script = "import sys\nprint('// on the other stream', file=sys.stderr, flush=True)\n"
    script += "print('#define SIZE', len(sys.argv))\n"
    streams = "OUTPUT_FILE @B/config.h ERROR_FILE @B/config.h"
    code = process(f'python3 @S/count.py "" "${{none}}" [[]] ${{none}} "a b" "" {streams}')
    made = make(project, ('set(none "")\n' + code, {"count.py": script}))
    run_fix(made, unsafe=True, move=True)
    assert "add_custom_command" in made.read("CMakeLists.txt")
    configure(made, generator).build()
    assert made.output() == "6"


def test_a_generator_moves_with_its_command_line_in_a_list(project):
    code = "set(run python3 generate.py size.txt)\nlist(APPEND run -o @B/config.h)\n"
    made = make(project, code + process("${run} WORKING_DIRECTORY @S"))
    run_fix(made, unsafe=True, move=True)
    assert "add_custom_command" in made.read("CMakeLists.txt")
    configure(made).build()
    assert output_after(made, {"size.txt": "57"}) == "57"


@pytest.mark.parametrize(
    "code",
    [
        process("python3 @S/both.py @B/config.h @B/facts.cmake") + "include(@B/facts.cmake)\n",
        "set(into OUTPUT_FILE @B/config.h)\n" + process(f"{GENERATE} ${{into}}"),
        "set(more TIMEOUT 9)\n" + process(f"{GENERATE} OUTPUT_FILE @B/config.h ${{more}}"),
    ],
)
def test_a_generator_stays_where_a_build_step_would_differ(project, code):
    script = "import sys\nopen(sys.argv[1], 'w').write('#define SIZE 41')\nopen(sys.argv[2], 'w')\n"
    made = make(project, (code, {"both.py": script}))
    run_fix(made, unsafe=True, move=True)
    assert "add_custom_command" not in made.read("CMakeLists.txt")
    configure(made).build()
    assert made.output() == "41"


def test_a_subproject_builds_alone_after_its_generator_has_moved(project):
    generate = "python3 ../generate.py ../size.txt -o ${PROJECT_BINARY_DIR}/config.h"
    code = SUBPROJECT + process(f"{generate} WORKING_DIRECTORY ${{PROJECT_SOURCE_DIR}}")
    user = "add_library(part size.c)\ntarget_include_directories(part PRIVATE @B/tool)\n"
    suite = SUITE.replace("add_subdirectory", user + "add_subdirectory")
    made = make(project, (suite, {"tool/CMakeLists.txt": code}))
    run_fix(made, unsafe=True, move=True)
    assert "add_custom_command" in made.read("tool/CMakeLists.txt")
    alone = Project(made.source / "tool", made.binary)
    configure(alone).build()
    assert alone.output() == "41"


def test_a_command_in_each_arm_of_a_condition_gets_its_dependency(project):
    step = f"  add_custom_command(OUTPUT config.h COMMAND {GENERATE} -o config.h)\n"
    made = make(project, f"if(NOT LEAN)\n{step}else()\n{step}endif()\n{USES}")
    assert left_of(run_fix(made)) == []
    configure(made).build()
    assert output_after(made, {"size.txt": "57"}) == "57"
