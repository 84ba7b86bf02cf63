"""The scenarios, and the verdicts on their steps, on contracts and on the linter's findings.

`in_place` and `watcher` measure without a build.

May use `labs`, `blame`, `evidence`, `buildsystem`, `sandbox` beside it, and the
packages below `measure`.
"""
