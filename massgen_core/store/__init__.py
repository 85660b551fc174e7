"""The stored runs: one SQLite file of events."""
