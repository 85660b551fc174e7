import asyncio
import os
from pathlib import Path

import psutil
import pytest

from massgen_core import run
from massgen_core.config.loading import load_config
from massgen_core.errors import InputError
from massgen_core.tools import files, sandbox
from massgen_core.tools.files import SharedFiles
from massgen_core.tools.sandbox import python_tool
from massgen_core.tools.tool import ToolError
from tests.support.documents import SCAN, paragraph, pdf, printed, row, table, word
from tests.support.processes import upstream, wait_until
from tests.support.tooling import equipped, using

LEASE = word(paragraph("Lease terms") + table(row("Rent", "950")))


@pytest.fixture
def shop():
    texts = {
        "shop/prices.csv": "item,price\nBread,3.20\n",
        "shop/notes/plan.txt": "Raise the price of bread.",
        **dict.fromkeys(
            ["shop/.env", "shop/.git/config", "shop/id_rsa", "shop/a.PEM", "shop/credentials.json"], "bread SECRET"
        ),
        "shop/backup.txt": "-----BEGIN RSA PRIVATE KEY-----\nbread SECRET",
        "shop-private/pay.txt": "bread SECRET",
    }
    for name, text in texts.items():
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
    Path(shop, "menu.pdf").write_bytes(pdf(printed("Soup costs 4")))
    Path(shop, "broken.pdf").write_bytes(b"%PDF-1.4 nonsense")
    Path(shop, "lease.docx").write_bytes(LEASE)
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
    Path("menu.pdf").write_bytes(pdf(printed("Soup costs 4")))
    Path("lease.docx").write_bytes(LEASE)
    run(
        "Go.",
        {"agent": {"backend": {"type": "ollama", "model": "m", "base_url": server.root}}},
        files=["menu.pdf", "lease.docx"],
    )
    assert "Soup costs 4" in server.seen[0].prompt and "Rent | 950" in server.seen[0].prompt


def test_a_word_on_page_110_of_120_is_found_and_read(shop):
    pages = [printed(*["Nothing of note is said on this line of the annual report, or the next."] * 35)] * 120
    pages[109] = printed("The owner’s heron is inter-", "nationally", "known.")
    Path(shop, "report.pdf").write_bytes(pdf(*pages))
    found = use([shop], "search_files", query="owner's heron is internationally known", path="report.pdf").text
    assert found.startswith("shop/report.pdf, page 110: The owner’s heron") and "partial" not in found
    start = int(found.rpartition("start=")[2].rstrip("]"))
    assert start > 200_000 and use([shop], "read_file", path="report.pdf", start=start).text.startswith("The owner’s")


def test_a_search_names_what_it_could_not_read(shop):
    Path(shop, "scan.pdf").write_bytes(pdf(SCAN))
    Path(shop, "half.pdf").write_bytes(pdf(printed("Cover"), SCAN))
    found = use([shop], "search_files", query="heron").text
    assert found.startswith("Nothing was found in what was searched.\n[This search is partial.")
    assert "scan.pdf has no text" in found and "half.pdf without 1 scanned or drawn page (page 2)" in found


def test_a_search_that_stops_early_says_so(shop, monkeypatch):
    Path(shop, "many.txt").write_text("heron\n" * 51)
    assert "only the first 50 matches" in use([shop], "search_files", query="heron").text
    monkeypatch.setattr(files, "MOST_SEARCH_S", 0)
    assert "ran out of time after 1 file" in use([shop], "search_files", query="heron").text


def test_text_that_is_not_utf_8_gets_the_message_that_an_attachment_does(shop, server):
    Path("pay.csv").write_bytes("Müller £12".encode("cp1252"))
    with pytest.raises(InputError, match=r"pay\.csv is not UTF-8 text") as attached:
        run("Go.", server.team("one"), files=["pay.csv"])
    with pytest.raises(ToolError) as shared:
        use([str(Path("pay.csv").absolute())], "read_file", path="pay.csv")
    assert str(shared.value) == str(attached.value)


