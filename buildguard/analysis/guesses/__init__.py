"""What a script or an unknown program probably does. Hints, never proof.

`scripts` tells what a script writes, `script_outputs` which of its arguments those are,
`script_inputs` what it reads, and `mentions` whether it names a given path. May use `effects`,
`model` beside it, and the packages below `analysis`.
"""
