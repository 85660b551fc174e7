"""The findings that set the teams' scores side by side: in all, by criterion, by category and pair by pair."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import fmean

from massgen_core.findings.study.comparison import Comparison, Pair, Score
from massgen_core.findings.study.evidence import FactTable, StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.recommendation import Candidate, Recommendation
from massgen_core.studies.results import Result
from massgen_core.studies.rubric import FULL_MARKS
from massgen_core.text.formats import clipped, count, dollars, duration, plural, points

_MOST_CATEGORIES = 40
_INTERVAL = "95% interval"
_EXPENSES = ("Cost of 1,000 questions", "Time of a run")
_SCORE_TITLES = {"accuracy": "Right", "preference": "Preferred", "rubric": "Rubric"}
_PREFERRED = (
    "“Preferred” is the share of its meetings with other teams that a team won; one with no clear winner is half."
)


def scores(study: Study) -> Iterator[StudyFinding]:
    """Yields each team's score, cost and time or, in a search, each finalist's."""
    headline = f"This rests on {count(sum(len(team.scored) for team in study.mixes), 'run')}"
    judge = study.judge.sentence if study.judge else ""
    if not (found := study.recommendation):
        note = _PREFERRED if study.plan.judgements else ""
        yield finding("scores", "Which team?", f"{headline}.", table=_teams_table(study), note=note, private=judge)
    elif found.measured:
        choosing = len(study.results) - sum(team.runs for team in study.mixes)
        headline += f", after {choosing:,} more to choose the finalists."
        table = candidates_table(study, "Finalist", [(_finalist(found, each), each) for each in found.measured])
        yield finding("scores", "The finalists", headline, table=table, note=_how_picked(study, found), private=judge)


def candidates_table(study: Study, first: str, named: list[tuple[str, Candidate]]) -> FactTable:
    rows: list[list[str | TableCell]] = []
    for name, each in named:
        expenses = _expenses(each.cost_per_1000_usd, each.seconds)
        rows.append([TableCell(name, each.team), *_share_and_interval(each.score), *expenses])
    return table_of([first, "Score" if study.plan.rubric else "Right", _INTERVAL, *_EXPENSES], rows, [_INTERVAL])


def _finalist(found: Recommendation, candidate: Candidate) -> str:
    return f"{candidate.name} (the pick)" if candidate is found.pick else candidate.name


def _how_picked(study: Study, found: Recommendation) -> str:
    assert study.plan.search
    least = "quickest" if found.ranked_by == "time" else "cheapest"
    teams = "A team answers and votes, and the winner presents."
    if study.plan.keyed:
        teams = "A team takes the majority's answer, and votes only if there is none."
    margin = points(round(100 * study.plan.search.margin, 2))
    return f"The pick is the {least} finalist within {margin} of the best. {teams}"


def _teams_table(study: Study) -> FactTable:
    """Makes the table of scores, which has a column for unclear replies or disrupted runs once there are any."""
    counts = {
        "Runs": [team.runs for team in study.mixes],
        "Unclear": [team.unclear for team in study.mixes],
        "Failed": [team.own_failures for team in study.mixes],
        "Disrupted": [team.disrupted for team in study.mixes],
    }
    counts = {title: each for title, each in counts.items() if any(each) or title in ("Runs", "Failed")}
    rows = []
    for number, team in enumerate(study.mixes):
        row: list[str | TableCell] = [TableCell(team.mix.name, number)]
        for comparison in study.comparisons:
            row += _share_and_interval(comparison.scores.get(number), comparison.is_uneven)
        row += [f"{each[number]:,}" for each in counts.values()]
        rows.append([*row, *_expenses(team.cost_per_1000_usd, team.duration_s.mean if team.duration_s else None)])
    measures = [title for each in study.comparisons for title in (_SCORE_TITLES[each.measure], _INTERVAL)]
    return table_of(["Team", *measures, *counts, *_EXPENSES], rows, [_INTERVAL, *counts])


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
        if answers := [run.scoring.scores for run in team.scored.values() if run.scoring and run.scoring.scores]:
            means = [fmean(score for score, _ in scores) for scores in zip(*answers, strict=True)]
            cells = [f"{mean:.1f} of {FULL_MARKS}" for mean in means]
            rows.append([TableCell(team.mix.name, number), *cells, f"{len(answers):,}"])
            total += len(answers)
    if rows:
        criteria = count(len(study.plan.rubric), "criterion", "criteria")
        headline = f"These are the judge's mean scores for {count(total, 'answer')}, on {criteria}."
        yield finding(
            "criteria", "By criterion", headline, table=table_of(["Team", *study.plan.rubric, "Answers"], rows)
        )


def by_category(study: Study) -> Iterator[StudyFinding]:
    """Yields each team's right answers in the largest categories, if there are several."""
    plan = study.plan
    graded: defaultdict[tuple[str, int], list[Result]] = defaultdict(list)
    sizes: Counter[str] = Counter()
    for team in study.mixes:
        for slot, result in team.scored.items():
            question = plan.questions[slot.question]
            if question.key and question.category:
                graded[question.category, slot.mix].append(result)
                sizes[question.category] += 1
    if len(sizes) < 2:
        return
    teams = sorted(plan.finalists) if plan.search else range(len(plan.mixes))
    largest = sorted(sizes, key=lambda name: (-sizes[name], name))[:_MOST_CATEGORIES]
    rows = [[name, *(_right_of(graded[name, team]) for team in teams)] for name in largest]
    yield finding(
        "categories",
        "By category",
        f"The graded questions fall into {len(sizes):,} categories.",
        f"These are the largest {len(largest)}." if len(largest) < len(sizes) else "",
        table=table_of(["Category", *(plan.mixes[team].name for team in teams)], rows),
    )


def _right_of(runs: list[Result]) -> str:
    text = f"{sum(run.final.right for run in runs):,} of {len(runs):,} right"
    unclear = sum(run.unclear for run in runs)
    return f"{text}, {unclear:,} unclear" if unclear else text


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
        headline = f"By {comparison.measure}, {which} shown to differ."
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
