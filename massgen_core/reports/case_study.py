"""Puts a document together from what is stored."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

from massgen_core.findings.finding import plain
from massgen_core.findings.overview import Findings, findings_of
from massgen_core.findings.runs_compared.teams import made_with
from massgen_core.render.charts.study import study_charts
from massgen_core.render.charts.style import Chart, Scales, Theme
from massgen_core.reports.before_after import before_after, plan
from massgen_core.reports.document import Block, Demo, Document, Prose, Section, Statement, charts_in
from massgen_core.reports.drafts import Draft, Passages, draft_named
from massgen_core.reports.one_run import lesson_of, one_run
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.run_charts import run_charts
from massgen_core.reports.sections import shown_blocks
from massgen_core.reports.study_report import evidence, study_report
from massgen_core.reports.titles import opening_sentences
from massgen_core.store.readings import notes_on
from massgen_core.store.runs import Store
from massgen_core.store.studies import Studies
from massgen_core.text.formats import count


def document_for(store: Store, any_id: str, baseline: str | None = None) -> Document:
    """Builds the case study of a run or a draft, with what its author has written, or else the report of a study."""
    if draft := draft_named(store, any_id, baseline):
        return case_study(store, draft)
    return report_of(store, findings_of(store, any_id))


def runs_of(store: Store, draft: Draft) -> list[ReportedRun]:
    """Reads a draft's runs, the baseline first."""
    roles = {"team": draft.run}
    if draft.baseline:
        roles = {"baseline": draft.baseline, "new": draft.run}
    return [ReportedRun.read(store, run_id, role) for role, run_id in roles.items() if run_id]


def case_study(store: Store, draft: Draft, runs: Sequence[ReportedRun] = ()) -> Document:
    """Builds a draft's case study. A caller that has read its `runs` already can pass them."""
    runs = runs or runs_of(store, draft)
    prose = Passages(draft)
    found, attached = _attached_study(store, draft.study)
    title = draft.title_for(runs[0].state.start.prompt)
    if not draft.baseline:
        sections = one_run(runs[0], lesson_of(draft, runs[0]), title, prose, attached)
    elif draft.run:
        notes = notes_on(store, draft.baseline, draft.run)
        sections = before_after(draft, runs[0], runs[1], prose, attached, notes)
    else:
        sections = plan(draft, runs[0], prose, attached)
    if left_over := prose.left_over():
        sections.insert(-1, Section("more", "Further Notes", left_over))
    sections = draft.arrangement.applied_to(sections)
    blocks = list(shown_blocks(sections))
    pictured, scales = set(charts_in(blocks)), Scales.of([run.state for run in runs])

    def charts(theme: Theme) -> dict[str, Chart]:
        drawn = {name: chart for run in runs for name, chart in run_charts(run, theme, scales).items()}
        drawn |= _study_charts(found, theme) if found else {}
        return {name: chart for name, chart in drawn.items() if name in pictured}

    latest = runs[-1]
    started = datetime.fromtimestamp(latest.state.started_at)
    kind = "Case study" if draft.run else "Case study plan"
    subtitle = f"{kind} · run on {started.day} {started:%B %Y} with {made_with(latest.state)}"
    replayed = latest.entries if any(isinstance(block, Demo) for block in blocks) else ()
    summary = _summary(blocks, prose.offered)
    return Document(
        title, subtitle, blocks, charts, replayed, prose.offered, latest.tracer, latest.notes, summary, sections
    )


def _summary(shown: Sequence[Block], from_log: Sequence[Prose]) -> str:
    """Gives the opening passage as it is shown or, if the author has emptied or hidden it, as the log has it."""
    passages = (each for each in (*shown, *from_log) if isinstance(each, Prose) and each.key == "summary")
    return next(filter(None, (opening_sentences(each.markdown) for each in passages)), "")


def _attached_study(store: Store, study_id: str | None) -> tuple[Findings | None, list[Section]]:
    """Gives the attached study's findings, and the section of a case study on it."""
    if not study_id:
        return None, []
    found = findings_of(store, study_id) if Studies(store).rows(study_id) else None
    blocks: list[Block] = [Statement(["The attached study has been deleted."], "aside")]
    if found:
        blocks = evidence(found, found.plan.path_remover(store.home))
    return found, [Section("evidence", "Evidence from a Study", blocks)]


def report_of(store: Store, found: Findings) -> Document:
    subtitle = f"Study · {count(found.runs, 'run')}"
    blocks = study_report(found, found.plan.path_remover(store.home), store.final_answer)
    summary = " ".join(plain(each.headline) for each in found.leading_of("pick", "sure")[:2])
    return Document(found.plan.title, subtitle, blocks, partial(_study_charts, found), summary=summary)


def _study_charts(found: Findings, theme: Theme) -> dict[str, Chart]:
    return {f"study-{name}": chart for name, chart in study_charts(found.in_order, theme).items()}
