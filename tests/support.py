"""A small CMake project on disk, built with the real tools and no help from buildguard."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

NINJA, MAKE, MULTI = "Ninja", "Unix Makefiles", "Ninja Multi-Config"
REPOSITORY = Path(__file__).resolve().parent.parent
BUILDGUARD = [sys.executable, "-m", "buildguard"]

HEAD = """\
cmake_minimum_required(VERSION 3.16)
project(demo C)
add_executable(app main.c size.c other.c)
target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
"""
FIRST_LINE = HEAD.count("\n") + 1

# main.c and size.c include config.h; other.c does not.
FILES = {
    "main.c": '#include <stdio.h>\n#include "config.h"\nint size(void), other(void);\n'
    'int main(void) { printf("%d\\n", size() + other()); return 0; }\n',
    "size.c": '#include "config.h"\nint size(void) { return SIZE; }\n',
    "other.c": "int other(void) { return 0; }\n",
    "config.h.in": "#define SIZE @SIZE@\n",
    "fixed.h": "#define SIZE 8\n",
    "size.txt": "8",
    "generate.py": "import sys\ntext = '#define SIZE %d\\n' % int(open(sys.argv[1]).read())\n"
    "out = open(sys.argv[sys.argv.index('-o') + 1], 'w') if '-o' in sys.argv "
    "else sys.stdout\nout.write(text)\n",
}
WASTEFUL = 'file(WRITE ${CMAKE_BINARY_DIR}/config.h "#define SIZE 8\\n")\n'
CLEAN = "configure_file(fixed.h config.h COPYONLY)\n"


def call(*args, cwd, env=None, ok=(0,)):
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(
        [str(arg) for arg in args],
        cwd=cwd,
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=600,
    )
    assert done.returncode in ok, f"{args} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def state_of(folder):
    """The bytes and timestamp of every file below a folder."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): (path.read_bytes(), path.stat().st_mtime_ns)
        for path in files
    }


class Project:
    def __init__(self, source, binary):
        self.source, self.binary = Path(source), Path(binary)

    def write(self, files):
        """A top CMakeLists.txt without a project() gets HEAD before it."""
        for name, text in files.items():
            if (
                name == "CMakeLists.txt"
                and isinstance(text, str)
                and "project(" not in text.lower()
            ):
                text = HEAD + text
            path = self.source / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self

    def read(self, name):
        return (self.source / name).read_text(encoding="utf-8")

    def git(self, *args):
        identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.org",
            "-c",
            "commit.gpgsign=false",
        ]
        return call(
            "git", *identity, "-c", "protocol.file.allow=always", *args, cwd=self.source
        ).stdout.strip()

    def commit(self):
        if not (self.source / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self

    def configure(self, generator=NINJA, *args, env=None):
        call(
            "cmake",
            "-S",
            self.source,
            "-B",
            self.binary,
            "-G",
            generator,
            *args,
            cwd=self.source,
            env=env,
        )
        return self

    def reconfigure(self):
        time.sleep(1.1)  # file(COPY) and string(TIMESTAMP) count in whole seconds
        call("cmake", self.binary, cwd=self.source)
        return self

    def build(self, env=None):
        """Returns how many sources were compiled."""
        log = call("cmake", "--build", self.binary, cwd=self.source, env=env).stdout
        return len(re.findall(r"Building \w+ object", log))

    def output(self):
        return call(self.binary / "app", cwd=self.source).stdout.strip()

    def buildguard(self, *args, ok=(0, 1), env=None):
        done = call(*BUILDGUARD, *args, cwd=self.source, env=env, ok=ok)
        assert "Traceback" not in done.stdout + done.stderr
        assert "internal error" not in done.stderr
        return done

    def report(self, *args, **options):
        return json.loads(self.buildguard(*args, "--format", "json", **options).stdout)
