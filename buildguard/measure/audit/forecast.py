"""What lies ahead of an audit, as far as the text tells."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from buildguard.analysis.model.actions import WRITES
from buildguard.analysis.model.project_model import BUILD, Model
from buildguard.analysis.model.values import is_known
from buildguard.common import paths
from buildguard.common.phrases import counted, listed
from buildguard.measure.sandbox.scratch import Scratch


def _has_top(path: str) -> bool:
    """A path such as /hooks/x comes from a variable that the linter took to be empty."""
    return path.startswith("/") and os.path.exists("/".join(path.split("/")[:2]))


def forecast(model: Model | None, scratch: Scratch, defines: list[str]) -> Iterator[str]:
    yield f"Working in {scratch.folder}, with {shutil.disk_usage(scratch.folder).free / 1e9:,.1f} GB free"
    if scratch.left_linked:
        yield f"Too large to copy, so the build uses the originals: {listed(scratch.left_linked)}"
    if not model:
        return
    fetching = [job.site for job in model.jobs if job.kind in ("external", "fetch")]
    fetching += [event.site for event in model.events if "://" in event.content[:12]]
    remote = {
        site.command
        for site in fetching
        if any(word in site.command.text for word in ("URL", "REPO", "DOWNLOAD"))
    }
    if remote:
        yield f"The project may download: it has {counted(len(remote), 'command')} for that"
    written = {
        event.path for event in model.events if event.action in WRITES and is_known(event.path)
    }
    written |= {
        text.partition("=")[2]
        for text in defines
        if text.startswith(("FETCHCONTENT_BASE", "CPM_SOURCE_CACHE"))
    }
    inside = (BUILD, "/dev", *scratch.roots)
    if outside := sorted(
        p for p in written if _has_top(p) and not any(paths.is_within(p, f) for f in inside)
    ):
        yield f"The project may write outside the scratch copy: {listed(outside, 4)}"
