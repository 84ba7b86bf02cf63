"""What keeps a run from doing harm: copies, overlays, processes and their environment.

May use the packages below `measure`.
"""
