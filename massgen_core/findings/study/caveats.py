"""What a reader should know before trusting a study's verdict."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from massgen_core.findings.study.evidence import StudyFinding, finding
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.trends import day_of
from massgen_core.studies.mixes import Mix
from massgen_core.studies.orders import judge_bias_warning
from massgen_core.studies.recording import is_packaged
from massgen_core.studies.results import Result
from massgen_core.studies.search import ranking_basis
from massgen_core.text.formats import count, plural

_MOST_WARNINGS = 3
_ANOTHER_JUDGE = "Set the study up again with another judge: its replies are reused."
_STOPPING = "Stopping when a verdict first appears makes a false one likelier."
_WHEN_UNFINISHED = {"running": _STOPPING, "stopped": _STOPPING, "over_budget": "It used up its budget."}


def caveats(study: Study) -> Iterator[StudyFinding]:
    plan, progress = study.plan, study.progress
    if progress.done < progress.total:
        unfinished = f"The study is unfinished, with {progress.done:,} of {progress.total:,} done."
        yield _caveat(f"{unfinished} {_WHEN_UNFINISHED.get(progress.status, '')}".strip())
    old, since = study.old_runs
    if since is not None:
        reused = f"{count(old, 'run')} {plural(old, 'was', 'were')} taken from earlier studies"
        yield _caveat(f"{reused}, as far back as {day_of(since)}. A model can change: run this again to check.")
    if assumed := assumed_prices(study):
        yield _caveat(assumed)
    for mix, runs in zip(plan.mixes, study.runs_by_team, strict=True):
        yield from _of_team(mix, runs.values())
    yield from _of_the_pick(study)
    scored = [result for result in study.results.values() if not result.disruption]
    yield from _of_marks(study, scored)
    yield from _of_judge(study, scored)
    if twice := len(plan.questions) - len({question.text for question in plan.questions}):
        yield _caveat(f"The set has {count(twice, 'duplicate question')}, so the intervals are somewhat too narrow.")


def assumed_prices(study: Study) -> str:
    if not is_packaged(study.id):
        return ""
    return "These small models ran locally, for nothing. Their prices are assumed, and go by their size."


def _caveat(statement: str, cause: str = "") -> StudyFinding:
    return finding("caveat", "Before you trust this", statement, private=cause)


def _of_the_pick(study: Study) -> Iterator[StudyFinding]:
    plan, found = study.plan, study.recommendation
    if len(found.measured) > 1 and (why_by_time := ranking_basis(plan)[1]):
        yield _caveat(why_by_time)
    if plan.search and plan.search.finalists:
        yield _caveat(
            "An earlier release made this search. It ran only its finalists on the questions that the pick rests on."
        )
    elif study.pick and study.is_finished and (lacking := study.scorable - len(found.questions)):
        yield _caveat(f"The pick leaves out {count(lacking, 'question')} on which some team has no score.")


def _of_team(mix: Mix, runs: Collection[Result]) -> Iterator[StudyFinding]:
    name, of_all = mix.name, f"of {count(len(runs), 'run')}"
    scored = [run for run in runs if not run.disruption]
    if disrupted := len(runs) - len(scored):
        yield _caveat(
            f"{name}: {disrupted:,} {of_all} {plural(disrupted, 'was', 'were')} disrupted. That is not counted against "
            f"the team: {plural(disrupted, 'it is', 'they are')} left out until run again.",
            _usual_cause(run.disruption.message for run in runs if run.disruption),
        )
    if errors := [run.error for run in scored if run.error]:
        yield _caveat(f"{name}: {len(errors):,} {of_all} failed, which counts against it.", _usual_cause(errors))
    if short_handed := sum(0 < len(run.first) < len(mix.team.agents) for run in scored):
        yield _caveat(f"{name}: an agent dropped out of {count(short_handed, 'run')}.")
    yield from _of_warnings(name, scored)


def _usual_cause(causes: Iterable[str]) -> str:
    [(cause, _)] = Counter(causes).most_common(1)
    return f"The usual cause: {cause}"


def _of_warnings(name: str, runs: Collection[Result]) -> Iterator[StudyFinding]:
    """Tells of a model that lost a setting or a tool, since it is not quite the one that the study names."""
    if warned := [run.warnings for run in runs if run.warnings]:
        commonest = Counter(text for warnings in warned for text in warnings).most_common(_MOST_WARNINGS)
        statement = f"{name}: {count(len(warned), 'run')} had a warning about a model's calls."
        yield _caveat(statement, " ".join(text for text, _ in commonest))


def _of_marks(study: Study, scored: list[Result]) -> Iterator[StudyFinding]:
    if any(tally.unclear for tally in study.tallies):
        yield _caveat(
            "A reply is unclear if the rules cannot tell what it answers. It does not count as right, and a score "
            "given as a range goes from none of them being right to all. Marking them can change the pick."
        )
    markers = Counter(result.final_marker for result in scored)
    if markers["user"]:
        yield _caveat(f"The study's owner set the mark of {count(markers['user'], 'final answer')}.")
    if earlier := sum(len(result.user_marks) for result in scored) - markers["user"]:
        yield _caveat(f"The study's owner set the mark of {count(earlier, 'earlier answer')}.")
    if markers["judge"]:
        yield _caveat(f"The mark of {count(markers['judge'], 'final answer')} rests on how the judge read it.")


def _of_judge(study: Study, scored: list[Result]) -> Iterator[StudyFinding]:
    plan = study.plan
    if errors := [each.error for result in scored if result.failed_readings for each in result.readings.values()]:
        failures = count(sum(result.failed_readings for result in scored), "time")
        yield _caveat(f"The judge failed {failures} to read an unclear reply.", max(errors))
    if errors := [each.error for result in scored for each in result.scorings if each.error]:
        yield _caveat(f"The judge failed to score {count(len(errors), 'answer')}, left out here.", errors[0])
    judges = study.judge.names if study.judge and plan.needs_a_judge else []
    if mistakes := [mistake for name in judges for mistake in study.progress.exams.get(name, ())]:
        yield _caveat(
            f"The judge failed its exam, and is used only because it was named. {' '.join(mistakes)} {_ANOTHER_JUDGE}"
        )
    if len(judges) > 1:
        yield _caveat(
            "Several judges shared the work, so that no model judged its own reply. One may be stricter than another."
        )
    if plan.judge and plan.needs_a_judge and (bias := judge_bias_warning(plan)):
        yield _caveat(f"The judge is {plan.judge.name}. {bias}")
    yield from _of_warnings("The judge", study.pairs.values())
    if errors := [result.error for result in study.pairs.values() if result.error]:
        yield _caveat(f"{count(len(errors), 'judgement')} failed, and those pairs are left out.", errors[0])
