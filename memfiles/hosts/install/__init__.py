"""`init` and `setup`: wiring memfiles into a repo and its agents, and taking it out again."""
