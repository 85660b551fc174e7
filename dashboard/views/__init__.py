"""The Streamlit pages, each in a folder whose `page.py` shows it."""
