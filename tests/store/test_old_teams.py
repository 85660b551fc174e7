"""A run made under other rules for configs still opens, and is only kept from running again."""

import pytest

from massgen_core import run
from massgen_core.analysis.record import run_record
from massgen_core.errors import ConfigError
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.html.run_parts import RunView
from massgen_core.reports.as_markdown import to_markdown
from massgen_core.reports.case_study import document_for
from massgen_core.store.runs import Store
from massgen_core.transfer.imports import import_upload
from massgen_core.transfer.portable import to_portable
from tests.support.table import Table


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"type":null', '"type":"a_provider_that_closed"'),
        ('"max_rounds":3', '"max_rounds":50'),
        ('"min_rounds":1', '"min_rounds":9'),
        ('"temperature":null', '"temperature":3.5'),
        ('"effort":null', '"effort":"ultra"'),
        ('"base_url":null', '"base_url":"http://localhost/v1?version=1"'),
        ('"final_answer_strategy":"winner_present"', '"final_answer_strategy":"gone","a_dropped_setting":1'),
    ],
)
def test_a_run_whose_team_breaks_todays_rules_opens_exports_and_imports(old, new, tmp_path):
    with Store() as store, Store(tmp_path / "other") as other:
        before = store.add(Table().answer().vote(a="a", b="a", c="a").say(a="Done.").log)
        with store.transaction() as db:
            assert db.execute(
                "UPDATE events SET body = replace(body, ?1, ?2) WHERE instr(body, ?1)", (old, new)
            ).rowcount
        state = store.state("table")
        assert run_record(state) == run_record(before) and state.team != before.team
        assert "mg-fault" not in str(RunView(LIGHT).parts(state, replayed=False))
        assert "Done." in to_markdown(document_for(store, "table"))
        assert import_upload(other, "run.json", to_portable(store, "table").encode())[0].final == state.final
    with pytest.raises(ConfigError, match="made by an earlier release, and cannot run in this one"):
        run("And then?", follows="table")
