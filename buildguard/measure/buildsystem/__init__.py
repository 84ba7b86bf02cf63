"""Ninja and Make behind one protocol, their graph, and the account of what is out of date.

`build_tool.py` holds the protocol, and says how to add a tool.

May use `sandbox` beside it, and the packages below `measure`.
"""
