"""The slides of a study."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from massgen_core.findings import summaries
from massgen_core.findings.comparison import QUALITIES, Comparison, Score
from massgen_core.findings.mind_changes import MindChanges
from massgen_core.findings.overview import Findings, MixFindings
from massgen_core.protocol.interface import protocol_of
from massgen_core.reports.talks import common
from massgen_core.reports.talks.common import capitalised, counted, sentences, short_name, title_and_lead
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Amount, BarChart, BarRow, Panel, QuotedText, Slide, Tabulation
from massgen_core.store.studies import Slot
from massgen_core.text.formats import clipped, count, dollars, duration

_INTERVALS = "The thin lines are 95% intervals: the true score probably lies within them."
_MOST_LADDERS, _MOST_AGENTS_ON_A_LADDER = 2, 6
_MOST_ROWS, _MOST_CELL_CHARS = 6, 260


def study_slides(found: Findings, final_answer: Callable[[str], str]) -> list[Slide]:
    """`final_answer` gives that of a run, by its id."""
    slides = [
        _opening(found),
        _mixes(found),
        _method(found),
        _singles(found),
        *_verdicts(found),
        *_teamwork(found),
        _mind_changes(found),
        _example(found, final_answer),
        _cost(found) or _time(found),
        _doubts(found),
        _summary(found),
    ]
    return [slide for slide in slides if slide]


def _names(found: Findings) -> list[str]:
    return [mix.name for mix in found.plan.mixes]


def _labels(found: Findings) -> list[str]:
    """Short names, all different. A search's teams have their models' names, and often begin alike."""
    labels = []
    for colour_index, name in enumerate(_names(found)):
        label = short_name(name)
        if label != name and colour_index >= len(found.plan.models):
            label = f"Team {colour_index - len(found.plan.models) + 1}"
        labels.append(f"{label} ({colour_index + 1})" if label in labels else label)
    return labels


def _colour_indexes(found: Findings) -> dict[str, int]:
    """By label. In a search, only the finalists'."""
    colour_indexes = sorted(found.plan.finalists) if found.plan.search else range(len(found.mixes))
    labels = _labels(found)
    return {labels[colour_index]: colour_index for colour_index in colour_indexes}


def _opening(found: Findings) -> Slide:
    plan = found.plan
    teams = capitalised(counted(len(plan.models), "AI model" if plan.search else "AI team"))
    repeats = f"Each question was put {plan.repeats} times." if plan.repeats > 1 else ""
    return Slide(
        "question",
        f"{teams} {'was' if len(plan.mixes) == 1 else 'were'} tested on {count(len(plan.questions), 'question')}",
        sentences(f"The questions are from “{clipped(plan.source, 80)}”.", repeats),
        source=_unfinished(found),
    )


def _unfinished(found: Findings) -> str:
    progress = found.progress
    return f"Unfinished: {progress.done:,} of {progress.total:,} done." if progress.done < progress.total else ""


def _mixes(found: Findings) -> Slide:
    panels, labels = [], _labels(found)
    for colour_index, mix in enumerate(found.plan.mixes):
        detail = "one agent alone"
        if colour_index in found.teams:
            detail = f"{counted(len(mix.team.agents), 'agent')}; {protocol_of(mix.team).label.lower()}"
        models = common.models_of(mix.team)
        panels.append(
            Panel(labels[colour_index], colour_index, detail, "" if models == labels[colour_index] else models)
        )
    alone = len(panels) - len(found.teams)
    title = f"{capitalised(counted(len(panels), 'team'))} took part"
    if alone and found.teams:
        title = f"{capitalised(counted(len(found.teams), 'team'))} against {counted(alone, 'model')} working alone"
    lead = summaries.SEARCH if found.plan.search else "Each got the same questions, and saw nothing of the others."
    return Slide("teams", title, lead, panels=tuple(panels[-MOST_PANELS:]))


def _method(found: Findings) -> Slide:
    plan = found.plan
    keyed = sum(bool(question.key) for question in plan.questions)
    judged = "A judge model saw each pair of answers in both orders. Only a choice that it made both times counts."
    if keyed:
        title = "Each answer was marked against the right one"
        if keyed < len(plan.questions):
            title = f"{keyed:,} of the questions have a right answer to mark against"
        lead = "A reply whose answer cannot be told is unclear, and is not guessed at."
        if plan.needs_a_judge:
            lead += f" A judge model {'scored' if plan.rubric else 'compared'} the answers to the other questions."
    elif plan.rubric:
        title, lead = (
            "With no right answers to go by, a model scored them",
            clipped(f"The criteria: {'; '.join(plan.rubric)}", 300),
        )
    elif plan.judgements:
        title, lead = "With no right answers to go by, a model judged", judged
    else:
        title, lead = (
            "The answers were neither marked nor judged",
            "The questions have no keys, and there was no judge.",
        )
    question = QuotedText("question", "The first question", plan.questions[0].text)
    return Slide("method", title, lead, panels=(Panel("The first question", quotation=question),))


