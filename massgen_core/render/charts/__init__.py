"""Plotly figures of a run, as plain dictionaries: building them is then cheap enough to do live."""
