"""The hooks that git runs: before a commit, and to merge a block."""
