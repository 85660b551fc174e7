"""`streamlit run` for the dashboard, without the second of start-up work that its pages have no use for.

`massgen dashboard` starts this, and passes Streamlit's own options.
"""

import gc
import sys
from pathlib import Path

gc.disable()  # nothing that an import makes is garbage
# Streamlit builds a theme for `st.plotly_chart` if it can import Plotly. Our charts are drawn by our own component.
sys.modules["plotly"] = None  # type: ignore[assignment]
from streamlit.components.v2 import manifest_scanner  # noqa: E402
from streamlit.web.cli import main  # noqa: E402

del sys.modules["plotly"]
gc.freeze()
gc.set_threshold(10_000)
gc.enable()

# It would read every installed package's metadata, in search of components that other people wrote.
manifest_scanner.scan_component_manifests = lambda max_workers=None: []
main(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]], prog_name="streamlit")
