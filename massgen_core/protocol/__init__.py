"""The rules of a run, as pure functions: events fold into a state, and a state says what comes next."""
