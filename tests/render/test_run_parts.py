"""What a view remembers must never show: at every moment, it renders what a new view would."""

import random

import pytest

from massgen_core.analysis.replay import History, disguised
from massgen_core.protocol.reducer import fold
from massgen_core.render.charts.style import DARK, LIGHT
from massgen_core.render.html.run_parts import RunView
from tests.support.table import crowded_table, split_table


def crowded_table_stopped():
    table = crowded_table()
    table.log = table.log[: len(table.log) // 2]
    table.state = fold(table.log)
    return table.stop()


TABLES = [split_table, crowded_table, crowded_table_stopped]


def afresh(entries, replayed, shown=lambda state: state, theme=LIGHT):
    return RunView(theme).parts(shown(fold(entries)), replayed)


@pytest.mark.parametrize("table", TABLES)
def test_following_a_run_shows_what_opening_it_at_each_moment_would(table):
    log, history, view = table().log, History(), RunView(LIGHT)
    for moment, entry in enumerate(log, 1):
        history.extend([entry])
        assert view.parts(history.latest, replayed=False) == afresh(log[:moment], False)


@pytest.mark.parametrize("table", TABLES)
def test_jumping_about_in_a_replay_shows_no_other_moment_theme_or_hidden_name(table):
    log, history, views, chance = table().log, History(), {t: RunView(t) for t in (LIGHT, DARK)}, random.Random(1)
    history.extend(log)
    for moment in [len(log), *chance.choices(range(1, len(log) + 1), k=40)]:
        shown, theme = chance.choice([disguised, lambda state: state]), chance.choice([LIGHT, DARK])
        assert views[theme].parts(shown(history.at(moment)), True) == afresh(log[:moment], True, shown, theme)
