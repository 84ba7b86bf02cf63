"""Which #include can mean which file, in which targets.

Sets of targets are bit masks, so that one walk up the includes serves all targets at once.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from buildguard.analysis.guesses.scripts import hints_of
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.project_model import Event
from buildguard.analysis.queries.declared_build import Build
from buildguard.analysis.queries.includes import Directive, directives, includers_in
from buildguard.common import paths

TargetMask = int
NO_TARGET: TargetMask = 0
EVERY_TARGET: TargetMask = -1

# A directive, and the targets in which it can mean a file. Too many are made to afford a class.
Inclusion = tuple[Directive, TargetMask]


class HeaderSearch:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.model = build.model
        self.bit = {target: 1 << position for position, target in enumerate(build.targets)}
        self._inclusions: dict[str, list[Inclusion]] = {}
        self._shadowed: dict[tuple[str, str], TargetMask] = {}

    def naming(self, name: str) -> list[Directive]:
        """The directives that include a file of this name."""
        return includers_in(self.model.tree).get(name, []) + self._generated_directives.get(
            name, []
        )

    @cached_property
    def _generated_directives(self) -> dict[str, list[Directive]]:
        """Those that the text of the source tree does not show."""
        found = defaultdict(list)
        places = (self._in_written_files, self._by_macros, self._in_scripts, self._in_odd_sources)
        for directive in chain.from_iterable(find() for find in places):
            found[paths.name(directive.spelled)].append(directive)
        return found

    def _in_written_files(self) -> Iterator[Directive]:
        tree = self.model.tree
        for path, writes in self.build.written.items():
            if paths.suffix(path) not in paths.CODE_SUFFIXES:
                continue
            text = "".join(event.content or tree.text(source) for event, source in writes)
            for directive in directives(path, text, on_disk=False):
                for spelled in self.model.holes.variants(directive.spelled):
                    yield directive._replace(spelled=spelled)

    def _in_odd_sources(self) -> Iterator[Directive]:
        """Whatever is compiled is a source, whatever its suffix."""
        for path in self.build.compiling:
            if paths.suffix(path) not in paths.CODE_SUFFIXES:
                yield from directives(path, self.model.tree.text(path))

    def _by_macros(self) -> Iterator[Directive]:
        for macro in dict.fromkeys(self.build.header_macros()):
            for directive in includers_in(self.model.tree).get(macro.name, ()):
                yield directive._replace(spelled=macro.header, quoted=True)

    def _in_scripts(self) -> Iterator[Directive]:
        for events in self.model.by_site.values():
            outputs = [event.path for event in events if self._may_be_generated_code(event)]
            if not outputs:
                continue
            for spelled in hints_of(self.model, events).includes:
                for output in outputs:
                    yield Directive(output, spelled, quoted=True, offset=None)

    def _may_be_generated_code(self, event: Event) -> bool:
        if event.action is not Action.MENTION and not event.effect.guessed:
            return False
        is_code = paths.suffix(event.path) in paths.CODE_SUFFIXES
        return is_code and not self.model.tree.is_file(event.path)

    @cached_property
    def _by_include_path(self) -> dict[tuple[str, ...], TargetMask]:
        """Most targets of a large project share theirs with many others."""
        found: dict[tuple[str, ...], TargetMask] = defaultdict(int)
        for target, bit in self.bit.items():
            found[tuple(self.build.include_path(target))] |= bit
        return found

    @cached_property
    def searching(self) -> dict[str, TargetMask]:
        """For each folder on an include path, the targets that search it."""
        found: dict[str, TargetMask] = defaultdict(int)
        for include_path, targets in self._by_include_path.items():
            for folder in include_path:
                found[folder] |= targets
        return found

    def inclusions_of(self, path: str) -> list[Inclusion]:
        if path not in self._inclusions:
            found = []
            for directive in self.naming(paths.name(path)):
                if targets := self.seeing(path, directive):
                    found.append((directive, targets))
            self._inclusions[path] = found
        return self._inclusions[path]

    def seeing(self, path: str, directive: Directive) -> TargetMask:
        """The targets in which this directive can mean this file."""
        spelled = directive.spelled
        if directive.quoted or spelled.startswith("/"):
            beside = paths.join(paths.parent(directive.includer), spelled)
            if beside == path:
                return EVERY_TARGET
            if self.model.tree.is_file(beside):
                return NO_TARGET
        if "./" in spelled:
            for folder, targets in self.searching.items():
                if paths.join(folder, spelled) == path:
                    return targets
        elif path.endswith(f"/{spelled}"):
            return self.searching.get(_found_in(path, spelled), NO_TARGET)
        return NO_TARGET

    def unshadowed(self, path: str, directive: Directive, targets: TargetMask) -> TargetMask:
        """Without the targets that find another file of the same name first."""
        if targets == EVERY_TARGET:
            return targets
        key = path, directive.spelled
        if key not in self._shadowed:
            self._shadowed[key] = self._finding_another(path, directive.spelled)
        return targets & ~self._shadowed[key]

    def _finding_another(self, path: str, spelled: str) -> TargetMask:
        own = _found_in(path, spelled)
        folders = {_found_in(other, spelled) for other in self.other_answers(path, spelled)}
        rivals = {
            folder
            for folder in folders
            if folder in self.searching and self._comes_with(folder, own)
        }
        if not rivals:
            return NO_TARGET
        return sum(
            targets
            for include_path, targets in self._by_include_path.items()
            if _rival_comes_first(include_path, own, rivals)
        )

    def _comes_with(self, folder: str, other: str) -> bool:
        """Whether a folder is on the include path in every configuration in which the other is."""
        sites = self.model.include_sites
        if folder not in sites:
            return True
        return all(any(map(site.implies, sites[folder])) for site in sites.get(other, ()))

    def other_answers(self, path: str, spelled: str) -> list[str]:
        """The files besides this one that an #include with this spelling can mean."""
        name = paths.name(path)
        namesakes = self.model.tree.by_name.get(name, []) + self._written_by_name.get(name, [])
        return [other for other in namesakes if other != path and other.endswith(f"/{spelled}")]

    def exists_somewhere(self, name: str) -> bool:
        """Whether the project has or is seen to write a file of this name."""
        if name in self._written_by_name:
            return True
        tree = self.model.tree
        return any(map(tree.is_checked_in, tree.by_name.get(name, ())))

    @cached_property
    def _written_by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in (*self.build.written, *self.build.declared):
            found[paths.name(path)].append(path)
        return found


def _found_in(path: str, spelled: str) -> str:
    """The folder that has to be searched for this spelling to find this file."""
    return path[: -len(spelled) - 1]


def _rival_comes_first(include_path: tuple[str, ...], own: str, rivals: set[str]) -> bool:
    return own in include_path and not rivals.isdisjoint(include_path[: include_path.index(own)])
