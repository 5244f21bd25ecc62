"""The command line, with a module for each group in its help."""
