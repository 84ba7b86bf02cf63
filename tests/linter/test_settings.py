"""What `rules` in .buildguard.yaml can raise."""

import pytest
from lint_support import findings

GLOB = "file(GLOB found plugins/*.c)\ntarget_sources(app PRIVATE ${found})\n"
PREBUILT = (
    "add_custom_command(TARGET app POST_BUILD"
    " COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/z.dll z.dll)\n"
)


def severities(made):
    return {finding.rule: finding.severity for finding in findings(made.source)}


@pytest.mark.parametrize(
    ("setting", "expected"), [("", "note"), ("warning", "warning"), ("error", "error")]
)
def test_a_glob_is_a_note_unless_the_project_raises_it(project, setting, expected):
    settings = f"rules:\n  unwatched-glob: {setting}\n"
    made = project(GLOB, {"plugins/first.c": "", ".buildguard.yaml": settings})
    assert severities(made) == {"unwatched-glob": expected}


def test_no_setting_raises_a_doubt(project):
    made = project(PREBUILT, {"z.dll": "", ".buildguard.yaml": "rules: {post-build-copy: error}"})
    assert severities(made) == {"post-build-copy": "note"}
