"""A study's findings as small tables of text, for its page and its report. The first row is the header."""

from collections import defaultdict
from statistics import fmean

from massgen_core.findings.comparison import Comparison, Score
from massgen_core.findings.mind_changes import MindChanges
from massgen_core.findings.overview import Findings, MixFindings
from massgen_core.findings.recommendation import Candidate
from massgen_core.store.studies import Slot
from massgen_core.studies.rubric import FULL_MARKS
from massgen_core.text.formats import basename, count, dollars, duration, listed

Rows = list[list[str]]

PREFERRED = (
    "“Preferred” is the share of its meetings with other mixes that a mix won; one with no clear winner is half."
)

SEARCH = (
    "Each model answered half of the questions alone. The most promising models and teams were then run on the other "
    "half, and only that is reported as measured."
)

CHANCES = (
    "A chance is a run in which the agent read the others and could revise. Its first answer is set against its last "
    "before the final one. If either is unclear, that chance is in neither count."
)

_MOST_CATEGORIES = 40
_SCORE_TITLES = {"accuracy": "Right", "preference": "Preferred", "rubric": "Rubric"}


def scores(found: Findings) -> Rows:
    """A column for unclear replies, or for disrupted runs, appears once there are any."""
    header = ["Mix"]
    for comparison in found.comparisons:
        header += [_SCORE_TITLES[comparison.measure], "95% interval"]
    counts = {
        "Runs": [mix.runs for mix in found.mixes],
        "Unclear": [mix.unclear for mix in found.mixes],
        "Failed": [mix.own_failures for mix in found.mixes],
        "Disrupted": [mix.disrupted for mix in found.mixes],
    }
    counts = {title: each for title, each in counts.items() if any(each) or title in ("Runs", "Failed")}
    rows = [[*header, *counts, "Cost of 1,000 questions", "Time of a run"]]
    for number, mix in enumerate(found.mixes):
        row = [mix.mix.name]
        for comparison in found.comparisons:
            row += _share_and_interval(comparison.scores.get(number), comparison.is_uneven)
        rows.append([*row, *(f"{each[number]:,}" for each in counts.values()), *_cost_and_time(mix)])
    return rows


def _share_and_interval(score: Score | None, labelled: bool) -> list[str]:
    if score is None:
        return ["–", "–"]
    share = f"{score.spelled} on {count(score.questions, 'question')}" if labelled else score.spelled
    low, high = score.interval
    return [share, f"{low:.0%} to {high:.0%}"]


def _cost_and_time(mix: MixFindings) -> list[str]:
    if mix.duration_s is None:
        return ["–", "–"]
    cost_usd = 1000 * mix.cost_usd.mean if mix.cost_usd else None
    return [dollars(cost_usd), duration(mix.duration_s.mean)]


def finalists(found: Findings) -> Rows:
    """Of a search."""
    recommendation = found.recommendation
    assert recommendation
    rows = [_candidates_header(found, "Finalist")]
    for each in recommendation.measured:
        rows.append(_candidate(each, f"{each.name} (the pick)" if each is recommendation.pick else each.name))
    return rows


def singles(found: Findings) -> Rows:
    """A search's models, on the questions that chose its finalists."""
    assert found.recommendation
    models = [_candidate(each, each.mix.name) for each in found.recommendation.singles]
    return [_candidates_header(found, "Model"), *models]


def about_singles(found: Findings) -> str:
    assert found.recommendation
    asked = count(found.recommendation.chosen_on, "question")
    return f"On the {asked} that the finalists are chosen on. The best of several here has probably had some luck."


def _candidates_header(found: Findings, first: str) -> list[str]:
    return [first, "Score" if found.plan.rubric else "Right", "95% interval", "Cost of 1,000 questions", "Time for one"]


def _candidate(candidate: Candidate, name: str) -> list[str]:
    time = "–" if candidate.seconds is None else duration(candidate.seconds)
    return [name, *_share_and_interval(candidate.score, False), dollars(candidate.cost_per_1000_usd), time]


def by_criterion(found: Findings) -> Rows:
    """Each mix's mean score, over the answers that the judge scored. In a search, those that it measures on."""
    reported = set(found.plan.to_measure_on if found.plan.search else range(len(found.plan.questions)))
    scored: defaultdict[int, list[list[int]]] = defaultdict(list)
    for slot, scoring in found.judge.scorings.items() if found.judge else ():
        if scoring.scores and slot.question in reported:
            scored[slot.mix].append([score for score, _ in scoring.scores])
    rows = [["Mix", *found.plan.rubric, "Answers"]]
    for mix, answers in sorted(scored.items()):
        means = [f"{fmean(scores):.1f} of {FULL_MARKS}" for scores in zip(*answers, strict=True)]
        rows.append([found.plan.mixes[mix].name, *means, f"{len(answers):,}"])
    return rows


