"""What makes a rewrite unsafe, or impossible.

May use `fixes.text` and what `fixes` may.
"""
