"""Brings in runs made elsewhere: MassGen's logs, and our own portable runs."""
