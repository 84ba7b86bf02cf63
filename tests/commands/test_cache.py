"""A cached run says what a fresh one says."""

import json
import os
import re
import shutil

import pytest
from support import BUILDGUARD, CLEAN, REPOSITORY, WASTEFUL, call, state_of

OPTIONAL = "include(local.cmake OPTIONAL)\n"
OTHER_FAULT = 'file(WRITE ${CMAKE_BINARY_DIR}/x.c "")\nadd_library(x ${CMAKE_BINARY_DIR}/x.c)\n'


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/buildguard"


def was_analysed(made, *args):
    done = made.buildguard(*args, env={"PYTHONPROFILEIMPORTTIME": "1"})
    return "buildguard.analysis" in done.stderr


def keep_size_and_time(made):
    for name in ("main.c", "size.c"):
        before = (made.source / name).stat()
        made.write({name: made.read(name).replace("config.h", "confog.h")})
        os.utime(made.source / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def link_in(made):
    (made.source.parent / "outside.cmake").write_text(OTHER_FAULT)
    (made.source / "local.cmake").symlink_to("../outside.cmake")


CHANGES = {
    "same size and time": keep_size_and_time,
    "new file": lambda made: made.write({"local.cmake": OTHER_FAULT}),
    "new link": link_in,
    "new settings": lambda made: made.write({".buildguard.yaml": "exclude: [tools]\n"}),
    "newly ignored": lambda made: made.write({".git/info/exclude": "tools\n"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(project, change):
    made = project(WASTEFUL + OPTIONAL).commit()
    made.write({"tools/CMakeLists.txt": f"project(tools)\n{OTHER_FAULT}"})
    before = made.report("lint")
    CHANGES[change](made)
    assert before != made.report("lint") == made.report("lint", "--no-cache")


@pytest.mark.parametrize("command", [("lint", "--verbose"), ("fix", "--diff")])
def test_a_repeated_run_analyses_nothing(project, command):
    made = project(WASTEFUL + "# caf\xe9\n", name="odd \udce9 name").commit()
    before = state_of(made.source)
    first = made.buildguard(*command)
    assert not was_analysed(made, *command)
    again = made.buildguard(*command)
    assert (again.returncode, again.stdout, again.stderr) == (1, first.stdout, first.stderr)
    assert state_of(made.source) == before


def test_other_options_get_their_own_answer(project):
    made = project(WASTEFUL)
    assert made.report("lint")["findings"]
    assert not made.report("lint", "--ignore", "unconditional-write")["findings"]


def test_no_cache_neither_keeps_nor_uses_an_entry(project, cache):
    made = project(WASTEFUL)
    made.buildguard("lint", "--no-cache")
    assert not cache.exists()
    made.buildguard("lint")
    assert was_analysed(made, "lint", "--no-cache")


def test_a_fix_that_was_undone_is_made_again(project):
    made = project(WASTEFUL)
    for _ in range(2):
        made.write({"CMakeLists.txt": WASTEFUL}).buildguard("fix", ok=(0,))
        assert "COPYONLY" in made.read("CMakeLists.txt")


DAMAGE = {
    "cut short": lambda data: data[:7],
    "still valid JSON": lambda data: data.replace(b"unconditional-write", b"volatile-value"),
    "no text": lambda data: b"\x80\x04\n\xff",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_ignored(project, cache, damage):
    made = project(WASTEFUL)
    before = made.report("lint")
    (entry,) = cache.iterdir()
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    assert made.report("lint") == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_entry_of_another_user_is_ignored(project, cache):
    made = project(WASTEFUL)
    made.buildguard("lint")
    os.chown(*cache.iterdir(), 12345, 12345)
    assert was_analysed(made, "lint")


@pytest.mark.parametrize("named", [".", "CMakeLists.txt"])
def test_a_cache_inside_the_project_is_not_used(project, named):
    made = project(WASTEFUL)
    made.buildguard("lint", named, env={"XDG_CACHE_HOME": made.source / ".cache"})
    assert not (made.source / ".cache").exists()


def test_a_cache_that_cannot_be_written_does_no_harm(project, cache):
    cache.parent.write_text("a file")
    assert project(WASTEFUL).report("lint")["findings"]


def test_old_entries_make_room_and_other_files_stay(project, cache):
    cache.mkdir(parents=True)
    for name in ("notes.txt", *(f"{number:032x}.json" for number in range(150))):
        (cache / name).touch()
        os.utime(cache / name, (0, 0))
    made = project(WASTEFUL)
    made.buildguard("lint")
    assert len(list(cache.glob("*.json"))) == 100
    assert (cache / "notes.txt").exists()
    assert not was_analysed(made, "lint")


def new_since_main(made):
    findings = made.report("lint", "--base", "main")["findings"]
    return {finding["subjects"][0] for finding in findings if finding["new"]}


def test_the_base_is_analysed_once(project, cache):
    made = project(WASTEFUL + OPTIONAL).commit()
    assert new_since_main(made) == set()
    before = {entry.stat().st_ino for entry in cache.iterdir()}
    made.write({"local.cmake": OTHER_FAULT, ".git/info/exclude": "*.swp", "a.swp": ""})
    assert new_since_main(made) == {"<build>/x.c"}
    assert len(before & {entry.stat().st_ino for entry in cache.iterdir()}) == 1
    assert not was_analysed(made, "lint", "--base", "main", "--format", "json")


def test_a_base_that_moves_is_analysed_again(project):
    made = project(CLEAN).commit()
    made.write({"CMakeLists.txt": WASTEFUL})
    assert new_since_main(made) == {"<build>/config.h"}
    made.commit()
    assert new_since_main(made) == set()


def test_a_base_with_a_clone_in_it_follows_the_clone(project):
    made = project(f"{CLEAN}add_subdirectory(clone)\n").commit()
    clone = project(name="src/clone").write({"CMakeLists.txt": "project(clone)\n"}).commit()
    assert new_since_main(made) == set()
    clone.write({"CMakeLists.txt": f"project(clone)\n{OTHER_FAULT}"})
    arguments = ("lint", "--base", "main")
    assert made.report(*arguments) == made.report(*arguments, "--no-cache")


def test_a_sparse_base_does_not_stand_for_a_whole_one(project):
    made = project(f"{CLEAN}add_subdirectory(sub)\n", {"sub/CMakeLists.txt": OTHER_FAULT}).commit()
    made.git("sparse-checkout", "set", "other")
    assert new_since_main(made) == set()
    made.git("sparse-checkout", "disable")
    assert new_since_main(made) == set()


def test_a_base_follows_a_link_out_of_the_repository(project):
    made = project(CLEAN + OPTIONAL)
    outside = made.source.parent / "outside.cmake"
    outside.touch()
    (made.source / "local.cmake").symlink_to("../outside.cmake")
    assert new_since_main(made.commit()) == set()
    outside.write_text(OTHER_FAULT)
    assert new_since_main(made) == set()


def test_a_file_that_only_the_base_ignores_is_new(project):
    made = project(CLEAN + OPTIONAL, {".gitignore": "local.cmake\n"}).commit()
    made.write({".gitignore": "", "local.cmake": OTHER_FAULT})
    assert new_since_main(made) == {"<build>/x.c"}


def test_an_edited_baseline_is_seen(project, tmp_path):
    made = project(WASTEFUL)
    baseline = tmp_path / "baseline.json"
    report = made.report("lint")
    baseline.write_text(json.dumps(report))
    made.buildguard("lint", "--baseline", baseline, ok=(0,))
    baseline.write_text(json.dumps({**report, "findings": [], "checks": [*report["checks"], None]}))
    made.buildguard("lint", "--baseline", baseline, ok=(1,))


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("command", [("lint",), ("fix", "--diff", "--unsafe")])
def test_the_entry_names_every_file_that_was_looked_at(tmp_path, cache, command):
    """Fails if code reads a project without going through `lookups`."""
    source = tmp_path / "sample"
    shutil.copytree(REPOSITORY / "sample_project", source)
    trace = tmp_path / "trace"
    strace = ("strace", "-qq", "-e", "trace=%file", "-o", trace)
    call(*strace, *BUILDGUARD, *command, source, cwd=tmp_path, ok=(1,))
    looked_at = set(re.findall(f'"({re.escape(str(source))}/[^"]*)"', trace.read_text()))

    (entry,) = cache.iterdir()
    answers = json.loads(entry.read_text().partition("\n")[2])["answers"]
    assert len(looked_at) > 10
    assert looked_at <= {arguments[0] for (_, arguments), _ in answers}
