"""What the text of a generator script suggests about the files that it writes.

These are hints: they lower or support a finding, never prove one.
"""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from buildguard.analysis.guesses.script_inputs import modules_beside
from buildguard.analysis.guesses.script_outputs import written_arguments
from buildguard.analysis.model.actions import Action
from buildguard.analysis.model.expansion import TARGET_FILE
from buildguard.analysis.model.project_model import Event, Model
from buildguard.common import paths

_CAREFUL = re.compile(
    r"filecmp|file::compare|getmtime|st_mtime"
    r"|\bcmp\b[ \t]+[-\"$\w]|\bdiff[ \t]+-q| -[no]t |compare_files|memcmp"
    r"|(?:if|when)[-_ ]?(?:chang|differ|modif|need|newer)|unchanged|up[-_ ]to[-_ ]date"
)
_COMPARES_OLD = re.compile(
    r"read(?:_text|_bytes|filesync)?\([^()\n]*\)\)?\s*[!=]="  # f.read() == new
    r"|[!=]=\s*[^\n]{0,60}\.read(?:_text|_bytes)?\("  # new == f.read()
    r"|\b(?:old|existing|current|previous)\w*\s*(?:[!=]=|\bne\b|\beq\b)"  # old == new
    r"|[!=]=\s*(?:old|existing|current|previous)"  # new == old
)
# Reads a file into a variable, as `with open(path) as f: old = f.read()` or `path.read_text()`.
_READS_OLD = re.compile(
    r"open\((?P<opened>[\w.]+)[^\n]{0,80}\n?[^\n]{0,80}?\b(?P<old>\w+) = \w+\.read\("
    r"|\b(?P<text>\w+) = (?P<path>[\w.]+)\.read_(?:text|bytes)\("
)
_WRITES = re.compile(
    r"""open\s*\([^\n]{0,200}["'][wa][bt+]*["']"""  # open(name, "w")
    r"|write_text|write_bytes|writeFile|shutil\.copy|ofstream"
    r"""|open\b[^\n]{0,200}["']>"""  # Perl's open
    r"""|[^-=>&\d]>>?[ \t]*["'$\w./{}]+[ \t]*(?:$|<<)"""  # a shell's redirection
    r"|^[ \t]*(?:cp|mv|tee|touch)\s",
    re.M,
)
_ASKS_FOR_COMMIT = re.compile(
    r"git\W{1,4}(?:log\W+(?:n ?)?1|rev-parse\W+(?:short\S*\W+)?HEAD|describe(?!.*=0))"
)
# Not a directive, but text in one of the script's strings: mid-line, perhaps with escaped quotes.
_PRINTED_INCLUDE = re.compile(r"""#[ \t]*include[ \t]*\\?["<]([\w./-]+)""")
_COMMENT = re.compile(r"^[ \t]*#(?!include).*", re.M)

_LONGEST_SCRIPT = 300_000
_LONGEST_COMPARISON = 300
_READ_TO_WRITE = 500
_SHORT_SCRIPT = 2000
_MOST_TOOL_SOURCES = 5


class Hints:
    def __init__(self, text: str) -> None:
        self.text = _COMMENT.sub("", text[:_LONGEST_SCRIPT])

    @cached_property
    def careful(self) -> bool:
        """Whether the script seems to leave an unchanged file alone."""
        text = self.text.lower()
        return (
            bool(_CAREFUL.search(text))
            or any(map(_compares_old_content, text.splitlines()))
            or _compares_between_read_and_write(text)
        )

    @cached_property
    def writes_files(self) -> int:
        """In how many places."""
        return len(_WRITES.findall(self.text))

    @cached_property
    def written_arguments(self) -> list[int]:
        """The positions of the arguments that it opens for writing."""
        return written_arguments(self.text)

    @cached_property
    def prints_commit(self) -> bool:
        """A short script that asks git for the commit is there to pass it on."""
        return len(self.text) < _SHORT_SCRIPT and bool(_ASKS_FOR_COMMIT.search(self.text))

    @cached_property
    def includes(self) -> list[str]:
        """The headers that the code which it prints may include."""
        return _PRINTED_INCLUDE.findall(self.text)

    @cached_property
    def file_names(self) -> list[str]:
        """The code files that it names, other than in an #include."""
        names = dict.fromkeys(re.findall(r"[\w./-]+", self._without_includes()))
        return [name for name in names if _is_code_file(name)]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"[\w-]+", self._without_includes()))

    def _without_includes(self) -> str:
        return _PRINTED_INCLUDE.sub("", self.text)


def _compares_old_content(line: str) -> bool:
    compares = "==" in line or "!=" in line or " ne " in line
    return compares and bool(_COMPARES_OLD.search(line[:_LONGEST_COMPARISON]))


def _compares_between_read_and_write(text: str) -> bool:
    """Whatever the variable is called, and also by way of a hash."""
    if ".read" not in text:
        return False
    for read in _READS_OLD.finditer(text):
        path = re.escape(read["opened"] or read["path"])
        old = re.escape(read["old"] or read["text"])
        following = text[read.end() : read.end() + _READ_TO_WRITE]
        write = re.search(rf"""open\({path}, *["']w|\b{path}\.write_""", following)
        between = following[: write.start()] if write else ""
        if re.search(rf"\b{old}\b[^:]*[!=]= *[a-z_]|[!=]=[^:]*\b{old}\b", between):
            return True
    return False


def _is_code_file(name: str) -> bool:
    return paths.suffix(name) in paths.CODE_SUFFIXES and not paths.name(name).startswith(".")


_cached_hints = lru_cache(maxsize=256)(Hints)


def hints_of(model: Model, events: list[Event]) -> Hints:
    return _cached_hints(script_text(model, events))


def outputs_among_arguments(model: Model, run: Event) -> list[str]:
    """The arguments that the script of this run opens for writing, as they are spelled."""
    argv = run.effect.argv
    if run.effect.written not in argv:
        return []
    own_argv = argv[argv.index(run.effect.written) :]
    positions = hints_of(model, [run]).written_arguments
    return [own_argv[position] for position in positions if position < len(own_argv)]


def script_text(model: Model, events: list[Event]) -> str:
    """The scripts that these events run, with inline code and the Python modules beside them."""
    texts = []
    for event in events:
        if event.action is Action.RUN:
            texts += _code_of(model, event)
    return "\n".join(dict.fromkeys(texts))


def _code_of(model: Model, run: Event) -> list[str]:
    argv = run.effect.argv
    if run.job and argv:
        own_tool = model.target(argv[0].removeprefix(TARGET_FILE))
        if own_tool:
            sources = own_tool.properties["SOURCES"][:_MOST_TOOL_SOURCES]
            return [_with_modules(model, source) for source in sources]
    if run.path:
        return [_with_modules(model, run.path)]
    return [" ".join(argv)]


def _with_modules(model: Model, script: str) -> str:
    if script not in model.script_texts:
        text = model.tree.text(script)
        is_binary = "\0" in text
        texts = [] if is_binary else [text, *map(model.tree.text, modules_beside(script, text))]
        model.script_texts[script] = "\n".join(texts).strip()
    return model.script_texts[script]
