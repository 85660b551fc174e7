"""The live part of the run page: a run, rendered on the server and sent as it changes."""
