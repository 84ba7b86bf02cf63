"""What a lint has to import."""

import sys

from support import call


def test_a_plain_project_is_linted_without_loading_yaml(project):
    code = "import sys, buildguard; buildguard.lint('.'); print('yaml' in sys.modules)"
    assert call(sys.executable, "-c", code, cwd=project().source).stdout.strip() == "False"
