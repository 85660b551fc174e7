"""Lays out a study's findings as slides. Each has one, and those that a room does not need begin hidden."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.study import short_names
from massgen_core.findings.study.caveats import assumed_prices
from massgen_core.findings.study.evidence import FactTable, HeatMap, ScoreBars, StudyFinding, Tradeoff
from massgen_core.findings.study.replies import Reply, contrasts
from massgen_core.findings.study.trust import has_passed_exam
from massgen_core.render.charts.point_labels import ACROSS, labels_of, tick_texts
from massgen_core.reports.talks.brief import cut_to, has_room, in_brief
from massgen_core.reports.talks.common import (
    as_spare,
    finding_slide,
    folded,
    models_of,
    paragraphs,
    sentences,
    short_name,
    title_of,
)
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.paragraphs import words_in
from massgen_core.reports.talks.slides import (
    Amount,
    Axis,
    BarChart,
    BarRow,
    Dot,
    DotChart,
    Panel,
    QuotedText,
    Slide,
    Tabulation,
)
from massgen_core.text.formats import clipped, count, count_in_words, plural

_STORY = ("teams", "method", "verdict", "teamwork", "baseline", "minds", "cost", "time", "pick", "rivals", "sure")
"""The kinds of finding that lead up to the pick, in the order of the talk. Where it fails comes after them."""
_IN_RESERVE = ("rivals", "sure", "criteria", "agents", "pairs", "overlap", "scores", "worst", "judge")
_MOST_AGENTS_ON_A_LADDER, _MOST_REASONS, _MOST_INTRODUCED = 4, 4, 6
_MOST_COLUMNS, _MOST_CONTRASTS, _MOST_CAVEAT_WORDS = 6, 2, 45


def study_slides(found: Findings, final_answer: Callable[[str], str]) -> list[Slide]:
    """Makes the slides of a study. `final_answer` gives that of a run, by its id."""
    deck = _Deck(found, final_answer)
    story = [each for kind in _STORY for each in found.of_kind(kind)]
    others = [each for each in found.in_order if each.kind not in (*_STORY, "caveat")]
    slides = [deck.slide(each) for each in (*story, *others)]
    return [deck.title_slide(), *slides, *deck.contrast_slides(), *deck.caveats_slides(), deck.summary_slide()]


class _Deck:
    def __init__(self, found: Findings, final_answer: Callable[[str], str]) -> None:
        self._found, self._final_answer = found, final_answer
        self._labels = _labels(found)
        progress = found.progress
        is_unfinished = progress.done < progress.total
        self._unfinished = f"Unfinished: {progress.done:,} of {progress.total:,} done." if is_unfinished else ""

    def title_slide(self) -> Slide:
        plan = self._found.plan
        are_models = set(plan.given) <= set(plan.models)
        tested = count_in_words(len(plan.given), "AI model" if are_models else "AI team")
        title = f"{tested} {plural(len(plan.given), 'was', 'were')} tested on {count(len(plan.questions), 'question')}"
        repeats = f"Each question was put {plan.repeats} times." if plan.repeats > 1 else ""
        source = sentences(f"The questions are from “{clipped(plan.source, 80)}”.", repeats, self._unfinished)
        cast = tuple(Panel(self._labels[plan.mixes[number].name], number) for number in plan.given)
        lead = " ".join(title_of(each) for each in self._found.of_kind("teams"))
        slide = Slide("question", title[0].upper() + title[1:], lead, source=source, is_opening=True)
        slide = replace(
            slide, prose=QuotedText("prompt", "The first question", f"The first:\n\n{plan.questions[0].text}")
        )
        with_cast = replace(slide, panels=cast)
        return in_brief(with_cast if len(cast) <= _MOST_INTRODUCED and has_room(with_cast) else slide)

    def slide(self, finding: StudyFinding) -> Slide:
        slide = self._whole_slide(finding)
        figures_follow = plain(finding.headline).endswith(":") and not slide.figure
        slide = in_brief(slide, kept=figures_follow or slide.is_statement)
        if finding.kind == "teams":
            return replace(slide, showing="spare")
        return replace(slide, showing="hidden") if self._is_in_reserve(finding, slide) else slide

    def _whole_slide(self, finding: StudyFinding) -> Slide:
        facts = finding.facts
        headline, detail = plain(finding.headline).removesuffix(":"), self._capitalised(plain(finding.detail))
        slide = finding_slide(replace(finding, headline=[self._shortened(headline)], detail=[self._shortened(detail)]))
        slide = replace(slide, key=facts.key, notes=facts.note)
        if finding.kind == "example":
            slide = self._with_example(slide, finding)
        elif panels := self._panels(finding):
            slide = replace(slide, panels=panels)
        elif isinstance(facts.chart, ScoreBars):
            slide = self._with_scores(slide, facts.chart)
        elif isinstance(facts.chart, Tradeoff):
            source = (finding.kind == "cost" and assumed_prices(self._found)) or facts.chart.caption
            slide = replace(slide, figure=self._dots(facts.chart), source=source, notes=facts.chart.caption)
            slide = _without_lead(slide) if slide.figure else slide
        elif isinstance(facts.chart, HeatMap):
            slide = replace(slide, figure=_heat_map(facts.chart), source=facts.chart.caption)
        elif finding.kind == "reasons" and facts.table:
            slide = _with_reasons(slide, facts.table)
        elif facts.table:
            slide = self._with_table(slide, facts.table)
        if finding.kind in ("pick", "verdict"):
            slide = replace(slide, source=sentences(self._unfinished, slide.source))
        if "$" in plain(finding.text) and assumed_prices(self._found) not in slide.source:
            slide = replace(slide, source=sentences(slide.source, assumed_prices(self._found)))
        return slide

    def contrast_slides(self) -> list[Slide]:
        """Makes a slide for each of the questions that went worst, and shows one, the pick's if it has one."""
        pairs = contrasts(self._found, _MOST_CONTRASTS) if self._found.plan.rubric else []
        shown = min(pairs, key=lambda replies: replies[0].slot.mix != self._foremost, default=None)
        return [replace(self._contrast(each), showing="shown" if each is shown else "hidden") for each in pairs]

    def _contrast(self, replies: list[Reply]) -> Slide:
        """Shows the words that the judge points at in a reply that failed. The best reply can be read whole."""
        panels: list[Panel] = []
        number = replies[0].slot.question
        for reply in replies:
            label, text = self._labels[reply.team], self._final_answer(reply.cell.run_id)
            quote = next((each.quote for each in reply.faults if each.quote), "")
            at = text.find(quote)
            focus = (at, at + len(quote)) if quote and at >= 0 else (0, 0)
            whole = QuotedText(
                reply.cell.run_id, f"The answer of {label}", text, focus, within=focus if focus[1] else None
            )
            panels.append(Panel(label, reply.slot.mix, reply.outcome * bool(panels), quotation=whole if text else None))
        asked, faults = self._found.plan.questions[number].text, replies[0].faults
        why = f"The judge: {faults[0].reason}" if faults else ""
        slide = Slide(
            f"reply-{number}-{replies[0].slot.repeat}",
            "One reply that failed",
            why,
            panels=(panels[0], *map(as_spare, panels[1:])),
            more=paragraphs(f"Question {number + 1}: {asked}", f"{panels[0].heading}: {replies[0].outcome}.", why),
        )
        reminded = replace(slide, reminder=Panel("The question", headline=" ".join(asked.split())))
        return in_brief(reminded if has_room(reminded) else slide, kept=1)

    def caveats_slides(self) -> list[Slide]:
        """Tells every caveat, on as many slides as that takes."""
        found = self._found
        caveats = [plain(each.text) for each in found.of_kind("caveat")]
        if found.plan.needs_a_judge and found.judge:
            has_passed = has_passed_exam(found, found.judge)
            caveats += [plain(each.detail if has_passed else each.text) for each in found.of_kind("judge")]
        lead = "It holds for questions like these. On other work, the order can differ."
        if not caveats:
            return [Slide("doubts", "The result is only as good as the questions", lead)]
        title = f"{count_in_words(len(caveats), 'thing').capitalize()} to know before trusting this"
        pages: list[tuple[tuple[str, ...], ...]] = []
        for number, caveat in enumerate(caveats, 1):
            row = (str(number), cut_to(caveat, _MOST_CAVEAT_WORDS))
            if pages and has_room(Slide("", title, figure=Tabulation((), (*pages[-1], row)))):
                pages[-1] += (row,)
            else:
                pages.append((row,))
        more = paragraphs(*(each for each in caveats if words_in(each) > _MOST_CAVEAT_WORDS))
        slides = [
            Slide(f"doubts {at}", title, figure=Tabulation((), rows), more=more) for at, rows in enumerate(pages, 1)
        ]
        return [in_brief(slide) for slide in (replace(slides[0], key="doubts", lead=lead), *slides[1:])]

    def summary_slide(self) -> Slide:
        """Puts the pick over each team's score and cost, the best first."""
        found = self._found
        pick, *sure = map(self._whole_slide, found.of_kind("pick", "sure"))
        [scores] = found.of_kind("scores")
        slide = Slide(
            "summary",
            f"In short: {pick.title}",
            " ".join(f"{each.title}." for each in sure),
            source=sentences(self._unfinished, assumed_prices(found)),
            more=paragraphs(self._shortened(found.verdict), plain(scores.text), scores.facts.note),
        )
        if table := scores.facts.table:
            score = next(at for at, title in enumerate(table.header) if at and not title.startswith("Chance"))
            costs = [at for at, title in enumerate(table.header) if title.startswith("Cost")]
            rows = sorted(table.rows, key=lambda row: self._rank(row[0].team))
            slide = self._with_table(slide, replace(table, rows=rows), [0, score, *costs])
        return in_brief(slide, kept=1)

    def _rank(self, team: int | None) -> tuple[bool, float]:
        """Orders the teams: the pick, and then the others from the best."""
        pick = self._found.pick
        return not (pick and pick.team == team), 0 if team is None else -(self._found.tallies[team].share or 0)

    @cached_property
    def _foremost(self) -> int:
        return min(range(len(self._found.plan.mixes)), key=self._rank)

    def _is_in_reserve(self, finding: StudyFinding, slide: Slide) -> bool:
        found = self._found
        match finding.kind:
            case "teamwork":
                ladders = {f"teamwork-{n}": team.ladder or team.rubric_ladder for n, team in enumerate(found.mixes)}
                finals = {key: ladder.final.share for key, ladder in ladders.items() if ladder}
                return slide.key != max(finals, key=lambda key: finals[key], default="")
            case "baseline":
                return not any(
                    each.score for number, each in found.baselines.items() if slide.key == f"baseline-{number}"
                )
            case "reasons":
                failing = [at for at, tally in enumerate(found.tallies) if tally.failed > 1]
                return slide.key != f"reasons-{min(failing, key=self._rank, default='')}"
            case "minds":
                return not any(each.right_to_wrong or each.wrong_to_right for each in found.mind_changes.values())
            case "cost" | "time":
                return slide.figure is None or finding is not found.of_kind("cost", "time")[0]
        return finding.kind in _IN_RESERVE

    def _panels(self, finding: StudyFinding) -> tuple[Panel, ...]:
        """Returns the panels of the findings that a slide shows better so than in a table."""
        plan, rows = self._found.plan, finding.facts.table.rows if finding.facts.table else ()
        panels = []
        if finding.kind == "method":
            question = QuotedText("question", "The first question", plan.questions[0].text)
            panels.append(as_spare(Panel("The first question", quotation=question)))
        elif finding.kind == "teams":
            for mix, (name, way, _) in zip(plan.mixes, rows, strict=True):
                label, models = self._labels[mix.name], models_of(mix.team)
                panels.append(Panel(label, name.team, way.text, about="" if models == label else models))
        return tuple(panels[-MOST_PANELS:])

    def _with_example(self, slide: Slide, finding: StudyFinding) -> Slide:
        """Shows one question with its key, and what one team answered for each mark."""
        assert finding.facts.table
        rows, panels = finding.facts.table.rows, []
        marks: set[str] = set()
        number = rows[0][-1].runs[0].question
        question = self._found.plan.questions[number]
        for name, mark, answer in rows:
            label, run_id = self._labels[name.text], self._found.results[answer.runs[0]].run_id
            text = self._final_answer(run_id)
            quoted = QuotedText(run_id, f"The answer of {label}", text, (len(text), len(text))) if text else None
            panel = folded(Panel(label, name.team, mark.text, answer.text, quoted))
            panels.append(as_spare(panel) if mark.text in marks or len(marks) == 2 else panel)
            marks.add(mark.text)
        asked = QuotedText(f"question {number}", "The question", question.text)
        first = Panel("The question", detail=f"The key: {clipped(question.key, 60)}", quotation=asked)
        return replace(slide, panels=(first, *panels))

    def _with_scores(self, slide: Slide, chart: ScoreBars) -> Slide:
        agents = sorted((bar for bar in chart.bars if bar.model), key=lambda bar: -bar.score.share)
        best = agents[:_MOST_AGENTS_ON_A_LADDER]
        rows = []
        for bar in (*best, *(bar for bar in chart.bars if not bar.model)):
            amount = Amount(bar.score.share, bar.score.spelled, bar.score.interval)
            rows.append(
                BarRow(short_name(self._shortened(bar.label)), bar.team if bar.strength == 1 else None, (amount,))
            )
        part = f"The best {len(best)} of its {len(agents)} agents." if len(agents) > len(best) else ""
        figure = BarChart((chart.quality,), tuple(rows), is_share=True)
        return replace(_without_lead(slide), figure=figure, source=sentences(part, chart.caption))

    def _dots(self, chart: Tradeoff) -> DotChart | None:
        dots = [
            Dot(
                label,
                side,
                each.team,
                each.amount,
                each.score.share,
                f"{each.score.spelled}, at {each.text}",
                None if each.team is None else each.score.interval,
                each.is_picked,
            )
            for each, (label, side) in zip(chart.named, labels_of(chart), strict=True)
        ]
        across = Axis(ACROSS[chart.resource], chart.across, tuple(tick_texts(chart)))
        up = Axis(chart.quality, chart.up, tuple(f"{tick:.0%}" for tick in chart.up.ticks))
        return DotChart(across, up, tuple(dots)) if len(dots) > 1 else None

    def _with_table(self, slide: Slide, table: FactTable, columns: Sequence[int] = ()) -> Slide:
        """Adds a table with the given columns, or else with those that are not minor."""
        wanted = columns or [number for number, title in enumerate(table.header) if title not in table.minor]
        texts = [table.header, *([cell.whole for cell in row] for row in table.rows)]
        header, *rows = [
            tuple(clipped(self._shortened(row[column]), 60) for column in wanted[:_MOST_COLUMNS]) for row in texts
        ]
        part = "The whole table is in the study's report." * (len(wanted) > _MOST_COLUMNS)
        return replace(slide, figure=Tabulation(header, tuple(rows)), source=sentences(slide.source, part))

    def _shortened(self, text: str) -> str:
        """Puts each team's label in place of its name."""
        names = sorted(self._labels, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, names)), lambda name: self._labels[name[0]], text)

    def _capitalised(self, text: str) -> str:
        return text if text.startswith(tuple(self._labels)) else text[:1].upper() + text[1:]


