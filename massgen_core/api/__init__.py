"""The functions that `massgen_core` offers at its root."""
