"""What the interpreter does for each built-in command. `dispatch` finds the handler.

A handler takes the evaluator, `ev`, and the evaluated arguments. It need not count them: the
evaluator skips the rest of a command that raises IndexError, ValueError or Undecided.

May use `guesses`, `effects`, `model` beside it, and the packages below `analysis`.
"""
