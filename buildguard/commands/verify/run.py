"""Checks what the user asked of `--verify`, and chooses the bench."""

from __future__ import annotations

from dataclasses import replace

from buildguard.commands.audit.existing_build import check_options
from buildguard.commands.audit.request import Request, project_folder
from buildguard.commands.audit.scratch_copy import scripts_of
from buildguard.commands.build_folders import layout_of, open_folder
from buildguard.commands.fix_choice import Choice
from buildguard.commands.verify.benches import OverlayBench, ScratchBench
from buildguard.commands.verify.verifier import Verifier
from buildguard.common.errors import BuildguardError
from buildguard.common.progress import Progress
from buildguard.fixes.planner import Plan
from buildguard.measure.sandbox.scratch import scratch_folder


def project_of(build_dir: str) -> str:
    return layout_of(open_folder(build_dir)).root


def verify(choice: Choice, request: Request, progress: Progress) -> Plan:
    root = project_folder(choice.planner.scope)
    found = choice.planner.start.found
    edits = request.edited_files(root, found.config)
    if request.build_dir:
        bench = _overlay_bench(request, request.build_dir, root)
        return Verifier(choice, bench, request, edits, progress).plan()
    options = request.options.completed(found.config)
    with scratch_folder() as scratch:
        in_copy = ScratchBench(scratch.folder, root, scripts_of(found, options), options)
        return Verifier(choice, in_copy, replace(request, options=options), edits, progress).plan()


def _overlay_bench(request: Request, build_dir: str, root: str) -> OverlayBench:
    check_options(request)
    layout = layout_of(open_folder(build_dir))
    if layout.root != root:
        raise BuildguardError(f"{build_dir} builds {layout.root}, not {root}")
    return OverlayBench(layout, request.options)
