"""Files and paths as people really have them give the same findings as clean ones."""

import codecs
import re

import pytest
from lint_support import findings, loud
from support import FIRST_LINE, HEAD, WASTEFUL, call

from buildguard.analysis.queries.includes import directives

TOP = HEAD + "# NOTE\ninclude(Emit.cmake)\nemit(config.h)\n"
EMIT = """\
function(emit name)  # NOTE
  # buildguard: ignore[missing-configure-depends] never changes
  file(READ config.h.in text)
  string(REPLACE "@SIZE@" "8
" text "${text}")
  file(WRITE ${CMAKE_BINARY_DIR}/${name} "${text}")
endfunction()
"""
SETTINGS = "# NOTE\nrules:\n  replace-and-write: warning\n"
SOURCE = '#include "config.h"\n/* NOTE */\n'
SAVED = {
    "clean": lambda text: text.encode(),
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed line endings": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "Latin-1": lambda text: text.replace("NOTE", "d\u00e9j\u00e0 vu").encode("latin-1"),
    "GBK": lambda text: text.replace("NOTE", "\u751f\u6210\u5934\u6587\u4ef6\u4e57").encode("gbk"),
    "tabs": lambda text: re.sub(r"(?m)^  (?=\w+\(|#)", "\t", text).encode(),
    "upper case": lambda text: re.sub(
        r"\w+\(", lambda match: match[0].upper()[:-1] + " (", text
    ).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_same_findings_however_the_files_were_saved(project, save):
    texts = {
        "CMakeLists.txt": TOP,
        "Emit.cmake": EMIT,
        ".buildguard.yaml": SETTINGS,
        "size.c": SOURCE,
        "main.c": "",
    }
    (finding,) = findings(project(files={name: save(text) for name, text in texts.items()}).source)
    assert (finding.rule, finding.severity, finding.place.line) == (
        "replace-and-write",
        "warning",
        6,
    )
    assert finding.related[-1].path.endswith("/size.c")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_encodings_get_a_message_that_names_the_cause(project, encoding):
    (finding,) = findings(project(files={"CMakeLists.txt": TOP.encode(encoding)}).source)
    assert (finding.rule, finding.severity) == ("syntax-error", "error")
    assert encoding[:6].upper() in finding.message


@pytest.mark.parametrize(
    "name", ["with space", "it's", "cost$5", "pr\u00f6j\u4e2d", "a[1]", "c++ (old)", "x#y@z"]
)
def test_same_findings_in_any_folder(project, name):
    code = (
        'file(GLOB found "${CMAKE_SOURCE_DIR}/*.h.in")\nif(found)\n'
        + WASTEFUL
        + "endif()\nadd_subdirectory(sub)\n"
    )
    files = {"sub/CMakeLists.txt": 'file(TOUCH "${CMAKE_CURRENT_SOURCE_DIR}/../other.c")\n'}
    assert loud(project(code, files, name=name).source) == {
        ("unconditional-write", "CMakeLists.txt", FIRST_LINE + 2),
        ("unconditional-write", "sub/CMakeLists.txt", 1),
    }


def test_follows_a_symlinked_folder_and_survives_a_loop(project, tmp_path):
    made = project(
        "add_subdirectory(linked)\nfile(GLOB_RECURSE all *.c)\n", {"real/CMakeLists.txt": WASTEFUL}
    )
    (made.source / "linked").symlink_to("real")
    (made.source / "real/up").symlink_to("..")
    (made.source / "self").symlink_to("self")
    assert [(rule, line) for rule, _, line in loud(made.source)] == [("unconditional-write", 1)]


def test_reports_in_an_ascii_locale(project):
    made = project(WASTEFUL.replace("\\n", " /* \u00e9 */\\n"), name="pr\u00f6j")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "error[unconditional-write]" in made.buildguard("lint", ok=(1,), env=env).stdout


# `@` stands for `#include "a.h"`.
C_TEXTS = [
    *(f"{before}@" for before in ("\f", "\v", "\0", "\ufeff", "\xa0", "\x1c", " " * 100)),
    *(f"// c{end}@" for end in ("\r", "\r\n", "\f", "\x85", "\u2028", "\\\n", "\\ \r\n", "\\\r")),
    *(f'#{gap}include{gap}"a.h"' for gap in ("", "\f", "\v", "\\\n", "/* c\n */", " " * 100)),
    *(f"#if 0{end}@{end}#endif" for end in ("\n", "\r\n", "\r", " // off\n")),
    *(f"#if 0\n{middle}\n@\n#endif" for middle in ("#else", "#elif 1", "#ifdef A\n#else\n#endif")),
    "# if  0\n@\n#endif",
    "#if 0 || 1\n@\n#endif",
    "#if 0\n/**/ # /**/ endif\n@",
    "// #if 0\n@",
    "/*\n#if 0\n*/\n@",
    "int x;\r@\rint y;\r",
    "/* c\n d */ @",
    "int x; /* c\n */ @",
    "int x;" + " " * 100 + "@",
    "/*" + "x\n" * 2000 + "@\n*/",
    "/*/\n@\n*/",
    "/* c *\\\n/\n@",
    "#define X \\\n@",
    '#inc\\\nlude "a\\\n.h"',
    '%:include "a.h"',
    '#include_next "a.h"',
    '#import "a.h"',
    "#include <sys/*.h>\n@",
    "#warning don't /*\n@",
    "char c = '\"'; /*\n@\n*/",
    "int n = 1'000; /*\n@\n*/",
    'auto s = "/*";\n@',
    'auto s = R"x(\n)"\n@\n)x";',
    'auto s = R"(\n/*)";\n@',
]


def test_finds_the_includes_that_the_compiler_finds(tmp_path):
    (tmp_path / "a.h").touch()
    compiler = ["c++", "-std=c++17", "-M", "-MG", "-I."]
    for sample in C_TEXTS:
        text = sample.replace("@", '#include "a.h"')
        (tmp_path / "t.cpp").write_bytes(text.encode())
        listed = call(*compiler, "t.cpp", cwd=tmp_path, ok=(0, 1)).stdout
        ours = [directive.spelled for directive in directives("t.cpp", text)]
        assert ("a.h" in ours) == ("a.h" in listed.split()), ascii(sample[:60])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_include_is_shown_on_its_own_line(project, end):
    lines = ["#define A \\", "  1 \\", "  + 1", '/* c */ #include "config.h"', "#define B \\", "2"]
    (finding,) = findings(project(WASTEFUL, {"main.c": "", "size.c": end.join(lines)}).source)
    place = finding.related[-1]
    assert (finding.severity, place.line, place.column, place.text) == ("error", 4, 9, lines[3])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_fortran_comment_opens_no_c_comment(end):
    text = f"! see src/*.f90{end}  INCLUDE 'a.inc'{end}"
    assert [directive.spelled for directive in directives("t.f90", text)] == ["a.inc"]


@pytest.mark.parametrize("space", ["\u00a0", "\u3000"])
def test_a_wide_space_is_part_of_a_path_in_flags_and_shell_lines(project, space):
    header = f"${{CMAKE_BINARY_DIR}}/a{space}b.h"
    code = f'execute_process(COMMAND sh -c "echo > {header}")\n'
    code += f'target_compile_options(app PRIVATE -include "{header}")\n'
    (finding,) = findings(project(code).source)
    assert (finding.severity, finding.subjects) == ("error", [f"<build>/a{space}b.h"])
