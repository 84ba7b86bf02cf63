"""What the text of linker flags says about files."""

from __future__ import annotations

import re

_NAMES_FILE = (
    r"-version-script|-dynamic-list|-script|-retain-symbols-file|-just-symbols|-symbol-ordering-file"
    r"|_symbols_list|-order_file|/DEF:|(?<![\w-])-d?T|(?<![^\s;,])@"
)
# The option and its value may each be wrapped, as in `-Wl,-T -Wl,board.ld`.
_BEFORE_VALUE = r"[=,\s;]*(?:(?:-Wl,|LINKER:|-Xlinker[\s;])\s*)?"
_VALUE = r"""(?:"([^"]+)"|'([^']+)'|"?([^\s;,"]+))"""
_FILE = re.compile(rf"(?:{_NAMES_FILE}){_BEFORE_VALUE}{_VALUE}", re.ASCII)
_FOLDER = re.compile(rf"(?<![\w/.-])(?:-L|--library-path){_BEFORE_VALUE}{_VALUE}", re.ASCII)


def files_read(text: str) -> list[str]:
    """Linker scripts, lists of symbols and response files, as they are spelled."""
    return ["".join(quotings) for quotings in _FILE.findall(text)]


def searched_folders(text: str) -> list[str]:
    return ["".join(quotings) for quotings in _FOLDER.findall(text)]
