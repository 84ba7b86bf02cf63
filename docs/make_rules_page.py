"""Prints docs/rules.md from the files in rules/."""

import textwrap

from buildguard.config import catalog

HEAD = """\
# Rules

<!-- Written by `make docs` from rules/*.yaml. -->

Category `waste` is a needless rebuild, and `stale` a missed one. \
Severity says how sure buildguard is, and the table
gives the highest that a rule reports:

- `error`: it happens on every run, and the build step that reads it was found.
- `warning`: very likely, such as behind a condition that cannot be decided from the text.
- `note`: possible, or nothing seems to read it. Notes are counted, and listed with `--notes`.

```sh
buildguard rules unconditional-write
```

The examples belong to a project whose target `app` includes `config.h` from the build folder.

| Rule | Category | Severity | Finds |
|---|---|---|---|"""


def prose(text):
    return textwrap.fill(text.replace("<", "&lt;").replace("*", "\\*"), 120, break_on_hyphens=False)


def section(rule):
    yield f"## {rule.id}"
    yield prose(rule.explanation)
    yield prose(f"To fix it, {rule.advice}.")
    for title, files in (("Bad", rule.bad), ("Good", rule.good)):
        if files:
            yield f"{title}:\n\n```cmake\n{files['CMakeLists.txt'].rstrip()}\n```"


order = ["waste", "stale", "contract", "input"]
rules = sorted(map(catalog.rule, catalog.rule_ids()), key=lambda rule: order.index(rule.category))
rows = [
    f"| [{rule.id}](#{rule.id}) | {rule.category} | {rule.severity} | {rule.summary} |"
    for rule in rules
]
print("\n".join([HEAD, *rows]), *(part for rule in rules for part in section(rule)), sep="\n\n")
