"""One module a rule. `check_runner` finds each by its name.

docs/architecture.md has the steps for a new rule. `missing_byproducts` is a short check to start
from. `linter.fault` says what goes into a fault. `renewal_faults`, `value_faults`,
`dependency_faults`, `relinks` and `advice` beside it hold what several rules share.

A check only yields faults. Merging repeats, suppression comments and the user's settings come
after it.

May use what `linter` may, but starts no process.
"""
