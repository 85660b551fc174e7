"""Carries out one run: prepares it, makes the calls that the rules ask for, and stores what happens."""
