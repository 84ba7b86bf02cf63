"""What a script or an unknown program probably does. Hints, never proof.

May use `analysis.model` and `analysis.effects`.
"""
