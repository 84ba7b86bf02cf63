"""The cost of impact, as ratios of processor time in one run. Exit status 1 if a target is missed.

Usage: impact_speed.py [flat] [layered]
"""

import json
import resource
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from audit_speed import BUILDGUARD, clean_build, measure, missed, show, write_wide_project

SMALL, LARGE = 1_000, 10_000
COMMITS = 20
# By a header's number, those that it includes. In layers, most headers are reached in several ways,
# and each of the costliest by most sources: the worst case for the ranking.
SHAPES = {
    "flat": lambda number: set(),
    "layered": lambda number: {number // 2, number // 3} - {number},
}
QUESTIONS = {
    "the ranking": [],
    "the first header": ["part0/s0.h"],
    "a branch that changes a tenth of the headers": ["--base", "HEAD~2"],
}


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: bytes


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def usage_of(*command):
    before = processor_seconds()
    _, megabytes, output = measure(*command)
    return Usage(processor_seconds() - before, megabytes, output)


def header(number):
    return f"part{number // 100}/s{number}.h"


def write_headers(source, shape, numbers, version):
    for number in numbers:
        earlier = sorted(SHAPES[shape](number))
        includes = "".join(f'#include "../{header(other)}"\n' for other in earlier)
        text = f"#pragma once\n{includes}int f{number}(void); // {version}\n"
        (source / header(number)).write_text(text)


def commit(source):
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")
    measure("git", "-C", source, "add", "-A")
    measure("git", "-C", source, *identity, "-c", "gc.auto=0", "commit", "-q", "-m", "Change")


def built_project(folder, shape, count):
    source, binary = folder / f"wide{count}", folder / f"wide{count}-build"
    write_wide_project(source, count)
    write_headers(source, shape, range(count), "first")
    measure("git", "init", "-q", source)
    commit(source)
    for version in range(COMMITS):
        write_headers(source, shape, range(version, count, COMMITS), version)
        commit(source)
    clean_build(source, binary)
    return binary


def compare(small, large):
    answers = {}
    for name, arguments in QUESTIONS.items():
        options = (*arguments, "--format", "json")
        answers[name] = [usage_of(*BUILDGUARD, "impact", each, *options) for each in (small, large)]
    # Last, since the project's configure makes every source out of date.
    configure = usage_of("cmake", large).seconds
    source = str(large).removesuffix("-build")
    first_configure = usage_of("cmake", "-S", source, "-B", f"{large}2", "-G", "Ninja").seconds
    show(f"a first configure of {LARGE:,} sources, in seconds", first_configure)
    show("a later configure, in seconds", configure)
    for name, (of_small, of_large) in answers.items():
        compiles = json.loads(of_large.output)["total"]["compiles"]
        print(f" {name} ({compiles:,} compiles)")
        show("seconds", of_large.seconds)
        show("impact / first configure", of_large.seconds / first_configure, 5)
        show("impact / later configure", of_large.seconds / configure, 5)
        show("peak megabytes", of_large.megabytes, 500)
        show(f"{LARGE:,} sources / {SMALL:,} sources", of_large.seconds / of_small.seconds, 12)


def main(shapes):
    for shape in shapes or SHAPES:
        print(f"impact, on {shape} headers")
        with tempfile.TemporaryDirectory() as name:
            compare(*(built_project(Path(name), shape, count) for count in (SMALL, LARGE)))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
