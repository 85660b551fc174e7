"""Lines of text from anydoc, which reads the paragraphs, lists, tables and equations of Word and PowerPoint files.

Its own Markdown is not used, since emphasis and escapes in the middle of a phrase would hide it from a search.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc

from massgen_core.documents.document import repeated
from massgen_core.documents.office import Package, TooLargeError

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def package_lines(package: Package, kind: "anydoc.Format") -> Iterator[str]:
    try:
        document = anydoc.to_document(package.zipped(), kind)
    except anydoc.ResourceLimitError:
        raise TooLargeError from None
    writer = _LineWriter()
    yield from writer.lines(document.blocks)
    notes = {note.id: note for note in document.notes}
    for note_id, label in list(writer.note_labels.items()):
        if note_id in notes:
            yield f"{label}: {' '.join(writer.lines(notes[note_id].blocks))}"


class _LineWriter:
    def __init__(self) -> None:
        self.note_labels: dict[str, str] = {}
        """The label of each footnote or endnote that the text has referred to, by its id."""

    def lines(self, blocks: Iterable[anydoc.Block]) -> Iterator[str]:
        for block in blocks:
            if block.list:
                yield from self._list(block.list)
            elif block.table:
                yield from self._table(block.table)
            elif block.blocks:
                yield from self.lines(block.blocks)
            elif block.kind == "math":
                yield f"$${block.text}$$"
            elif text := (block.text or self._inline(block.content or [])).strip():
                yield f"{'#' * block.level} {text}" if block.level else text

    def _list(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            first, *rest = list(self.lines(item.blocks)) or [""]
            yield f"{item.marker_label or _marker(items.marker, number)} {first}"
            yield from (f"  {line}" for line in rest)

    def _table(self, table: anydoc.Table) -> Iterator[str]:
        texts: dict[tuple[int | None, int | None], str] = {}
        for number, slots in enumerate(table.grid):
            row = []
            for column, slot in enumerate(slots):
                if slot.cell:
                    texts[number, column] = " / ".join(map(_in_a_cell, self.lines(slot.cell.blocks)))
                    row.append(texts[number, column])
                else:
                    row.append(repeated(texts.get((slot.origin_row, column), "")))
            if any(row):
                yield " | ".join(row)

    def _inline(self, pieces: Iterable[anydoc.Inline]) -> str:
        said = []
        for is_struck, group in groupby(pieces, lambda piece: bool(piece.style and piece.style.strike)):
            text = "".join(map(self._piece, group))
            said.append(f"~~{text}~~" if is_struck and text.strip() else text)
        return "".join(said)

    def _piece(self, piece: anydoc.Inline) -> str:
        match piece.kind:
            case "link":
                text, target = self._inline(piece.content or []), piece.target
                is_worth_saying = text and target and target.kind == "external" and text not in target.value
                return f"{text} ({target.value})" if target and is_worth_saying else text
            case "note_ref":
                return self.note_labels.setdefault(piece.note_id or "", f"[^{len(self.note_labels) + 1}]")
            case "math":
                return f"${piece.text}$"
            case "line_break":
                return "\n"
            case "checkbox":
                return "☒" if piece.checked else "☐"
        return piece.text or ""


def _in_a_cell(line: str) -> str:
    """The line with no breaks. A row of a nested table goes in brackets, to keep it apart from the outer row."""
    line = line.strip().replace("\n", " ")
    return f"({line.replace(' | ', '; ')})" if " | " in line else line


def _marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    label = str(number)
    if kind.endswith("alpha"):
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("roman"):
        label = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    return f"{label.upper() if kind.startswith('upper') else label}."
