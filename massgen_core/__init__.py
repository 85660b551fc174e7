"""Runs teams of models that answer, revise and vote, and studies, explains and exports what they did."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from massgen_core.api.exports import export
    from massgen_core.api.readings import explain
    from massgen_core.api.records import load
    from massgen_core.api.runs import aresume, arun, resume, run
    from massgen_core.api.studies import acompare, arecommend, compare, recommend
    from massgen_core.api.taking_part import interview, pause, probe, take_turn, tell, turn

__all__ = [
    "acompare",
    "arecommend",
    "aresume",
    "arun",
    "compare",
    "explain",
    "export",
    "interview",
    "load",
    "pause",
    "probe",
    "recommend",
    "resume",
    "run",
    "take_turn",
    "tell",
    "turn",
]

_MODULES = {
    "runs": ("run", "arun", "resume", "aresume"),
    "studies": ("compare", "acompare", "recommend", "arecommend"),
    "readings": ("explain",),
    "taking_part": ("pause", "tell", "interview", "probe", "turn", "take_turn"),
    "records": ("load",),
    "exports": ("export",),
}


def __getattr__(name: str) -> Any:
    # Each is imported on first use, so that `massgen --help` and the pages do not pay for the runtime.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"massgen_core.api.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
