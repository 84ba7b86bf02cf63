"""What buildguard says will rebuild, against what real builds of seeded random projects then do."""

import random

import pytest
from audits import both_tools, needs_overlay, on_build, scenario
from random_projects import RandomProject
from support import Project

from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder


@pytest.fixture(params=range(4))
def example(request, tmp_path, generator):
    example = RandomProject(
        Project(tmp_path / "src", tmp_path / "out"), random.Random(request.param)
    )
    example.create().configure(generator)
    example.build()
    return example


def names(edges):
    return {
        edge.output.rpartition("/")[2]
        for edge in edges
        if edge.kind in ("compile", "link", "custom")
    }


@both_tools
def test_a_build_runs_all_that_is_certain_and_nothing_that_is_not_possible(example):
    predicted = set()
    for _ in range(8):
        for _ in range(example.chance.randint(1, 2)):
            example.change()
        pending = outdated.next_build(BuildFolder(str(example.made.binary))).steps
        assert names(pending.certain) <= example.build() <= names(pending.possible)
        predicted |= names(pending.certain)
    assert predicted


@needs_overlay
@both_tools
def test_the_overlay_runs_the_very_steps_of_a_real_build(example):
    example.change()  # left pending
    report = on_build(example.made, "--scenario", "reconfigure")
    example.build()
    example.made.reconfigure()
    steps = {step["output"].rpartition("/")[2] for step in scenario(report)["steps"]}
    assert steps == example.build()
