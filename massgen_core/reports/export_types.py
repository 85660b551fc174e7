"""What the writers of every format take and give."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Private = Literal["attachments", "tools", "interviews", "room"]
"""The parts of a run that a site leaves out unless they are asked for."""
OnProgress = Callable[[str, float], None]
"""A function that is told what is being done, and the share of the whole that is done. It can raise to end the work."""


class Export(NamedTuple):
    """The files of one export."""

    content: bytes
    beside: dict[str, bytes] = {}  # noqa: RUF012  (never changed)
    """Markdown's pictures, by their paths from the folder that it is in."""
    warning: str = ""
