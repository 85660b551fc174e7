"""One file for each page, and the parts they are built from."""
