"""The slides that introduce a run, live or ended: its question, any what-if, its team and how that works."""

from dataclasses import replace
from datetime import datetime

from massgen_core.analysis.what_if import swapped_models
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.state import RunState
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.brief import has_room, in_brief
from massgen_core.reports.talks.common import finding_slide, models_of, question_slide, short_name
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import agent_panel
from massgen_core.reports.talks.slides import Panel, QuotedText, Slide
from massgen_core.text.formats import basename, count_in_words, in_words, plural


def opening_slides(run: ReportedRun) -> list[Slide]:
    state, size = run.state, len(run.state.names)
    asked = f"{in_words(size).capitalize()} AI {plural(size, 'agent')}"
    if run.real.team.has_person:
        asked = f"A team of {in_words(size)}, not all of them AI"
    day = datetime.fromtimestamp(state.started_at)
    source = f"Run on {day.day} {day:%B %Y}."
    if state.start.example:
        source += " A recorded run, chosen as an example."
    cast = [agent_panel(run, agent) for agent in list(state.names)[:MOST_PANELS]]
    slides = [in_brief(question_slide(state.start, asked, cast * (size <= MOST_PANELS), source), kept=1)]
    if what_if := run.findings.get("what_if"):
        slides.append(in_brief(finding_slide(what_if)))
    if run.with_names:
        return [*slides, replace(_method(state), showing="shown")]
    models = count_in_words(len({agent.backend.model for agent in state.team.agents}), "model")
    title = "One agent worked alone" if size == 1 else f"The team: {count_in_words(size, 'agent')} on {models}"
    if state.team.has_person:
        title = f"The team: {models_of(state.team)}"
    team, method = _team(run, "team", title), _method(state)
    is_told = size == 1 or team.lead.endswith(method.lead)
    return [*slides, team, method if is_told else replace(method, showing="shown")]


def closing_slides(run: ReportedRun) -> list[Slide]:
    return [_team(run, "names", "Who was who")] if run.with_names else []


def _team(run: ReportedRun, key: str, title: str) -> Slide:
    agents = list(run.state.names)
    panels = tuple(_member(run, agent) for agent in agents[:MOST_PANELS])
    lead = "An agent is an AI model."
    source = ""
    if len(agents) > len(panels):
        source = f"The first {len(panels)} of {len(agents)} agents. In all: {models_of(run.real.team)}."
    slide = Slide(key, title, lead * (not run.with_names), panels=panels, source=source)
    with_method = replace(slide, lead=f"{lead} {_method(run.state).lead}")
    return in_brief(with_method if slide.lead and len(agents) > 1 and has_room(with_method) else slide)


def _member(run: ReportedRun, agent_id: str) -> Panel:
    agent = run.real.team.agent(agent_id)
    name, model = short_name(agent.name), short_name(basename(agent.backend.model))
    if earlier := swapped_models(run.real).get(agent_id):
        model += f", in place of {short_name(basename(earlier))}"
    detail = f"was {name}" if run.with_names else "was removed" * (agent_id in run.state.removed)
    role = QuotedText(f"{agent_id} role", f"{name}'s role", agent.system_message)
    return replace(agent_panel(run, agent_id, detail), about=model, quotation=role if role.markdown.strip() else None)


def _method(state: RunState) -> Slide:
    if len(state.names) == 1:
        title, lead = "There was nobody to compare notes with", "So there is no second answer, and no vote."
    elif imported := state.start.imported_from:
        title, lead = "How the team worked", f"The agents answered, revised and voted by the rules of {imported}."
    else:
        protocol = protocol_of(state.team)
        title, lead = f"How the team works: {protocol.label.lower()}", protocol.description
    return Slide("method", title, lead, showing="spare")
