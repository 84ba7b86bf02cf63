"""What keeps a run from doing harm: copies, overlays, processes and their environment.

May use `analysis.model` and `common`.
"""
