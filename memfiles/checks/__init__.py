"""What `memfiles check` finds. `run.CHECKS` lists the checks."""
