from __future__ import annotations

import json
import time

from buildguard.cli import output as out
from buildguard.cli.output import BuildFolderArgument, PlainFormat, PlainFormatOption
from buildguard.cli.progress import Printed
from buildguard.common.phrases import counted


def watch(
    build_dir: BuildFolderArgument, report_format: PlainFormatOption = PlainFormat.text
) -> None:
    """Report build inputs that get a new timestamp with the same bytes, as it happens.

    Runs beside your normal work until Ctrl-C. With --format json, prints one object a line.

    \b
    Example:
      buildguard watch build
    """
    from buildguard.commands.why import lint_for, open_folder
    from buildguard.measure.audit.watcher import Watcher
    from buildguard.report.why_format import group_data, group_line

    watcher, view = Watcher(open_folder(build_dir), lint_for, Printed()), out.terminal_view()
    reports = files = compiles = 0
    try:
        for groups in watcher.run():
            for group in groups:
                reports, files, compiles = (
                    reports + 1,
                    files + len(group.files),
                    compiles + group.compiles,
                )
                if report_format == PlainFormat.json:
                    line = json.dumps(
                        {
                            "time": round(time.time(), 3),
                            **group_data(group, watcher.linted.layout.root),
                        }
                    )
                else:
                    line = f"{time.strftime('%H:%M:%S')} {group_line(group, view)}"
                if not out.emit(line + "\n"):
                    return
    except SystemExit:  # Ctrl-C is how a watch ends
        totals = f"{counted(files, 'file')} renewed, {counted(compiles, 'needless compile')} (worked out)"
        out.say(
            f"In all: {counted(reports, 'report')}, {totals}"
            if reports
            else "In all: no file was needlessly renewed"
        )