def reasons_for(found: Findings, slot: Slot) -> list[str]:
    """The judge's, for each criterion of the rubric."""
    scoring = found.judge.scorings.get(slot) if found.judge else None
    if scoring is None:
        return []
    if scoring.error:
        return [f"The judge failed: {scoring.error}"]
    return [
        f"{criterion.rstrip('.?')}: {score} of {FULL_MARKS}. {reason}".strip()
        for criterion, (score, reason) in zip(found.plan.rubric, scoring.scores, strict=True)
    ]


def records(found: Findings) -> Rows:
    header = ["Mix", "Agent", "Model"]
    if found.plan.keyed:
        header.append("Right alone")
    rows = [[*header, "Wins", "Voted for itself", "Its wording in the final text"]]
    for number in found.teams:
        mix = found.mixes[number]
        mix_name = mix.mix.name
        for each in mix.agents:
            row = [mix_name, each.agent.name, basename(each.agent.backend.model)]
            if mix.ladder:
                row.append(mix.ladder.first[each.agent.id].spelled)
            elif found.plan.keyed:
                row.append("–")
            wins = f"{each.wins:,} of {mix.scored:,}"
            self_votes = f"{each.self_votes:,} of {each.votes:,}"
            rows.append([*row, wins, self_votes, f"{each.share_of_final:.0%}"])
            mix_name = ""  # only a mix's first row names it
    return rows


def mind_changes(found: Findings) -> Rows:
    """A column for unclear replies appears once there are any."""
    rows = [["Model", "Left a right answer for a wrong one", "Left a wrong answer for a right one", "Unclear"]]
    for model, changes in found.mind_changes.items():
        lost = _of_chances(len(changes.right_to_wrong), changes.began_right)
        gained = _of_chances(len(changes.wrong_to_right), changes.began_wrong)
        rows.append([model, lost, gained, f"{changes.unclear:,}"])
    if any(changes.unclear for changes in found.mind_changes.values()):
        return rows
    return [row[:-1] for row in rows]


def _of_chances(changes: int, chances: int) -> str:
    return f"{changes:,} of {count(chances, 'chance')}" if chances else "no chance"


def mind_changes_in_all(found: Findings) -> str:
    if not found.mind_changes:
        return "No agent had the chance to revise a graded answer. In a council, or in a single round, none does."
    return MindChanges.sum_of(found.mind_changes.values()).sentence("In all, the agents")


def categories(found: Findings) -> Rows:
    """The largest ones."""
    names = sorted({category for mix in found.mixes for category in mix.categories})
    names.sort(key=lambda name: -found.mixes[0].categories.get(name, (0, 0))[1])
    rows = [["Category", *(mix.mix.name for mix in found.mixes)]]
    for name in names[:_MOST_CATEGORIES]:
        rows.append([name, *(_in_category(mix, name) for mix in found.mixes)])
    return rows


def _in_category(mix: MixFindings, name: str) -> str:
    right, graded = mix.categories.get(name, (0, 0))
    text = f"{right:,} of {graded:,} right"
    if unclear := mix.unclear_by_category.get(name):
        text += f", {unclear:,} unclear"
    return text


def versus(comparison: Comparison, one: int, other: int) -> tuple[str, str, str]:
    """Where `one` stands against `other`: in a word, in points, and in detail."""
    pair = comparison.pair(one, other)
    if not pair.difference.questions:
        return "unclear", "–", "no question in common"
    if pair.hangs_on_unclear:
        standing = "depends on unclear replies"
    elif pair.better is None:
        standing = "unclear"
    elif pair.better == one:
        standing = "ahead"
    else:
        standing = "behind"
    sign = 1 if pair.a == one else -1
    low, high = sorted(sign * bound for bound in pair.difference.interval)
    wins, losses = pair.wins_and_losses(one)
    detail = f"{_points(low)} to {_points(high)}; won {wins:,}, lost {losses:,}"
    if comparison.is_uneven:
        detail += f" of {pair.difference.questions:,}"
    mean, (down, up) = pair.difference.mean, pair.difference.doubt
    extremes = sorted([sign * (mean - down), sign * (mean + up)])
    return standing, " to ".join(dict.fromkeys(map(_points, extremes))), detail


def multiples(mix: MixFindings) -> str:
    """Cost and time against one model's."""
    said = []
    if mix.cost_usd and mix.cost_usd.multiple:
        said.append(f"cost {mix.cost_usd.multiple:.1f} times as much")
    if mix.duration_s and mix.duration_s.multiple:
        said.append(f"took {mix.duration_s.multiple:.1f} times as long")
    if not said:
        return ""
    text = f"The team {listed(said)} as its average agent's first answer."
    if not mix.cost_usd:
        text += " Its cost is unknown."
    return text


def _points(share: float) -> str:
    return f"{round(100 * share):+d}".replace("+0", "0").replace("-", "−")
