"""`buildguard lint`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from buildguard.commands.baselines import read_baseline
from buildguard.commands.cache import NO_CACHE, Cache
from buildguard.commands.lint_request import Request
from buildguard.commands.rule_ids import chosen_rules
from buildguard.common.errors import BuildguardError
from buildguard.common.lookups import Log
from buildguard.results.reports import Report


def run_lint(
    given: Sequence[str],
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    base: str | None = None,
    baseline: str | None = None,
    *,
    shows_old: bool = True,
    cached: bool = False,
) -> Report:
    if base and baseline:
        raise BuildguardError("give either --base or --baseline")
    request = Request(
        given=list(given),
        working_folder=os.getcwd(),
        select=chosen_rules(select),
        ignore=chosen_rules(ignore),
        base=base,
        baseline=read_baseline(baseline, "lint") if baseline else None,
        shows_old=shows_old or not (base or baseline),
    )
    cache = Cache.for_projects(given) if cached else NO_CACHE

    def work(log: Log) -> Report:
        # Importing the analysis takes longer than most answers from the cache.
        from buildguard.commands.lint_report import analyse

        return analyse(request, cache)

    report = cache.result_of(work, Report, request)
    report.base = base or baseline
    return report
