from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.interpreter.commands.variables import FLAG_VARIABLE
from buildguard.analysis.model.project_model import CacheWrite, Flags
from buildguard.analysis.model.values import COUNTED_UP, Hole, is_known
from buildguard.analysis.project import Project, Sink
from buildguard.linter.fault import Fault, confidence
from buildguard.results.findings import Role

_MOST_WRITES = 30  # a registry is extended hundreds of times, and its first writes tell the story


def _previous(project: Project, write: CacheWrite) -> Hole | None:
    """The entry's own value from the last run, if the new value is that and more."""
    holes = project.model.holes
    own, counted, added = None, False, write.value[:10_000]

    def keeps_input(hole: Hole) -> bool:
        """A replacement stops the growth only if it takes out some of what is added."""
        if hole.kind != "derived" or not hole.name:
            return hole.kind == "choice"
        return is_known(hole.name) and not any(hole.name in text for text in holes.variants(added))

    tested = []
    for hole in holes.origins(write.value, through=keeps_input):
        counted |= hole.name == COUNTED_UP
        own = hole if hole.kind in ("unset", "cache") and hole.name == write.name else own
        tested += [operand for test in hole.tests for operand in test.operands]
    if own and any(hole.name == write.name for hole in holes.origins(*set(tested))):
        return None  # it was extended only after a look at what it holds
    if own and not counted:
        longer = (variant.strip(" ;") for variant in holes.variants(write.value, exact=True))
        return own if any(len(text) > 1 and own in holes.origins(text) for text in longer) else None
    return own


def _sinks(project: Project, write: CacheWrite, own: Hole) -> list[Sink]:
    if FLAG_VARIABLE.fullmatch(write.name):
        flags = Flags(
            "", write.site, variable=write.name, for_linker="LINKER" in write.name, cached=True
        )
        return [Sink("", write.site, flags)]
    # CMake drops repeated options and definitions, so only raw flags and files change.
    return [sink for sink in project.sinks_of(own) if not (sink.flags and sink.flags.deduplicated)]


def check(project: Project) -> Iterator[Fault]:
    for name, writes in project.guards.cache_writes.items():
        forced = [write for write in writes if write.forced]
        if len(forced) > 2 * _MOST_WRITES:
            del forced[_MOST_WRITES:-3]
        previous = {write: _previous(project, write) for write in forced}
        resets = [write.site for write in forced if not previous[write]]
        for write, own in previous.items():
            if not own or project.guards.settles(write.site):
                continue
            if any(
                reset.order > write.site.order and write.site.implies(reset) for reset in resets
            ):
                break
            sinks = _sinks(project, write, own)
            readers = [reader for sink in sinks for reader in project.readers_of(sink)]
            yield Fault(
                write.site,
                confidence(readers, write.site),
                "the cache variable {} grow{s} on every CMake run",
                "adds to the value that the last run stored",
                [name],
                [(sink.site.command, Role.SINK) for sink in sinks],
                readers,
                [write],
            )
            if not write.site.guards:
                break
