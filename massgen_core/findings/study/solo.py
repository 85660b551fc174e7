"""The finding on which of a search's models fail on the same questions."""

from collections.abc import Iterator

from massgen_core.findings.study.evidence import StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.text.formats import count


def shared_failures(study: Study) -> Iterator[StudyFinding]:
    """Yields which models fail together, which is why a team of them helps or not. An unclear reply is no failure."""
    plan, title = study.plan, "Which models fail together?"
    if not (rows := study.passes.questions_with_all(plan.models) if plan.search else []):
        return
    at_most = study.passes.most.mean(axis=1)
    failed = [{question for question in rows if at_most[question, model] < 0.5} for model in plan.models]
    by_any, by_all = len(set.union(*failed)), len(set.intersection(*failed))
    asked = count(len(rows), "question")
    if not by_any:
        headline = f"No model clearly failed on any of {asked}, so they leave a team little to mend."
        yield finding("overlap", title, headline)
        return
    hopeless = "There was none on which all failed."
    if by_all:
        hopeless = f"All failed on {by_all:,}, where no choice among their answers can help."
    names = [plan.mixes[model].name for model in plan.models]
    table = [
        [TableCell(name, number, f"on {len(its)} of {len(rows)}"), *(_both(its, other, len(rows)) for other in failed)]
        for number, name, its in zip(plan.models, names, failed, strict=True)
    ]
    yield finding(
        "overlap",
        title,
        f"On {by_any - by_all:,} of {asked}, some models failed and others did not:",
        "there a team can gain.",
        hopeless,
        table=table_of(["When this one failed,", *(f"{name} did too" for name in names)], table),
        note="The more failures two models share, the less they can mend for each other. “By chance” is what two "
        "models that fail independently would share.",
    )


def _both(one: set[int], other: set[int], questions: int) -> TableCell:
    if one is other or not one:
        return TableCell("–")
    both, by_chance = len(one & other), len(one) * len(other) / questions
    return TableCell(f"{both} of {len(one)}", aside=f"{by_chance:.1f} by chance", shade=-both / len(one))
