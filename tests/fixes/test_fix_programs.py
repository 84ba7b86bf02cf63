"""Random CMake programs give the same files before and after a fix, through a series of changing configurations."""

import os
import random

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


class Program:
    def __init__(self, seed):
        self.rng, self.count, self.functions, self.files = random.Random(seed), 0, [], {}

    def simple(self, names, in_loop, may_return):
        self.count += 1
        path, text = self.rng.choice(names), f'"{self.count} ${{A}}\\n"'
        lines = [f"file(APPEND {path} {text})"] * 6 + [f"file(WRITE {path} {text})"] * 4
        lines += [f"{name}({path})" for name in self.functions] * 2
        lines += [
            f"file(REMOVE {path})",
            f"set(out {self.rng.choice(FILES)})",
            f"configure_file(@S/fixed.h {path})",
        ]
        lines += [
            f'if(EXISTS {path})\nfile(MD5 {path} sum)\nfile(APPEND {path} "${{sum}}")\nendif()'
        ]
        exits = ["return()"] * may_return + ["continue()", "break()"] * in_loop
        return self.rng.choice(
            lines + [f"if({self.rng.choice('AB')})\n{word}\nendif()" for word in exits]
        )

    def statement(self, names, depth, in_loop, may_return):
        kind = self.rng.choice(
            ["simple"] * 7 + ["if", "else", "loop", "each", "folder"] * (depth < 2)
        )
        test = self.rng.choice(["A", "B", "NOT A", "NOT B"])

        def body(names=names, in_loop=in_loop, may_return=may_return):
            return self.body(names, depth + 1, in_loop, may_return)

        if kind == "folder" and names[-1] != "${path}" and not depth:
            self.count += 1
            name = f"d{self.count}"
            self.files[f"{name}/CMakeLists.txt"] = body(in_loop=False, may_return=True)
            return f"add_subdirectory({name})"
        if kind in ("if", "else"):
            return (
                f"if({test})\n{body()}"
                + (f"else()\n{body()}" if kind == "else" else "")
                + "endif()"
            )
        if kind in ("loop", "each"):
            head, own = (
                ("n 1 2", names)
                if kind == "loop"
                else ("item @B/a.c @B/b.c", ["${item}", names[-1]])
            )
            return f"foreach({head})\n{body(own, True)}endforeach()"
        return self.simple(names, in_loop, may_return)

    def body(self, names, depth=0, in_loop=False, may_return=False):
        count = self.rng.randint(1, 3) if depth else self.rng.randint(3, 6)
        return "".join(
            self.statement(names, depth, in_loop, may_return) + "\n" for _ in range(count)
        )

    def case(self):
        code = f"set(out @B/a.c)\nset_source_files_properties({' '.join(FILES)} PROPERTIES GENERATED ON)\n"
        code += f"target_sources(app PRIVATE {' '.join(FILES)})\n"
        for number in range(self.rng.randrange(3)):
            kind = self.rng.choice(["function", "macro"])
            code += f"{kind}(f{number} path)\n{self.body(['${path}'], 1, False, kind == 'function')}end{kind}()\n"
            self.functions.append(f"f{number}")
        names = self.rng.sample([*FILES, "${out}"], 2)
        code += "".join(
            f'file(WRITE {name} "start")\n' for name in names if self.rng.random() < 0.8
        )
        return code + self.body(names), self.files


def history(made):
    found = []
    for a, b in CONFIGURATIONS:
        made.configure("Ninja", f"-DA={a}", f"-DB={b}") if found else configure(made)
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
