"""The findings on where and why the teams fail: by category, by the judge's reasons, and in the worst replies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from massgen_core.findings.finding import Quotation, Strong
from massgen_core.findings.study.evidence import HeatMap, StudyFinding, TableCell, finding, table_of
from massgen_core.findings.study.facts import Study
from massgen_core.findings.study.recommendation import Candidate
from massgen_core.findings.study.short_names import short_name, short_names_explained
from massgen_core.findings.study.tallies import Tally, tally_of
from massgen_core.store.studies import Slot
from massgen_core.studies.passing import broken_musts, shortfalls
from massgen_core.studies.results import Result
from massgen_core.text.formats import clipped, count, listed

_MOST_CATEGORIES, _MOST_REASONS, _MOST_WORST, _MOST_NAMED = 20, 8, 3, 3
_MOST_LABEL_CHARS = 80
_NO_ANSWER, _WRONG, _OUTVOTED = "Gave no answer", "Gave a wrong answer", "Outvoted a right answer"


def by_category(study: Study) -> Iterator[StudyFinding]:
    """Yields each team's passes in each category, the worst first, if there are several."""
    in_all = {name: tally_of(study.passes, slice(None), each) for name, each in study.categories.items()}
    scored = sorted((name for name in in_all if in_all[name].of), key=lambda name: -_failing(in_all[name]))
    if len(scored) < 2:
        return
    shown = scored[:_MOST_CATEGORIES]
    mixes = sorted(study.passes.mixes_with_a_score(), key=lambda mix: -(study.tallies[mix].share or 0))
    teams = [TableCell(study.plan.mixes[mix].name, mix) for mix in mixes]
    caption = f"Each cell has the share of the replies that passed. {short_names_explained(study)}".strip()
    tallies = [[tally_of(study.passes, mix, study.categories[name]) for mix in mixes] for name in shown]
    hardest = [name for name in scored if _failing(in_all[name]) == _failing(in_all[scored[0]])]
    if not in_all[scored[0]].failed:
        headline = f"No reply is known to have failed, in any of the {len(scored):,} categories."
    elif len(hardest) > _MOST_NAMED or len(hardest) == len(scored):
        headline = f"No one of the {len(scored):,} categories stands out as the hardest."
    else:
        failed, of = (
            sum(each) for each in zip(*((in_all[name].failed, in_all[name].of) for name in hardest), strict=True)
        )
        headline = f"Replies failed most often in {_quoted(hardest)}: {failed:,} of {of:,}."
    rows = [[TableCell(name), *map(_shaded, row)] for name, row in zip(shown, tallies, strict=True)]
    yield finding(
        "categories",
        "Where each one fails",
        headline,
        f"These are the worst {len(shown)} of {len(scored):,} categories." if len(shown) < len(scored) else "",
        chart=HeatMap(
            shown,
            [len(study.categories[name]) for name in shown],
            [each._replace(text=short_name(study, mix)) for each, mix in zip(teams, mixes, strict=True)],
            tallies,
            caption,
        ),
        table=table_of(["Category", *(team.text for team in teams)], rows),
    )


def weak_spot(study: Study, candidate: Candidate) -> str:
    """Says where a candidate broke a must, or else in which category it failed at least half of the time.

    It is a clause without its subject, such as "failed 3 of the 5 in “Refunds”".
    """
    if candidate.team is None:
        return ""
    asked = set(study.recommendation.questions)
    categories = {name: asked.intersection(each) for name, each in study.categories.items()}
    runs = study.runs_by_team[candidate.team].items() if study.plan.musts else ()
    broken = {slot: musts for slot, run in runs if slot.question in asked and (musts := _broken(study, run))}
    if broken:
        failed = [slot.question for slot in broken]
        tallies = {name: _within(failed, each, study.plan.repeats) for name, each in categories.items()}
    else:
        tallies = {name: tally_of(study.passes, candidate.team, sorted(each)) for name, each in categories.items()}
    name = max(tallies, key=lambda name: _failing(tallies[name])) if len(tallies) > 1 else ""
    where = f"{tallies[name].failed:,} of the {tallies[name].of:,} in {_quoted([name])}" if name else ""
    if not broken:
        return f"failed {where}" if name and tallies[name].failed > 1 and _failing(tallies[name]) >= 0.5 else ""
    said = f"broke a must in {count(len(broken), 'reply', 'replies')}"
    return f"{said} ({where})" if name else said


