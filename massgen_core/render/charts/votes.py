"""How they voted: a tile for every vote, round by round."""

from typing import Any

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.votes import changed_mind, current_vote
from massgen_core.findings.run.charts import no_votes, rounds_sentence
from massgen_core.findings.run.vote import ballot_text
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.rankings import rankings_chart
from massgen_core.render.charts.style import OWN_SCALES, Chart, Scales, Theme

_TALLY_WIDTH = 0.62
_MOST_ROWS_OF_TWO_LINES = 4


def rounds_chart(state: RunState, theme: Theme, scales: Scales = OWN_SCALES) -> Chart:
    steps = state.vote_steps
    if state.winner and state.winner.agreed:
        return _agreement_chart(state, state.winner, theme, scales)
    if not steps:
        return Chart(no_votes(state))
    if steps[-1].is_ranking:
        return rankings_chart(state, steps[-1], theme, scales)
    standing = (state.status, state.removed, tuple(state.dropped))
    replaced = [state.is_replaced(step) for step in steps]
    terse = len(state.names) > _MOST_ROWS_OF_TWO_LINES and len(steps) > 2
    tiles = style.joined(_tiles(state, step, n, theme, replaced[n], terse, standing) for n, step in enumerate(steps))
    data = [style.tiles(tiles, width=0.96)]
    titles = [step_title(step) + "<br>(replaced)" * state.is_replaced(step) for step in steps]
    positions = [column + 0.5 for column in range(len(steps))]
    last = max(len(steps), scales.vote_steps)
    caption = "Each tile is one vote" + (", in the colour of the agent it went to; ↻ is a change." if terse else ".")
    if latest := current_vote(state):
        data.append(_tally_bars(state, latest, last + 0.08, max(len(latest.shown), scales.agents), theme))
        titles.append("Votes received")
        positions.append(last + 0.45)
        caption = f"{caption} {rounds_sentence(state)}"
    xaxis = style.labelled_axis(positions, style.column_titles(titles), side="top", range=[0, last + 1], tickangle=0)
    return Chart(caption, style.by_agent(state, theme, scales, data, barmode="overlay", xaxis=xaxis))


def _agreement_chart(state: RunState, winner: ev.WinnerDecided, theme: Theme, scales: Scales) -> Chart:
    tiles = []
    for row, agent in enumerate(state.names):
        tile = {"text": "not seen to agree", "fill": style.faded(theme.line, 0.5), "ink": theme.muted}
        if agent in winner.agreed:
            tile = {"text": "the majority's answer", "fill": theme.colours(state)[winner.agent], "ink": theme.surface}
        elif agent not in state.standing:
            tile["text"] = "removed" if agent in state.removed else "dropped out"
        tiles.append(tile | {"hovertext": "", "base": 0.02, "y": row})
    xaxis = style.labelled_axis([0.5], [step_title(state.steps[0])], side="top", range=[0, 1])
    data = [style.tiles(style.columns_of(tiles), width=0.96)]
    return Chart(no_votes(state), style.by_agent(state, theme, scales, data, xaxis=xaxis))


@per_step
def _tiles(
    state: RunState, step: Step, column: int, theme: Theme, replaced: bool, terse: bool, _standing: object
) -> style.Columns:
    """Draws one vote's tiles. `_standing` is what else in the run their words depend on."""
    return style.columns_of(
        [
            _tile(state, step, agent, theme, replaced, terse) | {"base": column + 0.02, "y": row}
            for row, agent in enumerate(state.names)
        ]
    )


def _tile(state: RunState, step: Step, agent: str, theme: Theme, replaced: bool, terse: bool) -> dict[str, Any]:
    outcome = step.outcomes.get(agent)
    if isinstance(outcome, ev.VoteCast):
        colour = theme.colours(state)[outcome.choice]
        whom = "itself" if outcome.choice == agent else style.short(state.names[outcome.choice])
        text = whom if terse else f"for {whom}"
        if changed_mind(state, step, outcome):
            text += _sign_of_change(state, terse)
        fill, ink = (style.faded(colour, 0.25), theme.text) if replaced else (colour, theme.surface)
        hover = style.inert(ballot_text(state, outcome, most_ranked=3))
        return {"text": text, "hovertext": hover, "fill": fill, "ink": ink}
    if isinstance(outcome, ev.VoteWithheld):
        text, why = "abstained", outcome.failure.message
    elif agent in state.removed and agent not in step.shown:
        text, why = "removed", ""
    elif agent not in step.shown and step.kind == "vote" and agent not in state.dropped:
        text, why = "did not vote", ""
    elif agent in state.dropped:
        text, why = "dropped out", state.dropped[agent].message
    elif agent not in step.shown:
        text, why = "sat out", "Without its own answer, it had only one to choose from."
    elif state.status == "running":
        text, why = "voting…", ""
    else:
        text, why = "did not vote", ""
    return {"text": text, "hovertext": style.inert(why), "fill": style.faded(theme.line, 0.5), "ink": theme.muted}


def _sign_of_change(state: RunState, terse: bool) -> str:
    if terse:
        return " ↻"
    return "<br>(changed)" if len(state.names) <= _MOST_ROWS_OF_TWO_LINES else " (changed)"


def _tally_bars(state: RunState, step: Step, left: float, voters: int, theme: Theme) -> dict[str, Any]:
    tally = step.tally
    candidates = {author for order in step.shown.values() for author in order}
    lengths = {author: _TALLY_WIDTH * tally[author] / voters for author in candidates}
    return style.result_bars(state, theme, left, lengths, {author: str(tally[author]) for author in candidates})
