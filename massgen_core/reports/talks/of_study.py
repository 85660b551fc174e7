"""Lays out a study's findings as slides. Each has one, and those that a room does not need begin hidden."""

import re
from collections.abc import Callable
from dataclasses import replace

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.study import short_names
from massgen_core.findings.study.caveats import assumed_prices
from massgen_core.findings.study.evidence import FactTable, HeatMap, ScoreBars, StudyFinding, Tradeoff
from massgen_core.findings.study.replies import Reply, contrasts
from massgen_core.render.charts.point_labels import ACROSS, labels_of, tick_texts
from massgen_core.reports.talks.common import finding_slide, models_of, sentences, short_name
from massgen_core.reports.talks.layout import MOST_PANELS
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

_OPENING = ("teams", "method")
_IN_RESERVE = ("rivals", "criteria", "agents", "pairs", "overlap", "scores")
_MOST_LADDERS, _MOST_AGENTS_ON_A_LADDER = 2, 6
_MOST_ROWS, _MOST_COLUMNS = 8, 6
_MOST_CAVEATS, _MOST_CELL_CHARS = 6, 260
_MOST_CONTRASTS, _MOST_REASONS = 2, 3


def study_slides(found: Findings, final_answer: Callable[[str], str]) -> list[Slide]:
    """Makes the slides of a study. `final_answer` gives that of a run, by its id."""
    deck = _Deck(found, final_answer)
    opening = [each for kind in _OPENING for each in found.of_kind(kind)]
    leading, further = (
        [each for each in part if each.kind not in (*_OPENING, "caveat")] for part in (found.leading, found.further)
    )
    return [
        deck.title_slide(),
        *map(deck.slide, [*opening, *leading]),
        *map(deck.contrast_slide, contrasts(found, _MOST_CONTRASTS) if found.plan.rubric else ()),
        *map(deck.slide, further),
        deck.caveats_slide(),
        deck.summary_slide(),
    ]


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
        lead = sentences(f"The questions are from “{clipped(plan.source, 80)}”.", repeats)
        return Slide("question", title[0].upper() + title[1:], lead, source=self._unfinished)

    def slide(self, finding: StudyFinding) -> Slide:
        facts = finding.facts
        headline, detail = plain(finding.headline).removesuffix(":"), self._capitalised(plain(finding.detail))
        slide = finding_slide(replace(finding, headline=[self._shortened(headline)], detail=[self._shortened(detail)]))
        slide = replace(slide, key=facts.key, notes=sentences(slide.notes, facts.note))
        if panels := self._panels(finding):
            slide = replace(slide, panels=panels)
        elif isinstance(facts.chart, ScoreBars):
            slide = self._with_scores(slide, facts.chart)
        elif isinstance(facts.chart, Tradeoff):
            source = sentences(facts.chart.caption, assumed_prices(self._found) if finding.kind == "cost" else "")
            slide = replace(slide, figure=self._dots(facts.chart), source=source)
        elif isinstance(facts.chart, HeatMap):
            slide = replace(slide, figure=_heat_map(facts.chart), source=facts.chart.caption)
        elif finding.kind == "reasons" and facts.table:
            slide = replace(slide, figure=_reasons(facts.table), source=facts.note)
        elif facts.table:
            slide = self._with_table(slide, facts.table)
        if finding.kind in ("pick", "verdict"):
            slide = replace(slide, source=sentences(self._unfinished, slide.source))
        return replace(slide, showing="hidden") if self._is_in_reserve(finding, slide) else slide

    def contrast_slide(self, replies: list[Reply]) -> Slide:
        """Sets a reply that failed beside the best one to the same question, and shows what the judge points at."""
        panels, number = [], replies[0].slot.question
        for reply in replies:
            label, text = self._labels[reply.team], self._final_answer(reply.cell.run_id)
            quote = next((each.quote for each in reply.faults if each.quote), "")
            whole = QuotedText(reply.cell.run_id, f"The answer of {label}", text, is_folded=bool(quote))
            pointed_at = f"“{clipped(quote.replace('**', ''), _MOST_CELL_CHARS)}”" * bool(quote)
            panels.append(Panel(label, reply.slot.mix, reply.outcome, pointed_at, whole if text else None))
        asked, faults = self._found.plan.questions[number].text, replies[0].faults
        why = f"The judge: {clipped(faults[0].reason, _MOST_CELL_CHARS)}" if faults else ""
        key, title = (
            f"reply-{number}-{replies[0].slot.repeat}",
            f"{panels[0].heading} failed on “{clipped(asked, 110)}”",
        )
        return Slide(key, title, why, panels=tuple(panels), notes=sentences(asked, why))

    def caveats_slide(self) -> Slide:
        caveats = [plain(each.text) for each in self._found.of_kind("caveat")]
        lead = "It holds for questions like these. On other work, the order can differ."
        if not caveats:
            return Slide("doubts", "The result is only as good as the questions", lead)
        rows = tuple((str(number), clipped(each, _MOST_CELL_CHARS)) for number, each in enumerate(caveats, 1))
        return Slide(
            "doubts",
            f"{count_in_words(len(caveats), 'thing').capitalize()} to know before trusting this",
            lead,
            figure=Tabulation((), rows[:_MOST_CAVEATS]),
            also=(QuotedText("doubts", "All of them", "\n\n".join(caveats)),) if len(rows) > _MOST_CAVEATS else (),
        )

    def summary_slide(self) -> Slide:
        """Puts the pick over the table of scores."""
        pick, *sure = map(self.slide, self._found.of_kind("pick", "sure"))
        [scores] = map(self.slide, self._found.of_kind("scores"))
        return Slide(
            "summary",
            f"In short: {pick.title}",
            " ".join(f"{each.title}." for each in (*sure, scores)),
            figure=scores.figure,
            source=sentences(self._unfinished, scores.source, assumed_prices(self._found)),
            notes=sentences(self._found.verdict, scores.notes),
        )

    def _is_in_reserve(self, finding: StudyFinding, slide: Slide) -> bool:
        found = self._found
        match finding.kind:
            case "teamwork":
                ladders = {f"teamwork-{n}": team.ladder or team.rubric_ladder for n, team in enumerate(found.mixes)}
                finals = {key: ladder.final.share for key, ladder in ladders.items() if ladder}
                return slide.key not in sorted(finals, key=lambda key: -finals[key])[:_MOST_LADDERS]
            case "baseline":
                return not any(
                    each.score for number, each in found.baselines.items() if slide.key == f"baseline-{number}"
                )
            case "reasons":
                failing = [at for at, tally in enumerate(found.tallies) if tally.failed > 1]
                best = sorted(failing, key=lambda at: -(found.tallies[at].share or 0))[:_MOST_REASONS]
                return slide.key not in [f"reasons-{at}" for at in best]
            case "minds":
                return not any(each.right_to_wrong or each.wrong_to_right for each in found.mind_changes.values())
            case "cost" | "time":
                return slide.figure is None or finding is not found.of_kind("cost", "time")[0]
        return finding.kind in _IN_RESERVE

    def _panels(self, finding: StudyFinding) -> tuple[Panel, ...]:
        """Returns the boxes of the findings that a slide shows better so than in a table."""
        plan, rows = self._found.plan, finding.facts.table.rows if finding.facts.table else ()
        panels = []
        if finding.kind == "method":
            question = QuotedText("question", "The first question", plan.questions[0].text)
            panels.append(Panel("The first question", quotation=question))
        elif finding.kind == "teams":
            for mix, (name, way, _) in zip(plan.mixes, rows, strict=True):
                label, models = self._labels[mix.name], models_of(mix.team)
                panels.append(Panel(label, name.team, way.text, "" if models == label else models))
        elif finding.kind == "example":
            number = rows[0][-1].runs[0].question
            asked = QuotedText(f"question {number}", "The question", plan.questions[number].text)
            panels.append(Panel("The question", None, "", f"The key: {clipped(plan.questions[number].key, 60)}", asked))
            for name, mark, answer in rows:
                label, run_id = self._labels[name.text], self._found.results[answer.runs[0]].run_id
                text = self._final_answer(run_id)
                quoted = QuotedText(run_id, f"The answer of {label}", text, (len(text), len(text))) if text else None
                panels.append(Panel(label, name.team, mark.text, answer.text, quoted))
        return tuple(panels[-MOST_PANELS:])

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
        return replace(slide, figure=figure, source=sentences(part, chart.caption))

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

    def _with_table(self, slide: Slide, table: FactTable) -> Slide:
        columns = [number for number, title in enumerate(table.header) if title not in table.minor]
        texts = [table.header, *([cell.whole for cell in row] for row in table.rows[:_MOST_ROWS])]
        header, *rows = [
            tuple(clipped(self._shortened(row[column]), 60) for column in columns[:_MOST_COLUMNS]) for row in texts
        ]
        is_cut = len(table.rows) > _MOST_ROWS or len(columns) > _MOST_COLUMNS
        source = "The whole table is in the study's report." if is_cut else ""
        return replace(slide, figure=Tabulation(header, tuple(rows)), source=source)

    def _shortened(self, text: str) -> str:
        """Puts each team's label in place of its name."""
        names = sorted(self._labels, key=len, reverse=True)
        return re.sub("|".join(map(re.escape, names)), lambda name: self._labels[name[0]], text)

    def _capitalised(self, text: str) -> str:
        return text if text.startswith(tuple(self._labels)) else text[:1].upper() + text[1:]


def _heat_map(chart: HeatMap) -> Tabulation:
    """Has the worst categories, and every team, since the title counts them all."""
    rows = list(zip(chart.categories, chart.tallies, strict=True))[:_MOST_ROWS]
    return Tabulation(
        ("Category", *(clipped(each.text, 30) for each in chart.teams)),
        tuple((clipped(name, 40), *(each.spelled_share for each in row)) for name, row in rows),
        tuple((0, *(each.failed / (each.of or 1) for each in row)) for _, row in rows),
    )


def _reasons(table: FactTable) -> BarChart:
    rows = [
        BarRow(clipped(why.text, 70), each.runs[0].mix, (Amount(len(each.runs), each.text),))
        for why, each in table.rows
    ]
    return BarChart(("Replies",), tuple(rows))


def _labels(found: Findings) -> dict[str, str]:
    """Gives each team's name a short label, all different. A search's teams have long names that often begin alike."""
    labels: dict[str, str] = {}
    for number, mix in enumerate(found.plan.mixes):
        label = mix.name if short_name(mix.name) == mix.name else short_name(short_names.short_name(found, number))
        labels[mix.name] = f"{label} ({number + 1})" if label in labels.values() else label
    return labels
