"""Collections of runs, comparisons and studies, and the static site that one is published as."""
