"""Typed access to a YAML file, with errors that give the line.

Scalars stay text, so `OFF` and `3.10` survive.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence

import yaml

from buildguard.common import limits, lookups
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import suggest
from buildguard.syntax.source import decode, encoding_problem

# Editors indent with tabs, and text from a web page has no-break spaces. YAML takes neither.
_LAYOUT = re.compile(r"^[ \t\xa0]+|(?<=[:-])[\t\xa0]+|(?<![\t\xa0])[\t\xa0]++(?=#|\r?$)", re.M)
_UNREADABLE = re.compile("[\udc80-\udcff\x80-\x9f]")
_DEEP_NESTING = re.compile(r"(?:[\[{]\s*){100}|(?:- +){100}")


class Node:
    def __init__(self, path: str, node: yaml.Node | None) -> None:
        self.path = path
        self.line = node.start_mark.line + 1 if node else 1
        self.node = None if not node or node.tag.endswith(":null") else node

    def __bool__(self) -> bool:
        return self.node is not None

    @property
    def is_empty(self) -> bool:
        """No value, or only white space in quotes. Either means the default."""
        is_blank = isinstance(self.node, yaml.ScalarNode) and not self.node.value.strip()
        return self.node is None or is_blank

    def error(self, message: str) -> BuildguardError:
        return BuildguardError(f"{self.path}:{self.line}: {message}")

    def text(self) -> str | None:
        return None if self.is_empty else self.literal()

    def literal(self) -> str | None:
        """The text as it was written, for where `""` is a value."""
        if self.node is None:
            return None
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected one value here, not a list or a mapping")
        if re.search("[\0\ufffd]", self.node.value):
            raise self.error("this value is not valid UTF-8 text")
        return str(self.node.value)

    def choice(self, choices: Sequence[str]) -> str | None:
        text = self.text()
        if text is None:
            return None
        if text.lower() not in choices:
            raise self.error(f"unknown value `{text}`; {suggest(text, choices)}")
        return text.lower()

    def flag(self) -> bool:
        return self.choice(("true", "false", "yes", "no")) in ("true", "yes")

    def count(self) -> int | None:
        text = self.text()
        if text is None:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", text):
            raise self.error(f"expected a whole number, found `{text}`")
        return int(text)

    def items(self) -> list[Node]:
        """A single value counts as a list of one."""
        if isinstance(self.node, yaml.SequenceNode):
            items = [Node(self.path, item) for item in self.node.value]
        else:
            items = [self]
        return [item for item in items if not item.is_empty]

    def texts(self) -> list[str]:
        return [text for item in self.items() if (text := item.text())]

    def mapping(self, keys: Sequence[str] | None = None) -> dict[str, Node]:
        if self.is_empty:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("expected `key: value` lines here")
        found: dict[str, Node] = {}
        for key_node, value in self.node.value:
            key = Node(self.path, key_node)
            name = key.text() or ""
            if keys is not None and name not in keys:
                raise key.error(f"unknown key `{name}`; {suggest(name, keys)}")
            if name in found:
                raise key.error(f"the key `{name}` appears twice")
            found[name] = Node(self.path, value)
        return found

    def fields(self, required: Sequence[str] = (), optional: Sequence[str] = ()) -> dict[str, Node]:
        """A node for every key, which is empty where an optional one is left out."""
        keys = (*required, *optional)
        found = self.mapping(keys)
        for key in required:
            if not found.get(key):
                raise self.error(f"`{key}` is missing")
        return {key: found.get(key, Node(self.path, None)) for key in keys}


def _check_size(root: Node) -> None:
    """Counts aliases each time they are used, as a reader would meet them."""
    pending = [root.node]
    count = 0
    while pending:
        node = pending.pop()
        count += 1
        if count + len(pending) > limits.CONFIG_NODES:
            raise root.error(f"the file expands to more than {limits.CONFIG_NODES:,} values")
        if isinstance(node, yaml.MappingNode):
            pending += [value for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            pending += node.value


def _as_spaces(layout: re.Match[str]) -> str:
    return layout[0].replace("\xa0", " ").expandtabs(2)


def _text_of(path: str) -> str:
    try:
        data = lookups.content(path)
    except OSError as error:
        raise BuildguardError(f"{path}: {error.strerror}") from None
    if len(data) > limits.CONFIG_BYTES:
        limit = f"{limits.CONFIG_BYTES >> 10} KiB"
        raise BuildguardError(f"{path}: the file is larger than the limit of {limit}")
    if problem := encoding_problem(data):
        raise BuildguardError(f"{path}: {problem}")
    text = decode(data.removeprefix(codecs.BOM_UTF8))
    text = _UNREADABLE.sub("\ufffd", text)  # comments may be in any encoding
    return _LAYOUT.sub(_as_spaces, text)


def read(path: str) -> Node:
    text = _text_of(path)
    if _DEEP_NESTING.search(text):
        raise BuildguardError(f"{path}: the file is nested too deeply")
    try:
        root = Node(path, yaml.compose(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BuildguardError(f"{path}:{line}: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        reason = " ".join(str(error).split())
        raise BuildguardError(f"{path}: not valid YAML: {reason}") from None
    _check_size(root)
    return root
