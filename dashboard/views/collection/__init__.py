"""One collection: its cases in order, its talk and its site."""
