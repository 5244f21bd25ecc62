"""Drafting notes from transcripts and git history."""
