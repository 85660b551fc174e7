"""The charts that a case study has of a run, by the names that its pictures use."""

from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.style import Chart, Scales, Theme
from massgen_core.render.charts.votes import rounds_chart
from massgen_core.reports.reported_run import ReportedRun


def run_charts(run: ReportedRun, theme: Theme, scales: Scales) -> dict[str, Chart]:
    drawn = {
        "evolution": evolution_chart(run.state, run.reading, run.borrowing, theme, scales, with_words=False),
        "agreement": agreement_chart(run.state, theme),
        "votes": rounds_chart(run.state, theme, scales),
    }
    return {f"{run.role}-{key}": chart for key, chart in drawn.items()}
