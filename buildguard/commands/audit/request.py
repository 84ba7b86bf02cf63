"""What the user asked an audit to do."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from buildguard.common import git, paths
from buildguard.common.errors import BuildguardError
from buildguard.config.project_config import SCENARIOS, Config, EditContract
from buildguard.measure.labs.options import BuildOptions
from buildguard.results.reports import ScenarioKind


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
        in_scenarios = (
            name.removeprefix("edit:") for name in self.scenarios if name.startswith("edit:")
        )
        named = {
            paths.real(name if os.path.isfile(name) else os.path.join(root, name)): f"--edit {name}"
            for name in (*self.edits, *in_scenarios)
        }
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


def project_folder(given: str) -> str:
    folder = paths.real(
        os.path.dirname(given) or "." if os.path.basename(given) == "CMakeLists.txt" else given
    )
    if not os.path.isfile(f"{folder}/CMakeLists.txt"):
        is_build = os.path.isfile(f"{folder}/CMakeCache.txt")
        problem = "has no CMakeLists.txt" if os.path.isdir(folder) else "no such folder"
        raise BuildguardError(
            f"{given}: {'a build folder; give it as --build-dir' if is_build else problem}"
        )
    return folder
