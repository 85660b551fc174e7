"""The words for who took least time or money, in a comparison of runs and in a study alike."""

from massgen_core.text.formats import plural

_WORTH_A_MULTIPLE = 1.5
_MULTIPLES = {"cost": "The costliest cost {} times as much.", "time": "The slowest took {} times as long."}


def took_least(resource: str, how_many: int = 1) -> str:
    return "cost least" if resource == "cost" else f"{plural(how_many, 'was', 'were')} quickest"


def multiple(resource: str, least: float, most: float) -> str:
    """Says how many times as much the other extreme took, if that is worth a sentence."""
    times = most / least if least else 0
    return _MULTIPLES[resource].format(f"{times:,.{int(times < 10)}f}") if times >= _WORTH_A_MULTIPLE else ""
