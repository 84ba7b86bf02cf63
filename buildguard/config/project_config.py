"""`.buildguard.yaml`. docs/configuration.md describes it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from buildguard.common import lookups, paths
from buildguard.common.git import top_of
from buildguard.config import catalog
from buildguard.config.tool_entry import OPERAND_ROLES, Tool
from buildguard.results.findings import SEVERITIES
from buildguard.results.reports import ScenarioKind

if TYPE_CHECKING:
    from buildguard.config.yaml_nodes import Node

NAME = ".buildguard.yaml"
VERSION = 1
OFF = "off"  # in place of a rule's severity
SCENARIOS = (ScenarioKind.NOOP, ScenarioKind.RECONFIGURE, ScenarioKind.COMMIT, ScenarioKind.EDIT)

_TOP_KEYS = ("version", "exclude", "rules", "generators", "audit", "contracts")
_AUDIT_KEYS = (
    "generator",
    "preset",
    "defines",
    "targets",
    "configure",
    "build",
    "build_folder",
    "allow",
)
_FOLDER_CONTRACT_KEYS = ("target", "only_from")
_EDIT_LIMITS = ("may_compile", "may_link", "max_compiles")


@dataclass(frozen=True)
class FolderContract:
    target: str
    only_from: list[str]
    line: int


@dataclass(frozen=True)
class EditContract:
    edit: str
    may_compile: list[str]
    may_link: list[str]
    max_compiles: int | None
    line: int


@dataclass(frozen=True)
class AuditSettings:
    generator: str | None = None
    preset: str | None = None
    defines: dict[str, str] = field(default_factory=dict)
    targets: list[str] = field(default_factory=list)
    configure: str | None = None
    build: str | None = None
    build_folder: str | None = None
    allow: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    folder: str  # its paths are relative to this
    exclude: list[str] = field(default_factory=list)
    rules: dict[str, str] = field(default_factory=dict)
    generators: list[Tool] = field(default_factory=list)
    audit: AuditSettings = field(default_factory=AuditSettings)
    contracts: list[FolderContract | EditContract] = field(default_factory=list)

    @property
    def path(self) -> str:
        return f"{self.folder}/{NAME}"

    def excludes(self, path: str) -> bool:
        return bool(self.patterns_for(path))

    def patterns_for(self, path: str) -> set[str]:
        """The patterns of `exclude` that cover a file or folder."""
        if not self.exclude or path == self.folder:
            return set()
        inside = paths.relative(path, self.folder)
        return {pattern for pattern in self.exclude if paths.matches(inside, _anchored(pattern))}


def _anchored(pattern: str) -> str:
    """As in .gitignore, a pattern without a slash matches at any depth."""
    if "/" in pattern.rstrip("/"):
        return pattern.removeprefix("./").lstrip("/")
    return f"**/{pattern}"


def _generator(node: Node) -> Tool:
    fields = node.fields(
        required=["name"],
        optional=["operands", "inputs", "outputs", "output_folders", "writes", "keeps_unchanged"],
    )
    return Tool(
        names=fields["name"].texts(),
        operands=fields["operands"].choice(OPERAND_ROLES) or "unknown",
        inputs=fields["inputs"].texts(),
        outputs=fields["outputs"].texts(),
        output_folders=fields["output_folders"].texts(),
        writes=fields["writes"].texts(),
        keeps_unchanged=fields["keeps_unchanged"].flag(),
    )


def _defines(node: Node) -> dict[str, str]:
    """`NAME: ""` sets an empty value. A bare `NAME:` must not, since that turns an option off."""
    values = {name: value.literal() for name, value in node.mapping().items()}
    return {name: value for name, value in values.items() if value is not None}


def _allowances(node: Node) -> dict[str, int]:
    """Even an allowance of 0 lets wasted links pass, so an empty one is none."""
    counts = {name: value.count() for name, value in node.mapping(SCENARIOS).items()}
    return {name: count for name, count in counts.items() if count is not None}


def _levels(node: Node) -> dict[str, str]:
    given = node.mapping(catalog.rule_ids())
    levels = {rule: value.choice((*SEVERITIES, OFF)) for rule, value in given.items()}
    return {rule: level for rule, level in levels.items() if level}


def _patterns(node: Node) -> list[str]:
    """A slash alone is an empty folder name, which would match every folder."""
    return [pattern for pattern in node.texts() if pattern.strip("/")]


def _audit(node: Node) -> AuditSettings:
    fields = node.fields(optional=_AUDIT_KEYS)
    has_own_command = fields["configure"].text() or fields["build"].text()
    if has_own_command and not fields["build_folder"]:
        problem = "`configure` and `build` need `build_folder`, the folder that they build in"
        raise node.error(problem)
    return AuditSettings(
        generator=fields["generator"].text(),
        preset=fields["preset"].text(),
        defines=_defines(fields["defines"]),
        targets=fields["targets"].texts(),
        configure=fields["configure"].text(),
        build=fields["build"].text(),
        build_folder=fields["build_folder"].text(),
        allow=_allowances(fields["allow"]),
    )


def _edit_contract(node: Node) -> EditContract:
    fields = node.fields(required=["edit"], optional=_EDIT_LIMITS)
    return EditContract(
        may_compile=fields["may_compile"].texts(),
        may_link=fields["may_link"].texts(),
        edit=fields["edit"].text() or "",
        max_compiles=fields["max_compiles"].count(),
        line=node.line,
    )


def _folder_contract(node: Node) -> FolderContract:
    fields = node.fields(required=_FOLDER_CONTRACT_KEYS)
    return FolderContract(
        target=fields["target"].text() or "",
        only_from=fields["only_from"].texts(),
        line=node.line,
    )


def _contract(node: Node) -> FolderContract | EditContract:
    given = node.mapping((*_FOLDER_CONTRACT_KEYS, "edit", *_EDIT_LIMITS))
    return _edit_contract(node) if "edit" in given else _folder_contract(node)


def _nearest_home(folder: str) -> str | None:
    top = top_of(folder) or folder
    for candidate in (folder, *paths.parents(folder)):
        if paths.is_within(candidate, top) and lookups.is_taken(f"{candidate}/{NAME}"):
            return candidate
    return None


def load(folder: str) -> Config:
    """From the folder, or the nearest one above it within the repository."""
    home = _nearest_home(folder)
    if home is None:
        return Config(folder)
    from buildguard.config.yaml_nodes import read  # late, since PyYAML is slow to import

    fields = read(f"{home}/{NAME}").fields(optional=_TOP_KEYS)
    version = fields["version"].count() or VERSION
    if version > VERSION:
        raise fields["version"].error(f"this buildguard reads version {VERSION}; upgrade it")
    return Config(
        folder=home,
        exclude=_patterns(fields["exclude"]),
        rules=_levels(fields["rules"]),
        generators=[_generator(node) for node in fields["generators"].items()],
        audit=_audit(fields["audit"]),
        contracts=[_contract(node) for node in fields["contracts"].items()],
    )
