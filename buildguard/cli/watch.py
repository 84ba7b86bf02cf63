from __future__ import annotations

import json
import time
from itertools import chain

from buildguard.cli import output as out
from buildguard.cli.output import BuildFolderArgument, PlainFormat, PlainFormatOption
from buildguard.cli.progress import Printed
from buildguard.results.causes import Cause


def watch(
    build_dir: BuildFolderArgument, report_format: PlainFormatOption = PlainFormat.text
) -> None:
    """Report build inputs that get a new timestamp with the same bytes, as it happens.

    Runs beside your normal work until Ctrl-C. With --format json, prints one object a line.

    \b
    Example:
      buildguard watch build
    """
    from buildguard.commands.watch import start_watch
    from buildguard.report.why_format import cause_data, cause_line, watch_summary

    watcher = start_watch(build_dir, Printed())
    view = out.terminal_view()

    def line_for(cause: Cause) -> str:
        if report_format == PlainFormat.json:
            data = cause_data(cause, watcher.linted.layout.root)
            return json.dumps({"time": round(time.time(), 3), **data})
        return f"{time.strftime('%H:%M:%S')} {cause_line(cause, view)}"

    reports = files = compiles = 0
    try:
        for cause in chain.from_iterable(watcher.run()):
            reports += 1
            files += len(cause.files)
            compiles += cause.compiles
            if not out.emit(line_for(cause) + "\n"):
                return
    except SystemExit:  # Ctrl-C is how a watch ends
        out.say(watch_summary(reports, files, compiles))
