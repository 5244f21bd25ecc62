"""`doctor`: testing that the wiring works."""
