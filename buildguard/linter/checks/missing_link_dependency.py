from __future__ import annotations

from collections.abc import Iterator

from buildguard.analysis.model.actions import RENEWS
from buildguard.analysis.model.project_model import JobKind
from buildguard.analysis.project import Project
from buildguard.analysis.queries.link_inputs import LinkInput, LinkInputs
from buildguard.analysis.queries.readers import Reader, ReaderKind
from buildguard.common.phrases import listed
from buildguard.linter.advice import link_depends_code
from buildguard.linter.fault import Fault, Follow, Related
from buildguard.linter.relinks import may_be_link_dependency, relinks_after
from buildguard.results.findings import Severity
from buildguard.syntax.reader import Command

# From this version on, CMake asks the linker what it has read, if the linker can tell.
_ASKS_THE_LINKER = (3, 27)


def _is_missed(project: Project, read: LinkInput) -> bool:
    maker = project.build.declared.get(read.path)
    if maker and maker.kind == JobKind.EVENT:  # made anew for each link
        return False
    return not relinks_after(project, read.target, read.path)


def _is_doubtful(project: Project, read: LinkInput) -> bool:
    model = project.model
    # To depend on a file that each CMake run renews would only trade this fault for waste.
    is_renewed = any(event.action in RENEWS and not event.job for event in model.writes(read.path))
    return (
        is_renewed
        or model.minimum_version >= _ASKS_THE_LINKER
        or may_be_link_dependency(project, read.target, read.path)
    )


def _recipe(project: Project, reads: list[LinkInput]) -> str:
    model = project.model
    first, *others = dict.fromkeys(read.target for read in reads)
    files = [read.path for read in reads if read.target is first]
    lines = [f"Where {model.show(first.name)} is defined, add"]
    lines.append(f"  {link_depends_code(model, first, files)}")
    if others:
        lines.append(f"Do the same for {listed([model.show(other.name) for other in others])}.")
    return "\n".join(lines)


def _fault(project: Project, reads: list[LinkInput]) -> Fault:
    model = project.model
    sure = [read for read in reads if not _is_doubtful(project, read)]
    reads = sure or reads
    targets = list(dict.fromkeys(read.target for read in reads))
    names = [model.show(target.name) for target in targets]
    site, *further_sites = dict.fromkeys(read.flags.site for read in reads)
    return Fault(
        site=site,
        sites=further_sites,
        severity=Severity.WARNING if sure else Severity.NOTE,
        message="the linker reads {}, which the link does not depend on",
        label=f"a change does not link {listed(names)} again",
        subjects=[model.show(read.path) for read in reads],
        related=[Related(target.site.command, "linked with this option") for target in targets],
        readers=[Reader(ReaderKind.LINK, target, "", site=None) for target in targets],
        repairs=[Follow(read.target, read.path, site=read.flags.site) for read in reads],
        recipe=_recipe(project, reads),
    )


def check(project: Project) -> Iterator[Fault]:
    by_command: dict[Command, list[LinkInput]] = {}
    for read in LinkInputs(project.build):
        if _is_missed(project, read):
            by_command.setdefault(read.flags.site.command, []).append(read)
    for reads in by_command.values():
        yield _fault(project, reads)
