"""The recorded runs that ship with the product: real runs of the local team, chosen as examples."""

from functools import cache

from massgen_core import events as ev
from massgen_core.config.examples import FOLDER
from massgen_core.importers.portable import read_portable

RECORDED = FOLDER / "recorded"


@cache
def recordings() -> dict[str, list[ev.Entry]]:
    """Each one's events, by run id."""
    found = {}
    for path in sorted(RECORDED.glob("*.json")):
        entries = list(read_portable(path.read_bytes(), path.name).entries)
        assert isinstance(entries[0].event, ev.RunStarted)
        found[entries[0].event.run_id] = entries
    return found
