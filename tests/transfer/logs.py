"""Writes small logs in MassGen's layout, and shows a run in every way there is."""

import io
import json
import zipfile
from pathlib import Path

import yaml

from massgen_core.analysis.borrowing import trace_run
from massgen_core.analysis.reading import reading_of
from massgen_core.analysis.record import run_record
from massgen_core.analysis.summary import summarise
from massgen_core.findings.run.activity import activity
from massgen_core.findings.run.progress import narrate
from massgen_core.protocol.reducer import apply
from massgen_core.render.charts.agreement import agreement_chart
from massgen_core.render.charts.evolution import evolution_chart
from massgen_core.render.charts.style import LIGHT
from massgen_core.render.charts.timeline import timeline_chart
from massgen_core.render.charts.votes import rounds_chart

START = 1_700_000_000.0
RUN = "log_20231114_221320/turn_1/attempt_1"
OWL, FOX, ELK = "Tides follow the moon around the planet.", "Water bulges on both sides at once.", "Ask a sailor."


class Log:
    """Each event happens one second after the last."""

    def __init__(self, agents=("elk", "fox", "owl"), version="0.1.97", query="Why are there tides?", **backend):
        self.agents, self.events, self.files, self.mappings, self.labels = list(agents), [], {}, {}, {}
        members = [{"id": a, "backend": {"type": "openai", "model": f"model-{a}", **backend}} for a in agents]
        self.metadata = {"query": query, "massgen_version": version, "config": {"agents": members}}
        self.event("session_start")

    def event(self, kind, agent=None, details="", **context):
        at = START + len(self.events)
        self.events.append(
            {"timestamp": at, "event_type": kind, "agent_id": agent, "details": details, "context": context}
        )
        return self

    def save(self, agent, kind, suffix, path, content):
        label = f"agent{self.agents.index(agent) + 1}.{suffix}"
        self.mappings[label], self.files[path] = {"type": kind, "agent_id": agent, "path": path}, content
        return label

    def sees(self, agent, *authors):
        return self.event("context_received", agent, available_answer_labels=[self.labels[a] for a in authors])

    def answer(self, agent, text):
        version = sum((e["event_type"], e["agent_id"]) == ("new_answer", agent) for e in self.events) + 1
        self.labels[agent] = self.save(agent, "answer", version, f"{agent}/{version}/answer.txt", text)
        return self.event("new_answer", agent, label=self.labels[agent])

    def vote(self, voter, choice, reason="Clear."):
        mapping = {"agent_mapping": {f"agent{i}": agent for i, agent in enumerate(self.agents, 1)}}
        number = len(self.events)
        self.save(voter, "vote", f"vote{number}", f"{voter}/v{number}/vote.json", json.dumps(mapping))
        return self.event("vote_cast", voter, voted_for=choice, reason=reason)

    def win(self, agent, final="The moon pulls the sea."):
        self.event("final_agent_selected", agent)
        if final is not None:
            label = self.save(agent, "final_answer", "final", f"final/{agent}/answer.txt", final)
            self.event("final_answer", agent, label=label)
        return self

    def stream(self, *lines):
        """`events.jsonl`, from (kind, agent, data) triples."""
        rows = [
            {"timestamp": f"2023-11-14T22:13:{20 + i}", "event_type": kind, "agent_id": agent, "data": data}
            for i, (kind, agent, data) in enumerate(lines)
        ]
        self.files["events.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)
        return self

    def write(self, folder=RUN, without=()):
        coordination = {"session_metadata": {"agent_ids": self.agents}, "events": self.events}
        files = {
            "execution_metadata.yaml": yaml.dump(self.metadata),
            "coordination_events.json": json.dumps(coordination),
            "snapshot_mappings.json": json.dumps(self.mappings),
        }
        for name, content in (files | self.files).items():
            if name not in without:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(content, encoding="utf-8")
        return Path(folder)


def answered(**options):
    return Log(**options).answer("owl", OWL).answer("fox", FOX).answer("elk", ELK)


def agreed(**options):
    return answered(**options).vote("elk", "owl").vote("fox", "owl").vote("owl", "owl").win("owl")


def zipped(folder, rename=lambda name: name, extra=()):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in filter(Path.is_file, sorted(Path(folder).rglob("*"))):
            archive.writestr(rename(file.relative_to(folder).as_posix()), file.read_bytes())
        for name, content in extra:
            archive.writestr(name, content)
    return buffer.getvalue()


def outline(state):
    return [(step.kind, step.round, " ".join(step.outcomes)) for step in state.steps]


def show(state):
    assert run_record(state).model_dump_json() and summarise(state).model_dump_json() and narrate(state)
    assert all(activity(state, agent).label for agent in state.names)
    others = (agreement_chart, timeline_chart, rounds_chart)
    charts = [
        evolution_chart(state, reading_of(state), trace_run(state), LIGHT),
        *(chart(state, LIGHT) for chart in others),
    ]
    assert all(chart.caption for chart in charts)


def show_every_moment(entries):
    state = None
    for entry in entries:
        state = apply(state, entry)
        show(state)
