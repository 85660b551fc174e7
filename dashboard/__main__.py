"""Does `streamlit run` for the dashboard, without the second of start-up work that its pages have no use for.

`massgen dashboard` starts this, and passes Streamlit's own options.
"""

import gc
import sys
from pathlib import Path

from dashboard import streamlit_internals

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def main() -> None:
    gc.disable()  # nothing that an import makes is garbage
    streamlit_internals.import_without_plotly()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    streamlit_internals.skip_component_scan()
    streamlit_internals.run_command(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]])


if __name__ == "__main__":
    main()
