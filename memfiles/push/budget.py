"""The sizes of a push during a session. A tool's hook reads these too, so nothing is imported here."""

BUDGET = 300
# When there are more notes than this, those after the first give little more than their titles,
FULL_LINES = 3
# in this many tokens.
BRIEF = 30
MOST_FILES = 3
# After this many lines in a row that are too long, the few tokens left aren't worth rendering more notes for.
MOST_MISSES = 25
