"""`browse`: the memory as one page."""
