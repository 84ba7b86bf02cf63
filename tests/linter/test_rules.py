"""Every rule's examples: the linter tells them apart, and so do real builds."""

import pkgutil
import time

import pytest
from lint_support import loud
from support import NINJA, call

from buildguard.config import catalog
from buildguard.linter import checks
from buildguard.linter.check_runner import CHECKS

WITH_EXAMPLES = [rule for rule in map(catalog.rule, catalog.rule_ids()) if rule.bad]
each_rule = pytest.mark.parametrize("rule", WITH_EXAMPLES, ids=lambda rule: rule.id)


def test_every_rule_that_the_linter_checks_has_examples():
    checked = {
        name for name in catalog.rule_ids() if catalog.rule(name).category in ("waste", "stale")
    }
    assert checked - catalog.AUDIT_RULES <= {rule.id for rule in WITH_EXAMPLES}
    assert len(WITH_EXAMPLES) >= 15


def test_every_module_in_checks_is_run():
    """A module that is not named after a rule would be passed over in silence."""
    modules = {module.name for module in pkgutil.iter_modules(checks.__path__)}
    assert modules == {rule.replace("-", "_") for rule in CHECKS}


@each_rule
def test_linter_reports_the_bad_example_under_its_rule(project, rule):
    assert {name for name, _, _ in loud(project(files=rule.bad).source, rule.category)} == {rule.id}


@each_rule
def test_linter_passes_the_good_example(project, rule):
    assert loud(project(files=rule.good).source) == set()


def misses_edit(made, example):
    inputs = {"size.txt", "fixed.h", *example} - {"CMakeLists.txt"}
    texts = {name: made.read(name) for name in inputs}
    made.write({name: text.replace("8", "9") for name, text in texts.items() if "8" in text})
    made.build()
    return made.output() != "9"


def shows_fault(made, rule, example):
    if rule.trigger == "commit":
        made.commit()
    made.configure(NINJA, "-DCMAKE_C_COMPILER_FORCED=ON").build()
    time.sleep(1.1 if rule.id == "volatile-value" else 0.02)
    if rule.trigger == "input":
        return misses_edit(made, example)
    if rule.trigger == "addition":
        return made.write({"plugins/second.c": "int second;\n"}).build() == 0
    if rule.id == "reconfigure-loop":
        return "Re-running CMake" in call("ninja", cwd=made.binary).stdout
    if rule.trigger == "commit":
        made.commit()
    if rule.trigger != "noop":
        call("cmake", ".", cwd=made.binary)
    compiles = made.build()
    if rule.trigger == "overwrite":
        return made.output() != "8"
    needed = 1 if rule.trigger == "commit" else 0  # one source shows the commit
    return compiles > needed


@each_rule
@pytest.mark.parametrize("example", ["bad", "good"])
def test_real_builds_agree(project, rule, example):
    files = getattr(rule, example)
    assert shows_fault(project(files=files), rule, files) == (example == "bad")
