"""The findings on what happened inside the teams: whether teamwork helped, who changed, and each agent's part."""

from collections.abc import Iterator, Sequence

from massgen_core.findings.study.baselines import Baseline
from massgen_core.findings.study.evidence import ScoreBar, ScoreBars, StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study, TeamFigures
from massgen_core.findings.study.ladder import EFFECTS, Ladder
from massgen_core.findings.study.mind_changes import MindChanges
from massgen_core.findings.study.statistics import ALPHA
from massgen_core.findings.study.verdicts import would_take
from massgen_core.store.studies import Slot
from massgen_core.studies.recording import is_a_recording
from massgen_core.text.formats import basename, count, listed

_TITLE = "Did the teamwork help?"
_RUBRIC_NOTE = "A run is fixed if most first answers failed and the final one passed, and broken in the reverse case."
_EFFECTS_NOTE = (
    "Fixed and broken are against the majority of first answers. A run is tied if the right answer shared the lead "
    "among those, and the majority then scores its chance in a draw. A run is counted only where unclear replies leave "
    "no doubt."
)
_CHANCES_NOTE = (
    "Its first answer is set against its last before the final one. If either is unclear, that chance is in neither "
    "count."
)


def teamwork(study: Study) -> Iterator[StudyFinding]:
    """Yields, for each team of several agents, its final answers against its own agents' first ones."""
    for number in study.groups:
        team = study.mixes[number]
        if team.ladder:
            yield _climb(team, number, team.ladder, by_rubric=False)
        if team.rubric_ladder:
            yield _climb(team, number, team.rubric_ladder, by_rubric=True)
        if baseline := study.baselines.get(number):
            yield finding("baseline", _TITLE, *against_baseline(study, number, baseline), part=number)
        elif team.scored and not (study.plan.keyed or team.rubric_ladder):
            headline = f"The first answers of {team.mix.name} have no scores."
            advice = "Run the study again to have them scored." if study.plan.rubric else "They need keys or a rubric."
            yield finding("teamwork", _TITLE, headline, advice, _multiples(team), part=number)


def _climb(team: TeamFigures, number: int, ladder: Ladder, by_rubric: bool) -> StudyFinding:
    effects = [
        [TableCell(EFFECTS[effect]), TableCell(f"{len(slots):,}", runs=slots)]
        for effect, slots in ladder.turns.items()
        if slots or effect in ("fixed", "broke") or (effect == "outvoted" and not by_rubric)
    ]
    return finding(
        "teamwork",
        _TITLE,
        *_whether_it_helped(team.mix.name, ladder, by_rubric),
        part=f"{number}-rubric" if by_rubric and team.ladder else number,
        chart=ScoreBars("Replies that passed" if by_rubric else "Right answers", _stages(team, number, ladder)),
        table=table_of(["What happened", "Runs"], effects),
        note=f"{_multiples(team)} {_RUBRIC_NOTE if by_rubric else _EFFECTS_NOTE}".strip(),
    )


def _whether_it_helped(name: str, ladder: Ladder, by_rubric: bool) -> list[str]:
    majority = f" and {ladder.majority.spelled} for a plain majority of first answers" if ladder.majority else ""
    figures = (
        f"the final answer {'passed' if by_rubric else 'was right'} {ladder.final.spelled} of the time, against "
        f"{ladder.average_first.spelled} for the average first answer{majority}."
    )
    if ladder.hangs_on_unclear:
        return [f"Unclear replies could overturn any verdict on whether the teamwork helped {name}:", figures]
    if ladder.p_value >= ALPHA:
        needed = would_take(ladder.gain, ladder.tests)
        return [f"Too few questions to tell whether the teamwork helped {name}:", figures, needed]
    return [f"{name} did {'better' if ladder.gain.mean > 0 else 'worse'} than its average agent:", figures]


def against_baseline(study: Study, number: int, baseline: Baseline) -> list[str]:
    """Says whether a team beat its best model, asked as many times."""
    team, name, rival = study.plan.mixes[number].team, study.plan.mixes[number].name, baseline.mix.name
    if not (baseline.score and baseline.teams_score and baseline.lead):
        basis = (
            "“Best” goes by how each model did by itself, where that is known." if baseline.goes_by_runs_alone else ""
        )
        can_add = baseline.team is None and not is_a_recording(study.id)
        how = f"Add that to the study, or run each question {len(team.agents)} times." if can_add else ""
        return [f"It is not known whether {name} beats its best model: {rival}.", how, basis]
    asked = count(baseline.lead.questions, "question")
    figures = f"{baseline.teams_score.spelled} against {baseline.score.spelled}, on {asked}."
    how = ""
    if baseline.team is None:
        how = "That is the majority of its answers in the repeats."
        if study.plan.rubric:
            how = "That counts the best of its tries as the judge scored them, which flatters it."
    if baseline.lead.p_value >= ALPHA:
        return [f"{name} is not shown to beat {rival}:", figures, how]
    return [f"{name} did {'better' if baseline.lead.mean > 0 else 'worse'} than {rival}:", figures, how]


