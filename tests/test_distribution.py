"""buildguard as others install and call it: the wheel, hooks, action and public names."""

import shutil
import sys

import pytest
import yaml
from support import CLEAN, FILES, FIRST_LINE, REPOSITORY, WASTEFUL, Project, call

import buildguard


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A repository with what a user would fetch, uncommitted changes included."""
    folder = tmp_path_factory.mktemp("release")
    for name in ("buildguard", "rules"):
        shutil.copytree(
            REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, folder)
    Project(folder, folder).commit()
    return folder


def test_the_wheel_works_outside_the_checkout(release, project, tmp_path):
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=release)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    code = (
        "import buildguard.config.catalog as c, buildguard.cli; print(c.FOLDER); "
        "buildguard.cli.main()"
    )
    made = project(WASTEFUL)
    said = call(
        sys.executable,
        "-c",
        code,
        "lint",
        cwd=made.source,
        env={"PYTHONPATH": tmp_path / "site"},
        ok=(1,),
    ).stdout
    assert said.startswith(f"{tmp_path}/site/buildguard/rules\n")
    assert "error[unconditional-write]" in said


def test_the_hooks_in_a_worktree_with_several_projects(release, tmp_path):
    whole = Project(tmp_path / "main", tmp_path / "out")
    for name in ("one", "two"):
        Project(whole.source / name, whole.binary).write({**FILES, "CMakeLists.txt": CLEAN})
    whole.commit().git("worktree", "add", "-q", "../linked")
    linked, env = Project(tmp_path / "linked", whole.binary), {"PRE_COMMIT_HOME": tmp_path / "home"}

    def pre_commit(*arguments, ok):
        return call(
            sys.executable, "-m", "pre_commit", *arguments, cwd=linked.source, env=env, ok=(ok,)
        ).stdout

    assert "Passed" in pre_commit("try-repo", release, "buildguard", "--all-files", ok=0)
    Project(linked.source / "two", whole.binary).write({"CMakeLists.txt": WASTEFUL})
    hooks = [{"id": "buildguard"}, {"id": "buildguard-fix"}]
    revision = Project(release, release).git("rev-parse", "HEAD")
    linked.write(
        {
            ".pre-commit-config.yaml": yaml.dump(
                {"repos": [{"repo": str(release), "rev": revision, "hooks": hooks}]}
            )
        }
    )
    linked.git("add", "-A")
    said = pre_commit("run", ok=1)
    assert f"two/CMakeLists.txt:{FIRST_LINE}:1" in said
    assert "files were modified by this hook" in said
    linked.git("add", "-A")
    pre_commit("run", ok=0)


@pytest.mark.parametrize(
    ("schema", "path"),
    [("github-workflows", ".github/workflows/ci.yml"), ("github-actions", "action.yml")],
)
def test_the_workflow_files_are_valid(schema, path):
    said = call(
        sys.executable,
        "-m",
        "check_jsonschema",
        "--builtin-schema",
        f"vendor.{schema}",
        path,
        cwd=REPOSITORY,
    )
    assert "ok" in said.stdout


def test_the_python_api(project):
    made = project(WASTEFUL)
    assert buildguard.__all__ == ["BuildguardError", "__version__", "audit", "lint"]
    assert buildguard.lint(made.source)["findings"][0]["line"] == FIRST_LINE
    assert buildguard.audit(made.source)["findings"][0]["measured"] == "confirmed"
    with pytest.raises(buildguard.BuildguardError, match="no such"):
        buildguard.lint(made.source / "absent")


def test_version_help_and_completion(project):
    made = project()
    assert made.buildguard("--version").stdout == f"buildguard {buildguard.__version__}\n"
    for command in ("audit", "lint", "fix", "why", "impact", "watch", "rules"):
        assert (
            f"  buildguard {command}"
            in made.buildguard(command, "--help").stdout.partition("Example")[2]
        )
    env = {
        "_BUILDGUARD_COMPLETE": "complete_bash",
        "COMP_WORDS": "buildguard audit --bui",
        "COMP_CWORD": 2,
    }
    assert made.buildguard(env=env).stdout == "--build-dir\n"
