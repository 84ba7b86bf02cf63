"""What a finding says about its files."""

from lint_support import findings
from support import FILES, HEAD, WASTEFUL


def test_a_project_with_none_above_it_is_not_bundled(tmp_path):
    (tmp_path / "LICENSE").write_text("See each part.\n")
    (tmp_path / "host").mkdir()
    for name, text in (FILES | {"CMakeLists.txt": HEAD + WASTEFUL, "LICENSE": "Free.\n"}).items():
        (tmp_path / "host" / name).write_text(text)
    assert [finding.origin for finding in findings(tmp_path)] == ["own"]


def test_a_known_file_is_named_before_a_pattern(project):
    made = project(
        "file(GLOB absent RELATIVE ${CMAKE_SOURCE_DIR} *.hpp)\n"
        "foreach(header ${absent} fixed.h)\n"
        '  file(WRITE ${CMAKE_BINARY_DIR}/${header}.c "")\n'
        "  target_sources(app PRIVATE ${CMAKE_BINARY_DIR}/${header}.c)\n"
        "endforeach()\n"
    )
    (finding,) = [each for each in findings(made.source) if each.rule == "unconditional-write"]
    assert finding.subjects == ["<build>/fixed.h.c", "<build>/*.hpp.c"]
