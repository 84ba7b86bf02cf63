"""`buildguard audit`: `command` chooses between a scratch copy and an existing build."""
