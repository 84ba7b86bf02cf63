"""From a step that ran to the file or flag that started it, and from there to a CMake line.

`explanation` finds the roots of a step, `culprits` ranks the kinds of evidence for a root's line,
and `causes` folds the roots of one line together.

May use `evidence`, `buildsystem`, `sandbox` beside it, and the packages below `measure`.
"""
