"""Pure functions of a run: what it amounts to, and how it came about."""
