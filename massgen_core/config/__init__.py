"""Teams: their schema, the files they come from, and the providers they can name."""
