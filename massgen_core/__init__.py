"""Runs a team of models that answer, revise and vote. See `run` and `arun`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from massgen_core.api.runs import aresume, arun, resume, run

__all__ = ["aresume", "arun", "resume", "run"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `massgen --help` and the pages do not pay for the runtime.
    if name in __all__:
        from massgen_core.api import runs

        return getattr(runs, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
