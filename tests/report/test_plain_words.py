"""Our own shorthand stays out of what people read."""

import re

import pytest
from support import REPOSITORY
from typer.main import get_command
from typer.testing import CliRunner

from buildguard.cli.app import app
from buildguard.config import catalog

PRIVATE = re.compile(r"renew|stand-in|drift|work(?:ed|s)? out|spoil|unplaced", re.I)
RELEASED_IN_JSON = re.compile(r'"drift":|"basis": "worked out"')


def lines_with_private_words(text):
    return [line.strip() for line in text.splitlines() if PRIVATE.search(line)]


def test_what_the_commands_print():
    snapshots = list((REPOSITORY / "tests").rglob("*.ambr"))
    assert snapshots
    for path in snapshots:
        assert lines_with_private_words(RELEASED_IN_JSON.sub("", path.read_text("utf-8"))) == []


def test_the_rules():
    for rule in map(catalog.rule, catalog.rule_ids()):
        assert lines_with_private_words(f"{rule.summary}\n{rule.explanation}\n{rule.advice}") == []


@pytest.mark.parametrize("command", get_command(app).commands)
def test_the_help(command):
    text = CliRunner().invoke(app, [command, "--help"]).output
    assert "Usage:" in text
    assert lines_with_private_words(" ".join(text.split())) == []
