"""The findings that set the teams' scores side by side: in all, by criterion and pair by pair."""

from collections.abc import Iterator
from statistics import fmean

from massgen_core.findings.study.comparison import Comparison, Pair, Score
from massgen_core.findings.study.decision import spelled_chance
from massgen_core.findings.study.evidence import FactTable, StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.studies.rubric import FULL_MARKS
from massgen_core.text.formats import clipped, count, dollars, duration, plural

_INTERVAL = "95% interval"
_EXPENSES = ("Cost of 1,000 questions", "Time of a run")
_SCORE_TITLES = {"accuracy": "Right", "preference": "Preferred", "rubric": "Share of the marks"}
_UNEVEN = (
    "The teams' scores rest on different questions, so they do not compare directly. The pick and “Head to head” use "
    "only the questions that they share."
)
_PREFERRED = (
    "“Preferred” is the share of its meetings with other teams that a team won; one with no clear winner is half."
)


def scores(study: Study) -> Iterator[StudyFinding]:
    """Yields each team's score, cost and time."""
    headline = f"This rests on {count(sum(len(team.scored) for team in study.mixes), 'run')}."
    uneven = _UNEVEN if any(comparison.is_uneven for comparison in study.comparisons) else ""
    note = " ".join(
        filter(None, [study.judge.sentence if study.judge else "", _PREFERRED * bool(study.plan.judgements)])
    )
    yield finding("scores", "Each team's figures", headline, uneven, table=_teams_table(study), note=note)


def _teams_table(study: Study) -> FactTable:
    """Makes the table of scores, which has a column for unclear replies or disrupted runs once there are any."""
    counts = {
        "Runs": [team.runs for team in study.mixes],
        "Unclear": [team.unclear for team in study.mixes],
        "No answer": [team.own_failures for team in study.mixes],
        "Disrupted": [team.disrupted for team in study.mixes],
    }
    counts = {title: each for title, each in counts.items() if any(each) or title in ("Runs",)}
    found = study.recommendation
    chances = {each.team: each.chance for each in found.measured} if len(found.measured) > 1 else {}
    rows = []
    for number, team in enumerate(study.mixes):
        row: list[str | TableCell] = [TableCell(team.mix.name, number)]
        row += [study.tallies[number].spelled] * bool(study.plan.rubric)
        row += [spelled_chance(chances.get(number))] * bool(chances)
        for comparison in study.by_marks:
            row += _share_and_interval(comparison.scores.get(number), comparison.is_uneven)
        row += [f"{each[number]:,}" for each in counts.values()]
        rows.append([*row, *_expenses(team.cost_per_1000_usd, team.duration_s.mean if team.duration_s else None)])
    measures = [title for each in study.comparisons for title in (_SCORE_TITLES[each.measure], _INTERVAL)]
    first = ["Team", *["Passed"] * bool(study.plan.rubric), *["Chance to be near the best"] * bool(chances)]
    return table_of([*first, *measures, *counts, *_EXPENSES], rows, [_INTERVAL, *counts])


def _share_and_interval(score: Score | None, with_questions: bool = False) -> list[str]:
    if score is None:
        return ["–", "–"]
    share = f"{score.spelled} on {count(score.questions, 'question')}" if with_questions else score.spelled
    return [share, score.spelled_interval]


def _expenses(cost_per_1000_usd: float | None, seconds: float | None) -> list[str]:
    return ["–", "–"] if seconds is None else [dollars(cost_per_1000_usd), duration(seconds)]


def by_criterion(study: Study) -> Iterator[StudyFinding]:
    """Yields each team's mean score on each criterion, over the answers that the judge scored."""
    rows: list[list[str | TableCell]] = []
    total = 0
    for number, team in enumerate(study.mixes):
        if answers := [run.scoring.standing for run in team.scored.values() if run.scoring and run.scoring.scores]:
            cells = [f"{fmean(scores):.1f} of {FULL_MARKS}" for scores in zip(*answers, strict=True)]
            rows.append([TableCell(team.mix.name, number), *cells, f"{len(answers):,}"])
            total += len(answers)
    if rows:
        criteria = count(len(study.plan.rubric), "criterion", "criteria")
        headline = f"These are the mean scores for {count(total, 'answer')}, on {criteria}."
        yield finding(
            "criteria", "By criterion", headline, table=table_of(["Team", *study.plan.rubric, "Answers"], rows)
        )


def head_to_head(study: Study) -> Iterator[StudyFinding]:
    for comparison in study.comparisons:
        if not (pairs := comparison.pairs):
            continue
        decided = sum(pair.better is not None for pair in pairs)
        which = f"{decided} of {len(pairs)} pairs {plural(decided, 'is', 'are')}"
        if len(pairs) == 1:
            which = "the two teams are" if decided else "the two teams are not"
        note = "The points are how far the first team is ahead of the second."
        if len(pairs) > 1:
            note += " The standing and p allow for there being several pairs; the intervals do not."
        header = ["Team", "Against", "Standing", "Points", _INTERVAL, "Questions", "p"]
        table = table_of(header, [_pair_row(comparison, pair) for pair in pairs], [_INTERVAL, "p"])
        headline = f"By {'passes' if comparison.measure == 'rubric' else comparison.measure}, {which} shown to differ."
        yield finding("pairs", "Head to head", headline, part=comparison.measure, table=table, note=note)


def _pair_row(comparison: Comparison, pair: Pair) -> list[str | TableCell]:
    teams = [TableCell(comparison.names[team], team) for team in (pair.a, pair.b)]
    difference = pair.difference
    if not difference.questions:
        return [*teams, "unclear", "–", "–", "none in common", "–"]
    standing = TableCell("depends on unclear replies" if pair.hangs_on_unclear else "unclear")
    if pair.better is not None:
        standing = TableCell("ahead", shade=0.5) if pair.better == pair.a else TableCell("behind", shade=-0.5)
    down, up = difference.doubt
    questions = f"won {pair.wins:,} and lost {pair.losses:,} of {difference.questions:,}"
    lead = _points(difference.mean - down, difference.mean + up)
    return [*teams, standing, lead, _points(*difference.interval), questions, f"{pair.p_value:.2g}"]


def _points(least: float, most: float) -> str:
    spelled = [f"{round(100 * share):+d}".replace("+0", "0").replace("-", "−") for share in (least, most)]
    return " to ".join(dict.fromkeys(spelled))


def example(study: Study) -> Iterator[StudyFinding]:
    """Yields the first question that the team with the highest score got right and another got wrong."""
    shares = {team: score.share for team, score in study.comparisons[0].scores.items()} if study.plan.keyed else {}
    if not shares:
        return
    best, *others = sorted(shares, key=lambda team: -shares[team])
    for slot, right in study.runs_by_team[best].items():
        for other in (slot._replace(mix=team) for team in others if right.final.right and not right.disruption):
            wrong = study.results.get(other)
            if not wrong or wrong.error or wrong.disruption or wrong.unclear or wrong.final.right:
                continue
            names = [study.plan.mixes[each.mix].name for each in (slot, other)]
            rows: list[list[str | TableCell]] = [
                [TableCell(name, at.mix), mark, TableCell(clipped(run.final.extracted, 60), runs=[at])]
                for name, at, mark, run in ((names[0], slot, "right", right), (names[1], other, "wrong", wrong))
            ]
            yield finding(
                "example",
                "An example",
                f"On question {slot.question + 1}, {names[0]} was right and {names[1]} was wrong.",
                "It is the first such question. One example shows what a difference looks like, but proves nothing.",
                table=table_of(["Team", "Mark", "Its answer"], rows),
            )
            return
