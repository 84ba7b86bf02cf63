"""Keeps our builds out of the user's compiler caches, which they would fill with useless entries."""

from __future__ import annotations

import contextlib
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator, Mapping

from buildguard.measure.graph import Graph

_SCCACHE = re.compile(r'"([^"]*/sccache)"|(?<!\S)((?:\S*/)?sccache)\s')


def without_users_caches(env: Mapping[str, str], folder: str) -> dict[str, str]:
    kept = {name: value for name, value in env.items() if not name.startswith("SCCACHE_")}
    return kept | {
        "CCACHE_DISABLE": "1",
        "CCACHE_DIR": f"{folder}/ccache",
        "BUILDCACHE_DISABLE": "1",
        # sccache cannot be switched off, and the user's server would write past any overlay.
        "SCCACHE_SERVER_PORT": str(_free_port()),
        "SCCACHE_CONF": "/dev/null",
        "SCCACHE_DIR": f"{folder}/sccache",
        "SCCACHE_RECACHE": "1",
        "SCCACHE_IDLE_TIMEOUT": "120",  # in case we are killed
    }


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("", 0))  # nothing listens; this works even where the loopback device is down
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def private_server(graph: Graph, env: Mapping[str, str]) -> Iterator[None]:
    """For a build that uses sccache. Left to themselves, parallel compiles race to start one."""
    program = _sccache_in(graph)

    def tell(option: str) -> None:
        if program:
            quiet = subprocess.DEVNULL
            subprocess.run([program, option], env=env, stdin=quiet, stdout=quiet, stderr=quiet, check=False)

    tell("--start-server")
    try:
        yield
    finally:
        tell("--stop-server")


def _sccache_in(graph: Graph) -> str | None:
    commands = (edge.command for edge in graph.edges if "sccache" in edge.command)
    match = next(filter(None, map(_SCCACHE.search, commands)), None)
    return shutil.which(match[1] or match[2]) if match else None
