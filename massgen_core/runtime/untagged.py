"""Takes the position tags out of a writer's reply as it arrives, so that no stored text or stream ever holds them."""

from collections.abc import Callable

from massgen_core import events as ev
from massgen_core.protocol.position_tags import TagFilter, split_reply


class Untagged:
    """One attempt's reply, on its way from the model to `on_text`."""

    def __init__(self, on_text: Callable[[ev.TextStreamed], None]) -> None:
        self._on_text = on_text
        self._filter = TagFilter()
        self._pieces: list[str] = []

    def stream(self, piece: ev.TextStreamed) -> None:
        shown = self._filter.feed(piece.text)
        self._pieces.append(piece.text)
        if shown or piece.thinking or piece.searches:
            self._on_text(piece if shown == piece.text else piece.model_copy(update={"text": shown}))

    def finished(self, reply: ev.CallFinished) -> ev.CallFinished:
        """Returns the reply with its tags in fields of their own, and streams what was held back for nothing."""
        tagged = split_reply(reply.text)
        if reply.text == "".join(self._pieces) and (rest := tagged.text[self._filter.passed_chars :]):
            self._on_text(ev.TextStreamed(call=reply.call, text=rest))
        is_cut_off = reply.hit_length_limit and not tagged.has_reached_its_tags
        fields = {"position": tagged.position, "because": tagged.because, "hit_length_limit": is_cut_off}
        return reply.model_copy(update={"text": tagged.text, **fields})
