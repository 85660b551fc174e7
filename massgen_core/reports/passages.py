"""Chooses between the author's text and the log's for each passage of a case study."""

from dataclasses import replace

from massgen_core.reports.document import Block, Prose
from massgen_core.reports.drafts import Draft
from massgen_core.reports.markdown_text import escaped


class Passages:
    def __init__(self, draft: Draft) -> None:
        self._texts = draft.texts
        self.offered: list[Prose] = []

    def __call__(self, key: str, label: str, from_log: str = "", hint: str = "") -> list[Block]:
        """The passage, or nothing if it is empty. `from_log` is plain text."""
        self.offered.append(passage := Prose(key, label, escaped(from_log), hint))
        if text := self._texts.get(key):
            passage = replace(passage, markdown=text.markdown, byline=text.byline)
        return [passage] if passage.markdown.strip() else []
