"""Exporting from Python."""

import pytest
from pptx import Presentation

import massgen_core
from massgen_core.errors import InputError
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_path
from tests.support import bakery


@pytest.fixture(autouse=True)
def stored():
    with Store() as store:
        store.add(bakery.table().log)


def test_the_suffix_chooses_the_format_unless_one_is_named(tmp_path):
    deck = massgen_core.export("table", str(tmp_path / "talk.PPTX"))
    assert Presentation(deck).slides[0].shapes.title.text == bakery.PROMPT
    with Store() as store:
        assert import_path(store, massgen_core.export("table", tmp_path / "run"))[0].final.text == bakery.FINAL
    issue = massgen_core.export("table", tmp_path / "change.md", format="issue", baseline="table")
    assert "## Status Tracker" in issue.read_text(encoding="utf-8")


def test_a_kind_of_document_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no export to a \.docx"):
        massgen_core.export("table", tmp_path / "case.docx")
    assert not (tmp_path / "case.docx").exists()


def test_markdown_without_a_browser_warns_that_it_has_no_pictures(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIUM", "/nowhere/chromium")
    with pytest.warns(UserWarning, match="no pictures"):
        assert massgen_core.export("table", tmp_path / "case.md").read_text(encoding="utf-8").startswith("# How")


@pytest.mark.parametrize(
    ("any_id", "options", "cause"),
    [("table", {"format": "docx"}, "no format"), ("table", {"baseline": "table"}, "baseline"), ("lost", {}, "lost")],
)
def test_bad_input_leaves_the_file_as_it_was(tmp_path, any_id, options, cause):
    (tmp_path / "run.json").write_text("Mine")
    with pytest.raises(InputError, match=cause):
        massgen_core.export(any_id, tmp_path / "run.json", **options)
    assert (tmp_path / "run.json").read_text() == "Mine"
