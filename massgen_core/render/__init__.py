"""Draws findings and charts as Plotly figures and HTML. It decides and words nothing."""
