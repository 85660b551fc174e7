"""How much wording each pair of answers shares, round by round. Answers can agree and share almost none."""

from typing import Any

from massgen_core.analysis.agreement import Agreement, agreement_by_round
from massgen_core.analysis.captions import step_title
from massgen_core.findings.run.charts import shared_wording
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.render.charts import style
from massgen_core.render.charts.style import Chart, Figure, Theme

_MOST_PAIRS_AS_ROWS = 6
_FULL_BAR = 0.72
"""The part of its column that a bar of 100% fills."""


def agreement_chart(state: RunState, theme: Theme) -> Chart:
    rounds, caption = agreement_by_round(state), shared_wording(state)
    if not rounds:
        return Chart(caption)
    # The first test spares a large team the listing of every round's pairs.
    if len(rounds[-1].shares) <= _MOST_PAIRS_AS_ROWS and len(_pairs(rounds)) <= _MOST_PAIRS_AS_ROWS:
        return Chart(caption, _bars(state, rounds, theme))
    return Chart(caption, _grids(state, rounds, theme))


def _pairs(rounds: list[Agreement]) -> list[tuple[str, str]]:
    """Lists the pairs of all rounds, since an agent can join late in an imported run, or leave in a what-if."""
    return list(dict.fromkeys(pair for agreement in reversed(rounds) for pair in agreement.shares))


def _hover(names: dict[str, str], pair: tuple[str, str], share: float) -> str:
    return style.inert(f"{names[pair[0]]} and {names[pair[1]]} share {share:.0%} of their wording.")


def _bars(state: RunState, rounds: list[Agreement], theme: Theme) -> Figure:
    """Draws a row for each pair and a column for each round, in which a full bar is 100%."""
    pairs = _pairs(rounds)
    labels = style.name_labels(state, theme)
    data: list[dict[str, Any]] = []
    for column, agreement in enumerate(rounds):
        shares = list(agreement.shares.values())
        bar = {
            "type": "bar",
            "orientation": "h",
            "y": [pairs.index(pair) for pair in agreement.shares],
            "base": column,
            "width": 0.55,
            "hoverinfo": "text",
            "hovertext": [_hover(state.names, pair, share) for pair, share in agreement.shares.items()],
        }
        track = {
            "text": [f"{share:.0%}" for share in shares],
            "textposition": "outside",
            "textfont": {"color": theme.text},
            "x": [_FULL_BAR] * len(shares),
            "marker": {"color": theme.line, "cornerradius": 4},
        }
        filling = {"x": [_FULL_BAR * share for share in shares], "marker": {"color": theme.muted, "cornerradius": 4}}
        data += [bar | track, bar | filling]
    middles = [column + _FULL_BAR / 2 for column in range(len(rounds))]
    xaxis = style.labelled_axis(middles, _titles(rounds), side="top", range=[0, len(rounds)])
    yaxis = style.row_axis([f"{labels[one]} & {labels[other]}" for one, other in pairs])
    return style.figure(theme, len(pairs), data, barmode="overlay", xaxis=xaxis, yaxis=yaxis)


def _grids(state: RunState, rounds: list[Agreement], theme: Theme) -> Figure:
    """Draws an agent-by-agent grid for each round, side by side."""
    size = len(state.names)
    data = [_grid(state, each.step, column, theme, shares=each.shares) for column, each in enumerate(rounds)]
    middles = [column * (size + 1) + (size - 1) / 2 for column in range(len(rounds))]
    xaxis = style.labelled_axis(middles, _titles(rounds), side="top")
    return style.by_agent(state, theme, style.OWN_SCALES, data, xaxis=xaxis)


@per_step
def _grid(
    state: RunState, _: Step, column: int, theme: Theme, *, shares: dict[tuple[str, str], float]
) -> dict[str, Any]:
    names = state.names
    both = shares | {(b, a): share for (a, b), share in shares.items()}
    return {
        "type": "heatmap",
        "x0": column * (len(names) + 1),
        "z": [[both.get((a, b)) for b in names] for a in names],
        "text": [[_hover(names, (a, b), both.get((a, b), 0)) for b in names] for a in names],
        "hoverinfo": "text",
        "hoverongaps": False,
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "colorscale": [[0, theme.line], [1, theme.text]],
        "showscale": column == 0,
        "colorbar": {"tickformat": ".0%", "thickness": 8, "outlinewidth": 0},
    }


def _titles(rounds: list[Agreement]) -> list[str]:
    return style.column_titles([step_title(agreement.step) for agreement in rounds])
