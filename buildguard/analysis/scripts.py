"""What the text of a generator script suggests. These are hints: they lower or support a finding, never prove one."""

from __future__ import annotations

import re

from buildguard import paths
from buildguard.analysis.effect import Action
from buildguard.analysis.model import Event, Model

_CAREFUL = re.compile(
    r"filecmp|File::Compare|getmtime|st_mtime|\bcmp\b[ \t]+[-\"$]|\bdiff[ \t]+-q| -[no]t |compare_files"
    r"|(?:if|when)[-_ ]?(?:chang|differ|modif|need|newer)|unchanged|up[-_ ]to[-_ ]date"
    r"|read(?:_text|_bytes)?\([^()\n]*\)\)?\s*[!=]=|[!=]=\s*[^\n]{0,60}\.read(?:_text|_bytes)?\("
    r"|\b(?:old|existing|current|previous)\w*\s*(?:[!=]=|\bne\b|\beq\b)|[!=]=\s*(?:old|existing|current|previous)",
    re.I,
)
_WRITES = re.compile(
    r"""open\s*\([^\n]*["'][wa][bt+]*["']|write_text|write_bytes|writeFile|shutil\.copy|open\b[^\n]*["']>"""
    r"""|[^-=>&\d]>>?[ \t]*["'$\w./]+[ \t]*(?:$|<<)|^\s*(?:cp|mv|tee|touch)\s""",
    re.M,
)
_NAMES = re.compile(r"[\w./-]*\w\.(?:[chS]|cc|cpp|cxx|cu|cuh|hh|hpp|hxx|inc|inl|def)\b")
_LOCAL_IMPORT = re.compile(r"^(?:from|import)[ \t]+(\w+)", re.M)


def script_text(model: Model, events: list[Event]) -> str:
    """The scripts that these events run, with inline code and the Python modules beside them."""
    texts = []
    for event in events:
        if event.action is Action.RUN:
            text = model.tree.text(event.path) if event.path else " ".join(event.effect.argv)
            modules = (f"{paths.parent(event.path)}/{name}.py" for name in _LOCAL_IMPORT.findall(text))
            texts += [text, *map(model.tree.text, modules)] if "\0" not in text else []
    return "\n".join(texts)


def looks_careful(text: str) -> bool:
    """Whether the script seems to leave an unchanged file alone."""
    return bool(_CAREFUL.search(text))


def writes_files(text: str) -> bool:
    return bool(_WRITES.search(text))


def code_file_names(text: str) -> list[str]:
    return list(dict.fromkeys(_NAMES.findall(text))) if len(text) < 300_000 else []


def has_word(text: str, word: str) -> bool:
    return bool(word) and word in text and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
