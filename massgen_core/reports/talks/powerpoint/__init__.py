"""A talk as a PowerPoint file, with text, charts and tables that can be edited there. It needs no browser."""
