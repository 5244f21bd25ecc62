"""The static site that `browse` writes."""
