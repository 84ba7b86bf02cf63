"""What lies ahead of an audit, as far as the text tells."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from buildguard.analysis.model.actions import WRITES
from buildguard.analysis.model.project_model import BUILD, JobKind, Model
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.common.phrases import counted, listed
from buildguard.measure.sandbox.scratch import Scratch

_DOWNLOAD_WORDS = ("URL", "REPO", "DOWNLOAD")
_DOWNLOAD_FOLDER_SETTINGS = ("FETCHCONTENT_BASE", "CPM_SOURCE_CACHE")


def forecast(model: Model | None, scratch: Scratch, defines: list[str]) -> Iterator[str]:
    free_gigabytes = shutil.disk_usage(scratch.folder).free / 1e9
    yield f"Working in {scratch.folder}, with {free_gigabytes:,.1f} GB free"
    if scratch.left_linked:
        yield f"Too large to copy, so the build uses the originals: {listed(scratch.left_linked)}"
    if not model:
        return
    if downloads := _count_downloads(model):
        yield f"The project may download: it has {counted(downloads, 'command')} for that"
    outside = [path for path in _written_paths(model, defines) if _is_outside(path, scratch)]
    if outside:
        yield f"The project may write outside the scratch copy: {listed(sorted(outside), 4)}"


def _count_downloads(model: Model) -> int:
    commands = {
        job.site.command for job in model.jobs if job.kind in (JobKind.EXTERNAL, JobKind.FETCH)
    }
    commands |= {event.site.command for event in model.events if "://" in event.content[:12]}
    return sum(any(word in command.text for word in _DOWNLOAD_WORDS) for command in commands)


def _written_paths(model: Model, defines: list[str]) -> set[str]:
    written = {event.path for event in model.events if event.action in WRITES}
    settings = [text for text in defines if text.startswith(_DOWNLOAD_FOLDER_SETTINGS)]
    download_folders = {text.partition("=")[2] for text in settings}
    return set(filter(is_known, written)) | download_folders


def _is_outside(path: str, scratch: Scratch) -> bool:
    harmless = (BUILD, "/dev", *scratch.roots)
    return _has_top(path) and not any(paths.is_within(path, folder) for folder in harmless)


def _has_top(path: str) -> bool:
    """A path such as /hooks/x comes from a variable that the linter took to be empty."""
    top = "/".join(path.split("/")[:2])
    return path.startswith("/") and os.path.exists(top)
