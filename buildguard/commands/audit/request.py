"""What the user asked an audit to do."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.config.project_config import SCENARIOS, Config, EditContract
from buildguard.measure.labs.options import BuildOptions
from buildguard.results.reports import EDIT_PREFIX, ScenarioKind


@dataclass(frozen=True)
class Request:
    source: str | None = None
    options: BuildOptions = field(default_factory=BuildOptions)
    scenarios: Sequence[str] = ()
    edits: Sequence[str] = ()
    work_dir: str | None = None
    build_dir: str | None = None
    base: str | None = None
    baseline: str | None = None
    overlay: bool = True

    @property
    def wanted_scenarios(self) -> Sequence[str]:
        return self.scenarios or SCENARIOS

    def edited_files(self, root: str, settings: Config) -> list[str]:
        """Those of the command line, and those of the contracts."""
        named = {}  # each file, with where it was named
        for name in (*self.edits, *files_edited_in(self.scenarios)):
            path = name if os.path.isfile(name) else os.path.join(root, name)
            named[paths.real(path)] = f"--edit {name}"
        for contract in settings.contracts:
            if isinstance(contract, EditContract) and ScenarioKind.EDIT in self.wanted_scenarios:
                path = paths.real(paths.join(settings.folder, contract.edit))
                named.setdefault(path, f"{settings.path}:{contract.line}: {contract.edit}")
        for path, place in named.items():
            if not os.path.isfile(path):
                raise BuildguardError(f"{place}: no such file in the project")
            if not paths.is_within(path, git.top_of(root) or root):
                raise BuildguardError(f"{place}: this is {path}, which lies outside the project")
        return list(named)


def files_edited_in(scenarios: Iterable[str]) -> list[str]:
    return [name.removeprefix(EDIT_PREFIX) for name in scenarios if name.startswith(EDIT_PREFIX)]


def project_folder(given: str) -> str:
    is_script = os.path.basename(given) == "CMakeLists.txt"
    folder = paths.real((os.path.dirname(given) or ".") if is_script else given)
    if os.path.isfile(f"{folder}/CMakeLists.txt"):
        return folder
    if os.path.isfile(f"{folder}/CMakeCache.txt"):
        raise BuildguardError(f"{given}: a build folder; give it as --build-dir")
    problem = "has no CMakeLists.txt" if os.path.isdir(folder) else "no such folder"
    raise BuildguardError(f"{given}: {problem}")
