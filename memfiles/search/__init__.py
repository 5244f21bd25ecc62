"""Finding the notes that answer a query."""
