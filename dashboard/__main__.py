"""`streamlit run` for the dashboard, without the second of start-up work that its pages have no use for.

`massgen dashboard` starts this, and passes Streamlit's own options.
"""

import gc
import sys
from contextlib import suppress
from pathlib import Path

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def main() -> None:
    gc.disable()  # nothing that an import makes is garbage
    # Streamlit builds a theme for `st.plotly_chart` if it can import Plotly. Our own component draws our charts.
    sys.modules["plotly"] = None  # type: ignore[assignment]
    from streamlit.web import cli

    del sys.modules["plotly"]
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    with suppress(ImportError):  # it is not public, so a later Streamlit may lack it
        from streamlit.components.v2 import manifest_scanner

        # It would read every installed package's metadata, in search of components that other people wrote.
        manifest_scanner.scan_component_manifests = lambda max_workers=None: []
    cli.main(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]], prog_name="streamlit")


if __name__ == "__main__":
    main()
