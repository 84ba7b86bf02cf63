"""`buildguard fix`, from the text alone."""

from __future__ import annotations

import os
from collections.abc import Sequence

from buildguard.commands.cache import NO_CACHE, Cache
from buildguard.commands.fix_filter import Filter
from buildguard.common.lookups import Log
from buildguard.fixes.options import Options
from buildguard.results.findings import Severity, rank
from buildguard.results.fix_report import FixReport


def run_fix(
    given: Sequence[str], options: Options, asked: Filter, *, cached: bool = False
) -> FixReport:
    cache = Cache.for_projects(given) if cached else NO_CACHE

    def work(log: Log) -> FixReport:
        # Importing the analysis takes longer than most answers from the cache.
        from buildguard.commands.fix_run import make_fixes

        report = make_fixes(given, options, asked, cache=cache)
        if report.written and report.files:
            log.is_whole = False  # a cached report would claim the changes, and not make them
        return report

    return cache.result_of(work, FixReport, request=(list(given), os.getcwd(), options, asked))


def fails_at(threshold: Severity, report: FixReport) -> bool:
    remaining = [finding for finding, _ in report.left]
    if not report.written:
        remaining += (made.finding for made in report.made)
    return report.fails and any(rank(each.severity) >= rank(threshold) for each in remaining)
