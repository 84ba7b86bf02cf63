"""Imports point one way, and each layer keeps to its kind of work."""

import ast

from support import REPOSITORY

PACKAGE = REPOSITORY / "buildguard"
# A module may import from its own layer and from those below it.
LAYERS = [
    "errors limits paths regexes wording catalog",
    "syntax",
    "tree findings",
    "analysis",
    "checks",
    "git settings config suppressions results",
    "survey diagnosis",
    "fixes measure report",
    "comparison explaining linting auditing verifying fixing",
    "cli __main__ __init__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def modules():
    for path in PACKAGE.rglob("*.py"):
        yield path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path, list(ast.walk(ast.parse(path.read_bytes())))


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_downwards():
    upwards = [
        (path.name, name)
        for part, path, nodes in modules()
        for name in imported(nodes)
        if name.startswith("buildguard.")
        and name != "buildguard.__version__"
        and LEVEL[name.split(".")[1]] > LEVEL[part]
    ]
    assert not upwards


def test_reading_cmake_code_starts_no_process():
    for part, path, nodes in modules():
        if LEVEL[part] <= LEVEL["checks"]:
            assert {name.split(".")[0] for name in imported(nodes)}.isdisjoint({"subprocess", "git"}), path


def test_only_the_command_line_prints_or_exits():
    for part, path, nodes in modules():
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        assert part == "cli" or called.isdisjoint({"print", "sys.exit", "exit"}), path