@pytest.mark.parametrize(
    ("name", "text", "is_read"),
    [
        ("trade-secrets.txt", "Our secret: cardamom\nSee https://shop.example/a1B2c3D4e5F6g7H8i9", True),
        ("trade_secrets/list.txt", "Cardamom", True),
        ("staff-credentials.csv", "name,degree\nA,BSc 2019", True),
        ("key-dates.txt", "2026-04-03\nOpening day", True),
        ("password-policy.txt", "A password has 12 letters or more.", True),
        ("tokens.py", "token = next(tokens)", True),
        ("trade-secrets.txt", "Recipes\n2024-Q3\nMore cardamom", True),
        ("key-dates.txt", "FY2026", True),
        ("keynote.txt", "Keynote: 9am", True),
        ("turkey.csv", "flight\nTK1980", True),
        ("key_metrics.json", '{"key": "revenue"}', True),
        ("passwords.txt", "My bank\nhunter2\nDo not share", False),
        ("openaikey.txt", "sk-a1B2c3D4e5F6g7H8i9J0k1L2", False),
        ("secrets/db.txt", "hunter", False),
        ("secrets.txt", "hunter", False),
        ("prod-secrets.yaml", "a: b", False),
        ("openai_api_key.txt", "abc", False),
        ("admin_accessKeys.csv", "abc", False),
        ("db_secret.txt", "hunter2\n", False),
        ("aws-credentials.txt", "[default]\naws_secret_access_key = abc", False),
        ("client_secret_12.apps.json", '{"web": {"client_secret": "abc"}}', False),
        ("github-token", "ghp_a1B2c3D4e5F6g7H8i9", False),
        ("passwords.txt", "Bank password: hunter2", False),
    ],
)
def test_an_ordinary_name_is_read_and_a_key_file_is_named_to_the_user(name, text, is_read):
    path = Path("folder", name).absolute()
    path.parent.mkdir(parents=True)
    path.write_text(text)
    folder = [str(Path("folder").absolute())]
    assert (name in use(folder, "list_files").text) == is_read
    assert (name.partition("/")[0] in SharedFiles(folder).left_out()) != is_read


def test_a_run_warns_of_what_is_left_out_and_of_what_an_agent_could_not_read(server, shop):
    Path(shop, "scan.pdf").write_bytes(pdf(SCAN))
    Path(shop, ".DS_Store").write_text("")
    server.script = using(("read_file", {"path": "scan.pdf"}))
    left_out, unread = run("Go.", server.team("one", "two", context_paths=["shop"])).warnings
    for name in (".env", ".git/", "id_rsa", "credentials.json", "out.txt", "door/"):
        assert f"shop/{name}" in left_out
    assert ".DS_Store" not in left_out and unread.startswith("shop/scan.pdf has no text that can be read")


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
        ("import time\nwhile True: time.sleep(1)", "TimeoutError"),
        ("import asyncio\nawait asyncio.sleep(600)", "TimeoutError"),
        ("a = 'x' * 10**9", "MemoryError"),
        ("while True: print('x' * 1000)", "MemoryError"),
        ("open('/etc/hostname').read()", "Error"),
        ("import socket", "ModuleNotFoundError"),
    ],
)
def test_python_is_held_to_its_limits(code, cause, monkeypatch):
    monkeypatch.setattr(sandbox, "MOST_S", 2)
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

    [process] = asyncio.run(stop_it())
    wait_until(lambda: not process.is_running() or process.status() == "zombie")


def test_massgens_own_configs_with_tools_load_with_their_servers_and_paths():
    teams = [load_config(path).team for path in sorted(upstream("massgen/tool-configs").glob("*.yaml"))]
    assert len(teams) == 4 and all(team.has_tools for team in teams)
    assert [team.orchestrator.coordination.enable_planning_mode for team in teams] == [False, False, True, False]
