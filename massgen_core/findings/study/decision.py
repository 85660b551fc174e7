"""The findings that a study opens with: what to use, and how sure that is."""

from collections.abc import Iterator

from massgen_core.findings.study.evidence import StudyFinding, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.failures import weak_spot
from massgen_core.findings.study.recommendation import Candidate
from massgen_core.findings.study.tallies import tally_of
from massgen_core.findings.study.trust import has_passed_exam
from massgen_core.studies.chances import SURE, SURE_ENOUGH
from massgen_core.studies.subsets import Members
from massgen_core.text.formats import count, dollars, duration, listed, plural, points

_TITLE = "What to use"
_POOR = 0.7


def decision(study: Study) -> Iterator[StudyFinding]:
    pick = study.pick
    if pick is None:
        yield finding("pick", _TITLE, *_why_there_is_none(study))
        return
    name, figures = name_of(study, pick), f"{_result(study, pick)}, {_expense(study, pick)}."
    if len(study.plan.mixes) == 1:
        yield finding(
            "pick",
            _TITLE,
            f"{name} {figures}",
            _its_weak_spot(study, pick),
            "Add a model to see if another does better.",
        )
        return
    said = [f"Use {name}.", f"It {figures}"]
    if not study.is_finished:
        said[0] = f"So far, the pick is {name}."
    elif _has_a_failed_judge(study):
        said[0] = f"A judge that failed its exam favours {name}."
    elif study.has_passes and pick.score.share + pick.score.unclear < _POOR:
        said[0] = f"The pick is {name}, but it often fails."
    elif study.left_out:
        said[0] = f"Of those that could be scored, use {name}."
    names = [study.plan.mixes[at].name for at in study.left_out]
    left_out = f"{listed(names)} {plural(len(names), 'has', 'have')} too few scores to be compared." * bool(names)
    yield finding("pick", _TITLE, *said, _its_weak_spot(study, pick), left_out)
    if others := list(filter(None, [*_rivals(study, pick), _unbeaten_baseline(study, pick)])):
        yield finding("rivals", "The others", *others)


def how_sure(study: Study) -> Iterator[StudyFinding]:
    pick, found = study.pick, study.recommendation
    if pick is None or pick.chance is None or len(found.measured) < 2 or _has_a_failed_judge(study):
        return
    within = f"within {points(round(100 * study.plan.margin, 2))} of" if study.plan.margin else "as good as"
    headline = f"The chance that {name_of(study, pick)} is {within} the best of these is {spelled_chance(pick.chance)}."
    more = ""
    if found.questions_to_be_sure and spelled_chance(pick.chance) != spelled_chance(SURE):
        more = (
            f"If the gaps hold, about {found.questions_to_be_sure:,} questions in all would raise that to {SURE:.0%}."
        )
    elif pick.chance < SURE_ENOUGH:
        more = "Marking the unclear replies would help most." if pick.score.unclear else "The leaders are close."
    luck = ""
    if found.expected is not None and f"{found.expected:.0%}" != f"{pick.score.share:.0%}":
        luck = f"Being picked flatters its {pick.score.share:.0%}: on new questions, expect about {found.expected:.0%}."
    yield finding("sure", "How sure", headline, more, luck)


def spelled_chance(chance: float | None) -> str:
    """Gives a chance to the nearest five points, which is as well as it is known."""
    if chance is None:
        return "–"
    if not 0.025 < chance < 0.975:
        return "over 95%" if chance > 0.5 else "under 5%"
    return f"about {5 * round(20 * chance)}%"


def name_of(study: Study, candidate: Candidate) -> str:
    """Names a candidate, and says that a model works alone wherever there could be teams."""
    name = candidate.mix.name
    is_told_apart = len(candidate.mix.team.agents) == 1 and (study.groups or study.plan.search)
    return f"{name} alone" if is_told_apart and not name.endswith(" alone") else name


