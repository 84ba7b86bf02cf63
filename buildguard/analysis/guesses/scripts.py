"""What the text of a generator script suggests. These are hints: they lower or support a finding, never prove one."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Event, Model
from buildguard.common import paths

_CAREFUL = re.compile(
    r"filecmp|file::compare|getmtime|st_mtime|\bcmp\b[ \t]+[-\"$\w]|\bdiff[ \t]+-q| -[no]t |compare_files|memcmp"
    r"|(?:if|when)[-_ ]?(?:chang|differ|modif|need|newer)|unchanged|up[-_ ]to[-_ ]date"
)
_COMPARES_OLD = re.compile(
    r"read(?:_text|_bytes|filesync)?\([^()\n]*\)\)?\s*[!=]=|[!=]=\s*[^\n]{0,60}\.read(?:_text|_bytes)?\("
    r"|\b(?:old|existing|current|previous)\w*\s*(?:[!=]=|\bne\b|\beq\b)|[!=]=\s*(?:old|existing|current|previous)"
)
_WRITES = re.compile(
    r"""open\s*\([^\n]{0,200}["'][wa][bt+]*["']|write_text|write_bytes|writeFile|shutil\.copy|ofstream"""
    r"""|open\b[^\n]{0,200}["']>|[^-=>&\d]>>?[ \t]*["'$\w./{}]+[ \t]*(?:$|<<)|^[ \t]*(?:cp|mv|tee|touch)\s""",
    re.M,
)
_WRITES_ARGUMENT = re.compile(
    r"""argv\[(\d)\]\s*(?:,\s*(?:mode\s*=\s*)?["']w|\)\.write_(?:text|bytes))"""
    r"""|[^-=>&\d]>[ \t]*"?\$\{?(\d)\}?(?![\w/.])"""
)
_ASKS_FOR_COMMIT = re.compile(
    r"git\W{1,4}(?:log\W+(?:n ?)?1|rev-parse\W+(?:short\S*\W+)?HEAD|describe(?!.*=0))"
)
_INCLUDE = re.compile(r"""#[ \t]*include[ \t]*\\?["<]([\w./-]+)""")
_COMMENT = re.compile(r"^[ \t]*#(?!include).*", re.M)
_LOCAL_IMPORT = re.compile(r"^(?:from|import)[ \t]+(\w+)", re.M)
_LONGEST = 300_000


class Hints:
    def __init__(self, text: str) -> None:
        self.text = _COMMENT.sub("", text[:_LONGEST])

    @cached_property
    def careful(self) -> bool:
        """Whether the script seems to leave an unchanged file alone."""
        text = self.text.lower()
        comparing = (
            line for line in text.splitlines() if "==" in line or "!=" in line or " ne " in line
        )
        return bool(_CAREFUL.search(text)) or any(
            _COMPARES_OLD.search(line[:300]) for line in comparing
        )

    @cached_property
    def writes_files(self) -> int:
        """In how many places."""
        return len(_WRITES.findall(self.text))

    @cached_property
    def written_arguments(self) -> list[int]:
        """The positions of the arguments that it opens for writing."""
        return [int(python or shell) for python, shell in _WRITES_ARGUMENT.findall(self.text)]

    @cached_property
    def prints_commit(self) -> bool:
        """A short script that asks git for the commit is there to pass it on."""
        return len(self.text) < 2000 and bool(_ASKS_FOR_COMMIT.search(self.text))

    @cached_property
    def includes(self) -> list[str]:
        """The headers that the code which it prints may include."""
        return _INCLUDE.findall(self.text)

    @cached_property
    def file_names(self) -> list[str]:
        """The code files that it names, other than in an #include."""
        names = dict.fromkeys(re.findall(r"[\w./-]+", _INCLUDE.sub("", self.text)))
        return [
            name
            for name in names
            if paths.suffix(name) in paths.CODE_SUFFIXES and paths.name(name)[0] != "."
        ]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w-]+", _INCLUDE.sub("", self.text)))


_hints = lru_cache(maxsize=256)(Hints)


def hints_of(model: Model, events: list[Event]) -> Hints:
    return _hints(script_text(model, events))


def writes_files(text: str) -> bool:
    return bool(_hints(text).writes_files)


def has_word(text: str, word: str) -> bool:
    return (
        bool(word)
        and word in text
        and bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))
    )


def script_text(model: Model, events: list[Event]) -> str:
    """The scripts that these events run, with inline code and the Python modules beside them."""
    texts = []
    for event in events:
        if event.action is Action.RUN:
            argv = event.effect.argv
            if event.job and argv and (tool := model.target(argv[0].removeprefix(TARGET_FILE))):
                texts += [_with_modules(model, path) for path in tool.properties["SOURCES"][:5]]
            else:
                texts.append(_with_modules(model, event.path) if event.path else " ".join(argv))
    return "\n".join(dict.fromkeys(texts))


def _with_modules(model: Model, path: str) -> str:
    if path not in model.script_texts:
        text = model.tree.text(path)
        modules = (f"{paths.parent(path)}/{name}.py" for name in _LOCAL_IMPORT.findall(text))
        model.script_texts[path] = (
            "" if "\0" in text else "\n".join([text, *map(model.tree.text, modules)]).strip()
        )
    return model.script_texts[path]
