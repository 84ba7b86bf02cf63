"""Runs CMake code on paper, with values that may be partly unknown, and fills the model.

May use `guesses`, `effects`, `model` beside it, and the packages below `analysis`.
"""
