"""Lays out the findings on several runs as an article."""

from collections.abc import Sequence

from massgen_core.analysis.captions import team_title
from massgen_core.findings.finding import Line, Strong, plain
from massgen_core.findings.run.charts import EVOLUTION_TITLE
from massgen_core.findings.run.cost import meter
from massgen_core.findings.runs_compared.account import comparison_findings
from massgen_core.findings.runs_compared.compared import ComparedRuns
from massgen_core.findings.runs_compared.conclusions import as_conclusion, conclusion_of
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.style import Chart, Scales, Theme
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.reports.document import (
    Block,
    Document,
    Heading,
    Picture,
    Quoted,
    SideBySide,
    Statement,
    Table,
    leading,
    stated,
)
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.titles import title_from
from massgen_core.text.formats import count_in_words


def comparison_report(runs: Sequence[ReportedRun], compared: ComparedRuns) -> Document:
    found = comparison_findings(compared)
    prompts = list(dict.fromkeys(run.state.start.prompt for run in runs))
    title = title_from(prompts[0]) if len(prompts) == 1 else "Different questions, side by side"
    names = [Strong(compared.names[run.state.start.run_id], at) for at, run in enumerate(runs)]
    rows: list[Line] = [
        [name, team_title(run.state.team), as_conclusion(conclusion_of(compared, run)) or "–", meter(run.state)]
        for name, run in zip(names, runs, strict=True)
    ]
    blocks: list[Block] = [
        *leading(found["conclusions"]),
        Table([["Team", "Who", "Conclusion", "What it took"], *rows]),
    ]
    if prompts != [title] and len(prompts) == 1:
        blocks.append(Quoted(prompts[0], "The whole prompt"))
    for kind, each in found.items():
        if kind != "conclusions":
            blocks += [Heading(2, each.title), *stated(each)]
    for at, run in enumerate(runs):
        blocks += [Heading(2, names[at].text, at), *[Quoted(run.state.start.prompt, "Its prompt")] * (len(prompts) > 1)]
        blocks.append(Statement(run.headlines("beginning", "changes", "vote") or run.text("conclusion")))
        if len(run.state.names) > 1:
            blocks.append(SideBySide([Picture(f"{at}-paths", EVOLUTION_TITLE)], [Picture(f"{at}-votes", "The votes")]))
        if run.state.final:
            blocks.append(Quoted(run.state.final.text, "Its final answer"))
    scales = Scales.of([run.state for run in runs])

    def charts(theme: Theme) -> dict[str, Chart]:
        drawn = {}
        for at, run in enumerate(runs):
            drawn[f"{at}-paths"] = evolution_chart(run.state, run.reading, run.borrowing, theme, scales)
            drawn[f"{at}-votes"] = rounds_chart(run.state, theme, scales)
        return drawn

    subtitle = f"Comparison · {count_in_words(len(runs), 'team')}"
    return Document(title, subtitle, blocks, charts, summary=plain(found["conclusions"].headline))
