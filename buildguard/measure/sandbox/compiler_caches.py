"""Keeps our builds out of the user's compiler caches, which they would fill with useless data."""

from __future__ import annotations

import socket
from collections.abc import Mapping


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