def _why_there_is_none(study: Study) -> list[str]:
    plan, found = study.plan, study.recommendation
    if not study.results:
        return ["No run has finished yet."]
    if study.progress.status == "failed":
        return ["Every run failed, so there is nothing to compare."]
    if not (study.has_passes or plan.judgements):
        return ["With one team and no keys, there is nothing to grade or compare."]
    if lost := [
        plan.mixes[at].name for at in study.unscored if all(run.disruption for run in study.runs_by_team[at].values())
    ]:
        return [
            "There is no verdict.",
            f"Every run of {listed(lost)} was disrupted, by a fault that was not the team's.",
        ]
    if not study.is_finished and (study.unscored or not found.questions):
        return ["There is no verdict yet.", "No question has a score for every team."]
    if study.unscored or 2 * len(found.questions) < study.scorable:
        shared = 0 if study.unscored else len(found.questions)
        return [
            "There is no verdict.",
            f"{shared:,} of {count(study.scorable, 'question')} could be scored for every team.",
        ]
    if any(each.score.unclear for each in found.measured):
        return ["Nothing can be recommended.", "No reply is known to have passed. Mark the unclear ones first."]
    return ["Nothing can be recommended.", "No reply passed."]


def _result(study: Study, candidate: Candidate) -> str:
    """Says how a candidate did on the questions that the pick rests on, as in "passed 38 of 40"."""
    questions = study.recommendation.questions
    if candidate.team is None:
        return f"was not run, but by its models' own answers would be right {candidate.score.spelled} of the time"
    if not study.has_passes:
        return f"won {candidate.score.share:.0%} of its meetings on {count(len(questions), 'question')}"
    tally = tally_of(study.passes, candidate.team, questions)
    unclear = f", with {tally.unclear:,} unclear" * bool(tally.unclear)
    runs = " runs" * (study.plan.repeats > 1) + " with a key" * bool(study.plan.judgements)
    return f"{'passed' if study.plan.rubric else 'was right on'} {tally.passed:,} of {tally.of:,}{runs}{unclear}"


def _expense(study: Study, candidate: Candidate) -> str:
    if study.recommendation.ranked_by == "time":
        return f"in {duration(candidate.seconds or 0)} each"
    return f"at {dollars(candidate.cost_per_1000_usd)} for 1,000 questions" if candidate.cost_usd else "at no cost"


def _has_a_failed_judge(study: Study) -> bool:
    return bool(study.plan.needs_a_judge and study.judge and has_passed_exam(study, study.judge) is False)


def _its_weak_spot(study: Study, candidate: Candidate) -> str:
    return f"It {spot}." if (spot := weak_spot(study, candidate)) else ""


def _rivals(study: Study, pick: Candidate) -> list[str]:
    """Tells of those that people would ask about: a cheaper one, the best single model, and the best costlier one."""
    found = study.recommendation
    by, less = found.ranked_by, "cheaper" if found.ranked_by == "cost" else "quicker"
    below = found.frontier[: found.frontier.index(pick)]
    singles = [each for each in found.measured if len(each.mix.team.agents) == 1 and each.expense(by) is not None]
    dearer = [each for each in found.measured if (each.expense(by) or 0) > (pick.expense(by) or 0)]
    leads: list[tuple[Candidate, str]] = []
    if found.cheaper:
        leads.append(
            (found.cheaper, f"A {less} choice, with a chance of {spelled_chance(found.cheaper.chance)}, is {{}}, which")
        )
    elif below:
        leads.append((below[-1], f"{{}} is {less}, but"))
    if singles and len(pick.mix.team.agents) > 1:
        leads.append((max(singles, key=lambda each: (round(each.score.share, 9), -(each.expense(by) or 0))), "{}"))
    if dearer:
        leads.append((max(dearer, key=lambda each: (round(each.score.share, 9), each.expense(by) or 0)), "{}"))
    said: dict[Members, str] = {}
    for rival, lead in leads:
        spot = weak_spot(study, rival)
        figures = f"{_result(study, rival)}, {_expense(study, rival)}{f', and {spot}' * bool(spot)}"
        said.setdefault(rival.members, f"{lead.format(name_of(study, rival))} {figures}.")
    return list(said.values())


def _unbeaten_baseline(study: Study, pick: Candidate) -> str:
    baseline = study.baselines.get(pick.team) if pick.team is not None and len(pick.mix.team.agents) > 1 else None
    if (
        baseline
        and baseline.team is None
        and baseline.lead
        and baseline.lead.mean <= study.plan.margin
        and not study.plan.rubric
    ):
        return f"By its repeats, {baseline.mix.name}, would do about as well or better: add it to find out."
    return ""
