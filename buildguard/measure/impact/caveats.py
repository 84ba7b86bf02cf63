"""What an answer leaves out, apart from the doubts about single files."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from buildguard.common.phrases import counted, listed
from buildguard.measure.buildsystem import outdated
from buildguard.measure.buildsystem.build_folder import BuildFolder
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.estimator import Estimator
from buildguard.measure.impact.reach import is_counted
from buildguard.results.impact import FileImpact


def caveats(
    folder: BuildFolder,
    estimator: Estimator,
    files: Mapping[str, FileImpact],
    steps: Collection[Edge],
) -> Iterator[str]:
    """Each completes "Not checked: ". `steps` are those that a change to the files runs."""
    yield from _about_records(estimator, steps)
    yield from _about_cmake(folder, estimator, files)
    yield from _about_links(estimator, files)
    yield from _about_times(estimator, steps)
    if always := sorted({edge.target for edge in folder.graph.needed if edge.always}):
        yield f"the steps that run on every build, whatever has changed ({listed(always)})"
    if folder.external_builds():
        yield "the steps inside external projects"
    yield from estimator.history.skipped


def _about_records(estimator: Estimator, steps: Collection[Edge]) -> Iterator[str]:
    records = estimator.records
    sources = counted(len(records.compiles), "source")
    compiled = sorted(step.inputs[0] for step in records.unrecorded if records.was_run(step))
    if unbuilt := len(records.unrecorded) - len(compiled):
        yield (
            f"the includes of {unbuilt:,} of {sources}, not compiled yet;"
            " build them, or name what you build with --target"
        )
    if shown := list(map(estimator.names.show, compiled)):
        yield f"the includes of {listed(shown)}, of which the last compile left no record"
    if uncounted := len(records.outdated.difference(steps)):
        yield (
            f"whether the includes of {uncounted:,} of {sources} have changed since the last build;"
            " build first to be sure"
        )


def _about_cmake(
    folder: BuildFolder, estimator: Estimator, files: Mapping[str, FileImpact]
) -> Iterator[str]:
    names = estimator.names
    triggers = outdated.configure_triggers(folder)
    if others := [names.show(path) for path in triggers if names.real[path] not in files]:
        yield f"what CMake will change when it next runs, as it must because of {listed(others)}"
    told = (file for file, impact in files.items() if not impact.doubt)
    if templates := [names.show(file) for file in told if names.is_configure_input(file)]:
        yield (
            f"the run of CMake that follows a change to {listed(templates)}: its time, and what it"
            " rewrites needlessly, which the audit measures"
        )


def _about_links(estimator: Estimator, files: Mapping[str, FileImpact]) -> Iterator[str]:
    """The build does ignore a change to such a file, but its user should not."""
    free = (file for file, impact in files.items() if not impact.cost.steps and not impact.doubt)
    if named := [files[file].path for file in free if file in estimator.records.named_by_links]:
        yield (
            f"whether a change to {listed(named)} ought to link again: a link command names it,"
            " but the target's LINK_DEPENDS does not"
        )


def _about_times(estimator: Estimator, steps: Collection[Edge]) -> Iterator[str]:
    durations = estimator.reach.durations
    if not durations:
        yield "times, since there is no log of a build; only Ninja keeps one"
    elif untimed := sum(step.output not in durations for step in filter(is_counted, steps)):
        yield f"the time of {counted(untimed, 'step')} that the build's log does not have"
