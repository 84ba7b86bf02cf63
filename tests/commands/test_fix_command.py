"""The command itself: its output, its exit status, and the care that it takes with files."""

import os
import random
import signal
import subprocess
import sys

import pytest
from fix_support import GENERATE, MORE, OPEN, configure, expand, left_of, make, run_fix
from support import BUILDGUARD, CLEAN, HEAD, WASTEFUL, call, state_of

from buildguard.common.errors import BuildguardError
from buildguard.fixes.text import disk
from buildguard.fixes.text.patch import FileUpdate

STAGED = WASTEFUL.replace("config.h", "config.h.tmp")
PUBLISH = (
    'configure_file("${CMAKE_BINARY_DIR}/config.h.tmp" "${CMAKE_BINARY_DIR}/config.h" COPYONLY)'
)
SPREAD = (OPEN + "add_subdirectory(part)\n", {"part/CMakeLists.txt": MORE})
HIDDEN = (
    "execute_process(COMMAND sh @S/w.sh WORKING_DIRECTORY @B)",
    {"w.sh": "echo '#define SIZE 41' > config.h\n"},
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and resource limits")


def test_fixes_and_says_so(project):
    made = project(WASTEFUL)
    assert "fixed CMakeLists.txt:5 [unconditional-write]" in made.buildguard("fix", ok=(0,)).stdout
    assert made.read("CMakeLists.txt") == HEAD + STAGED + PUBLISH + "\n"
    before = state_of(made.source)
    assert made.buildguard("fix", ok=(0,)).stdout == "Nothing to fix.\n"
    assert state_of(made.source) == before


@pytest.mark.parametrize("folder", ["ignored/demo", "node_modules/demo", "excluded/demo"])
def test_fixes_a_named_project_wherever_it_lies(project, folder):
    rules = {".gitignore": "/ignored/\n", ".buildguard.yaml": "exclude: [excluded]"}
    outer = project(WASTEFUL, rules).commit()
    inner = project(WASTEFUL, name=f"src/{folder}")
    outer.buildguard("fix", folder, ok=(0,))
    assert inner.read("CMakeLists.txt") == HEAD + STAGED + PUBLISH + "\n"
    assert outer.read("CMakeLists.txt") == HEAD + WASTEFUL


def test_fixes_a_project_and_a_clone_inside_it_once_each(project):
    outer = project(WASTEFUL, {".gitignore": "/vendor/\n"}).commit()
    inner = project(WASTEFUL, name="src/vendor/lib").commit()
    said = outer.buildguard("fix", "vendor/lib", ".", ok=(0,)).stdout
    assert "Fixed 2 findings in 2 files" in said
    assert inner.read("CMakeLists.txt") == outer.read("CMakeLists.txt")


def test_leaves_an_excluded_file_that_a_hook_names(project):
    files = {"vendor/CMakeLists.txt": WASTEFUL, ".buildguard.yaml": "exclude: [vendor]"}
    made = project("add_subdirectory(vendor)\n", files).commit()
    made.buildguard("fix", "vendor/CMakeLists.txt", ok=(0,))
    assert made.read("vendor/CMakeLists.txt") == WASTEFUL


def test_findings_that_remain_give_status_1_and_a_reason(project):
    made = make(project, f"execute_process(COMMAND {GENERATE} -o @B/config.h)\n")
    assert (
        "needs --unsafe, because the generator is given another path"
        in made.buildguard("fix", ok=(1,)).stdout
    )
    made.buildguard("fix", "--unsafe", ok=(0,))


def test_recipe_uses_the_names_of_the_project(project):
    code = (
        "execute_process(COMMAND git rev-parse HEAD OUTPUT_VARIABLE sha)\n"
        "add_definitions(-DREV=${sha})\n"
    )
    made = project(CLEAN + code, {"other.c": "int other(void) { return REV; }"})
    before = state_of(made.source)
    said = made.buildguard("lint", "--format", "json", ok=(1,)).stdout
    assert "Move REV out of the compile flags" in said
    assert "only from other.c" in said
    assert state_of(made.source) == before


@pytest.mark.parametrize("folder", ["src", "top/a b é"])
def test_git_takes_the_patch(project, tmp_path, folder):
    made = make(project, HIDDEN, folder)
    with_crlf = made.read("CMakeLists.txt").replace("\n", "\r\n").encode()
    made.write({"CMakeLists.txt": with_crlf + b" # caf\xe9"})
    if "/" in folder:
        call("git", "init", "-q", cwd=tmp_path / "top")
    before = state_of(made.source)
    fix = f'"{sys.executable}" -m buildguard fix --unsafe --diff'
    os.system(f'cd "{made.source}" && {fix} > "{tmp_path}/fix.patch"')
    assert state_of(made.source) == before
    call("git", "apply", tmp_path / "fix.patch", cwd=made.source)
    assert "keep_timestamps_end" in made.read("KeepTimestamps.cmake")
    made.buildguard("lint", ok=(0,))


def test_findings_carry_their_fix_and_the_alternative(project):
    made = make(project, f"execute_process(COMMAND {GENERATE} OUTPUT_FILE @B/config.h)\n")
    (finding,) = (f for f in made.report("lint")["findings"] if f["category"] == "waste")
    assert finding["fix"]["safety"] == "safe"
    assert "+configure_file(" in finding["fix"]["diff"]
    assert "+add_custom_command(" in finding["alternative"]["diff"]


def test_only_faults_that_involve_the_named_files_are_fixed(project):
    other = (
        'file(WRITE ${CMAKE_BINARY_DIR}/more.c "")\nadd_library(more ${CMAKE_BINARY_DIR}/more.c)\n'
    )
    made = project(WASTEFUL + "add_subdirectory(part)\n", {"part/CMakeLists.txt": other})
    made.buildguard("fix", "part/CMakeLists.txt", ok=(0,))
    assert ".tmp" in made.read("part/CMakeLists.txt")
    assert ".tmp" not in made.read("CMakeLists.txt")


def test_fix_runs_none_of_the_projects_code(project):
    trap = "open(__file__ + '.ran', 'w')\n"
    made = project(
        WASTEFUL, {".cmake-format.py": trap + "line_width = 50\n", "cmakelang/__init__.py": trap}
    )
    call(os.path.join(os.path.dirname(sys.executable), "buildguard"), "fix", cwd=made.source)
    assert not list(made.source.rglob("*.ran"))


def upper(text):
    return text.replace("configure_file", "CONFIGURE_FILE").replace("file(", "FILE(")


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed endings": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "latin-1": lambda text: b"# caf\xe9\n" + text.encode(),
    "gbk": lambda text: "# 生成\n".encode("gbk") + text.encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "upper case": lambda text: upper(text).encode(),
    "tabs": lambda text: text.replace("\nfile", "\n\tfile").replace("\nconf", "\n\tconf").encode(),
    "space before (": lambda text: text.replace("file(", "file (").encode(),
    "comments": lambda text: text.replace('8\\n")', '8\\n") #[[ a\nb ]] # c').encode(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_other_byte_stays(project, name):
    made = project(SAVED_AS[name](HEAD + WASTEFUL))
    run_fix(made)
    assert (made.source / "CMakeLists.txt").read_bytes() == SAVED_AS[name](
        HEAD + STAGED + PUBLISH + "\n"
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            ".cmake-format.yaml",
            "format:\n  line_width: 50\n  dangle_parens: true\n  command_case: upper\n",
        ),
        (
            ".cmake-format.json",
            '{"line_width": 50, "dangle_parens": true, "command_case": "upper"}',
        ),
        (
            ".cmake-format.py",
            "with section('format'):\n"
            "  line_width = 50\n  dangle_parens = True\n  command_case = 'upper'",
        ),
    ],
)
def test_cmake_format_lays_out_the_new_code_only(project, name, text):
    made = project(WASTEFUL, {name: text})
    run_fix(made)
    old, new = made.read("CMakeLists.txt").split("CONFIGURE_FILE")
    assert old == HEAD + STAGED
    assert new.endswith("\n)\n")
    assert max(map(len, new.splitlines())) <= 50


