"""The programs that call memfiles: coding agents and git."""
