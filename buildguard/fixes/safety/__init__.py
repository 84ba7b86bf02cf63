"""What makes a rewrite unsafe, or impossible.

`writers` decides whether some files can be staged. It divides their writes into `spans`, which
`span_bounds` widens, and then looks for `early_reads`, `unseen_uses` and `unreached_appends`.
`generator_needs` finds what a program reads. `copy_calls` and `process_keywords` say whether every
option of a command that is to be replaced is understood.

May use `text` beside it, and what `fixes` may.
"""
