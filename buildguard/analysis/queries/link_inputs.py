"""The project's files that a link reads because an option names them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from buildguard.analysis.model.actions import resolve
from buildguard.analysis.model.expansion import without_generator_expressions
from buildguard.analysis.model.project_model import BUILD, Flags, Target, TargetKind
from buildguard.analysis.model.values import has_known_name
from buildguard.analysis.queries import linker_flags
from buildguard.analysis.queries.declared_build import Build
from buildguard.analysis.queries.dependencies import belongs_to_project
from buildguard.common import paths

_LINKED_KINDS = (TargetKind.EXECUTABLE, TargetKind.SHARED, TargetKind.MODULE)
_ARCHIVE_KINDS = (TargetKind.STATIC, TargetKind.OBJECT)


class LinkInput(NamedTuple):
    path: str
    target: Target
    flags: Flags


class LinkInputs:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._model = build.model
        self._named_in_value: dict[str, list[str]] = {}

    def __iter__(self) -> Iterator[LinkInput]:
        for flags, texts in self._texts.items():
            for name in _files_named_in(texts):
                yield from self._reads_of(name, flags)

    def _reads_of(self, name: str, flags: Flags) -> Iterator[LinkInput]:
        for target in self._linked_with(flags):
            if self._stays_in_variable(name, flags, target) and (
                path := self._locate(name, target)
            ):
                yield LinkInput(path, target, flags)

    def _stays_in_variable(self, name: str, flags: Flags, target: Target) -> bool:
        """A variable may be set anew, or hold an option only for a test compile."""
        if not flags.variable:
            return True
        value = target.directory.final_flags.get(flags.variable, "")
        if value not in self._named_in_value:
            texts = map(without_generator_expressions, self._model.holes.variants(value))
            self._named_in_value[value] = _files_named_in(texts)
        return name in self._named_in_value[value]

    @cached_property
    def _texts(self) -> dict[Flags, list[str]]:
        """The flags that reach a link. Those of a language, such as CMAKE_C_FLAGS, do too."""
        flags_of_links = [
            flags for flags in self._model.flags if flags.for_linker or flags.variable
        ]
        return {
            flags: list(map(without_generator_expressions, self._build.flag_texts(flags)))
            for flags in flags_of_links + self._model.other_link_flags
        }

    def _linked_with(self, flags: Flags) -> list[Target]:
        targets = self._build.targets_with(flags)
        return [target for target in targets if _links_with(target, flags)]

    def _locate(self, name: str, target: Target) -> str | None:
        """Make links in the target's build folder, and Ninja in the top one."""
        folders = [target.directory.binary, BUILD]
        if not paths.is_absolute(name):
            folders += self._build.effective(target, "LINK_DIRECTORIES")
            folders += self._searched_by_flags.get(target, ())
        candidates = (resolve(folder, name) for folder in folders)
        return next((path for path in candidates if belongs_to_project(self._build, path)), None)

    @cached_property
    def _searched_by_flags(self) -> dict[Target, list[str]]:
        found: dict[Target, list[str]] = {}
        for flags, texts in self._texts.items():
            spelled = [folder for text in texts for folder in linker_flags.searched_folders(text)]
            if not spelled:
                continue
            for target in self._linked_with(flags):
                folders = (resolve(target.directory.binary, folder) for folder in spelled)
                found.setdefault(target, []).extend(folders)
        return found


def _files_named_in(texts: Iterable[str]) -> list[str]:
    names = dict.fromkeys(name for text in texts for name in linker_flags.files_read(text))
    return list(filter(has_known_name, names))


def _links_with(target: Target, flags: Flags) -> bool:
    if target.kind in _ARCHIVE_KINDS or flags.site.excludes(target.site):
        return False
    # Whoever gives a library linker options of its own expects it to be shared.
    if flags.target and not flags.public:
        return True
    if target.kind not in _LINKED_KINDS:
        return False
    if "_LINKER_FLAGS" in flags.variable and f"_{target.kind.value}_" not in flags.variable:
        return False
    is_directory_option = not flags.target and not flags.variable  # only later targets get it
    return not is_directory_option or flags.site.order < target.site.order
