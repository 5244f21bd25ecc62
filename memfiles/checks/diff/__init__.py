"""`diff`: what a range of commits changes in memory, laid out for a reviewer."""
