"""The readers of Ninja's and Make's files, against the tools and against damage."""

import contextlib
import random

import pytest
from audits import both_tools
from support import CLEAN, NINJA, call

from buildguard.common.errors import BuildguardError
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.consequences import consequences
from buildguard.measure.buildsystem.ninja_manifest import Manifest

ODD = "odd name=1.h"
ODD_CODE = f"""\
add_custom_command(OUTPUT "{ODD}" twin.h COMMAND touch "{ODD}" twin.h DEPENDS size.txt VERBATIM)
add_subdirectory(part)
target_link_libraries(app part)
target_sources(app PRIVATE twin.h)
"""
PART = "add_library(part SHARED part.c)\nadd_library(spare EXCLUDE_FROM_ALL part.c)\n"


@pytest.fixture
def odd(project):
    files = {
        "part/CMakeLists.txt": PART,
        "part/part.c": "int part;\n",
        "other.c": f'#include "{ODD}"\nint other(void) {{ return 0; }}\n',
    }
    return project(CLEAN + ODD_CODE, files)


@both_tools
def test_both_tools_give_the_same_graph(odd, generator):
    odd.configure(generator).build()
    graph = BuildFolder(str(odd.binary)).graph

    def steps(edges):
        return sorted(
            (e.kind, e.target, e.output.rpartition("/")[2])
            for e in edges
            if e.kind not in ("group", "helper")
        )

    assert steps(consequences(graph, {str(odd.source / "size.txt"): 1}).possible) == [
        ("compile", "app", "other.c.o"),
        ("custom", "app", ODD),
        ("link", "app", "app"),
    ]
    assert {target for _, target, _ in steps(graph.needed)} == {"app", "part"}
    assert str(odd.source / "fixed.h") in graph.configure_inputs


def test_headers_and_commands_are_those_that_ninja_reports(odd):
    odd.configure(NINJA).build()
    graph = BuildFolder(str(odd.binary)).graph
    compiles = [edge for edge in graph.needed if edge.kind == "compile"]
    for edge in compiles:
        name = edge.output.removeprefix(f"{odd.binary}/")
        listed = call("ninja", "-t", "deps", name, cwd=odd.binary).stdout.splitlines()[1:-1]
        assert list(edge.headers) == [str(odd.binary / line.strip()) for line in listed]
        command = call("ninja", "-t", "commands", "-s", name, cwd=odd.binary).stdout
        assert edge.command + "\n" == command


@both_tools
def test_damaged_files_never_crash_a_reader(odd, generator):
    odd.configure(generator).build()
    chance = random.Random(1)
    names = [
        path
        for path in BuildFolder(str(odd.binary)).graph.described_by
        if (odd.binary / path).exists()
    ]
    sizes = set()
    for _ in range(300):
        path = odd.binary / chance.choice(names)
        whole = path.read_bytes()
        at = chance.randrange(len(whole) + 1)
        junk = chance.choice(
            [b"", b"$", b"\\", b":", b"|", b"\0", b"\xff" * 4, b"\n", b"\nbuild :\n", b"include ."]
        )
        path.write_bytes(whole[:at] + junk + whole[at + chance.choice([0, 1, 50, len(whole)]) :])
        with contextlib.suppress(BuildguardError):
            sizes.add(len(BuildFolder(str(odd.binary)).graph.needed))
        path.write_bytes(whole)
    assert len(sizes) > 1


def test_a_manifest_whose_values_explode_is_refused():
    with pytest.raises(BuildguardError, match="longer than"):
        Manifest("/b").parse("a = xxxxxxxx\n" + "a = $a$a\n" * 60)
