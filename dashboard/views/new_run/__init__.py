"""The first page, where a run is started."""
