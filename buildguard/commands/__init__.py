"""What each command does, as plain functions that return results.

May use every package but `cli`.
"""
