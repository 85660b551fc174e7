"""Runs and studies as HTML, for the dashboard and for the exports alike."""
