"""Adding, editing and ending notes and packs."""
