"""`buildguard watch`. It only ever reads the user's folders."""

from __future__ import annotations

from buildguard.commands.build_folders import lint_for, open_folder
from buildguard.common.progress import Progress
from buildguard.measure.audit.watcher import Watcher


def start_watch(path: str, progress: Progress) -> Watcher:
    return Watcher(open_folder(path), lint_for, progress)
