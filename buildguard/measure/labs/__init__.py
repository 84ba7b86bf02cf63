"""Places where a project is changed and built: a scratch copy, or an overlay of the user's build.

May use `blame`, `evidence`, `buildsystem`, `sandbox` beside it, and the packages below `measure`.
"""