def _heat_map(chart: HeatMap) -> Tabulation:
    """Has the worst categories first, and every team, since the title counts them all."""
    rows = list(zip(chart.categories, chart.tallies, strict=True))
    return Tabulation(
        ("Category", *(clipped(each.text, 30) for each in chart.teams)),
        tuple((clipped(name, 40), *(each.spelled_share for each in row)) for name, row in rows),
        tuple((0, *(each.failed / (each.of or 1) for each in row)) for _, row in rows),
    )


def _without_lead(slide: Slide) -> Slide:
    """Leaves to the whole text what a chart shows by itself."""
    return replace(slide, lead="", more=slide.more or slide.lead)


def _with_reasons(slide: Slide, table: FactTable) -> Slide:
    rows = [
        BarRow(clipped(why.text, 70), each.runs[0].mix, (Amount(len(each.runs), each.text),))
        for why, each in table.rows
    ]
    return replace(
        slide,
        lead="",
        figure=BarChart(("Replies, by the judge's reason",), tuple(rows[:_MOST_REASONS])),
        source=sentences("The commonest reasons." * (len(rows) > _MOST_REASONS), "A reply can have several reasons."),
        more=paragraphs(slide.lead, *(f"{why.text}: {each.text}" for why, each in table.rows)),
    )


def _labels(found: Findings) -> dict[str, str]:
    """Gives each team's name a short label, all different. A search's teams have long names that often begin alike."""
    labels: dict[str, str] = {}
    for number, mix in enumerate(found.plan.mixes):
        label = mix.name if short_name(mix.name) == mix.name else short_name(short_names.short_name(found, number))
        labels[mix.name] = f"{label} ({number + 1})" if label in labels.values() else label
    return labels
