"""`buildguard fix --verify`: measure, rewrite what was measured, and measure again.

A `trial` is what the builds of one version of the project showed. `benches` makes those builds, in
a scratch copy or on an overlay, `examination` audits them and `probes` looks for stale files.
`checks` holds a trial against that of the original, and `verifier` goes on until nothing improves.
With a base, `novelty` says which of the measured faults are new.

May use what `commands` may.
"""
