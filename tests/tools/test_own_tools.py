import asyncio
import os
from io import BytesIO
from pathlib import Path

import psutil
import pytest
from docx import Document

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.tools.files import SharedFiles
from massgen_core.tools.sandbox import python_tool
from massgen_core.tools.tool import ToolError
from tests.support.processes import upstream, wait_until
from tests.support.tooling import equipped, using


def pdf_of(words):
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    def named(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, file = PdfWriter(), BytesIO()
    page = writer.add_blank_page(200, 200)
    font = named(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = named(Font=named(F1=font))
    content = ContentStream(None, None)
    content.set_data(f"BT /F1 12 Tf 20 100 Td ({words}) Tj ET".encode())
    page.replace_contents(content)
    writer.write(file)
    return file.getvalue()


def write_word(path):
    document = Document()
    document.add_paragraph("Lease terms")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Rent", "950"), strict=True):
        cell.text = text
    document.save(path)


@pytest.fixture
def shop():
    files = {
        "shop/prices.csv": "item,price\nBread,3.20\n",
        "shop/notes/plan.txt": "Raise the price of bread.",
        **dict.fromkeys(
            ["shop/.env", "shop/.git/config", "shop/id_rsa", "shop/a.PEM", "shop/credentials.json"], "bread SECRET"
        ),
        "shop/backup.txt": "-----BEGIN RSA PRIVATE KEY-----\nbread SECRET",
        "shop-private/pay.txt": "bread SECRET",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    for link, target in {
        "out.txt": "../shop-private/pay.txt",
        "door": "../shop-private",
        "env.txt": ".env",
        "loop": "loop",
    }.items():
        Path("shop", link).symlink_to(target)
    os.mkfifo("shop/pipe")
    return str(Path("shop").absolute())


def use(paths, name, **arguments):
    tool = next(tool for tool in SharedFiles(paths).tools(page_chars=50) if tool.function.name == name)
    return asyncio.run(tool.call(arguments))


@pytest.mark.parametrize("path", ["shop/prices.csv", "prices.csv", "./shop/notes/../prices.csv", "{shop}/prices.csv"])
def test_a_file_is_read_by_any_name_that_a_model_may_use(shop, path):
    read = use([shop], "read_file", path=path.format(shop=shop))
    assert ("Bread,3.20" in read.text, read.sources[0].title) == (True, "shop/prices.csv")


@pytest.mark.parametrize(
    "path",
    [
        *(
            "../shop-private/pay.txt",
            "shop/../shop-private/pay.txt",
            "{shop}-private/pay.txt",
            "out.txt",
            "door/pay.txt",
        ),
        *(".env", "env.txt", ".git/config", "id_rsa", "a.PEM", "credentials.json", "backup.txt"),
        *("pipe", "loop", "a\0b", "x" * 5000, "shop"),
    ],
    ids=lambda path: ascii(path[:30]),
)
def test_nothing_else_is_read(shop, path):
    with pytest.raises(ToolError) as refusal:
        use([shop], "read_file", path=path.format(shop=shop))
    assert "SECRET" not in str(refusal.value)


def test_listing_and_searching_find_nothing_else_either(shop):
    assert use([shop], "list_files").text.split() == ["shop/backup.txt", "shop/prices.csv", "shop/notes/plan.txt"]
    found = use([shop], "search_files", query="BREAD").text
    assert "shop/prices.csv, line 2: Bread,3.20" in found and "plan.txt" in found and "SECRET" not in found
    for folder in ("door", "..", ".git"):
        with pytest.raises(ToolError):
            use([shop], "list_files", path=folder)


def test_a_dot_file_that_is_named_is_read_but_not_its_neighbours(shop):
    assert use([f"{shop}/.env"], "read_file", path=".env").text == "bread SECRET"
    with pytest.raises(ToolError):
        use([f"{shop}/.env"], "read_file", path="../prices.csv")


def test_a_long_file_comes_in_pages_and_documents_come_as_text(shop):
    Path(shop, "long.txt").write_text("a" * 50 + "the end")
    Path(shop, "menu.pdf").write_bytes(pdf_of("Soup costs 4"))
    Path(shop, "broken.pdf").write_bytes(b"%PDF-1.4 nonsense")
    write_word(f"{shop}/lease.docx")
    assert "start=50" in use([shop], "read_file", path="long.txt").text
    assert use([shop], "read_file", path="long.txt", start=50).text == "the end"
    assert use([shop], "read_file", path="menu.pdf").text == "Soup costs 4"
    assert use([shop], "read_file", path="lease.docx").text == "Lease terms\nRent | 950"
    with pytest.raises(ToolError, match="cannot be read as a PDF"):
        use([shop], "read_file", path="broken.pdf")


def test_a_team_reads_its_context_paths_and_is_warned_that_it_cannot_write(server, shop):
    server.script = using(("read_file", {"path": "prices.csv"}), ("read_file", {}))
    record = run("Go.", server.team("one", context_paths=[{"path": "shop", "permission": "write"}, "gone"]))
    assert "Bread,3.20" in record.final_answer and "path: Field required" in record.final_answer
    assert server.seen[0].offered == ["list_files", "read_file", "search_files"]
    assert "can only read" in record.warnings[0] and "no such file" in record.warnings[1]


def test_a_model_that_cannot_take_a_pdf_or_a_word_file_is_given_its_text(server):
    Path("menu.pdf").write_bytes(pdf_of("Soup costs 4"))
    write_word("lease.docx")
    run(
        "Go.",
        {"agent": {"backend": {"type": "ollama", "model": "m", "base_url": server.root}}},
        files=["menu.pdf", "lease.docx"],
    )
    assert "Soup costs 4" in server.seen[0].prompt and "Rent | 950" in server.seen[0].prompt


def python(code):
    return asyncio.run(python_tool().call({"code": code})).text


def test_python_gives_what_it_prints_and_its_last_value(server):
    assert python("import math\nprint(math.isqrt(144))\n17 * 23") == "12\n391"
    server.script = using(("run_python", {"code": "2 ** 70"}))
    assert run("Go.", equipped(server.team("one"), tools=["Python"])).final_answer == f"one found: {2**70}"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("while True: pass", "TimeoutError"),
        ("a = 'x' * 10**9", "MemoryError"),
        ("while True: print('x' * 1000)", "MemoryError"),
        ("open('/etc/hostname').read()", "Error"),
        ("import socket", "ModuleNotFoundError"),
    ],
)
def test_python_is_held_to_its_limits(code, cause):
    with pytest.raises(ToolError, match=cause):
        python(code)


def test_stopping_python_leaves_no_process():
    async def stop_it():
        running = asyncio.ensure_future(python_tool().call({"code": "while True: pass"}))
        await asyncio.sleep(0.5)
        sandboxes = [child for child in psutil.Process().children() if "monty" in child.name()]
        running.cancel()
        await asyncio.wait([running])
        return sandboxes

    [sandbox] = asyncio.run(stop_it())
    wait_until(lambda: not sandbox.is_running() or sandbox.status() == "zombie")


def test_massgens_own_configs_with_tools_load_with_their_servers_and_paths():
    teams = [load_config(path).team for path in sorted(upstream("massgen/tool-configs").glob("*.yaml"))]
    assert len(teams) == 4 and all(team.has_tools for team in teams)
    assert [team.orchestrator.coordination.enable_planning_mode for team in teams] == [False, False, True, False]
