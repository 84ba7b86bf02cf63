"""What the interpreter does for each built-in command. `dispatch` finds the handler.

May use what `interpreter` may.
"""
