"""Bounds on input and work. docs/performance.md lists them for users."""

FILE_BYTES = 4 * 1024 * 1024
CONFIG_BYTES = 256 * 1024
CONFIG_NODES = 50_000
BLOCK_DEPTH = 200
EVALUATION_DEPTH = 300
RECURSION = 40
LOOP_ROUNDS = 20_000
FILE_CHAIN = 100  # of files that are copied or generated from each other
# A finding's files times its command's effects, for the rewrite to be part of a report.
REWRITE_SHOWN = 1_000_000
VALUE_LENGTH = 1_000_000

# Evaluation work, counted in commands: a fixed allowance, and more as the project is larger.
# The projects of one folder share the fixed allowance.
WORK = 400_000
WORK_PER_COMMAND = 50
WORK_EARNED = 1_500_000  # the most that a project's commands add
WORK_PER_SOURCE = 3_000  # for each source and header in the project's folder
WORK_FOR_SOURCES = 3_000_000  # the most that those add
WORK_PER_PROJECT = 2_000  # what each still gets when the others have used up the allowance
WORK_PER_CALL = 10_000  # for expanding the arguments of one command
WORK_PER_STEP = 20  # for a target, custom command or process, which the checks must then look at
WORK_TO_FINISH = 50_000  # past the allowance, before long values count as unknown