def test_broken_cmake_format_configuration_is_ignored(project):
    made = project(WASTEFUL, {".cmake-format.yaml": "- [a"})
    run_fix(made)
    assert made.read("CMakeLists.txt").endswith(PUBLISH + "\n")


@posix
def test_mode_and_links_stay(project):
    made = project("include(link.cmake)\n", {"real/write.cmake": WASTEFUL})
    (made.source / "link.cmake").symlink_to("real/write.cmake")
    (made.source / "real/write.cmake").chmod(0o751)
    assert left_of(run_fix(made)) == []
    assert (made.source / "link.cmake").is_symlink()
    assert (made.source / "real/write.cmake").stat().st_mode & 0o777 == 0o751
    assert made.read("real/write.cmake") == STAGED + PUBLISH + "\n"


@posix
def test_link_out_of_the_project_is_not_followed(project, tmp_path):
    made = make(project, OPEN + "include(link.cmake)\n")
    (tmp_path / "outside.cmake").write_text(expand(MORE))
    (made.source / "link.cmake").symlink_to(tmp_path / "outside.cmake")
    plan = run_fix(made, unsafe=True)
    assert plan.changes == []
    assert "leads out" in left_of(plan)[0][1]


@posix
def test_generated_link_and_mode_stay(project):
    made = make(project, ((OPEN + MORE).replace("@B", "@S"), {"real.h": "old"}))
    (made.source / "config.h").symlink_to("real.h")
    (made.source / "real.h").chmod(0o755)
    assert left_of(run_fix(made)) == []
    configure(made)
    assert made.read("real.h") == "#define SIZE 41\n// more\n"
    assert (made.source / "config.h").is_symlink()
    assert (made.source / "real.h").stat().st_mode & 0o777 == 0o755


