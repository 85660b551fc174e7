"""How long documents take to read, at a usual size and at ten times that, with the start of the parser's process."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from pptx import Presentation

from benchmarks.bench import Bench
from massgen_core.documents.reader import DocumentReader, with_reader
from massgen_core.errors import InputError
from massgen_core.tools.files import SharedFiles
from tests.support import documents as made

_LINE = "The supplier delivers the goods to the address in the order, in the time that is agreed."


def measure(bench: Bench) -> None:
    kinds: dict[str, tuple[int, Callable[[int], bytes]]] = {
        "Word, {:,} pages": (50, _contract),
        "Word, {:,} rows with a merged column": (1200, _merged),
        "PDF, {:,} pages": (120, lambda pages: made.pdf(*[made.printed(*[_LINE] * 35)] * pages)),
        "Excel, {:,} rows of 10 cells": (5000, _ledger),
        "PowerPoint, {:,} slides with notes": (40, _deck),
    }
    for label, (usual, make) in kinds.items():
        for size in (usual, 10 * usual):
            bench.report(label.format(size), _seconds_to_read(make(size)), unit=" s")
    swollen = made.zipped(made.unzipped(_contract(1)) | {"word/document.xml": b" " * 190_000_000})
    bench.report("Refusing a Word file that unpacks to 190 MB", _seconds_to_read(swollen, InputError), 1, " s")
    _search_a_folder(bench)
    bench.report("Stopping six parsers", asyncio.run(_seconds_to_stop(6)), 1, " s")


def _seconds_to_read(content: bytes, *expected: type[Exception]) -> float:
    began = time.monotonic()
    with suppress(*expected), DocumentReader() as reader:
        reader.read("file", content)
    return time.monotonic() - began


def _search_a_folder(bench: Bench) -> None:
    (folder := bench.folder / "contracts").mkdir()
    for number in range(200):
        (folder / f"{number}.docx").write_bytes(_contract(10, f"Contract {number}"))
    *_, search = SharedFiles([str(folder)]).tools(page_chars=20_000)

    async def seconds() -> float:
        began = time.monotonic()
        assert (await search.call({"query": "heron"})).text == "Nothing was found."
        return time.monotonic() - began

    bench.report("Searching 200 Word files of 10 pages", asyncio.run(seconds()), unit=" s")
    bench.report("Searching them again", asyncio.run(seconds()), unit=" s")


async def _seconds_to_stop(how_many: int) -> float:
    async def read(name: str) -> None:
        await with_reader(lambda reader: reader.read(name, made.slow_pdf(name)))

    tasks = [asyncio.create_task(read(str(number))) for number in range(how_many)]
    while len(made.parsers(psutil.Process())) < how_many:
        await asyncio.sleep(0.5)
    began = time.monotonic()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return time.monotonic() - began


def _contract(pages: int, title: str = "Contract") -> bytes:
    change = f"<w:ins {made.BY}>{made.run('not ')}</w:ins>"
    clause = made.paragraph(_LINE, made.run(_LINE, "<w:b/>"), change, _LINE)
    return bytes(made.word(made.paragraph(title) + clause * 10 * pages))


def _merged(rows: int) -> bytes:
    first = made.row(made.cell("North", '<w:vMerge w:val="restart"/>'), "Item", "Price")
    others = (made.row(made.cell("", "<w:vMerge/>"), f"Item {number}", "3.20") for number in range(rows))
    return bytes(made.word(made.table(first, *others)))


def _ledger(rows: int) -> bytes:
    def fill(book: Any) -> None:
        sheet = book.add_worksheet()
        sheet.set_column("B:B", None, book.add_format({"num_format": 14}))
        sheet.set_column("C:F", None, book.add_format({"num_format": "#,##0.00"}))
        for number in range(rows):
            sheet.write_row(
                number, 0, [f"Item {number}", 46000 + number % 365, *(number / each for each in range(1, 9))]
            )

    return bytes(made.workbook(fill))


def _deck(slides: int) -> bytes:
    deck = Presentation()
    for number in range(slides):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        title, body = slide.placeholders
        title.text, body.text = f"Point {number}", "\n".join([_LINE] * 5)
        slide.notes_slide.notes_text_frame.text = _LINE
    return bytes(made.saved(deck))
