"""An audit's request, as the arguments of the `fix` that follows it up."""

from __future__ import annotations

from buildguard.commands.audit.request import Request, files_edited_in
from buildguard.common import paths
from buildguard.report.invocation import Invocation, Words, operands, repeated
from buildguard.results.reports import Basis, Report


def invocation_of(request: Request, report: Report) -> Invocation:
    return Invocation(scope=_scope(request, report), build=_build_options(request, report))


def _scope(request: Request, report: Report) -> Words:
    folder = paths.relative(report.root, paths.real("."))
    named = [] if folder == "." else [folder]
    return (
        *repeated("--base", [request.base]),
        *repeated("--baseline", [request.baseline]),
        *operands(named),
    )


def _build_options(request: Request, report: Report) -> Words | None:
    """None where there was no overlay, which `--verify` would need for this build folder."""
    if any(scenario.basis != Basis.MEASURED for scenario in report.scenarios):
        return None
    options = request.options
    return (
        *repeated("--build-dir", [request.build_dir]),
        *repeated("-G", [options.generator]),
        *repeated("--preset", [options.preset]),
        *repeated("--like", [options.like]),
        *repeated("-D", options.defines),
        *repeated("--target", options.targets),
        *repeated("-j", [options.jobs]),
        *repeated("--timeout", [options.timeout]),
        *repeated("--edit", [*request.edits, *files_edited_in(request.scenarios)]),
    )
