"""The findings on a search's models alone: how each did, and which of them fail on the same questions."""

from collections.abc import Iterator

from massgen_core.findings.study.evidence import ScoreBar, ScoreBars, StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.scores import candidates_table
from massgen_core.findings.study.verdicts import quality_of
from massgen_core.studies.search import solo_answers
from massgen_core.text.formats import count

_PASS_MARK = 0.5


def each_alone(study: Study) -> Iterator[StudyFinding]:
    found = study.recommendation
    if found and found.singles:
        bars = [ScoreBar(each.mix.name, each.score, each.members[0]) for each in found.singles]
        yield finding(
            "alone",
            "Each model alone",
            f"First, each model answered {count(found.chosen_on, 'question')} alone.",
            "The finalists are chosen on these. The best of several here has probably had some luck.",
            chart=ScoreBars(quality_of(study, study.comparisons[0]), bars),
            table=candidates_table(study, "Model", [(each.mix.name, each) for each in found.singles]),
        )


def shared_failures(study: Study) -> Iterator[StudyFinding]:
    """Yields which models fail together, which is why a team of them helps or not. An unclear reply is no failure."""
    plan, title = study.plan, "Which models fail together?"
    if not (rows := solo_answers(plan, study.results) if plan.search else {}):
        return
    failed: list[set[int]] = [set() for _ in plan.models]
    for question, runs in rows.items():
        for model, run in enumerate(runs):
            _, at_most = run.score_range(plan.questions[question]) or (0, 1)
            if at_most < _PASS_MARK:
                failed[model].add(question)
    by_any, by_all = len(set.union(*failed)), len(set.intersection(*failed))
    asked = count(len(rows), "question")
    meaning = "To fail by the rubric is to get under half marks." if plan.rubric else ""
    if not by_any:
        headline = f"No model clearly failed on any of {asked}, so they leave a team little to mend."
        yield finding("overlap", title, headline, meaning)
        return
    hopeless = "There was none on which all failed."
    if by_all:
        hopeless = f"All failed on {by_all:,}, where no choice among their answers can help."
    names = [mix.name for mix in plan.models]
    table = [
        [TableCell(name, number, f"on {len(its)} of {len(rows)}"), *(_both(its, other, len(rows)) for other in failed)]
        for number, (name, its) in enumerate(zip(names, failed, strict=True))
    ]
    yield finding(
        "overlap",
        title,
        f"On {by_any - by_all:,} of {asked}, some models failed and others did not:",
        "there a team can gain.",
        hopeless,
        meaning,
        table=table_of(["When this one failed,", *(f"{name} did too" for name in names)], table),
        note="The more failures two models share, the less they can mend for each other. “By chance” is what two "
        "models that fail independently would share.",
    )


def _both(one: set[int], other: set[int], questions: int) -> TableCell:
    if one is other or not one:
        return TableCell("–")
    both, by_chance = len(one & other), len(one) * len(other) / questions
    return TableCell(f"{both} of {len(one)}", aside=f"{by_chance:.1f} by chance", shade=-both / len(one))
