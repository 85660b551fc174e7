"""Asks a run's agents further questions: an interview, or a probe of what moved one."""
