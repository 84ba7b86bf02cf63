"""The manual is current: its commands run, its settings load and its links lead somewhere."""

import re
import shlex
import sys

import pytest
from support import REPOSITORY, WASTEFUL, call

from buildguard.config import project_config
from buildguard.measure.sandbox.environment import cmake_version

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
PRESETS = '{"version": 3, "configurePresets": [{"name": "ci", "generator": "Ninja"}]}'


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]


def test_the_rules_page_is_what_the_rules_say():
    made = call(sys.executable, "docs/make_rules_page.py", cwd=REPOSITORY).stdout
    assert made == (REPOSITORY / "docs/rules.md").read_text("utf-8"), "run `make docs`"


@pytest.mark.parametrize(
    "block", [b for b in blocks("sh") if re.search("^buildguard ", b, re.M)], ids=lambda b: b[11:40]
)
def test_commands_run(project, block):
    made = project(WASTEFUL, {"CMakePresets.json": PRESETS, ".gitignore": "build\n"}).commit()
    made.git("update-ref", "refs/remotes/origin/main", "HEAD")
    made.binary = made.source / "build"
    made.configure().build()
    for line in re.findall("^buildguard (.*)", block, re.M):
        words = shlex.split(line.partition(" | ")[0].partition(" > ")[0], comments=True)
        if "--preset" not in words or cmake_version("cmake") >= (3, 21):
            made.buildguard(*words, ok=(0, 1))


@pytest.mark.parametrize(
    "block", blocks("yaml"), ids=lambda block: block.split()[block.startswith("#")]
)
def test_settings_load(tmp_path, block):
    if block.startswith("# .git"):
        (tmp_path / "ci.yml").write_text(block)
        schema = "vendor.gitlab-ci" if "gitlab" in block else "vendor.github-workflows"
        call(
            sys.executable,
            "-m",
            "check_jsonschema",
            "--builtin-schema",
            schema,
            "ci.yml",
            cwd=tmp_path,
        )
    elif block.startswith("# .pre-commit"):
        (tmp_path / "hooks.yaml").write_text(block)
        call(
            sys.executable,
            "-m",
            "pre_commit",
            "validate-config",
            "hooks.yaml",
            cwd=tmp_path,
            env={"PRE_COMMIT_HOME": tmp_path},
        )
    else:
        (tmp_path / project_config.NAME).write_text(block)
        assert project_config.load(str(tmp_path)) != project_config.Config(str(tmp_path))


def test_the_python_example_runs(project):
    [code] = blocks("python")
    assert "config.h" in call(sys.executable, "-c", code, cwd=project(WASTEFUL).source).stdout


def test_every_json_field_is_described(project):
    def keys(value):
        inner = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
        return {
            *(value if isinstance(value, dict) else ()),
            *(key for each in inner for key in keys(each)),
        }

    made = project(WASTEFUL).configure()
    made.build()
    reports = [made.report("audit", "--build-dir", made.binary), made.report("why", made.binary)]
    described = re.findall(
        r"\w+", " ".join(re.findall("`(.*?)`", (REPOSITORY / "docs/json.md").read_text("utf-8")))
    )
    assert keys(reports) <= set(described)


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_modules_that_the_architecture_names_exist():
    text = (REPOSITORY / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`(?!tests/)(\w+(?:/\w+)+(?:\.py|/))`", text))
    named.remove("linter/checks/my_rule.py")
    assert len(named) > 15
    assert [name for name in named if not (REPOSITORY / "buildguard" / name).exists()] == []
