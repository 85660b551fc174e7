"""Fits several texts into a model's window without favouring any of them."""

from collections.abc import Sequence

_CUT = " […]"
_MIN_KEPT_BYTES = 60
_TAG_BYTES = 40
# On the safe side for English and code (about 4) and near the mark for Chinese (about 3).
BYTES_PER_TOKEN = 3


def trim_evenly(texts: Sequence[str], room_tokens: int | None, beside: str) -> list[str]:
    """Cuts the longest texts to one common length, so that they and `beside` fit in `room_tokens`."""
    if room_tokens is None:
        return list(texts)
    sizes = sorted(len(text.encode()) for text in texts)
    room = room_tokens * BYTES_PER_TOKEN - len(beside.encode()) - _TAG_BYTES * len(texts)
    for kept, size in enumerate(sizes):
        share = max(room // (len(texts) - kept), _MIN_KEPT_BYTES)
        if size > share:
            return [_cut(text, share) for text in texts]
        room -= size
    return list(texts)


def _cut(text: str, most_bytes: int) -> str:
    encoded = text.encode()
    if len(encoded) <= most_bytes:
        return text
    return encoded[:most_bytes].decode(errors="ignore") + _CUT
