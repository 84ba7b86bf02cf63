"""Typed access to a YAML file, with errors that give the line. Scalars stay text, so `OFF` and `3.10` survive."""

from __future__ import annotations

import codecs
import re
from collections.abc import Sequence

import yaml

from buildguard.common import limits
from buildguard.common.errors import BuildguardError
from buildguard.common.phrases import suggest
from buildguard.syntax.source import decode, encoding_problem

# Editors indent with tabs, and text from a web page has no-break spaces. YAML takes neither.
_LAYOUT = re.compile(r"^[ \t\xa0]+|(?<=[:-])[\t\xa0]+|(?<![\t\xa0])[\t\xa0]++(?=#|\r?$)", re.M)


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
        if self.node and not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected one value here, not a list or a mapping")
        if self.node and re.search("[\0\ufffd]", self.node.value):
            raise self.error("this value is not valid UTF-8 text")
        return str(self.node.value) if self.node else None

    def choice(self, choices: Sequence[str]) -> str | None:
        text = self.text()
        if text is not None and text.lower() not in choices:
            raise self.error(f"unknown value `{text}`; {suggest(text, choices)}")
        return text and text.lower()

    def flag(self) -> bool:
        return self.choice(("true", "false", "yes", "no")) in ("true", "yes")

    def count(self) -> int | None:
        text = self.text()
        if text is not None and not re.fullmatch(r"[0-9]{1,9}", text):
            raise self.error(f"expected a whole number, found `{text}`")
        return None if text is None else int(text)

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

    def fields(self, *keys: str, required: int = 0) -> dict[str, Node]:
        """The first `required` keys must be there."""
        found = self.mapping(keys)
        for key in keys[:required]:
            if not found.get(key):
                raise self.error(f"`{key}` is missing")
        return {key: found.get(key, Node(self.path, None)) for key in keys}


def _check_size(root: Node) -> None:
    """Counts aliases each time they are used, as a reader would meet them."""
    pending, count = [root.node], 0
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


def read(path: str) -> Node:
    try:
        with open(path, "rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise BuildguardError(f"{path}: {error.strerror}") from None
    if len(data) > limits.CONFIG_BYTES:
        raise BuildguardError(
            f"{path}: the file is larger than the limit of {limits.CONFIG_BYTES >> 10} KiB"
        )
    if problem := encoding_problem(data):
        raise BuildguardError(f"{path}: {problem}")
    # Comments may be in any encoding.
    text = re.sub("[\udc80-\udcff\x80-\x9f]", "\ufffd", decode(data.removeprefix(codecs.BOM_UTF8)))
    text = _LAYOUT.sub(_as_spaces, text)
    if re.search(r"(?:[\[{]\s*){100}|(?:- +){100}", text):
        raise BuildguardError(f"{path}: the file is nested too deeply")
    try:
        root = Node(path, yaml.compose(text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        raise BuildguardError(
            f"{path}:{error.problem_mark.line + 1 if error.problem_mark else 1}: {error.problem}"
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BuildguardError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    _check_size(root)
    return root
