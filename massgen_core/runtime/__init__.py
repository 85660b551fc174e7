"""Carries out the calls that the rules ask for, and stores what happens."""