@posix
def test_full_disk_changes_no_file(project):
    made = make(project, (SPREAD[0], {"part/CMakeLists.txt": MORE + "# padding\n" * 2000}))
    before = state_of(made.source)
    done = call(
        "sh",
        "-c",
        f'ulimit -f 8; exec "{sys.executable}" -B -m buildguard fix',
        cwd=made.source,
        ok=(2,),
    )
    assert "part/CMakeLists.txt: File too large; nothing was changed" in done.stderr
    assert state_of(made.source) == before


def changes_in(folder):
    for name in "ab":
        (folder / name).write_bytes(b"old")
    return [
        FileUpdate(str(folder / name), None if name == "new" else b"old", b"new")
        for name in ("a", "new", "b")
    ]


def test_failed_rename_puts_the_other_files_back(tmp_path, monkeypatch):
    changes, replace = changes_in(tmp_path), os.replace
    before = state_of(tmp_path)

    def refuse_b(source, target):
        if target.endswith("b"):
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse_b)
    with pytest.raises(BuildguardError, match="b: Permission denied"):
        disk.save(changes)
    assert state_of(tmp_path) == before


def test_interrupt_waits_until_every_file_is_replaced(tmp_path, monkeypatch):
    changes, replace = changes_in(tmp_path), os.replace
    monkeypatch.setattr(
        os, "replace", lambda *names: (replace(*names), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        disk.save(changes)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == dict.fromkeys(
        ("a", "new", "b"), b"new"
    )


def test_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    changes = changes_in(tmp_path)
    (tmp_path / "b").write_bytes(b"edited")
    before = state_of(tmp_path)
    with pytest.raises(BuildguardError, match="changed while"):
        disk.save(changes)
    assert state_of(tmp_path) == before


PIECES = [
    '"',
    ";",
    "@x@",
    "${x}",
    "$<x>",
    "$<1:a>",
    "[",
    "]",
    "[[",
    "]]",
    "\\",
    "\n",
    "#cmakedefine x\n",
    " ",
    "é",
    "a",
    "(",
    "\r\n",
]


def random_argument(rng):
    text = "".join(rng.choices(PIECES, k=rng.randrange(7)))
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\r", "\\r")
    without_references = escaped.replace("$", "\\$")
    return rng.choice(
        [f"[==[{text}]==]", f'"{escaped}"', f'"{without_references}"', "${list}", '"${list}"']
    )


def random_writes(rng, name):
    modes = ["WRITE", *["APPEND"] * rng.randrange(3)]
    code = ""
    for mode in modes:
        arguments = [random_argument(rng) for _ in range(rng.randrange(4))]
        code += f"file({mode} {name} {' '.join(arguments)})\n"
    return code


@pytest.mark.parametrize("seed", range(3))
def test_rewritten_writes_give_the_same_bytes(project, seed):
    rng = random.Random(seed)
    names = [f"{folder}/f{n}.c" for n in range(15) for folder in ("@B", "@S")]
    code = 'set(x "X;Y")\nset(list a "b c" "" "d\\;e")\n'
    code += "".join(random_writes(rng, name) for name in names)
    checked_in = {f"f{n}.c": "old" for n in range(0, 15, 2)}
    case = (code + f"target_sources(app PRIVATE {' '.join(names)})\n", checked_in)

    def written(made):
        configure(made)
        return [
            (folder / f"f{n}.c").read_bytes()
            for n in range(15)
            for folder in (made.binary, made.source)
        ]

    expected = written(make(project, case, "original"))
    made = make(project, case)
    plan = run_fix(made)
    assert (len(plan.applied), left_of(plan)) == (len(names), [])
    assert written(made) == expected


def test_says_that_another_hard_link_keeps_the_old_text(project, tmp_path):
    made = project(WASTEFUL)
    os.link(made.source / "CMakeLists.txt", tmp_path / "twin.txt")
    assert "CMakeLists.txt had other hard links" in made.buildguard("fix").stdout


def test_diff_hands_no_escape_bytes_to_a_terminal(project):
    made = project("# \x1b[7mpasted\n" + WASTEFUL)
    screen, terminal = os.openpty()
    subprocess.run([*BUILDGUARD, "fix", "--diff"], cwd=made.source, stdout=terminal, check=False)
    shown = os.read(screen, 1 << 16)
    assert b"pasted" in shown
    assert b"\x1b" not in shown
    assert "\x1b[7mpasted" in made.buildguard("fix", "--diff").stdout
