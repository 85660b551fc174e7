"""The `massgen` command."""
