import json
import random
import re
from pathlib import Path

import pytest
from support import call

from buildguard.syntax.blocks import parse
from buildguard.syntax.reader import comments, read_commands
from buildguard.syntax.source import ParseError, Source, decode


def traced(folder, texts):
    """The arguments of each call, as `cmake --trace` shows them.

    The texts are what goes between the parentheses."""
    calls = "".join(f"probe({text})\n" for text in texts)
    (folder / "calls.cmake").write_bytes(
        ("function(probe)\nendfunction()\n" + calls).encode("utf-8", "surrogateescape")
    )
    call(
        "cmake",
        "--trace",
        "--trace-format=json-v1",
        "--trace-redirect=trace.json",
        "-P",
        "calls.cmake",
        cwd=folder,
    )
    entries = map(json.loads, decode((folder / "trace.json").read_bytes()).split("\n")[1:-1])
    return [entry["args"] for entry in entries if entry["cmd"] == "probe"]


def without_continuations(text):
    parts = text.split("\\\\")
    return "\\\\".join(part.replace("\\\n", "") for part in parts)


def split(command):
    """The trace joins continued lines, which the reader leaves to the evaluator."""
    return [
        without_continuations(argument.text) if argument.kind == "quoted" else argument.text
        for argument in command.arguments
    ]


def commands_in(text):
    return read_commands(Source("test.cmake", text))


def test_splits_arguments_as_cmake_does_in_all_its_modules(tmp_path):
    (tmp_path / "root.cmake").write_text('message("${CMAKE_ROOT}")')
    modules = Path(call("cmake", "-P", "root.cmake", cwd=tmp_path).stderr.strip(), "Modules")
    # A few are templates, with a placeholder where a command should be.
    found = [
        path
        for path in sorted(modules.rglob("*.cmake"))
        if not re.search(rb"(?m)^\s*@\w+@", path.read_bytes())
    ]
    scripts = [parse(Source.from_bytes(str(path), path.read_bytes())) for path in found]
    commands = [command for script in scripts for command in script.commands]
    by_text = {each.source.text[each.open + 1 : each.end - 1]: each for each in commands}
    assert len(scripts) > 500
    assert len(by_text) > 20_000
    expected = traced(tmp_path, by_text)
    pairs = zip(by_text.values(), expected, strict=True)
    wrong = [command for command, args in pairs if split(command) != args]
    assert [(command.source.path, command.line) for command in wrong] == []


ODD = [
    '-Da="b c" d',
    '-Da="b c"e"f" g',
    "$(VAR) a$(B)c",
    "'a b'",
    r"a\ b a\;b \( \# \"",
    '"a\\\nb" "c\\\\"',
    "[[a]] [=[ ]] ]=] [[\nfirst]] a[[b c]]",
    "a#[[comment]] b # comment )\nc",
    "(a (b)) c",
    '"" ""',
    "[ a ] [b",
    "caf\u00e9 \u4e2d\u6587",
    "a\r\nb\t\tc",
    "a\rb c\fd e\vf g\u00a0h i\u2028j k\x85l m\x1cn",
    '"a\\\r\nb" "c\rd"',
    "a\u00a0[[b",
    "a\f[[b",
    "a\\ [[b",
    'k="v w"[[b',
]


def test_splits_odd_arguments_as_cmake_does(tmp_path):
    assert [split(commands_in(f"probe({text})")[0]) for text in ODD] == traced(tmp_path, ODD)


def test_splits_random_arguments_as_cmake_does(tmp_path):
    chance = random.Random(1)
    pieces = [
        "a",
        "${b}",
        "$(c)",
        "-D",
        "=",
        ";",
        "\\ ",
        "\\#",
        "'",
        "@",
        "$",
        "]",
        "x[y",
        'k="v w"',
    ]
    wholes = ['"q # ) ("', '"\\""', "[=[ ) ]] ]=]", "# note (\n", "#[[ ) ]]", "( in )", "\n"]

    def word():
        if chance.random() < 0.3:
            return chance.choice(wholes)
        return "".join(chance.choices(pieces, k=chance.randint(1, 4)))

    texts = [" ".join(word() for _ in range(chance.randint(0, 6))) for _ in range(500)]
    assert [split(commands_in(f"probe({text})")[0]) for text in texts] == traced(tmp_path, texts)


def test_spans_give_back_the_text():
    text = '\ufeff# one\r\n  SET (a "b\r\nc"  [[d]]) # two\r\n'
    (command,) = commands_in(text)
    assert command.name == "set"
    assert command.line == 2
    assert command.source.position(command.start) == (2, 3)
    spellings = [command.spelling(argument) for argument in command.arguments]
    assert spellings == ["a", '"b\r\nc"', "[[d]]"]
    assert [comment.strip() for _, comment in comments(command.source)] == ["# one", "# two"]


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ('set(a)\nset(b "c)\n', (2, 7), "quote is never closed"),
        ("set(a [=[b]])\n", (1, 7), "bracket is never closed"),
        ("#[[ open\nset(a)\n", (1, 1), "bracket is never closed"),
        ("\n  set(a (b)\n", (2, 3), "no closing parenthesis"),
        ("set(a) set(b)\n", (1, 8), "must start a new line"),
        ("#[[c]] set(a)\n", (1, 8), "must start a new line"),
        ("set(a)\rset(b)\r# c\rset(c)\r", (1, 8), "lone CR"),
        ("set(a)\n\fset(b)\n", (2, 1), "expected a command"),
        ("\u00a0set(a)\n", (1, 1), "expected a command"),
        ("set(a)\nelse\n", (2, 1), "expected a command, found 'else'"),
        ("if(a)\nforeach(b)\nendif()\n", (3, 1), "endif() has no matching if()"),
        ("function(f)\n", (1, 1), "function() has no matching endfunction()"),
    ],
)
def test_says_where_text_does_not_parse(tmp_path, text, position, message):
    source = Source("test.cmake", text)
    with pytest.raises(ParseError) as caught:
        parse(source)
    assert message in str(caught.value)
    assert source.position(caught.value.offset) == position
    (tmp_path / "test.cmake").write_bytes(text.encode())
    call("cmake", "-P", "test.cmake", cwd=tmp_path, ok=(1,))
