"""The page that sets up a comparison, a study or a search for the best team."""
