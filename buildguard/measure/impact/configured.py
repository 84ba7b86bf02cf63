"""What CMake itself does with a file. No build graph holds that, so the CMake code has to tell."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from buildguard.analysis.model.actions import USES
from buildguard.analysis.model.source_tree import Tree, is_cmake_file
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.measure.impact.file_names import FileNames

if TYPE_CHECKING:
    from buildguard.analysis.project import Project


class Products(NamedTuple):
    """The files that CMake makes from one, directly or by way of others."""

    files: list[str]
    is_all: bool  # CMake does nothing else with it, nor with them


class Configured:
    """Evaluates the project only when it is first asked, since that can take seconds."""

    def __init__(self, names: FileNames) -> None:
        self._names = names

    def is_used(self, file: str) -> bool:
        """CMake watches the code that it runs, so other code is in an arm that did not run."""
        return file in self._made_from or (file in self._read and not is_cmake_file(file))

    def is_product(self, path: str) -> bool:
        return path in self._products

    def products_of(self, file: str) -> Products:
        if paths.name(file) == "CMakeLists.txt":
            return Products([], is_all=False)
        made = self._made_from.get(file, [])
        files = [path for path in made if is_known(path) and os.path.isfile(path)]
        # A product that is known and missing belongs to an arm of an if() that did not run.
        are_all_found = bool(files) and all(map(is_known, made))
        steers_cmake = not self._read.isdisjoint([file, *files]) or any(map(self._is_run, files))
        return Products(files, is_all=are_all_found and not steers_cmake)

    def _is_run(self, product: str) -> bool:
        return is_cmake_file(product) and self._names.is_configure_input(product)

    @cached_property
    def _project(self) -> Project:
        from buildguard.analysis.project import evaluate_project  # slow to import
        from buildguard.config import project_config

        root = self._names.layout.root
        return evaluate_project(Tree(root), root, project_config.load(root).generators)

    @cached_property
    def _read(self) -> set[str]:
        """As code, into variables or by programs, so that they can change what CMake does."""
        model = self._project.model
        used = (event.path for event in model.events if event.action in USES and not event.job)
        return set(map(self._on_disk, {*model.files, *used}))

    @cached_property
    def _products(self) -> set[str]:
        """A link that CMake makes is its product, but what the link leads to is not."""
        return set(map(self._names.layout.from_model, self._project.build.written))

    @cached_property
    def _made_from(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path, products in self._project.made_from.items():
            found.setdefault(self._on_disk(path), []).extend(map(self._on_disk, products))
        return {path: sorted(products) for path, products in found.items()}

    def _on_disk(self, name_in_model: str) -> str:
        if not is_known(name_in_model):
            return name_in_model
        return self._names.real[self._names.layout.from_model(name_in_model)]
