"""The scripts of action.yml, run as a runner would run them."""

import sys

import pytest
import yaml
from audits import built
from support import REPOSITORY, WASTEFUL, call

STEPS = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]
INSTALL, RUN = STEPS[-2:]


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run_step(step, folder, *, ok, env=None, **inputs):
    inputs = {"command": "lint", "base": "", "args": "", **inputs}
    values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
    values["${{ steps.python.outputs.python-path }}"] = folder / "tool cache/bin/python"
    values["${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}"] = "bin"
    own = {name: values[expression] for name, expression in step["env"].items()}
    runner = {"RUNNER_TEMP": folder, "GITHUB_ACTION_PATH": REPOSITORY, **(env or {})}
    return call(
        "bash", "-eo", "pipefail", "-c", step["run"], cwd=folder, env=runner | own, ok=(ok,)
    )


@pytest.fixture
def installed(tmp_path):
    program = tmp_path / "buildguard/bin/buildguard"
    write_program(program, f'exec "{sys.executable}" -m buildguard "$@"')
    return tmp_path


def test_inputs_are_handed_over_as_text(project, installed):
    made = project(WASTEFUL, name="a $(touch oops) b").commit()
    inputs = {"path": made.source, "args": "--fail-on\nerror\n"}
    said = run_step(RUN, installed, ok=1, **inputs).stdout
    assert said.startswith("::error file=CMakeLists.txt")
    run_step(RUN, installed, ok=0, base="main", **inputs)
    assert not (installed / "oops").exists()


@pytest.mark.parametrize("args", ["--baseline=main.json", "--base\nmain"])
def test_a_base_among_the_arguments_is_the_only_one(project, installed, args):
    made = project(WASTEFUL).commit()
    made.buildguard("lint", "--output", installed / "main.json")
    run_step(RUN, installed, ok=0, path=made.source, base="absent", args=args)


def test_a_build_folder_gets_no_base(project, installed):
    made = built(project(WASTEFUL).commit())
    args = f"--build-dir\n{made.binary}\n--no-overlay"
    done = run_step(RUN, installed, ok=1, command="audit", path=made.source, base="main", args=args)
    assert "::error file=CMakeLists.txt" in done.stdout


@pytest.mark.parametrize(("before", "after"), [(None, ""), ("/theirs", ":/theirs")])
def test_every_program_gets_pythons_libraries(tmp_path, before, after):
    for name in ("tool cache/bin/python", "buildguard/bin/python", "buildguard/bin/buildguard"):
        write_program(tmp_path / name, 'echo "$LD_LIBRARY_PATH"')
    env = {"LD_LIBRARY_PATH": before}
    said = [run_step(step, tmp_path, ok=0, env=env, path=".").stdout for step in (INSTALL, RUN)]
    assert "".join(said).splitlines() == [f"{tmp_path}/tool cache/lib{after}"] * 3
