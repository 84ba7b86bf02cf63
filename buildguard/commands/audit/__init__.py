"""`buildguard audit`. `run` chooses between a scratch copy and an existing build.

May use what `commands` may.
"""
