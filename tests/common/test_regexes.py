import importlib
import pkgutil
import re

import buildguard
from buildguard.common.regexes import possessive


def test_a_failed_round_of_a_possessive_group_consumes_nothing():
    assert possessive(r'(?:a|"b*+")*+').match('a"bb')[0] == "a"
    assert possessive(r"a\)*+").pattern == r"a\)*+"


def test_no_possessive_group_is_compiled_bare():
    names = (module.name for module in pkgutil.walk_packages(buildguard.__path__, "buildguard."))
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    patterns = [
        value.pattern
        for module in modules
        for value in vars(module).values()
        if isinstance(value, re.Pattern)
    ]
    assert any("|(?!))*+" in str(pattern) for pattern in patterns)
    bare_group = re.compile(r"(?<!\(\?!\))(?<!\\)\)[*+]\+")
    assert [pattern for pattern in patterns if bare_group.search(str(pattern))] == []
