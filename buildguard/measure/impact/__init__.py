"""What a change to a file would rebuild, from the records of a build folder. Nothing is run.

`estimator.py` answers for one file, and `ranking.py` finds the files that cost most.

May use `evidence` and the packages below it.
"""
