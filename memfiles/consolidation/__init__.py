"""Memory that evolves, as one diff for a person to review."""