def _stages(team: TeamFigures, number: int, ladder: Ladder) -> list[ScoreBar]:
    firsts = [
        ScoreBar(f"{agent.name}, at first", ladder.first[agent.id], number, 0.35, basename(agent.backend.model))
        for agent in team.mix.team.agents
    ]
    later = [("Majority of first answers", ladder.majority, 0.35), ("Winning answer", ladder.winning, 0.65)]
    bars = [ScoreBar(label, score, number, strength) for label, score, strength in later if score]
    return [*firsts, *bars, ScoreBar("Final answer", ladder.final, number)]


def _multiples(team: TeamFigures) -> str:
    said = []
    if team.cost_usd and team.cost_usd.multiple:
        said.append(f"cost {team.cost_usd.multiple:.1f} times as much")
    if team.duration_s and team.duration_s.multiple:
        said.append(f"took {team.duration_s.multiple:.1f} times as long")
    if not said:
        return ""
    text = f"The team {listed(said)} as its average agent's first answer."
    return text if team.cost_usd else f"{text} Its cost is unknown."


def changes_of_mind(study: Study) -> Iterator[StudyFinding]:
    """Yields how often each model left a right answer for a wrong one, and the reverse."""
    title, by_model = "Who changed their answer?", study.mind_changes
    if not by_model:
        if any(team.ladder for team in study.mixes) and not study.plan.search:
            headline = "No agent had the chance to revise a graded answer."
            yield finding("minds", title, headline, "In a council, or in a single round, none does.")
        return
    in_all = MindChanges.sum_of(by_model.values())
    mended, spoiled = len(in_all.wrong_to_right), len(in_all.right_to_wrong)
    headline = f"Reading the others mended {count(mended, 'answer')}, and spoiled {spoiled:,}."
    hidden = f"Unclear replies hide {count(in_all.unclear, 'more chance')}." if in_all.unclear else ""
    if not (in_all.began_right or in_all.began_wrong):
        chances = count(in_all.unclear, "chance")
        headline, hidden = f"The agents had {chances} to revise, but unclear replies hide what came of it.", ""
    header = ["Model", "Left a right answer for a wrong one", "Left a wrong answer for a right one"]
    rows = []
    for model, each in [*by_model.items(), ("In all", in_all)] if len(by_model) > 1 else by_model.items():
        lost, gained = _of(each.right_to_wrong, each.began_right), _of(each.wrong_to_right, each.began_wrong)
        rows.append([TableCell(model), lost, gained, *([TableCell(f"{each.unclear:,}")] if in_all.unclear else [])])
    table = table_of([*header, "Unclear"] if in_all.unclear else header, rows)
    meaning = "A chance is a run in which an agent read the others and could revise."
    yield finding("minds", title, headline, meaning, hidden, table=table, note=_CHANCES_NOTE)


def _of(changes: Sequence[Slot], chances: int) -> TableCell:
    text = f"{len(changes):,} of {count(chances, 'chance')}" if chances else "no chance"
    return TableCell(text, runs=list(dict.fromkeys(changes)))


def agent_records(study: Study) -> Iterator[StudyFinding]:
    """Yields how each agent fared in its team: its wins, its votes for itself, and its share of the final wording."""
    rows: list[list[str | TableCell]] = []
    ballots = for_itself = 0
    for number in study.groups:
        team = study.mixes[number]
        answered = [run for run in team.scored.values() if not run.error]
        for place, agent in enumerate(team.mix.team.agents if answered else ()):
            choices = [run.votes[agent.id] for run in answered if agent.id in run.votes]
            ballots, for_itself = ballots + len(choices), for_itself + choices.count(agent.id)
            alone = team.ladder.first[agent.id].spelled if team.ladder else "–"
            rows.append(
                [
                    "" if place else TableCell(team.mix.name, number),
                    agent.name,
                    basename(agent.backend.model),
                    *([alone] if study.plan.keyed else []),
                    f"{sum(run.winner == agent.id for run in answered):,} of {len(team.scored):,}",
                    f"{choices.count(agent.id):,} of {len(choices):,}",
                    f"{sum(run.shares.get(agent.id, 0) for run in answered) / len(answered):.0%}",
                ]
            )
    if not rows:
        return
    said = ["No finished run had a vote among all its answers."]
    if ballots:
        which = "That counts each run's last vote among all its answers."
        said = [f"Agents voted for their own answer {for_itself:,} of {count(ballots, 'time')}.", which]
    header = ["Team", "Agent", "Model", *(["Right at first"] if study.plan.keyed else []), "Wins", "Voted for itself"]
    yield finding(
        "agents",
        "Each model's record",
        *said,
        table=table_of([*header, "Its wording in the final text"], rows, ["Model"]),
        note="The last column counts wording that the agent wrote first. It does not show whose ideas were used, or "
        "how good they were.",
    )
