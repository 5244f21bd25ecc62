"""The repository on disk: where it is, git, files, patterns, locks, caches and state."""
