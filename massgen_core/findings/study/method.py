"""The findings on how a study was made: who took part, and how the answers were scored."""

from collections.abc import Iterator

from massgen_core.config.schema import Agent
from massgen_core.findings.study.evidence import StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.protocol.interface import protocol_of
from massgen_core.studies.plan import Plan
from massgen_core.text.formats import basename, clipped, count_in_words, listed

SEARCH_METHOD = (
    "Each model answers half of the questions alone. The most promising models and teams are then run on the other "
    "half, and only that is reported as measured."
)
_BY_KEYS = (
    "Answers are graded by taking the answer that a reply gives and comparing it with the key. A verdict is given only "
    "if it holds however the unclear replies are marked."
)
_BY_PAIRS = "A judge model saw each pair of answers in both orders. Only a choice that it made both times counts."
_BY_RUBRIC = "Without a key, a judge model sees each answer alone and unnamed, and scores it on each criterion."
_STATISTICS = (
    "A run that fails by its team's own doing counts as wrong; one that is disrupted, as by an outage, is left out. "
    "Intervals for a score are Wilson's. Teams are compared question by question with an exact test, with repeats "
    "grouped by question and Holm's correction for several pairs."
)


def teams(study: Study) -> Iterator[StudyFinding]:
    rows: list[list[str | TableCell]] = []
    for number, mix in enumerate(study.plan.mixes):
        agents, way = mix.team.agents, "one agent alone"
        if len(agents) > 1:
            way = f"{count_in_words(len(agents), 'agent')}; {protocol_of(mix.team).label.lower()}"
        rows.append([TableCell(mix.name, number), way, listed(list(map(_with_its_model, agents)))])
    groups, alone = len(study.groups), len(rows) - len(study.groups)
    headline = f"{count_in_words(len(rows), 'team' if groups else 'model')} took part."
    if alone and groups:
        headline = f"{count_in_words(groups, 'team')} against {count_in_words(alone, 'model')} working alone."
    detail = "Each is given the same questions, and sees nothing of the others." if len(rows) > 1 else ""
    table = table_of(["Team", "Way of working", "Agents"], rows)
    yield finding(
        "teams", "The teams", headline.capitalize(), SEARCH_METHOD if study.plan.search else detail, table=table
    )


def _with_its_model(agent: Agent) -> str:
    model = basename(agent.backend.model)
    return model if agent.name == model else f"{agent.name} ({model})"


def method(study: Study) -> Iterator[StudyFinding]:
    plan = study.plan
    notes = {
        _BY_KEYS: plan.keyed,
        _BY_RUBRIC: plan.rubric,
        _BY_PAIRS: plan.judgements and plan.keyed,
        _STATISTICS: True,
        "Costs go by prices that were set for this study, where a model has one.": any(x.prices for x in plan.mixes),
        "Where a question has a key, each writer was asked to end with an ANSWER line.": plan.answer_line,
    }
    yield finding("method", "Method", *_how_scored(plan), note=" ".join(note for note, so in notes.items() if so))


def _how_scored(plan: Plan) -> list[str]:
    if plan.keyed:
        unclear = "A reply whose answer cannot be told is unclear, and is not guessed at."
        if plan.keyed == len(plan.questions):
            return ["Each answer was marked against the right one.", unclear]
        others = f"A judge model {'scored' if plan.rubric else 'compared'} the answers to the other questions."
        headline = f"There is a right answer to mark against for {plan.keyed:,} of the questions."
        return [headline, unclear, others if plan.needs_a_judge else ""]
    if plan.rubric:
        criteria = clipped(f"The criteria: {listed([f'“{each}”' for each in plan.rubric])}", 300)
        return ["With no right answers to go by, a model scored them.", criteria]
    if plan.judgements:
        return ["With no right answers to go by, a model judged.", _BY_PAIRS]
    return ["The answers were neither marked nor judged.", "The questions have no keys, and there was no judge."]
