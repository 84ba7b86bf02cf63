"""The words for what the results hold as data."""

from __future__ import annotations

from buildguard.results.findings import Place, Role

_ROLES = {
    Role.CALLER: "called here",
    Role.SINK: "reaches the build here",
    Role.PASSER: "passed on here",
    Role.OTHER_WRITER: "also written or removed here",
    Role.COMMAND: "its command",
    Role.TARGET: "its target",
}


def label_of(place: Place) -> str:
    return _ROLES.get(place.role, place.message)
