"""Choosing, editing and saving a team."""
