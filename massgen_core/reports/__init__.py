"""Case studies and study reports, as HTML, PDF and Markdown."""