def failure_groups(study: Study, mix: int) -> dict[str, list[Slot]]:
    """Groups a team's failed runs by why they failed, the commonest reason first. A run can have several."""
    groups: defaultdict[str, list[Slot]] = defaultdict(list)
    has_failed = (study.passes.most[:, :, mix] == 0).tolist()
    for slot, run in study.runs_by_team[mix].items():
        if has_failed[slot.question][slot.repeat]:
            for label in _why(study, run):
                groups[label].append(slot)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def reasons(study: Study) -> Iterator[StudyFinding]:
    """Yields why each team fails. With keys there is seldom more to say than that its answer was wrong."""
    for mix, team in enumerate(study.plan.mixes):
        groups, tally = failure_groups(study, mix), study.tallies[mix]
        if not groups or list(groups) == [_WRONG]:
            continue
        (_, commonest), shown = next(iter(groups.items())), list(groups.items())[:_MOST_REASONS]
        leading = [label for label, slots in groups.items() if len(slots) == len(commonest)]
        detail = (
            f"The commonest reason, in {len(commonest):,} of them, is {_quoted(leading)}." if len(leading) == 1 else ""
        )
        rest = f"{count(len(groups) - len(shown), 'rarer reason')} left out." if len(groups) > len(shown) else ""
        is_by_the_judge = any(run.scoring and run.scoring.groups for run in study.runs_by_team[mix].values())
        note = "The judge grouped its own reasons." * is_by_the_judge
        several = "A reply can have several." * (sum(map(len, groups.values())) > tally.failed)
        yield finding(
            "reasons",
            "Why each one fails",
            f"{team.name} failed {tally.failed:,} of {tally.of:,}.",
            detail,
            part=mix,
            table=table_of(
                ["Reason", "Replies"], [[label, TableCell(f"{len(slots):,}", runs=slots)] for label, slots in shown]
            ),
            note=" ".join(filter(None, [note, several, rest])),
        )


def worst(study: Study) -> Iterator[StudyFinding]:
    """Yields the sentences for which the pick's worst replies failed."""
    if not (study.pick and study.pick.team is not None and study.plan.rubric):
        return
    mix, plan, quotations = study.pick.team, study.plan, []
    runs = study.runs_by_team[mix]
    for slot in sorted(runs, key=lambda slot: -badness(study, slot)):
        scoring = runs[slot].scoring
        failed_on = shortfalls(plan, scoring.standing) if scoring and scoring.scores else []
        pointed_at = [at for at in failed_on if scoring and at in scoring.quotes]
        if scoring and pointed_at:
            at = min(pointed_at, key=lambda at: (plan.rubric[at] not in plan.musts, scoring.standing[at]))
            source = f", on question {slot.question + 1}. The judge: {scoring.scores[at][1]}"
            quotations.append(
                Quotation(" ".join(scoring.quotes[at].split()), [Strong(study.pick.mix.name, mix), source])
            )
        if len(quotations) == _MOST_WORST:
            break
    if quotations:
        headline = f"This is what {study.pick.mix.name} wrote when it failed."
        yield finding("worst", "The pick at its worst", headline, quotations=quotations)


def badness(study: Study, slot: Slot) -> float:
    """Ranks a run for reading the worst first: a broken must, a failure, an unclear reply, and then a pass."""
    run = study.results[slot]
    if run.scoring and run.scoring.scores and not run.disruption:
        scores = run.scoring.standing
        return bool(_broken(study, run)) + 2 * bool(shortfalls(study.plan, scores)) + 1 - sum(scores) / study.plan.steps
    if run.disruption or not (run.error or study.plan.questions[slot.question].key):
        return 0
    least, most = run.range_at("final")
    return 3 - 1.5 * (least + most)


def _why(study: Study, run: Result) -> list[str]:
    if run.error:
        return [_NO_ANSWER]
    if not (run.scoring and run.scoring.scores):
        return [_OUTVOTED if run.outvoted else _WRONG]
    labels = (
        run.scoring.groups.get(at) or f"Falls short on: {clipped(study.plan.rubric[at], _MOST_LABEL_CHARS)}"
        for at in shortfalls(study.plan, run.scoring.standing)
    )
    return list(dict.fromkeys(labels))


def _broken(study: Study, run: Result) -> list[int]:
    return broken_musts(study.plan, run.scoring.standing) if run.scoring and not run.disruption else []


def _within(failed: Sequence[int], questions: set[int], repeats: int) -> Tally:
    runs = len(questions) * repeats
    return Tally(runs - sum(question in questions for question in failed), runs)


def _failing(tally: Tally) -> float:
    return tally.failed / tally.of if tally.of else 0


def _shaded(tally: Tally) -> TableCell:
    return TableCell(tally.spelled if tally.of else "–", shade=-_failing(tally))


def _quoted(names: Sequence[str]) -> str:
    return listed([f"“{clipped(name, _MOST_LABEL_CHARS).rstrip('.')}”" for name in names])
