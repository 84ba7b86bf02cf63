"""Runs CMake code on paper, with values that may be partly unknown, and fills the model.

May use `analysis.guesses`, `analysis.effects` and `analysis.model`.
"""
