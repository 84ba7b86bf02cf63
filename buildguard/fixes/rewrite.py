"""What a repair comes to: edits, and what has to be known to trust them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from buildguard.common import paths
from buildguard.fixes.text.edits import Edit
from buildguard.syntax.reader import Command


class Refusal(Exception):
    """No rewrite of this kind is known to be right. The message says why."""


class Confinement(NamedTuple):
    """What is meant to differ once a value reaches only the sources that use it."""

    shared: list[str]  # the header that held it; none if flags did
    own_header: str  # empty if no source uses it
    users: list[str]  # the sources that still get it


@dataclass
class Rewrite:
    title: str
    edits: list[Edit] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # each makes it unsafe
    # The generated files concerned, as the analysis names them.
    outputs: list[str] = field(default_factory=list)
    # After a change to one of these, a plain build must renew the outputs.
    inputs: list[str] = field(default_factory=list)
    # The outputs that a new analysis must still see written.
    published: list[str] = field(default_factory=list)
    new_files: dict[str, str] = field(default_factory=dict)  # the text, by path
    texts: dict[str, str] = field(default_factory=dict)  # of templates and sources, by path
    confinements: list[Confinement] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    remark: str = ""

    def absorb(self, other: Rewrite) -> None:
        self.title = self.title or other.title
        self.remark = self.remark or other.remark
        self.edits += other.edits
        self.doubts += other.doubts
        self.outputs += other.outputs
        self.inputs += other.inputs
        self.published += other.published
        self.new_files |= other.new_files
        if not self.texts.keys().isdisjoint(other.texts):
            raise Refusal("two parts of the rewrite would edit the same source")
        self.texts |= other.texts
        self.confinements += other.confinements
        self.methods += other.methods

    @property
    def files(self) -> list[str]:
        """All that it changes or adds."""
        edited = [edit.source.path for edit in self.edits]
        return list(dict.fromkeys([*edited, *self.texts, *self.new_files]))

    @property
    def reason(self) -> str:
        """Why it is unsafe."""
        return "; ".join(dict.fromkeys(self.doubts))


def where(command: Command) -> str:
    return f"{paths.name(command.source.path)}:{command.line}"
