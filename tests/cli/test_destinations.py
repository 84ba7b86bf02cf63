"""One run writes several reports."""

import json
import os

import pytest
from support import WASTEFUL

from buildguard.cli.destinations import Destinations
from buildguard.common.errors import BuildguardError
from buildguard.report.formats import Format


@pytest.fixture
def destinations(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda formats, outputs: Destinations.of(
        [*map(Format, formats.split())], outputs.split()
    )


@pytest.mark.parametrize(
    ("formats", "outputs", "printed", "written"),
    [
        ("", "", "text", ""),
        ("github json", "", "json", ""),
        ("", "a.md b.SARIF c.json d.html e.log", "text", "markdown sarif json html text"),
        ("github", "a.html", "text", "github"),
        ("github sarif", "a", "text", "sarif"),
        ("gitlab html", "a.json b.html", "text", "gitlab html"),
        ("github concise json", "a b", "text", "concise json"),
    ],
)
def test_which_format_goes_where(destinations, formats, outputs, printed, written):
    found = destinations(formats, outputs)
    assert (found.printed, [file.format for file in found.files]) == (printed, written.split())


@pytest.mark.parametrize(
    ("formats", "outputs", "said"),
    [
        ("gitlab", "a.json b.html", "give one --format for each"),
        ("html gitlab", "a.json b.html", "a.json would get --format html"),
        ("", "a.json ./a.json", "are the same file"),
        ("", "old.json link.md", "are the same file"),
        ("", "a.json absent/b.md", "absent/b.md: cannot write a report there: there is no folder"),
        ("", "old.json/b.md", "old.json/b.md: cannot write a report there: Not a directory"),
        ("", ".", "it is a folder"),
    ],
)
def test_a_mistake_is_refused_and_nothing_written(destinations, tmp_path, formats, outputs, said):
    (tmp_path / "old.json").write_text("old")
    os.link("old.json", "link.md")
    with pytest.raises(BuildguardError, match=said):
        destinations(formats, outputs)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_an_audit_refuses_before_it_configures(project):
    done = project(WASTEFUL).buildguard("audit", "--output", "absent/a.md", ok=(2,))
    assert done.stderr.startswith("buildguard: absent/a.md: ")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_cannot_be_written_does_not_lose_the_others(project):
    made = project(WASTEFUL)
    outputs = ("--output", "a.md", "--output", "/dev/full", "--output", "b.json")
    done = made.buildguard("lint", *outputs, ok=(2,))
    assert "/dev/full: the report was not written: No space left" in done.stderr
    assert "error[unconditional-write]" in done.stdout
    assert made.read("a.md").startswith("### buildguard lint")
    assert json.loads(made.read("b.json"))["findings"]
