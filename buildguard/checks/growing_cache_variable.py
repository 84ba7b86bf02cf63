from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.commands.variables import FLAG_VARIABLE
from buildguard.analysis.model import CacheWrite, Flags
from buildguard.analysis.project import Project, Sink
from buildguard.analysis.values import Hole
from buildguard.checks.fault import Fault, confidence


def _previous(project: Project, write: CacheWrite) -> Hole | None:
    """The entry's own value from the last run, if the new value is that and more."""
    holes = project.model.holes
    own = None
    for hole in holes.origins(write.value, through=lambda hole: hole.kind == "choice"):
        if hole.kind in ("unset", "cache") and hole.name == write.name:
            own = hole
        elif hole.tests and any(h.name == write.name for t in hole.tests for h in holes.origins(*t.operands)):
            return None  # it was extended only after a look at what it holds
    longer = (variant.strip(" ;") for variant in holes.variants(write.value, exact=True))
    return own if own and any(len(text) > 1 and own in holes.origins(text) for text in longer) else None


def check(project: Project) -> Iterator[Fault]:
    holes = project.model.holes
    for name, writes in project.guards.cache_writes.items():
        forced = [write for write in writes if write.forced]
        for write in forced:
            own = _previous(project, write)
            if not own or project.guards.settles(write.site):
                continue
            if any(
                w.site.order > write.site.order and write.site.implies(w.site) and not _previous(project, w)
                for w in forced
            ):
                break
            if FLAG_VARIABLE.fullmatch(name):
                sinks = [Sink("", write.site, Flags("", write.site, variable=name, for_linker="LINKER" in name))]
            else:
                # CMake drops repeated options and definitions, so only raw flags and files change.
                sinks = [
                    s for s in project.sinks if not (s.flags and s.flags.deduplicated) and own in holes.origins(s.text)
                ]
            readers = [reader for sink in sinks for reader in project.readers_of(sink)]
            related = [(sink.site.command, "reaches the build here") for sink in sinks]
            message, label = (
                "the cache variable {} grows on every CMake run",
                "adds to the value that the last run stored",
            )
            yield Fault(write.site, confidence(readers, write.site), message, label, [name], related, readers, [write])
            if not write.site.guards:
                break
