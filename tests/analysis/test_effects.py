"""What programs write, and the files that only an archive names."""

import gzip
import shutil

import pytest
from lint_support import loud
from support import FIRST_LINE

from buildguard.analysis.effects.archives import member_names
from buildguard.analysis.effects.tools import Tools
from buildguard.analysis.model.actions import RENEWS


@pytest.mark.parametrize(
    ("line", "renewed"),
    [
        ("bison --defines parser.y -o parser.c", ["parser.c"]),
        ("bison --defines=parser.h parser.y", ["parser.h"]),
        ("uniq -c in.txt out.txt", ["out.txt"]),
        ("xxd -cols 8 in.bin", []),
        ("objcopy --add-section .a=a.bin in.o out.o", ["out.o"]),
        ("objcopy --image-base 0 in.o out.o", []),
        ("dos2unix a.h b.h", ["a.h", "b.h"]),
        ("dos2unix -k a.h", []),
        ("dos2unix -n a.h b.h", ["b.h"]),
        ("install -d include lib", []),
        ("touch -d 2020-01-01 a.h", []),
        ("touch -am a.h", ["a.h"]),
        ("thrift --gen cpp -out gen a.thrift", []),
        ("cmake -E bin2c --template-file a.in a.bin a.c", ["a.c"]),
        ("cmake -E env --modify A=set:1 -- touch a.h", ["a.h"]),
    ],
)
def test_knows_what_a_program_renews(line, renewed):
    effects = Tools().effects(line.split(), "/work")
    assert [effect.written for effect in effects if effect.action in RENEWS] == renewed


@pytest.mark.parametrize("line", ["date -ud @0", "uuidgen --sha1 -n @dns -N a", "hg id -b"])
def test_knows_steady_output(line):
    assert Tools().changing_output(line.split()) is None


def pack(made, form):
    folder = made.source.parent / "packed"
    (folder / "sdk").mkdir(parents=True)
    (folder / "sdk" / "sdk.h").write_text("#define SIZE 8\n")
    archive = shutil.make_archive(str(folder), form, folder)
    return shutil.move(archive, made.source / "sdk.pack")


EXTRACT = "file(ARCHIVE_EXTRACT INPUT sdk.pack {})"
TAR = "execute_process(COMMAND {} WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}})"
ARCHIVE = "${CMAKE_SOURCE_DIR}/sdk.pack"


@pytest.mark.parametrize(
    ("code", "form", "rule"),
    [
        (EXTRACT.format("TOUCH"), "tar", "unconditional-write"),
        (EXTRACT.format("TOUCH"), "xztar", "unconditional-write"),
        (EXTRACT.format("TOUCH"), "zip", "unconditional-write"),
        (TAR.format(f"tar xzmf {ARCHIVE}"), "gztar", "configure-time-codegen"),
        (TAR.format(f"cmake -E tar xf {ARCHIVE} --touch"), "bztar", "configure-time-codegen"),
        (EXTRACT.format(""), "tar", None),
        (EXTRACT.format("TOUCH PATTERNS *.txt"), "tar", None),
        (EXTRACT.format("TOUCH DESTINATION elsewhere"), "tar", None),
        (
            f"if(NOT EXISTS ${{CMAKE_BINARY_DIR}}/sdk)\n{EXTRACT.format('TOUCH')}\nendif()",
            "tar",
            None,
        ),
        (TAR.format(f"tar xf {ARCHIVE}"), "tar", None),
    ],
)
def test_reports_a_header_that_is_extracted_with_a_new_time(project, code, form, rule):
    searched = "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR}/sdk)"
    made = project(f"{code}\n{searched}\n", {"config.h": "#include <sdk.h>\n"})
    pack(made, form)
    expected = {(rule, "CMakeLists.txt", FIRST_LINE)} if rule else set()
    assert loud(made.source, "waste") == expected


@pytest.mark.parametrize(
    "start", [b"", b"PK", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", gzip.compress(b"", mtime=0)]
)
def test_a_damaged_archive_holds_nothing(start):
    assert member_names(start + b"damaged" * 200) == []
