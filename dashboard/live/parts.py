"""Kept for programs that import it from here."""

from massgen_core.web.run_parts import Parts, RunView

__all__ = ["Parts", "RunView"]
