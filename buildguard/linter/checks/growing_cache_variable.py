from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.interpreter.commands.variables import FLAG_VARIABLE
from buildguard.analysis.model.project_model import CacheWrite, Flags
from buildguard.analysis.model.values import COUNTED_UP, Hole, Holes, is_known
from buildguard.analysis.project import Project, Sink
from buildguard.linter.fault import Fault, Related, confidence
from buildguard.results.findings import Role

_MOST_WRITES = 30  # a registry is extended hundreds of times, and its first writes tell the story


def _kept_origins(holes: Holes, value: str) -> list[Hole]:
    """What the value is made from, and still holds in full."""
    added = value[:10_000]

    def keeps_input(hole: Hole) -> bool:
        """A replacement stops the growth only if it takes out some of what is added."""
        if hole.kind != "derived" or not hole.name:
            return hole.kind == "choice"
        return is_known(hole.name) and not any(hole.name in text for text in holes.variants(added))

    return list(holes.origins(value, through=keeps_input))


def _is_tested(holes: Holes, name: str, origins: list[Hole]) -> bool:
    operands = {operand for hole in origins for test in hole.tests for operand in test.operands}
    return any(hole.name == name for hole in holes.origins(*operands))


def _may_be_longer(holes: Holes, value: str, previous: Hole) -> bool:
    variants = (variant.strip(" ;") for variant in holes.variants(value, exact=True))
    return any(len(text) > 1 and previous in holes.origins(text) for text in variants)


def _previous(holes: Holes, write: CacheWrite) -> Hole | None:
    """The entry's own value from the last run, if the new value is that and more."""
    origins = _kept_origins(holes, write.value)
    own = [hole for hole in origins if hole.kind in ("unset", "cache") and hole.name == write.name]
    if not own:
        return None
    if _is_tested(holes, write.name, origins):
        return None  # it was extended only after a look at what it holds
    previous = own[-1]
    counts_up = any(hole.name == COUNTED_UP for hole in origins)
    return previous if counts_up or _may_be_longer(holes, write.value, previous) else None


def _sinks(project: Project, write: CacheWrite, previous: Hole) -> list[Sink]:
    if FLAG_VARIABLE.fullmatch(write.name):
        for_linker = "LINKER" in write.name
        flags = Flags("", write.site, variable=write.name, for_linker=for_linker, cached=True)
        return [Sink("", write.site, flags)]
    # CMake drops repeated options and definitions, so only raw flags and files change.
    sinks = project.sinks_of(previous)
    return [sink for sink in sinks if not (sink.flags and sink.flags.deduplicated)]


def _fault(project: Project, write: CacheWrite, previous: Hole) -> Fault:
    sinks = _sinks(project, write, previous)
    readers = [reader for sink in sinks for reader in project.readers_of(sink)]
    return Fault(
        site=write.site,
        severity=confidence(readers, write.site),
        message="the cache variable {} grow{s} on every CMake run",
        label="adds to the value that the last run stored",
        subjects=[write.name],
        related=[Related(sink.site.command, Role.SINK) for sink in sinks],
        readers=readers,
        repairs=[write],
    )


def _faults_of_entry(project: Project, forced: list[CacheWrite]) -> Iterator[Fault]:
    previous_values = {write: _previous(project.model.holes, write) for write in forced}
    resets = [write.site for write in forced if not previous_values[write]]
    for write, previous in previous_values.items():
        site = write.site
        if not previous or project.guards.settles(site):
            continue
        if any(reset.order > site.order and site.implies(reset) for reset in resets):
            return
        yield _fault(project, write, previous)
        if not site.guards:
            return


def check(project: Project) -> Iterator[Fault]:
    for writes in project.guards.cache_writes.values():
        forced = [write for write in writes if write.forced]
        if len(forced) > 2 * _MOST_WRITES:
            del forced[_MOST_WRITES:-3]
        yield from _faults_of_entry(project, forced)
