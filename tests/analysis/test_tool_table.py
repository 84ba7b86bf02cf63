"""Options that programs of one family do not share, as their manuals give them."""

import pytest

from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.model.actions import RENEWS, Action


@pytest.mark.parametrize(
    ("line", "read", "renewed"),
    [
        ("as -L a.s -o a.o", ["a.s"], ["a.o"]),
        ("nasm -f elf64 -MD a.d a.asm -o a.o", ["a.asm"], ["a.o"]),
        ("yasm -g dwarf2 a.asm --objfile=a.o", ["a.asm"], ["a.o"]),
        ("nvcc a.cu --output-file a.o", ["a.cu"], ["a.o"]),
        ("cython -D a.pyx --output-file a.c", ["a.pyx"], ["a.c"]),
        ("cython -t a.pyx -o a.c", ["a.pyx"], []),
        ("moc -f b.h a.h -o a.cpp", ["a.h"], ["a.cpp"]),
        ("glslangValidator -V -D a.hlsl -o a.spv", ["a.hlsl"], ["a.spv"]),
        ("byacc -H a.h a.y", ["a.y"], ["a.h"]),
        ("objcopy --redefine-syms names a.o b.o", ["names", "a.o"], ["b.o"]),
        ("m4 -F a.m4f a.m4", ["a.m4"], ["a.m4f"]),
        ("sed -l 80 l a.txt", ["a.txt"], []),
        ("gawk -E a.awk a.txt", ["a.awk", "a.txt"], []),
    ],
)
def test_tells_inputs_from_outputs_and_values(line, read, renewed):
    effects = Tools().effects(line.split(), "/work")
    assert [effect.written for effect in effects if effect.action is Action.READ] == read
    assert [effect.written for effect in effects if effect.action in RENEWS] == renewed
