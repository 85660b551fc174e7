"""The editor of one case study."""
