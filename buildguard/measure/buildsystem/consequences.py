"""Which steps follow when files are renewed or steps run."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from buildguard.measure.buildsystem.graph import Edge, Graph

# Whatever a caller wants to know of a step's origin, such as the file that started it.
Label = TypeVar("Label", bound=Hashable)


class Trigger(NamedTuple):
    """A file that makes a step run."""

    path: str
    writer: Edge | None  # None for one of the files that were given


@dataclass
class Consequences(Generic[Label]):
    possible: dict[Edge, set[Label]] = field(default_factory=dict)
    # The labels that reach a step without passing one that may leave its output alone.
    certain: dict[Edge, set[Label]] = field(default_factory=dict)
    # The last file on a shortest way to each step.
    triggers: dict[Edge, Trigger] = field(default_factory=dict)

    def __contains__(self, edge: Edge) -> bool:
        return edge in self.possible

    def update(self, other: Consequences[Label]) -> None:
        self.possible |= other.possible
        self.certain |= other.certain
        self.triggers |= other.triggers


def passes_on(edge: Edge, label: Hashable) -> bool:
    """A collation changes only what concerns a source that is compiled anyway."""
    return not edge.is_collation and not edge.always


def consequences(
    graph: Graph,
    files: Mapping[str, Label] | None = None,
    steps: Mapping[Edge, Collection[Label]] | None = None,
    *,
    doubtful: Mapping[str, Label] | None = None,
    passes: Callable[[Edge, Label], bool] = passes_on,
    readers: Mapping[str, Sequence[Edge]] | None = None,
) -> Consequences[Label]:
    """`files` are renewed, `steps` run, and `doubtful` files may be renewed.

    A caller with many questions can pass `readers`, from `Graph.readers`, to build it only once."""
    files = files or {}
    steps = steps or {}
    doubtful = doubtful or {}
    readers_of = graph.readers([*files, *doubtful]) if readers is None else readers
    found = Consequences[Label]()
    pending: deque[tuple[Edge, Label, bool]] = deque()

    def renew(path: str, label: Label, is_certain: bool, writer: Edge | None = None) -> None:
        for reader in readers_of.get(path, ()):
            if reader not in found.triggers:
                found.triggers[reader] = Trigger(path, writer)
            pending.append((reader, label, is_certain))

    for path, label in files.items():
        renew(path, label, is_certain=True)
    for path, label in doubtful.items():
        renew(path, label, is_certain=False)
    pending.extend((edge, label, True) for edge, labels in steps.items() for label in labels)

    while pending:
        edge, label, is_certain = pending.popleft()
        known = found.certain if is_certain else found.possible
        if label in known.get(edge, ()):
            continue
        known.setdefault(edge, set()).add(label)
        found.possible.setdefault(edge, set()).add(label)
        if passes(edge, label):
            for path in (*edge.outputs, *edge.byproducts):
                renew(path, label, is_certain and edge.surely_renews(path), edge)
    return found
