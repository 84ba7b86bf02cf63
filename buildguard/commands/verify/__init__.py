"""`buildguard fix --verify`: real builds decide which rewrites stay.

May use what `commands` may.
"""
