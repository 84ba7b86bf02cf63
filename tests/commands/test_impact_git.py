"""What `impact` takes from git: a branch's files, and how often each file changes."""

import pytest
from audits import built
from support import CLEAN, MAKE, Project, call, state_of

from buildguard import BuildguardError
from buildguard.commands.impact import run_impact


def test_a_branch_has_what_changed_since_the_merge_base(project, tmp_path):
    library = Project(tmp_path / "library", tmp_path).write({"inner.h": "", "idle.h": ""}).commit()
    made = project(CLEAN, {"other.c": '#include "library/inner.h"\nint other(void) {}\n'}).commit()
    made.git("submodule", "add", library.source, "library")
    made.commit().git("switch", "-c", "ahead")
    made.write({"main.c": "int main(void) {}\n"}).commit().git("switch", "main")
    made.git("mv", "size.txt", "moved.txt")
    made.write({"fixed.h": "#define SIZE 9\n"}).commit()
    made.write({"library/inner.h": "\n", "untracked.c": ""})
    made.binary = made.source / "build"  # which git does not ignore
    answer = run_impact(str(built(made).binary), [], "ahead", ())
    assert {file.path: (file.cost.compiles, file.doubt) for file in answer.files} == {
        "fixed.h": (2, None),
        "library/inner.h": (1, None),
        "moved.txt": (0, "new"),
        "size.txt": (0, "deleted"),
        "untracked.c": (0, "new"),
    }
    assert (answer.total.compiles, answer.total.links) == (3, 1)


def test_a_build_in_the_source_folder_is_no_change(project):
    code = """\
configure_file(fixed.h config.h COPYONLY)
add_custom_command(OUTPUT table.h DEPENDS size.txt
  COMMAND python3 generate.py size.txt -o table.h)
target_sources(app PRIVATE table.h)
file(CREATE_LINK table.h ${CMAKE_BINARY_DIR}/linked.h SYMBOLIC)
"""
    made = project(code, {"other.c": '#include "linked.h"\nint other(void) {}\n'}).commit()
    made.binary = made.source
    built(made).write({"size.txt": "9"})
    [file] = run_impact(str(made.binary), [], "HEAD", ()).files
    assert (file.path, file.cost.compiles) == ("size.txt", 1)
    assert file.targets[0].through == ["other.c", "table.h", "size.txt"]


def test_the_ranking_multiplies_cost_by_the_last_years_commits(project, tmp_path, monkeypatch):
    users = {"settled.h": "abc", "busy.h": "ab", "private.h": "a"}
    files = {
        f"{source}.c": "".join(f'#include "{name}"\n' for name in users if source in users[name])
        for source in "abc"
    }
    code = "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_library(all3 a.c b.c c.c)\n"
    made = project(code, {**files, "settled.h": "", "old name.h": "//", "private.h": ""})
    with monkeypatch.context() as long_ago:
        long_ago.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00")
        made.commit().write({"settled.h": "//0"}).commit()
    made.write({"old name.h": "//1", "private.h": "//one", "settled.h": "//s"}).commit()
    made.write({"old name.h": "//2", "private.h": "//two"}).commit()
    made.git("mv", "old name.h", "busy.h")
    made.write({"private.h": "//three"}).commit().write({"private.h": "//four"}).commit()
    answer = run_impact(str(built(made, MAKE).binary), [], None, ())
    assert [(file.path, file.cost.compiles, file.commits) for file in answer.files[:4]] == [
        ("busy.h", 2, 3),
        ("private.h", 1, 4),
        ("settled.h", 3, 1),
        ("a.c", 1, 0),
    ]

    call("git", "clone", "-q", "--depth=1", f"file://{made.source}", "shallow", cwd=tmp_path)
    shallow = Project(tmp_path / "shallow", tmp_path / "shallow-out").configure()
    assert "shallow clone" in run_impact(str(shallow.binary), ["a.c"], None, ()).skipped[-1]


def test_nothing_is_downloaded_into_a_partial_clone(project, tmp_path):
    origin = project(CLEAN).commit().write({"fixed.h": "#define SIZE 9\n"}).commit()
    origin.git("config", "uploadpack.allowFilter", "true")
    call("git", "clone", "--filter=tree:0", origin.source.as_uri(), "partial", cwd=tmp_path)
    made = built(Project(tmp_path / "partial", origin.binary))
    before = state_of(made.source)
    answer = run_impact(str(made.binary), ["fixed.h"], None, ())
    assert answer.files[0].commits is None
    assert "partial clone" in answer.skipped[-1]
    with pytest.raises(BuildguardError, match=r"partial clone .* `git diff --stat"):
        run_impact(str(made.binary), [], "HEAD~1", ())
    assert state_of(made.source) == before
