"""`buildguard fix --verify`: real builds decide which rewrites stay.

A `trial` builds one version of the project. `original` is the trial of the original, which
`checks` holds the others against. `verifier` drops rewrites until the checks pass.

May use what `commands` may.
"""
