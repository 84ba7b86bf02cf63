import os
import signal

import pytest
from support import FILES, Project


@pytest.fixture(autouse=True, scope="session")
def plain_environment(tmp_path_factory):
    """The tests must not depend on, or write to, what runs them: a hook, a CI job, a make."""
    prefixes = ("GIT_", "GITHUB_", "CMAKE_", "CCACHE_", "MAKE", "MFLAGS", "FORCE_COLOR")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        del os.environ[name]
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    # A shell starts a background job with SIGINT ignored, and the programs that we interrupt would
    # inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    """Makes a project from its CMake code and any further files, on top of support.FILES."""

    def make(code="", files=None, name="src"):
        made = Project(tmp_path / name, tmp_path / "out")
        return made.write({**FILES, "CMakeLists.txt": code, **(files or {})})

    return make
