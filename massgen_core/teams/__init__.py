"""The teams that a person can run here: saved and offered ones, their keys, and what else they need before a run."""
