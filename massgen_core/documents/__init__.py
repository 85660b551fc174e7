"""Reads text, PDF, Word, Excel and PowerPoint files. `reader.py` is the way in."""
