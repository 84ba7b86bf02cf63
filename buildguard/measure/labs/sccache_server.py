"""A server of our own for a build that uses sccache."""

from __future__ import annotations

import contextlib
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping

from buildguard.measure.buildsystem.graph import Graph

_SCCACHE = re.compile(r'"([^"]*/sccache)"|(?<!\S)((?:\S*/)?sccache)\s')


@contextlib.contextmanager
def private_server(graph: Graph, env: Mapping[str, str]) -> Iterator[None]:
    """For a build that uses sccache. Left to themselves, parallel compiles race to start one."""
    program = _sccache_in(graph)
    if not program:
        yield
        return
    _run_quietly([program, "--start-server"], env)
    try:
        yield
    finally:
        _run_quietly([program, "--stop-server"], env)


def _run_quietly(command: list[str], env: Mapping[str, str]) -> None:
    quiet = subprocess.DEVNULL
    subprocess.run(command, env=env, stdin=quiet, stdout=quiet, stderr=quiet, check=False)


def _sccache_in(graph: Graph) -> str | None:
    for edge in graph.edges:
        if "sccache" in edge.command and (match := _SCCACHE.search(edge.command)):
            quoted, plain = match.groups()
            return shutil.which(quoted or plain)
    return None
