"""Lays out a study's findings as slides. Each has one, and those that a room does not need begin hidden."""

import re
from collections.abc import Callable
from dataclasses import replace

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings
from massgen_core.findings.study.caveats import assumed_prices
from massgen_core.findings.study.evidence import FactTable, ScoreBars, StudyFinding, Tradeoff
from massgen_core.reports.talks.common import finding_slide, models_of, sentences, short_name
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Amount, BarChart, BarRow, Panel, QuotedText, Slide, Tabulation
from massgen_core.text.formats import clipped, count, count_in_words, plural

_OPENING = ("teams", "method", "alone", "overlap")
_IN_RESERVE = ("criteria", "agents", "pairs", "categories")
_MOST_LADDERS, _MOST_AGENTS_ON_A_LADDER = 2, 6
_MOST_ROWS, _MOST_COLUMNS = 8, 6
_MOST_CAVEATS, _MOST_CELL_CHARS = 6, 260


def study_slides(found: Findings, final_answer: Callable[[str], str]) -> list[Slide]:
    """Makes the slides of a study. `final_answer` gives that of a run, by its id."""
    deck = _Deck(found, final_answer)
    middle = [each for each in found.in_order if each.kind not in (*_OPENING, "caveat", "scores")]
    opening = [each for kind in _OPENING for each in found.of_kind(kind)]
    return [deck.title_slide(), *map(deck.slide, [*opening, *middle]), deck.caveats_slide(), deck.summary_slide()]


class _Deck:
    def __init__(self, found: Findings, final_answer: Callable[[str], str]) -> None:
        self._found, self._final_answer = found, final_answer
        self._labels = _labels(found)
        progress = found.progress
        is_unfinished = progress.done < progress.total
        self._unfinished = f"Unfinished: {progress.done:,} of {progress.total:,} done." if is_unfinished else ""

    def title_slide(self) -> Slide:
        plan = self._found.plan
        tested = count_in_words(len(plan.models), "AI model" if plan.search else "AI team")
        title = f"{tested} {plural(len(plan.models), 'was', 'were')} tested on {count(len(plan.questions), 'question')}"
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
            slide = replace(slide, figure=self._amounts(facts.chart), source=assumed_prices(self._found))
        elif facts.table:
            slide = self._with_table(slide, facts.table)
        if finding.kind == "verdict":
            slide = replace(slide, source=sentences(self._unfinished, slide.source))
        return replace(slide, showing="hidden") if self._is_in_reserve(finding, slide) else slide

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
        """Puts the verdict over the table of scores, with any second verdict in the lead."""
        first, *others = map(self.slide, self._found.of_kind("verdict"))
        scores = next(map(self.slide, self._found.of_kind("scores")), Slide("", ""))
        return Slide(
            "summary",
            f"In short: {first.title}",
            " ".join(f"{each.title}." for each in (*others, scores) if each.title),
            figure=scores.figure,
            source=sentences(self._unfinished, scores.source, assumed_prices(self._found)),
            notes=sentences(self._found.verdict, scores.notes),
        )

    def _is_in_reserve(self, finding: StudyFinding, slide: Slide) -> bool:
        found = self._found
        match finding.kind:
            case "teamwork":
                finals = {f"teamwork-{n}": team.ladder.final.share for n, team in enumerate(found.mixes) if team.ladder}
                return slide.key not in sorted(finals, key=lambda key: -finals[key])[:_MOST_LADDERS]
            case "minds":
                return not any(each.right_to_wrong or each.wrong_to_right for each in found.mind_changes.values())
            case "cost":
                return slide.figure is None
            case "time":
                return slide.figure is None or any(self.slide(each).figure for each in found.of_kind("cost"))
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

    def _amounts(self, chart: Tradeoff) -> BarChart | None:
        rows = [
            BarRow(self._shortened(each.name), each.team, (Amount(each.amount, each.text),)) for each in chart.points
        ]
        return BarChart((chart.resource.capitalize(),), tuple(rows)) if len(rows) > 1 else None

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


def _labels(found: Findings) -> dict[str, str]:
    """Gives each team's name a short label, all different. A search's teams have long names that often begin alike."""
    labels: dict[str, str] = {}
    for number, mix in enumerate(found.plan.mixes):
        label = short_name(mix.name)
        if label != mix.name and number >= len(found.plan.models):
            label = f"Team {number - len(found.plan.models) + 1}"
        labels[mix.name] = f"{label} ({number + 1})" if label in labels.values() else label
    return labels
