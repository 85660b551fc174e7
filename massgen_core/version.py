"""The release's number, which each run records."""

VERSION = "0.2.1"
