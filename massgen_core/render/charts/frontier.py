"""A search's chart: quality against cost, with the finalists' intervals and their frontier."""

from typing import Any

from massgen_core.findings.recommendation import Candidate, Recommendation
from massgen_core.render.charts import style
from massgen_core.render.charts.style import Chart, Theme
from massgen_core.studies.plan import Plan
from massgen_core.studies.prospects import Members, Prospect, frontier
from massgen_core.text.formats import count, dollars, duration

_MOST_TEAMS_ESTIMATED = 60


def frontier_chart(plan: Plan, found: Recommendation, theme: Theme) -> Chart:
    by_cost = found.ranked_by == "cost"
    places = {
        each.members: expense * (1000 if by_cost else 1)
        for each in found.candidates
        if (expense := each.expense(found.ranked_by)) is not None
    }
    drawn = [each for each in found.candidates if each.members in places]
    measured = [each for each in drawn if each.measured]
    singles = [each for each in drawn if not each.measured and len(each.members) == 1]
    teams = [each for each in drawn if not each.measured and len(each.members) > 1]
    unbeaten = {each.members for each in _frontier(teams, places)}
    teams.sort(key=lambda each: each.members not in unbeaten)
    estimated = [*singles, *teams[:_MOST_TEAMS_ESTIMATED]]
    if not drawn:
        return Chart("It is drawn once every model has a score on some question.")
    best = _frontier(measured, places)
    data = []
    if len(best) > 1:
        line = {"mode": "lines", "name": "Frontier", "line": {"color": theme.muted, "dash": "dash"}}
        data.append(style.xy([(each.expense, each.merit) for each in best]) | line | {"hoverinfo": "skip"})
    if estimated:
        rings = {
            "mode": "markers",
            "name": "Estimated, not measured",
            "marker": {"size": 9, "symbol": [_symbol(each) for each in estimated], "color": theme.muted},
            "hoverinfo": "text",
            "hovertext": [_hover(each, by_cost) for each in estimated],
        }
        data.append(style.xy([(places[each.members], each.score.share) for each in estimated]) | rings)
    colour_indexes = {members: colour_index for colour_index, members in plan.finalists.items()}
    for each in measured:
        colour = theme.colour_of(colour_indexes[each.members])
        data.append(
            _point(each, places[each.members], colour, each is found.pick) | {"hovertext": _hover(each, by_cost)}
        )
    most = max(places[each.members] for each in (*measured, *estimated))
    return Chart(_caption(found, len(teams)), style.figure(theme, 0, data, **_layout(plan, by_cost, most, theme)))


def _frontier(candidates: list[Candidate], places: dict[Members, float]) -> list[Prospect]:
    return frontier([Prospect(each.members, each.score.share, places[each.members]) for each in candidates])


def _symbol(estimate: Candidate) -> str:
    return "diamond-open" if len(estimate.members) == 1 else "circle-open"


def _point(candidate: Candidate, x: float, colour: str, is_picked: bool) -> dict[str, Any]:
    score = candidate.score
    return style.xy([(x, score.share)]) | {
        "mode": "markers",
        "name": style.short(candidate.name, 44) + (" (the pick)" if is_picked else ""),
        "marker": {"size": 22 if is_picked else 13, "color": colour, "symbol": "star" if is_picked else "circle"},
        "error_y": style.whiskers([(score.share, score.interval)], colour),
        "hoverinfo": "text",
    }


def _hover(candidate: Candidate, by_cost: bool) -> str:
    expense = (
        f"{dollars(candidate.cost_per_1000_usd)} per 1,000 questions" if by_cost else duration(candidate.seconds or 0)
    )
    how = "measured" if candidate.measured else "estimated"
    return style.inert(f"{candidate.name}: {candidate.score.spelled}, {expense}; {how}.")


def _layout(plan: Plan, by_cost: bool, most: float, theme: Theme) -> dict[str, Any]:
    grid = {"showgrid": True, "gridcolor": theme.line, "fixedrange": True}
    across: dict[str, Any] = {"title": {"text": "Time for one question"}, "ticksuffix": " s"}
    if by_cost:
        across = {"title": {"text": "Cost of 1,000 questions"}, "tickprefix": "$", "tickformat": ",~r"}
    quality = {"text": "Score" if plan.rubric else "Right answers"}
    return {
        "height": 280 + 20 * max(len(plan.finalists), 2),  # the legend can take a line for each
        "xaxis": style.axis(range=[-0.02 * most, 1.1 * most or 1], **grid, **across),
        "yaxis": style.axis(title=quality, range=[-0.04, 1.06], tickformat=".0%", **grid),
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "font": {"color": theme.text}},
    }


def _caption(found: Recommendation, teams: int) -> str:
    rings = "teams" if teams <= _MOST_TEAMS_ESTIMATED else f"{_MOST_TEAMS_ESTIMATED} promising teams of {teams}"
    basis = f"the lone answers to {count(found.chosen_on, 'question')}"
    estimates = f"Hollow marks are estimates from {basis}: diamonds for single models, and rings for {rings}."
    if not found.measured_on:
        return estimates
    lesser = "cheaper" if found.ranked_by == "cost" else "quicker"
    return (
        f"{estimates} Solid marks were run for real on {found.measured_on:,} others, and have 95% intervals. Up and to "
        f"the left is better; the frontier joins those that nothing {lesser} matched."
    )
