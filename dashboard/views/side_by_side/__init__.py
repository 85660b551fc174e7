"""The page that shows several teams' runs of one prompt."""
