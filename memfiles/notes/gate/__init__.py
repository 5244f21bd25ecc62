"""The gate: what a note may not carry to a model, such as secrets and injected orders."""
