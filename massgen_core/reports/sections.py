"""The sections of a case study, which its author can hide, reorder and rename."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel

from massgen_core.reports.document import Block, Heading, PageEnd, Prose, Section

APPENDIX = "appendix"
"""The key of the section that always comes last, on a new page."""


class Arrangement(BaseModel):
    """What an author has done to the sections. It is stored, so a new field needs a default."""

    hidden: list[str] = []
    titles: dict[str, str] = {}
    orders: dict[str, list[str]] = {}
    """The order of each section's parts, by its key. That of the whole article is under the empty key."""

    def applied_to(self, sections: Sequence[Section], within: str = "") -> list[Section]:
        by_key = {each.key: each for each in sections}
        return [
            replace(
                by_key[key],
                parts=self.applied_to(by_key[key].parts, key),
                own_title=self.titles.get(key, ""),
                is_hidden=key in self.hidden,
            )
            for key in self._in_order(list(by_key), within)
        ]

    def _in_order(self, keys: Sequence[str], within: str) -> list[str]:
        """Orders the keys as the author did. One that they never saw goes after the one that it usually follows."""
        order = [key for key in dict.fromkeys(self.orders.get(within, ())) if key in keys]
        for at, key in enumerate(keys):
            if key not in order:
                order.insert(order.index(keys[at - 1]) + 1 if at else 0, key)
        return sorted(order, key=lambda key: key == APPENDIX)

    def move(self, key: str, by: int, among: Sequence[str], within: str = "") -> None:
        """Moves a section by so many places, from where it is now. Another tab may have moved it, or others."""
        order = self._in_order([each for each in among if each != APPENDIX], within)
        place = max(0, order.index(key) + by)
        order.remove(key)
        order.insert(place, key)
        self.orders[within] = order

    def show(self, key: str, is_shown: bool) -> None:
        self.hidden = [each for each in self.hidden if each != key] + [key] * (not is_shown)

    def rename(self, key: str, title: str) -> None:
        """Gives a section the author's title. An empty one brings back the usual title."""
        self.titles.pop(key, None)
        if title := " ".join(title.split()):
            self.titles[key] = title


def shown_blocks(sections: Sequence[Section], level: int = 2) -> Iterator[Block]:
    """Gives the blocks of the sections that are not hidden, under their headings. An empty section has none."""
    for section in sections:
        blocks = [each for each in section.blocks if not isinstance(each, Prose) or each.markdown.strip()]
        blocks += shown_blocks(section.parts, level + 1)
        if blocks and not section.is_hidden:
            yield from [PageEnd()] * (section.key == APPENDIX)
            yield Heading(level, section.own_title or section.title)
            yield from blocks
