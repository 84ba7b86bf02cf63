from __future__ import annotations

import re
from collections.abc import Iterator

from buildguard.analysis.model.project_model import Glob, GlobbedSource, Model
from buildguard.analysis.project import Project
from buildguard.analysis.queries.dependencies import is_own_source
from buildguard.common import paths
from buildguard.linter.fault import Fault, Related, WatchGlob
from buildguard.results.findings import Severity

_WORD = re.compile(r"[\w.+-]+")
_AUX_RECIPE = """\
aux_source_directory() cannot watch its folder. Use file(GLOB) with CONFIGURE_DEPENDS (CMake 3.12)
and list(APPEND), or list the sources."""


def _is_watched(model: Model, glob: Glob) -> bool:
    """A folder's timestamp changes with its entries, so to watch the folder will do."""
    return glob.is_watched or glob.folder in model.configure_depends


def _unwatched(project: Project) -> dict[Glob, list[GlobbedSource]]:
    build = project.build
    found: dict[Glob, list[GlobbedSource]] = {}
    for source in project.model.globbed_sources:
        if source.path in build.compiling and not _is_watched(project.model, source.glob):
            found.setdefault(source.glob, []).append(source)
    return found


def _words_in_code(model: Model) -> set[str]:
    scripts = filter(None, map(model.tree.script, model.files))
    return {word for script in scripts for word in _WORD.findall(script.source.text)}


def _fault(model: Model, glob: Glob, sources: list[GlobbedSource]) -> Fault:
    targets = dict.fromkeys(source.target for source in sources)
    is_aux = glob.site.command.name == "aux_source_directory"
    return Fault(
        site=glob.site,
        severity=Severity.WARNING,  # the rule makes it a note, unless the project asks for more
        message="CMake does not run again when a new file matches {}",
        label="a new source is left out of the build",
        subjects=[model.show(glob.pattern)],
        related=[Related(target.site.command, "compiled here") for target in targets],
        repairs=[] if is_aux else [WatchGlob(glob.site)],
        recipe=_AUX_RECIPE if is_aux else "",
    )


def check(project: Project) -> Iterator[Fault]:
    unwatched = _unwatched(project)
    if not unwatched:
        return
    # A glob for another purpose, such as formatting, also finds sources that are listed by name.
    named = _words_in_code(project.model)
    for glob, sources in unwatched.items():
        unnamed = (source.path for source in sources if paths.name(source.path) not in named)
        if any(is_own_source(project.build, path) for path in unnamed):
            yield _fault(project.model, glob, sources)
