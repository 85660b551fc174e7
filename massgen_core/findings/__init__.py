"""What we tell people about a run, a comparison or a study. It draws nothing."""
