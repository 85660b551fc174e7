"""What a study or a search found. `facts.py` has the figures, and `findings/overview.py` lists the findings."""
