"""One module a rule. `check_runner` finds each by its name, so there is no list to extend.

To add the rule `my-rule`:

1. Describe it in `rules/my-rule.yaml`, with the fields of `config.catalog.Rule`. The tests lint its
   `bad` and `good` examples, and build them.
2. Write `my_rule.py` here, with `check(project: Project) -> Iterator[Fault]`. `missing_byproducts`
   is a short one to start from. `linter.fault` says what goes into a fault, and
   `linter.renewal_faults` and `linter.value_faults` hold what several rules share.
3. Count it in `tests/linter/test_rules.py`, and put further cases in `tests/lint_cases/`.
4. Run `make docs`, which writes `docs/rules.md`.

A check only yields faults. Merging repeats, suppression comments and the user's settings come
after it.

May use what `linter` may, but starts no process.
"""
