"""The cost of audit and watch, as ratios in one run. Exit status 1 if a target is missed.

Usage: audit_speed.py [routes] [graph] | audit_speed.py FOLDER [-DVAR=VALUE]...
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILDGUARD = [sys.executable, "-m", "buildguard"]
JOBS = str(os.cpu_count())
HEAD = "cmake_minimum_required(VERSION 3.16)\nproject(bench {})\n"
FAULT = (
    'file(WRITE ${CMAKE_BINARY_DIR}/config.h "#define SIZE 8\\n")\n'
    "include_directories(${CMAKE_BINARY_DIR})\n"
)
SLOW_SOURCE = """\
#include <algorithm>
#include <map>
#include <sstream>
#include <vector>
#include "config.h"
template <int N> std::string work(std::vector<int> items) {
  std::map<int, std::string> names;
  std::stable_sort(items.begin(), items.end(), [](int a, int b) { return a % N < b % N; });
  std::ostringstream out;
  for (int item : items) out << (names[item] += "x");
  return out.str();
}
std::string NAME(const std::vector<int> &items) {
  return work<SIZE>(items) + work<3>(items) + work<5>(items);
}
"""
missed = []


def measure(*command, ok=(0,)):
    """Seconds, peak megabytes and output."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(
            [str(word) for word in command], stdout=output, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in ok:
            sys.exit(f"{command} exited {child.returncode}")
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, output.read()


def audit(*arguments):
    seconds, megabytes, output = measure(
        *BUILDGUARD, "audit", *arguments, "--format", "json", ok=(0, 1)
    )
    [steps] = (
        each["steps"] for each in json.loads(output)["scenarios"] if each["name"] == "reconfigure"
    )
    return seconds, megabytes, sum(step["kind"] == "compile" for step in steps)


def show(name, value, most=None):
    verdict = (
        "" if most is None else f"  (at most {most:.3g}: {'met' if value <= most else 'MISSED'})"
    )
    print(f"  {name:<58}{value:>9.3g}{verdict}", flush=True)
    if most is not None and value > most:
        missed.append(name)


def clean_build(source, binary, *defines):
    configure = measure("cmake", "-S", source, "-B", binary, "-G", "Ninja", *defines)[0]
    return configure + measure("cmake", "--build", binary, "-j", JOBS)[0]


def routes(source, binary, defines=(), targets=None):
    """`targets` are the highest ratios that are allowed, by name."""
    targets = targets or {}
    clean = clean_build(source, binary, *defines)
    show("a clean build, in seconds", clean)
    ways = {
        "audit": [*defines],
        "audit --no-trace": ["--no-trace", *defines],
        "audit --quick": ["--quick", *defines],
        "audit --build-dir": ["--build-dir", binary],
    }
    seconds, megabytes = {}, {}
    for name, arguments in ways.items():
        time.sleep(1.1)  # or --build-dir would wait for the clock, which no user's does
        seconds[name], megabytes[name], compiles = audit(source, *arguments)
        ratio = seconds[name] / clean
        show(f"{name} / clean build ({compiles} wasted compiles)", ratio, targets.get(name))
    tracing = seconds["audit"] / seconds["audit --no-trace"]
    show("audit / audit --no-trace", tracing, targets.get("tracing"))
    show("audit, peak megabytes (its compilers too)", megabytes["audit"], targets.get("memory"))


def slow_sources(folder, count=120):
    print(f"{count} C++ sources that all rebuild on reconfigure")
    source = folder / "slow"
    source.mkdir()
    for number in range(count):
        (source / f"s{number}.cpp").write_text(SLOW_SOURCE.replace("NAME", f"entry{number}"))
    body = (
        "file(GLOB sources *.cpp)\nadd_compile_options(-O2)\nadd_library(slow STATIC ${sources})\n"
    )
    (source / "CMakeLists.txt").write_text(HEAD.format("CXX") + FAULT + body)
    targets = {"audit": 2.2, "audit --quick": 1 / 3, "audit --build-dir": 1 / 20}
    routes(source, folder / "slow-build", targets=targets | {"tracing": 1.35, "memory": 500})


def write_wide_project(source, count):
    """`count` sources with a header each, in libraries of a hundred."""
    for number in range(count):
        part = source / f"part{number // 100}"
        part.mkdir(parents=True, exist_ok=True)
        (part / f"s{number}.h").write_text(f"int f{number}(void);\n")
        includes = (
            '#include <stdio.h>\n#include <stdlib.h>\n#include "config.h"\n'
            f'#include "s{number}.h"\n'
        )
        (part / f"s{number}.c").write_text(f"{includes}int f{number}(void) {{ return SIZE; }}\n")
    lines = []
    for part in sorted(source.iterdir()):
        names = " ".join(path.name for path in sorted(part.glob("*.c")))
        (part / "CMakeLists.txt").write_text(f"add_library({part.name} STATIC {names})\n")
        lines.append(f"add_subdirectory({part.name})\n")
    (source / "CMakeLists.txt").write_text(HEAD.format("C") + FAULT + "".join(lines))


def wide_project(folder, count):
    source, binary = folder / f"wide{count}", folder / f"wide{count}-build"
    write_wide_project(source, count)
    clean = clean_build(source, binary)
    time.sleep(1.1)
    return source, binary, clean


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch(source, binary):
    files = [*source.rglob("*.c"), *source.rglob("*.h")]
    print(f"watch, on {len(files):,} files")
    command = [*BUILDGUARD, "watch", str(binary), "--format", "json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        try:
            child.stderr.readline()
            time.sleep(3)
            before = processor_seconds(child.pid)
            time.sleep(60)
            show(
                "idle, in percent of a core", (processor_seconds(child.pid) - before) / 60 * 100, 1
            )
            began = time.perf_counter()
            files[0].touch()
            child.stdout.readline()
            show("seconds until a touch is reported", time.perf_counter() - began, 1)
            for path in files:
                path.write_bytes(path.read_bytes())
            unseen = {str(path.relative_to(source)) for path in files}
            signal.signal(signal.SIGALRM, lambda *_: child.send_signal(signal.SIGINT))
            signal.alarm(90)
            while unseen and (line := child.stdout.readline()):
                unseen.difference_update(json.loads(line)["files"])
            signal.alarm(0)
            show("files missed of one burst", len(unseen), 0)
        finally:
            child.send_signal(signal.SIGINT)


def wide_graph(folder):
    print("audit --build-dir on a wide graph")
    small = audit("--build-dir", wide_project(folder, 1_000)[1])[0]
    source, binary, clean = wide_project(folder, 10_000)
    seconds, megabytes, compiles = audit("--build-dir", binary)
    show("a clean build of 10,000 sources, in seconds", clean)
    show(f"the audit ({compiles:,} wasted compiles) / clean build", seconds / clean)
    show("peak megabytes", megabytes, 500)
    show("10,000 sources / 1,000 sources", seconds / small, 12)
    seconds, megabytes, compiles = audit("--build-dir", binary, "--no-overlay")
    configure = measure("cmake", binary)[0]
    show("a configure, in seconds", configure)
    show(f"--no-overlay ({compiles:,} wasted compiles), in seconds", seconds, 2 * configure + 5)
    show("--no-overlay, peak megabytes", megabytes, 500)
    watch(source, binary)


def main(arguments):
    with tempfile.TemporaryDirectory() as name:
        if arguments and os.path.isdir(arguments[0]):
            print(arguments[0])
            routes(Path(arguments[0]), Path(name, "build"), arguments[1:])
        for part, run in (("routes", slow_sources), ("graph", wide_graph)):
            if not arguments or part in arguments:
                run(Path(name))
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
