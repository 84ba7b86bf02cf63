"""A safe fix keeps what a project does, in configurations that the fix never saw too.

`SAFE_SEEDS=50` tries more projects than a usual run has time for.
"""

import os
import random
import time
from typing import NamedTuple

import pytest
from fix_support import configure, run_fix
from support import MAKE, NINJA, Project, call
from varied_projects import WAYS, Defining, code_of, inputs_of, parts_of

PROJECTS_PER_DEAL = 4  # together they use each way once
SEEDS = range(int(os.environ.get("SAFE_SEEDS", 2 * PROJECTS_PER_DEAL)))
CHANGE = 100


class Configuration(NamedTuple):
    folder: str  # of the top CMakeLists.txt
    generator: str
    defines: tuple = ()


CONFIGURATIONS = (
    Configuration(".", NINJA),
    Configuration("tool", MAKE, ("-DBOARD=large", "-DEXTRA=ON", "-DCOPY_OPTIONS=-n")),
)


class Behaviour(NamedTuple):
    files: dict  # of the first build
    values: list
    values_after_build: list  # once the inputs have changed
    values_after_cmake: list
    files_after_cmake: dict


def generated(folder):
    """The bytes and mode of all in the parts' folders, without staging files."""
    return {
        str(path.relative_to(folder)): (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in folder.glob("part*/**/*")
        if not path.name.endswith(".tmp")
    }


def write_old_inputs(made, parts):
    """Old enough for file(COPY), which counts in whole seconds, to see a change."""
    inputs = inputs_of(parts)
    made.write(inputs)
    for path in (made.source / name for name in inputs):
        (path.parent / "empty").mkdir(exist_ok=True)
        os.utime(path, (time.time() - 10,) * 2)


def behaviour_of(made, parts, configuration):
    write_old_inputs(made, parts)
    built = Defining(made.source / configuration.folder, made.binary, *configuration.defines)
    folder = made.binary / os.path.relpath("tool", configuration.folder)

    def values():
        built.build()
        return [int(word) for word in call(folder / "app", cwd=folder).stdout.split()]

    configure(built, configuration.generator)
    first = values()
    files = generated(folder)
    time.sleep(0.03)  # past a tick of the clock that stamps files
    made.write(inputs_of(parts, added=CHANGE))
    after_build = values()
    time.sleep(0.03)
    built.configure(configuration.generator)
    return Behaviour(files, first, after_build, values(), generated(folder))


def ways_for(seed):
    deal, hand = divmod(seed, PROJECTS_PER_DEAL)
    ways = random.Random(deal).sample(list(WAYS), len(WAYS))
    return ways[hand::PROJECTS_PER_DEAL]


def reports_input(findings, part):
    subjects = (subject for finding in findings for subject in finding.subjects)
    return any(f"data/{part.name}/" in subject for subject in subjects)


@pytest.mark.parametrize("seed", SEEDS)
def test_safe_fix_keeps_what_a_project_does(tmp_path, seed):
    parts = parts_of(random.Random(seed), ways_for(seed))
    made = Project(tmp_path / "src", tmp_path / "out").write(code_of(parts))
    originals = [behaviour_of(made, parts, each) for each in CONFIGURATIONS]

    plan = run_fix(made)
    assert plan.applied
    assert run_fix(made).changes == []
    fixed = [applied.finding for applied in plan.applied]
    left = [unfixed.finding for unfixed in plan.left]

    for configuration, before in zip(CONFIGURATIONS, originals, strict=True):
        after = behaviour_of(made, parts, configuration)
        assert (after.files, after.values) == (before.files, before.values)
        for number, part in enumerate(parts):
            changed = before.values[number] + CHANGE
            is_cured = reports_input(fixed, part) and not reports_input(left, part)
            if part.way.startswith("step"):
                assert not is_cured or after.values_after_build[number] == changed, part
                continue
            expected = before.values_after_cmake[number]
            assert after.values_after_cmake[number] == expected, part
            assert files_of(after, part) == files_of(before, part), part
            assert not is_cured or after.values_after_build[number] == expected, part


def files_of(behaviour, part):
    """Of a backup, only that it is made: its bytes depend on how often CMake has run."""
    files = behaviour.files_after_cmake
    own = [name for name in files if name.startswith(f"{part.name}/")]
    return {name: name.endswith("~") or files[name] for name in own}
