"""Evidence for the CMake line that declares a build step."""

from __future__ import annotations

from buildguard.measure.blame.inquiry import Blamed, Inquiry, heads
from buildguard.measure.buildsystem.build_folder import CMAKES_OWN_FILES
from buildguard.measure.evidence.trace_file import Call
from buildguard.results.causes import StepKind
from buildguard.results.findings import Place, Role


def declared_step(inquiry: Inquiry) -> Blamed | None:
    return _blame_step(inquiry, inquiry.root.step)


def command_that_needs_file(inquiry: Inquiry) -> Blamed | None:
    """Nobody else can be blamed for a file of CMake's, or for one that never exists."""
    root = inquiry.root
    if root.change and not CMAKES_OWN_FILES.search(root.path):
        return None
    for edge in inquiry.graph.needed:
        if edge.kind == StepKind.CUSTOM and root.path in edge.reads:
            return _blame_step(inquiry, edge.output)
    return None


def _blame_step(inquiry: Inquiry, output: str) -> Blamed | None:
    places = _step_places(inquiry, output)
    return Blamed(places) if places else None


def _step_places(inquiry: Inquiry, output: str) -> list[Place]:
    edge = inquiry.graph.producer.get(output)
    if not edge:
        return []
    if not inquiry.traces or inquiry.linted.is_inner(output):
        return [] if edge.kind == StepKind.LINK else inquiry.linted.step(edge)
    traced = inquiry.last_configure
    attached = traced.attached_commands.get(edge.target, [])
    if edge.kind == StepKind.LINK:
        return inquiry.writer_places(attached)
    call = traced.declaration_of(edge)
    if not call:
        return inquiry.linted.step(edge)
    if call.name == "add_custom_target":
        return _custom_target_places(inquiry, call, attached)
    return inquiry.stack(call)


def _custom_target_places(inquiry: Inquiry, target: Call, attached: list[Call]) -> list[Place]:
    """A target with no command of its own leaves the blame to the first that is attached to it."""
    stack = inquiry.stack(target)
    commands = heads(inquiry.stacks(attached, most=None), Role.COMMAND)
    if commands and "COMMAND" not in target.words:
        declaration = [place.labelled(Role.TARGET) for place in stack[:1]]
        return [*inquiry.stack(attached[0]), *commands[1:], *declaration]
    return [*stack[:1], *commands, *stack[1:]]
