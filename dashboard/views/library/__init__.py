"""The Library: collections and case studies."""