def _amount(score: Score) -> Amount:
    return Amount(score.share, score.spelled, score.interval)


def _singles(found: Findings) -> Slide | None:
    if not (found.recommendation and found.recommendation.singles and found.overlap):
        return None
    labels, asked = _labels(found), count(found.recommendation.chosen_on, "question")
    scores = {each.members[0]: each.score for each in found.recommendation.singles}
    rows = tuple(
        BarRow(labels[colour_index], colour_index, (_amount(score),)) for colour_index, score in scores.items()
    )
    return Slide(
        "alone",
        f"First, each model answered {asked} alone",
        found.overlap.sentence,
        figure=BarChart((QUALITIES[found.comparisons[0].measure],), rows, is_share=True),
        source=_INTERVALS,
        notes=summaries.about_singles(found),
    )


def _verdicts(found: Findings) -> Iterator[Slide]:
    if not found.comparisons:
        yield Slide("verdict", *title_and_lead(found.verdict, _names(found)))
    for number, comparison in enumerate(found.comparisons):
        verdict = comparison.verdict if number else found.verdict
        yield Slide(
            f"verdict-{comparison.measure}",
            *title_and_lead(verdict, _names(found)),
            figure=_scores(comparison, _labels(found)),
            source=sentences(_unfinished(found), _INTERVALS if comparison.scores else ""),
            notes=summaries.PREFERRED if comparison.measure == "preference" else "",
        )


def _scores(comparison: Comparison, labels: list[str]) -> BarChart | None:
    best_first = sorted(comparison.scores.items(), key=lambda scored: -scored[1].share)
    rows = tuple(BarRow(labels[mix], mix, (_amount(score),)) for mix, score in best_first)
    return BarChart((QUALITIES[comparison.measure],), rows, is_share=True) if rows else None


def _teamwork(found: Findings) -> Iterator[Slide]:
    climbed = [(colour_index, mix, mix.ladder) for colour_index, mix in enumerate(found.mixes) if mix.ladder]
    climbed.sort(key=lambda each: -each[2].final.share)
    for place, (colour_index, mix, ladder) in enumerate(climbed):
        agents = sorted(mix.mix.team.agents, key=lambda agent: -ladder.first[agent.id].share)
        rows = [
            BarRow(f"{short_name(agent.name)} alone", None, (_amount(ladder.first[agent.id]),))
            for agent in agents[:_MOST_AGENTS_ON_A_LADDER]
        ]
        part = f"The best {len(rows)} of its {len(agents)} agents." if len(agents) > len(rows) else ""
        rows.append(BarRow("Majority of first answers", None, (_amount(ladder.majority),)))
        rows.append(BarRow("The team's final answer", colour_index, (_amount(ladder.final),)))
        title, lead = title_and_lead(ladder.verdict)
        yield Slide(
            f"teamwork-{colour_index}",
            f"{_labels(found)[colour_index]}: {title[0].lower()}{title[1:]}",
            lead,
            figure=BarChart((QUALITIES["accuracy"],), tuple(rows), is_share=True),
            source=sentences(part, _INTERVALS),
            notes=summaries.multiples(mix),
            showing="shown" if place < _MOST_LADDERS else "hidden",
        )


def _mind_changes(found: Findings) -> Slide | None:
    in_all = MindChanges.sum_of(found.mind_changes.values())
    mended, spoiled = len(in_all.wrong_to_right), len(in_all.right_to_wrong)
    if not (mended or spoiled):
        return None
    header, *rows = summaries.mind_changes(found)
    return Slide(
        "minds",
        f"Reading the others mended {count(mended, 'answer')}, and spoiled {spoiled:,}",
        "A chance is a run in which an agent read the others and could revise.",
        figure=Tabulation(tuple(header), tuple((short_name(row[0]), *row[1:]) for row in rows[:_MOST_ROWS])),
        source=f"{_MOST_ROWS} of {len(rows)} models." if len(rows) > _MOST_ROWS else "",
        notes=summaries.CHANCES,
    )


