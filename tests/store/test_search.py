"""What a search finds."""

import sqlite3
from contextlib import closing

import pytest

from massgen_core.analysis.summary import HOUSEKEEPING
from massgen_core.store.index import Filter
from massgen_core.store.runs import Store
from tests.store.test_folder import LONG
from tests.store.test_index import add
from tests.store.test_log import FIXTURES
from tests.support.table import Table


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        ("zeppelin", True),
        ("marmalade", True),
        ("heron", True),
        ('"the zeppelin isn\'t ready yet"', True),
        ("“ZEPPELIN isn’t” paragraph", True),
        ('"ready  yet', True),
        ('"yet ready"', False),
        ("yet ready", True),
        ('"max_tokens"', True),
        ("「東京タワー」", True),
        ("cafe\u0301", True),
    ],
)
def test_a_search_finds_a_late_word_in_any_answer_and_a_phrase_as_it_is_read(query, is_found):
    table = Table("ab", f"{LONG} heron").say(
        a=f"{LONG}\n\nThe *zeppelin* isn’t **ready**\nyet. Set `max_tokens`.", b=f"{LONG} marmalade café 東京タワーです"
    )
    with Store() as store:
        add(store, "long", table)
        assert bool(store.summaries(wanted=Filter(query))) == is_found


def test_the_whole_answers_of_a_released_store_can_be_searched(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.db")) as db, db:
        db.executescript((FIXTURES / "store-v2.sql").read_text(encoding="utf-8"))
        [(run_id,)] = db.execute("SELECT id FROM runs WHERE kind = 'run' LIMIT 1")
        db.execute(
            "UPDATE events SET body = json_set(body, '$.text', ?) WHERE run_id = ? AND instr(body, 'final_answer')",
            (f"{LONG} A **late** zeppelin.", run_id),
        )
    with Store() as store:
        assert [run.id for run in store.summaries(wanted=Filter('"late zeppelin"'))] == [run_id]


@pytest.mark.parametrize(
    ("written", "query", "is_found"),
    [
        ("Three cafés asked.", "cafes", True),
        ("Three cafes asked.", "CAFÉS", True),
        ("Łódź, Tromsø, İzmir and Hà Nội", '"lodz, tromso, izmir and ha noi"', True),
        ("Un œuf", "oeuf", True),
        ("Καλημέρα", "καλημερα", True),
        ("かき", "かぎ", False),
        ("мой", "мои", False),
        ("x ≠ 7", '"x = 7"', False),
        ("한국어", "한국", True),
    ],
)
def test_a_search_ignores_accents_but_no_mark_that_makes_another_letter(written, query, is_found):
    with Store() as store:
        add(store, "said", Table("a").say(a=written))
        add(store, "named", Table("a").answer())
        store.rename("named", written)
        assert len(store.summaries(wanted=Filter(query))) == 2 * is_found


def test_a_released_store_is_searched_without_accents_and_its_housekeeping_is_known(home):
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.db")) as db, db:
        db.executescript((FIXTURES / "store-v6.sql").read_text(encoding="utf-8"))
        [(run_id,)] = db.execute("SELECT id FROM runs WHERE kind = 'run' LIMIT 1")
        db.execute("UPDATE runs SET searchable = ? WHERE id = ?", ("three cafés\nasked", run_id))
        db.execute(
            "UPDATE events SET body = json_set(body, '$.warnings', json_array(?)) WHERE run_id = ? AND seq = 0",
            (HOUSEKEEPING, run_id),
        )
    with Store() as store:
        found = [[run.id for run in store.summaries(wanted=Filter(query))] for query in ("cafes", '"cafés asked"')]
        assert found == [[run_id], []]
        assert [(run.id, run.kind) for run in store.summaries(wanted=Filter(kind="housekeeping"))] == [
            (run_id, "housekeeping")
        ]
