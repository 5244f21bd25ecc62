"""The hook that an agent runs at each moment of a session."""
