"""Questions to a finished model: who reads a file, what guards a line, what is renewed.

Start with `declared_build`, `readers`, `guards`, `generated_files`, `renewals` and `value_flow`,
which `Project` joins; the other modules serve these.

May use `interpreter`, `guesses`, `effects`, `model` beside it, and the packages below `analysis`.
"""
