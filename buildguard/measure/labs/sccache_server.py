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

    def tell(option: str) -> None:
        if program:
            quiet = subprocess.DEVNULL
            subprocess.run(
                [program, option], env=env, stdin=quiet, stdout=quiet, stderr=quiet, check=False
            )

    tell("--start-server")
    try:
        yield
    finally:
        tell("--stop-server")


def _sccache_in(graph: Graph) -> str | None:
    commands = (edge.command for edge in graph.edges if "sccache" in edge.command)
    match = next(filter(None, map(_SCCACHE.search, commands)), None)
    return shutil.which(match[1] or match[2]) if match else None
