"""Other repositories' memory: fetching it, and moving its pin."""
