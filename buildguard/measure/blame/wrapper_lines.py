"""The line of a project's own build script that renews a file or sets a flag. No trace covers it; its text must do."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from buildguard.common import paths
from buildguard.common.files import read_text
from buildguard.measure.blame.roots import Root
from buildguard.measure.evidence.wrapper import Wrapper
from buildguard.results.causes import CauseKind
from buildguard.results.findings import Place

_REMOVES = r"\b(?:rm|rmtree|remove_directory|clean)\b|--fresh"


def first_line(files: Sequence[str], patterns: Sequence[str]) -> Place | None:
    for pattern in patterns:
        for file in files:
            for number, text in enumerate(read_text(file).split("\n"), 1):
                if re.search(pattern, text) and not text.lstrip().startswith("#"):
                    return Place(file, number, 1, "", text.rstrip("\r"))
    return None


def wrapper_line(wrapper: Wrapper, root: Root) -> Place | None:
    if root.kind in (CauseKind.MISSING_OUTPUT, CauseKind.ALWAYS_RUNS):
        patterns = [_REMOVES]
    elif root.path:
        patterns = [rf"(?<![\w.-]){re.escape(paths.name(root.path))}\b"]
    else:
        patterns = [
            re.escape(word.removeprefix("-D").partition("=")[0]) + "="
            for word in root.added
            if "=" in word
        ]
    return first_line(list(filter(os.path.isfile, wrapper.named_files)), patterns)
