"""One module a kind of rewrite. `fixes.choice` lists them in the order that they are tried.

May use `fixes.safety`, `fixes.text` and what `fixes` may.
"""