def _example(found: Findings, final_answer: Callable[[str], str]) -> Slide | None:
    """The first question that the best mix got right and another got wrong."""
    scores = found.comparisons[0].scores if found.plan.keyed else {}
    ranked = sorted(scores, key=lambda mix: -scores[mix].share)
    for slot, right in sorted(found.results.items()):
        if slot.versus >= 0 or [slot.mix] != ranked[:1] or not right.final.right:
            continue
        for other in ranked[1:]:
            wrong = found.results.get(slot._replace(mix=other))
            if wrong and not (wrong.error or wrong.unclear or wrong.final.right):
                return _two_answers(found, slot, other, final_answer)
    return None


def _two_answers(found: Findings, slot: Slot, other: int, final_answer: Callable[[str], str]) -> Slide:
    question, names = found.plan.questions[slot.question], _labels(found)
    asked = QuotedText(f"question {slot.question}", "The question", question.text)
    panels = [Panel("The question", None, "", f"The key: {clipped(question.key, 60)}", asked)]
    for mix, mark in ((slot.mix, "right"), (other, "wrong")):
        result = found.results[slot._replace(mix=mix)]
        text = final_answer(result.run_id)
        answer = QuotedText(result.run_id, f"The answer of {names[mix]}", text, (len(text), len(text)))
        panels.append(Panel(names[mix], mix, mark, clipped(result.final.extracted or "", 60), answer if text else None))
    return Slide(
        "example",
        f"On question {slot.question + 1}, {names[slot.mix]} was right and {names[other]} was wrong",
        "It is the first such question. One example shows what a difference looks like, but proves nothing.",
        panels=tuple(panels),
    )


def _per_thousand(mix: MixFindings) -> str:
    if mix.duration_s is None:
        return "–"
    return dollars(1000 * mix.cost_usd.mean if mix.cost_usd else None)


def _cost(found: Findings) -> Slide | None:
    priced = {}
    for label, colour_index in _colour_indexes(found).items():
        mix = found.mixes[colour_index]
        if mix.cost_usd:
            priced[label] = Amount(1000 * mix.cost_usd.mean, _per_thousand(mix))
    if len(priced) < 2 or not any(amount.value for amount in priced.values()):
        return None
    lead = sentences("This is what 1,000 such questions would cost.", found.note_on_prices)
    return _least(found, "cost", priced, lead)


def _time(found: Findings) -> Slide | None:
    timed = {}
    for label, colour_index in _colour_indexes(found).items():
        if taken := found.mixes[colour_index].duration_s:
            timed[label] = Amount(taken.mean, duration(taken.mean))
    if len(timed) < 2:
        return None
    return _least(found, "time", timed, "This is the time for an average question.")


def _least(found: Findings, key: Literal["time", "cost"], amounts: dict[str, Amount], lead: str) -> Slide:
    slide = common.least_slide(key, amounts, _colour_indexes(found), lead)
    return replace(slide, title=f"Among the finalists: {slide.title}") if found.plan.search else slide


def _doubts(found: Findings) -> Slide:
    doubts = [doubt.statement for doubt in found.doubts]
    lead = "It holds for questions like these. On other work, the order can differ."
    if not doubts:
        return Slide("doubts", "The result is only as good as the questions", lead)
    rows = tuple((str(number), clipped(doubt, _MOST_CELL_CHARS)) for number, doubt in enumerate(doubts, 1))
    return Slide(
        "doubts",
        f"{capitalised(counted(len(doubts), 'thing'))} to know before trusting this",
        lead,
        figure=Tabulation((), rows[:_MOST_ROWS]),
        also=(QuotedText("doubts", "All of them", "\n\n".join(doubts)),) if len(rows) > _MOST_ROWS else (),
    )


def _summary(found: Findings) -> Slide:
    header = [
        "Team",
        *(QUALITIES[each.measure] for each in found.comparisons),
        "Cost of 1,000 questions",
        "Time for one",
    ]
    pick = found.recommendation.pick if found.recommendation else None
    rows = []
    for label, number in _colour_indexes(found).items():
        mix = found.mixes[number]
        is_picked = pick is not None and found.plan.finalists[number] == pick.members
        scores = [each.scores[number].spelled if number in each.scores else "–" for each in found.comparisons]
        time = duration(mix.duration_s.mean) if mix.duration_s else "–"
        rows.append((f"{label} (the pick)" if is_picked else label, *scores, _per_thousand(mix), time))
    title, _ = title_and_lead(found.verdict, _names(found))
    choosing = found.runs - sum(mix.runs for mix in found.mixes)
    chosen = f", after {choosing:,} more to choose the finalists" if choosing else ""
    return Slide(
        "summary",
        f"In short: {title}",
        f"This rests on {count(sum(mix.scored for mix in found.mixes), 'run')}{chosen}.",
        figure=Tabulation(tuple(header), tuple(rows)),
        source=sentences(_unfinished(found), found.note_on_prices),
        notes=found.verdict,
    )
