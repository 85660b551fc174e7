"""The finding on how far a study's judge can be trusted: its exam, and how often the user agreed with it."""

from collections.abc import Iterator

from massgen_core.findings.study.evidence import StudyFinding, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.judgements import JudgesWork
from massgen_core.studies.passing import passes
from massgen_core.text.formats import count, in_words, plural


def judge(study: Study) -> Iterator[StudyFinding]:
    if not (work := study.judge):
        return
    several = len(work.names)
    who = f"The {plural(several, 'judge')}"
    which = f"{who} {plural(several, 'was', 'were')} {work.name}."  # it can name a server
    if not study.plan.needs_a_judge:
        yield finding("judge", "The judge", "A judge read the unclear replies.", private=which)
        return
    headline = {
        True: f"{who} passed an exam on replies with planted flaws.",
        False: f"{who} failed an exam on replies with planted flaws.",
        None: f"{who} did not sit the exam for judges.",
    }[has_passed_exam(study, work)]
    checked, agreed = agreement(study)
    detail = "The scores are a model's opinion, and nobody has checked any of them here."
    if checked:
        replies = count(checked, "reply", "replies")
        detail = (
            f"The study's owner checked {replies}, and would pass or fail {in_words(agreed)} of them as the judge did."
        )
    elif not study.plan.rubric:
        detail = "A preference is a model's opinion, and not a grade."
    yield finding("judge", "The judge", headline, detail, private=which)


def has_passed_exam(study: Study, work: JudgesWork) -> bool | None:
    """Says whether every judge passed, or gives `None` if one did not sit it, as in an earlier release's study."""
    sat = [study.progress.exams.get(name) for name in work.names]
    if any(sat):
        return False
    return None if None in sat else True


def agreement(study: Study) -> tuple[int, int]:
    """Counts the replies that the user has checked, and those that they would pass or fail as the judge did."""
    checked = [run.scoring for run in study.results.values() if run.scoring and run.scoring.checked]
    agreed = sum(passes(study.plan, each.checked) == passes(study.plan, each.by_the_judge) for each in checked)
    return len(checked), agreed
