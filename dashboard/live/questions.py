"""The questions that phones have sent. They are only in memory, and only the presenter is shown them."""

import secrets
import threading
import time
from typing import NamedTuple

from massgen_core.errors import InputError
from massgen_core.text.formats import storable

MOST_CHARS = 200

_PAUSE_S = 15
_MOST_EACH, _MOST_IN_ALL = 3, 300


class Question(NamedTuple):
    id: str
    run_id: str
    viewer: str
    text: str


class Questions:
    """The queue for all runs. It is safe to share between threads."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._waiting: dict[str, Question] = {}
        self._sent_at: dict[str, float] = {}

    def add(self, run_id: str, viewer: str, typed: str) -> None:
        """Queues a question, or raises `InputError` with what to tell the viewer."""
        if len(typed) > MOST_CHARS:
            raise InputError(f"Keep it to {MOST_CHARS} characters.")
        text, now = storable(" ".join(typed.split())), time.monotonic()
        if not text:
            raise InputError("Type a question first.")
        with self._guard:
            self._sent_at = {each: at for each, at in self._sent_at.items() if now - at < _PAUSE_S}
            its_own = [each.text for each in self._of(run_id) if each.viewer == viewer]
            if text in its_own:
                return
            if viewer in self._sent_at:
                raise InputError(f"You can send one every {_PAUSE_S} seconds. Try again in a moment.")
            if len(its_own) >= _MOST_EACH or len(self._of(run_id)) >= _MOST_IN_ALL:
                raise InputError("The presenter has enough waiting for now. Try again later.")
            question = Question(secrets.token_hex(6), run_id, viewer, text)
            self._waiting[question.id], self._sent_at[viewer] = question, now

    def of(self, run_id: str) -> list[Question]:
        with self._guard:
            return self._of(run_id)

    def remove(self, question_id: str) -> None:
        with self._guard:
            self._waiting.pop(question_id, None)

    def _of(self, run_id: str) -> list[Question]:
        return [each for each in self._waiting.values() if each.run_id == run_id]


QUESTIONS = Questions()
