"""`buildguard fix`, from the text alone."""

from __future__ import annotations

import os
from collections.abc import Sequence

from buildguard.commands.cache import NO_CACHE, Cache
from buildguard.common.lookups import Log
from buildguard.fixes.options import Options
from buildguard.results.fix_report import FixReport


def run_fix(given: Sequence[str], options: Options, *, cached: bool = False) -> FixReport:
    def work(log: Log) -> FixReport:
        # Importing the analysis takes longer than most answers from the cache.
        from buildguard.commands.fix_run import make_fixes

        report = make_fixes(given, options)
        if report.written and report.files:
            log.is_whole = False  # a cached report would claim the changes, and not make them
        return report

    cache = Cache.for_projects(given) if cached else NO_CACHE
    return cache.result_of(work, FixReport, request=(list(given), os.getcwd(), options))
