"""The Streamlit dashboard: layout and widgets over `massgen_core`."""
