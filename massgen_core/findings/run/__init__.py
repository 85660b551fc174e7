"""The findings about one run."""
