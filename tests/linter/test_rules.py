"""Every rule's examples: the linter tells them apart, and so do real builds."""

import time

import pytest
from lint_support import loud
from support import NINJA, call

from buildguard.config import catalog

WITH_EXAMPLES = [rule for rule in map(catalog.rule, catalog.rule_ids()) if rule.bad]
each_rule = pytest.mark.parametrize("rule", WITH_EXAMPLES, ids=lambda rule: rule.id)


def test_every_rule_that_the_linter_checks_has_examples():
    checked = {
        name for name in catalog.rule_ids() if catalog.rule(name).category in ("waste", "stale")
    }
    assert checked - {rule.id for rule in WITH_EXAMPLES} == {"measured-waste", "foreign-source"}
    assert len(WITH_EXAMPLES) == 15


@each_rule
def test_linter_reports_the_bad_example_under_its_rule(project, rule):
    assert {name for name, _, _ in loud(project(files=rule.bad).source, rule.category)} == {rule.id}


@each_rule
def test_linter_passes_the_good_example(project, rule):
    assert loud(project(files=rule.good).source) == set()


def shows_fault(made, rule):
    if rule.trigger == "commit":
        made.commit()
    made.configure(NINJA, "-DCMAKE_C_COMPILER_FORCED=ON").build()
    time.sleep(1.1 if rule.id == "volatile-value" else 0.02)
    if rule.trigger == "input":
        made.write(
            {name: made.read(name).replace("8", "9") for name in ("size.txt", "fixed.h")}
        ).build()
        return made.output() != "9"
    if rule.trigger == "commit":
        made.commit()
    if rule.trigger != "noop":
        call("cmake", ".", cwd=made.binary)
    compiles = made.build()
    if rule.trigger == "overwrite":
        return made.output() != "8"
    return compiles > (rule.trigger == "commit")  # one source shows the commit


@each_rule
@pytest.mark.parametrize("example", ["bad", "good"])
def test_real_builds_agree(project, rule, example):
    assert shows_fault(project(files=getattr(rule, example)), rule) == (example == "bad")
