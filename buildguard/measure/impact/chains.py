"""The files by which a change reaches a step."""

from __future__ import annotations

from collections.abc import Iterator

from buildguard.common import paths
from buildguard.measure.buildsystem.consequences import Trigger
from buildguard.measure.buildsystem.graph import Edge
from buildguard.measure.impact.includes import Includes
from buildguard.measure.impact.reach import Rebuild
from buildguard.results.causes import StepKind

# Their outputs, such as objects, would tell a reader nothing.
_INNER_KINDS = (StepKind.COMPILE, StepKind.HELPER, StepKind.GROUP)


def is_precompile_wrapper(path: str) -> bool:
    """CMake writes these, and they only include the user's precompiled headers."""
    return paths.name(path).startswith("cmake_pch.")


def files_towards(step: Edge, rebuild: Rebuild, includes: Includes) -> Iterator[str]:
    """From the step back to the change. A file may come twice in a row."""
    current: Edge | None = step
    while current:
        trigger = rebuild.triggers[current]
        yield from _files_between(current, trigger, includes)
        current = trigger.writer


def _files_between(step: Edge, trigger: Trigger, includes: Includes) -> Iterator[str]:
    has_source = step.kind in (StepKind.COMPILE, StepKind.HELPER) and bool(step.inputs)
    if has_source and trigger.path in step.headers:
        yield from includes.chain(step, trigger.path)
        return
    if step.kind == StepKind.COMPILE and trigger.path not in step.inputs[:1]:
        yield from step.inputs[:1]
    if not trigger.writer or trigger.writer.kind not in _INNER_KINDS:
        yield trigger.path
