"""The findings on how a study was made: who took part, and how the answers were scored."""

from collections.abc import Iterator

from massgen_core.config.schema import Agent
from massgen_core.findings.study.evidence import StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.protocol.interface import protocol_of
from massgen_core.studies.plan import Plan
from massgen_core.studies.rubric import FULL_MARKS, MET
from massgen_core.text.formats import basename, clipped, count, count_in_words, in_words, listed, plural, points

_SEARCH = (
    "Each model answered every question alone. From that, every team of them was estimated, and only the likeliest "
    "were run, on those same first answers."
)
_PICK = (
    "Resampling the questions gives each team its chance of being within {} of the best. The pick is the cheapest "
    "whose chance is at least 80%, or else the likeliest."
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
    yield finding("teams", "The teams", headline.capitalize(), _SEARCH if study.plan.search else detail, table=table)


def _with_its_model(agent: Agent) -> str:
    model = basename(agent.backend.model)
    return model if agent.name == model else f"{agent.name} ({model})"


def method(study: Study) -> Iterator[StudyFinding]:
    plan = study.plan
    notes = {
        f"Every agent was told: “{clipped(plan.instruction, 600)}”": plan.instruction,
        _BY_KEYS: plan.keyed,
        _BY_RUBRIC: plan.rubric,
        what_passes(plan): plan.rubric,
        _PICK.format(points(round(100 * plan.margin, 2))): len(plan.mixes) > 1,
        _BY_PAIRS: plan.judgements and plan.keyed,
        _STATISTICS: True,
        "Costs go by prices that were set for this study, where a model has one.": any(x.prices for x in plan.mixes),
        "Where a question has a key, each writer was asked to end with an ANSWER line.": plan.answer_line,
    }
    yield finding("method", "Method", *_how_scored(plan), note=" ".join(note for note, so in notes.items() if so))


def what_was_asked(plan: Plan) -> str:
    """Sums a study up, as in "40 questions · policy.pdf · 4 criteria, one of them a must"."""
    parts = [count(len(plan.questions), "question") + f", {plan.repeats} times each" * (plan.repeats > 1)]
    if plan.documents:
        parts.append(plural(len(plan.documents), plan.documents[0].name, count(len(plan.documents), "document")))
    if plan.rubric:
        musts = f", {in_words(len(plan.musts))} of them {plural(len(plan.musts), 'a must', 'musts')}" * bool(plan.musts)
        parts.append(
            "one criterion, a must"
            if len(plan.rubric) == len(plan.musts) == 1
            else count(len(plan.rubric), "criterion", "criteria") + musts
        )
    return " · ".join(parts)


def what_passes(plan: Plan) -> str:
    musts = f" and at least {MET} of {FULL_MARKS} for {listed([f'“{each}”' for each in plan.musts])}" * bool(plan.musts)
    return f"A reply passes with {100 * plan.pass_mark:g}% of the marks{musts}."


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
