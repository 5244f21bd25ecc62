"""`consolidate`: merging, condensing and retiring notes."""
