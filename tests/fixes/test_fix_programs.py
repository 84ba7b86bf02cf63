"""Random CMake programs give the same files before and after a fix, as configurations change."""

import os
import random
from typing import NamedTuple

import pytest
from fix_support import configure, make, run_fix

SEEDS = range(int(os.environ.get("FIX_SEEDS", "12")))  # raise it for a longer search
FILES = ["@B/a.c", "@B/b.c", "@S/c.c"]
CONFIGURATIONS = [
    ("ON", "ON"),
    ("ON", "ON"),
    ("OFF", "ON"),
    ("OFF", "OFF"),
    ("ON", "OFF"),
    ("ON", "ON"),
]


class Scope(NamedTuple):
    """What the code at one place may name and do."""

    paths: list[str]
    depth: int = 0
    in_loop: bool = False
    may_return: bool = False


class Program:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.count = 0
        self.functions = []
        self.files = {}

    def simple(self, scope):
        self.count += 1
        path = self.rng.choice(scope.paths)
        text = f'"{self.count} ${{A}}\\n"'
        # A line is repeated to make it likelier.
        lines = [f"file(APPEND {path} {text})"] * 6 + [f"file(WRITE {path} {text})"] * 4
        lines += [f"{name}({path})" for name in self.functions] * 2
        lines += [
            f"file(REMOVE {path})",
            f"set(out {self.rng.choice(FILES)})",
            f"configure_file(@S/fixed.h {path})",
            f'if(EXISTS {path})\nfile(MD5 {path} sum)\nfile(APPEND {path} "${{sum}}")\nendif()',
        ]
        exits = ["return()"] if scope.may_return else []
        if scope.in_loop:
            exits += ["continue()", "break()"]
        lines += [f"if({self.rng.choice('AB')})\n{word}\nendif()" for word in exits]
        return self.rng.choice(lines)

    def statement(self, scope):
        kinds = ["simple"] * 7
        if scope.depth < 2:
            kinds += ["if", "else", "loop", "each", "folder"]
        kind = self.rng.choice(kinds)
        test = self.rng.choice(["A", "B", "NOT A", "NOT B"])
        inner = scope._replace(depth=scope.depth + 1)
        if kind == "folder" and scope.paths[-1] != "${path}" and not scope.depth:
            return self.subdirectory(inner._replace(in_loop=False, may_return=True))
        if kind == "if":
            return f"if({test})\n{self.body(inner)}endif()"
        if kind == "else":
            return f"if({test})\n{self.body(inner)}else()\n{self.body(inner)}endif()"
        in_loop = inner._replace(in_loop=True)
        if kind == "loop":
            return f"foreach(n 1 2)\n{self.body(in_loop)}endforeach()"
        if kind == "each":
            with_item = in_loop._replace(paths=["${item}", scope.paths[-1]])
            return f"foreach(item @B/a.c @B/b.c)\n{self.body(with_item)}endforeach()"
        return self.simple(scope)

    def subdirectory(self, scope):
        self.count += 1
        name = f"d{self.count}"
        self.files[f"{name}/CMakeLists.txt"] = self.body(scope)
        return f"add_subdirectory({name})"

    def body(self, scope):
        count = self.rng.randint(1, 3) if scope.depth else self.rng.randint(3, 6)
        return "".join(self.statement(scope) + "\n" for _ in range(count))

    def definition(self, name):
        kind = self.rng.choice(["function", "macro"])
        body = self.body(Scope(["${path}"], depth=1, may_return=kind == "function"))
        self.functions.append(name)
        return f"{kind}({name} path)\n{body}end{kind}()\n"

    def case(self):
        sources = " ".join(FILES)
        code = "set(out @B/a.c)\n"
        code += f"set_source_files_properties({sources} PROPERTIES GENERATED ON)\n"
        code += f"target_sources(app PRIVATE {sources})\n"
        for number in range(self.rng.randrange(3)):
            code += self.definition(f"f{number}")
        paths = self.rng.sample([*FILES, "${out}"], 2)
        for path in paths:
            if self.rng.random() < 0.8:
                code += f'file(WRITE {path} "start")\n'
        return code + self.body(Scope(paths)), self.files


def history(made):
    found = []
    for a, b in CONFIGURATIONS:
        if found:
            made.configure("Ninja", f"-DA={a}", f"-DB={b}")
        else:
            configure(made)
        files = (made.binary / "a.c", made.binary / "b.c", made.source / "c.c")
        found.append([path.read_bytes() if path.exists() else None for path in files])
        assert not list(made.source.rglob("*.tmp"))
    return found


@pytest.mark.parametrize("seed", SEEDS)
def test_same_files_in_every_configuration(project, seed):
    programs = (Program(seed * 100 + attempt).case() for attempt in range(100))
    for number, case in enumerate(programs):
        made = make(project, case, f"fixed{number}")
        if run_fix(made, unsafe=True).changes:
            break
    assert history(made) == history(make(project, case, "original"))
