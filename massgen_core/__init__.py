"""Runs teams of models that answer, revise and vote, and studies, explains and exports what they did."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from massgen_core.api.exports import export
    from massgen_core.api.runs import aresume, arun, resume, run

__all__ = ["aresume", "arun", "export", "resume", "run"]

_MODULES = {
    "run": "runs",
    "arun": "runs",
    "resume": "runs",
    "aresume": "runs",
    "export": "exports",
}


def __getattr__(name: str) -> Any:
    # Each is imported on first use, so that `massgen --help` and the pages do not pay for the runtime.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"massgen_core.api.{_MODULES[name]}"), name)
