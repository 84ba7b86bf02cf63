"""What `impact` prints, to the letter. After a change on purpose: `make snapshots`."""

import re

from audits import built
from support import CLEAN, REPOSITORY

ODD_NAME = "<b>@all|*x*\x1b[0m.md"
FILES = {
    "api.h": '#include "types.h"\n',
    "types.h": "",
    "size.c": '#include "api.h"\nint size(void) { return 0; }\n',
    "other.c": '#include "api.h"\nint other(void) { return 0; }\n',
}


def keys(value):
    if isinstance(value, dict):
        return {*value, *keys(list(value.values()))}
    return {key for each in value for key in keys(each)} if isinstance(value, list) else set()


def test_snapshots_of_each_question(project, snapshot):
    made = project(CLEAN, FILES).commit().write({"types.h": "\n"}).commit()
    built(made.write({"CMakeLists.txt": CLEAN + "\n", "size.txt": "9", ODD_NAME: ""}))
    log = made.binary / ".ninja_log"
    log.write_text(re.sub(r"(?m)^\d+\t\d+\t", "0\t250\t", log.read_text()))
    for question in (
        "types.h",
        "CMakeLists.txt",
        "size.txt",
        "--base HEAD~",
        "--base HEAD~ --format markdown",
        "--target app",
    ):
        printed = made.buildguard("impact", made.binary, *question.split(), ok=(0,)).stdout
        assert printed == snapshot(name=question)

    manual = (REPOSITORY / "docs/impact.md").read_text("utf-8")
    assert keys(made.report("impact", made.binary)) <= set(re.findall(r"`(\w+)`", manual))
