"""Drafts from real mistakes, and the links and labels of a new note."""
