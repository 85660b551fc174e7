"""The list of case studies."""
