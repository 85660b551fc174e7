"""What providers say that they refuse among images and PDFs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from massgen_core.events import Attachment

_MIB = 2**20
_BEFORE_BASE64 = 3 / 4


@dataclass(frozen=True)
class _Limits:
    provider: str
    image_kinds: tuple[str, ...] = ("png", "jpeg", "gif", "webp")
    image_bytes: float = math.inf
    side_px: float = math.inf
    total_bytes: float = math.inf


_BY_ROUTE = {
    "anthropic": _Limits(
        "Anthropic", image_bytes=5 * _MIB * _BEFORE_BASE64, side_px=8000, total_bytes=32_000_000 * _BEFORE_BASE64
    ),
    "gemini": _Limits("Gemini", image_kinds=("png", "jpeg", "webp")),
    "xai": _Limits("xAI", image_kinds=("png", "jpeg"), image_bytes=20 * _MIB),
}


def past_a_limit(prefix: str, attachments: Sequence[Attachment]) -> dict[Attachment, str]:
    """The attachments that a request on this LiteLLM route cannot hold, each with the limit in a sentence."""
    limits = _BY_ROUTE.get(prefix)
    if limits is None:
        return {}
    refused = {}
    sent_bytes = 0
    for attachment in attachments:
        if rule := _broken_rule(limits, attachment, sent_bytes):
            refused[attachment] = f"{limits.provider} takes {rule}."
        else:
            sent_bytes += attachment.size_bytes
    return refused


def _broken_rule(limits: _Limits, attachment: Attachment, sent_bytes: int) -> str:
    family, _, kind = attachment.media_type.partition("/")
    if family == "image" and kind not in limits.image_kinds:
        return f"no {kind.upper()} images; save it as a PNG or JPEG"
    if family == "image" and attachment.size_bytes > limits.image_bytes:
        return f"images of up to {limits.image_bytes / 1e6:.1f} MB; scale it down"
    if attachment.longest_side_px > limits.side_px:
        return f"images of up to {limits.side_px:,} pixels a side; scale it down"
    if sent_bytes + attachment.size_bytes > limits.total_bytes:
        return f"{limits.total_bytes / 1e6:.0f} MB of files in all; attach less"
    return ""
