"""Each quiet step is followed by a loud one, so that no test has to wait for silence."""

import contextlib
import json
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest
from audits import both_tools
from support import BUILDGUARD, CLEAN, FIRST_LINE, WASTEFUL

NO_WATCHES = """\
import errno, watchdog.observers.api, buildguard.cli
def refuse(self): raise OSError(errno.ENOSPC, "inotify watch limit reached")
watchdog.observers.api.BaseObserver.start = refuse
buildguard.cli.main()
"""


@contextlib.contextmanager
def watching(made, program=BUILDGUARD):
    command = [*program, "watch", str(made.binary), "--format", "json"]
    lines = queue.Queue()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as watch:
        try:
            watch.said = ""
            while "Watching" not in watch.said:
                assert watch.poll() is None
                watch.said += watch.stderr.readline()
            threading.Thread(
                target=lambda: [lines.put(json.loads(line)) for line in watch.stdout], daemon=True
            ).start()
            yield watch, lambda: lines.get(timeout=60)
        finally:
            watch.send_signal(signal.SIGINT)
            watch.said += watch.stderr.read()
    assert watch.returncode == 0


@both_tools
def test_a_renewal_is_reported_and_real_work_is_not(project, generator):
    made = project(WASTEFUL).configure(generator)
    made.build()
    with watching(made) as (watch, next_line):
        made.write({"other.c": "int other(void) { return 1; }\n"}).build()
        made.reconfigure()
        line = next_line()
        assert (line["files"], line["line"], line["compiles"]) == (
            ["<build>/config.h"],
            FIRST_LINE,
            2,
        )
        (made.source / "other.c").touch()
        line = next_line()
        assert (line["files"], line["line"], line["targets"]) == (["other.c"], None, ["app"])
    assert "2 reports, 2 files rewritten, 3 needless compiles" in watch.said


def test_going_to_other_content_and_back_is_a_renewal(project):
    made = project(CLEAN).configure()
    made.build()
    original = made.read("other.c")
    with watching(made) as (_, next_line):
        made.write({"other.c": "int other(void) { return 2; }\n"})
        (made.source / "size.c").touch()
        assert next_line()["files"] == ["size.c"]
        made.write({"other.c": original})
        assert next_line()["files"] == ["other.c"]


@pytest.mark.parametrize(
    "program", [BUILDGUARD, [sys.executable, "-c", NO_WATCHES]], ids=["events", "polling"]
)
def test_a_deleted_build_folder_is_picked_up_again(project, program):
    made = project(WASTEFUL).configure()
    made.build()
    with watching(made, program) as (watch, next_line):
        shutil.rmtree(made.binary)
        time.sleep(1)
        made.configure().build()
        time.sleep(
            2
        )  # for the watch to see the new folder; what happens before that is part of a fresh build
        (made.source / "other.c").touch()
        assert next_line()["files"] == ["other.c"]
        made.reconfigure()
        assert next_line()["files"] == ["<build>/config.h"]
    assert ("polling instead" in watch.said) == (program != BUILDGUARD)
