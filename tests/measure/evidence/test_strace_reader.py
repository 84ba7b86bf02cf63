"""The reader of strace's lines, on real traces."""

import subprocess
import sys
import time
import tracemalloc

from audits import needs_strace

from buildguard.measure.evidence.accesses import Accesses, Folders
from buildguard.measure.evidence.strace_reader import StraceReader
from buildguard.measure.sandbox import strace

pytestmark = needs_strace


def traced(folder, code):
    accesses = Accesses(Folders(str(folder)))
    reader = StraceReader(accesses, str(folder))
    with strace.following(str(folder), reader.take) as prefix:
        subprocess.run([*prefix, sys.executable, "-I", "-c", code], cwd=folder, check=True)
    reader.finish()
    return accesses


def read_names(accesses):
    return {path.rpartition("/")[2] for program in accesses.programs for path in program.reads}


def test_threads_forks_and_changes_of_folder(tmp_path):
    (tmp_path / "below").mkdir()
    (tmp_path / "below/input").touch()
    code = """
import os, threading
thread = threading.Thread(target=os.chdir, args=["below"])
thread.start()
thread.join()
if not os.fork():
    open("input").close()
    open("part", "w").close()
    os.rename("part", "../whole")
    os._exit(0)
os.wait()
"""
    accesses = traced(tmp_path, code)
    assert read_names(accesses) == {"input"}
    [write] = accesses.writes_to(f"{tmp_path}/whole")
    assert write.program.name.startswith("python")


def test_a_renamed_folder_takes_its_files_along(tmp_path):
    code = "import os; os.mkdir('a'); open('a/file', 'w').close(); os.rename('a', 'b')"
    assert traced(tmp_path, code).writes_to(f"{tmp_path}/b/file")


def test_many_renamed_folders_take_no_longer_than_their_lines(tmp_path):
    folder = tmp_path / "new"
    folder.mkdir()
    reader = StraceReader(Accesses(Folders(str(tmp_path))), str(tmp_path))
    start = time.process_time()
    for number in range(20_000):
        reader.take(f'1 1.0 rename("old{number}", "new") = 0'.encode())
    assert time.process_time() - start < 5


def test_a_long_trace_is_not_kept(tmp_path):
    name = "n" * 250
    (tmp_path / name).touch()
    trace_bytes = 40_000 * 2 * len(name)
    tracemalloc.start()
    try:
        accesses = traced(tmp_path, f"for _ in range(40_000): open('{name}').close()")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert read_names(accesses) == {name}
    assert peak < trace_bytes / 3
