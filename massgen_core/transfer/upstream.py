"""Reads one run of MassGen as our events: its team, its steps, its result and how it ended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from pydantic import ValidationError

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.errors import InputError
from massgen_core.protocol.follow_ups import history_after
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import listed, score
from massgen_core.transfer import layout, shapes
from massgen_core.transfer.actions import Action, ActionReader
from massgen_core.transfer.layout import COORDINATION, COPY_AGAIN, MAPPINGS, METADATA, LogFolder, RunFiles
from massgen_core.transfer.privacy import Redactor, model_name
from massgen_core.transfer.steps import step_entries
from massgen_core.transfer.stream import as_coordination, is_error, provider_errors, read_stream
from massgen_core.transfer.trees import Tree

# The versions in which each way of numbering a ballot has been seen. It changed somewhere in between.
_NUMBERS_AUTHORS_UNTIL, _NUMBERS_WHOLE_TEAM_SINCE = (0, 1, 1), (0, 1, 97)
_MOST_ACTIONS = 2000


@dataclass(frozen=True)
class _Log:
    files: RunFiles
    metadata: shapes.Metadata
    session: shapes.Session
    events: Sequence[shapes.LogEvent]
    snapshots: dict[str, shapes.Snapshot] | None
    status: shapes.StatusFile
    redactor: Redactor
    provider_errors: dict[str, str]

    def every(self, kind: str) -> list[shapes.LogEvent]:
        return [event for event in self.events if event.event_type == kind]


def read_run(tree: Tree, place: LogFolder, follows: RunState | None = None) -> list[ev.Entry]:
    """The events of the run at `place`. `follows` is the turn before it."""
    log = _read(RunFiles(tree, place.folder))
    agents = log.session.agent_ids or list(log.metadata.models)
    team = _team(log, agents)
    version = log.redactor.text(log.metadata.massgen_version)
    prompt = log.redactor.passage(log.metadata.query or log.session.user_prompt, "the prompt").strip()
    actions, warnings = _actions(log, agents)
    if not log.metadata.models:
        warnings.append(f"The log has no config in {METADATA}, so its models are unknown.")
    if place.other_attempts:
        others = listed(place.other_attempts)
        warnings.append(f"This is {place.folder.name} of its turn. To see {others}, import that folder by itself.")
    if not prompt:
        raise InputError(f"{log.files.name} has no prompt: the query in {METADATA} is missing. {COPY_AGAIN}")
    started_at = log.events[0].timestamp
    start = ev.RunStarted(
        run_id=_run_id(log, agents, actions),
        prompt=prompt,
        team=team,
        seed=0,
        warnings=tuple(warnings),
        follows=follows.start.run_id if follows else None,
        history=history_after(follows) if follows else (),
        imported_from=f"MassGen {version}".strip(),
    )
    entries = [ev.Entry(started_at, start), ev.Entry(started_at, _usage(log))]
    entries += step_entries(actions, agents, started_at)
    ending = _ending(log, fold(entries))
    if log.redactor.warning:  # known only now that the final answer has been read
        entries.append(ev.Entry(entries[-1].at, ev.WarningRaised(text=log.redactor.warning)))
    for entry in ending:
        entries.append(ev.Entry(max(entry.at, entries[-1].at), entry.event))
    return entries


def _read(files: RunFiles) -> _Log:
    written = files.metadata()
    metadata = files.checked(written or {}, shapes.Metadata, METADATA)
    coordination = files.parsed(COORDINATION, shapes.CoordinationLog)
    lines = read_stream(files, is_only_record=coordination is None)
    snapshots = None
    if coordination is None:
        # MassGen writes it as a run ends, so only a run with no result has a reason to lack it.
        if not lines or any(line.event_type == "final_answer" for line in lines) or not metadata.models:
            missing = [COORDINATION, METADATA] if written is None else [COORDINATION]
            raise InputError(f"{files.name} is missing {listed(missing)}. {COPY_AGAIN}")
        coordination = as_coordination(files, lines, list(metadata.models))
    else:
        snapshots = _snapshots(files, coordination)
    status = files.parsed(layout.STATUS, shapes.StatusFile) or shapes.StatusFile()
    session, events = coordination.session_metadata, coordination.events
    return _Log(files, metadata, session, events, snapshots, status, Redactor(written), provider_errors(lines))


def _snapshots(files: RunFiles, coordination: shapes.CoordinationLog) -> dict[str, shapes.Snapshot]:
    if mappings := files.parsed(MAPPINGS, shapes.Mappings):
        return mappings.root
    if any(event.event_type == "new_answer" for event in coordination.events):
        raise InputError(f"{files.name} is missing {MAPPINGS}, which says where its answers are. {COPY_AGAIN}")
    return {}


def _actions(log: _Log, agents: Sequence[str]) -> tuple[list[Action], list[str]]:
    """What the agents did, and the warnings about it."""
    version = tuple(map(int, re.findall(r"[0-9]{1,9}", log.metadata.massgen_version)))
    reader = ActionReader(
        log.files,
        agents,
        log.snapshots,
        log.redactor,
        log.provider_errors,
        numbers_whole_team=version >= _NUMBERS_WHOLE_TEAM_SINCE,
        numbers_authors=bool(version) and version <= _NUMBERS_AUTHORS_UNTIL,
    )
    actions = reader.read(log.events)
    if len(actions) > _MOST_ACTIONS:
        raise InputError(f"{log.files.name} has over {_MOST_ACTIONS:,} answers and votes. Import a shorter run.")
    return actions, list(dict.fromkeys(reader.warnings))


def _team(log: _Log, agents: Sequence[str]) -> Team:
    models = {agent: model_name(log.redactor.text(model).strip()) for agent, model in log.metadata.models.items()}
    if len(agents) == len(models) == 1:
        models = dict(zip(agents, models.values(), strict=True))  # a lone agent's default id has varied
    members = [{"id": agent, "backend": {"model": models.get(agent) or "unknown"}} for agent in agents]
    try:
        return Team.model_validate({"agents": members})
    except ValidationError as error:
        raise InputError(f"{log.files.name} has no usable team ({layout.first_problem(error)}). {COPY_AGAIN}") from None


def _run_id(log: _Log, agents: Sequence[str], actions: Sequence[Action]) -> str:
    """Derives the run's id from what happened and when, so that it does not depend on a folder's name or line ends."""
    who_and_when = [(action.at, action.event.agent) for action in actions]
    facts = [log.events[0].timestamp, log.events[-1].timestamp, list(agents), who_and_when]
    words = (log.metadata.query or log.session.user_prompt).split()
    return sha256(ascii([facts, words]).encode()).hexdigest()[:12]


def _usage(log: _Log) -> ev.UsageImported:
    costs = log.status.costs
    metrics = log.files.parsed(layout.METRICS, shapes.Metrics) or shapes.Metrics()
    cost_usd = costs.total_estimated_cost or None
    # MassGen counts a model with no known price as free, which would make the total too low.
    by_agent = [agent.token_usage for agent in log.status.agents.values()]
    if any(used.input_tokens and not used.estimated_cost for used in by_agent):
        cost_usd = None
    usage = ev.Usage(
        input_tokens=int(costs.total_input_tokens), output_tokens=int(costs.total_output_tokens), cost_usd=cost_usd
    )
    return ev.UsageImported(calls=int(metrics.api_timing.total_calls), usage=usage)


def _ending(log: _Log, state: RunState) -> list[ev.Entry]:
    """The winner, the final answer and the end, as far as the log has them."""
    selections, finals = log.every("final_agent_selected"), log.every("final_answer")
    winner = log.session.final_winner
    if naming_it := finals or selections:
        winner = naming_it[-1].agent_id
    ended_at = log.events[-1].timestamp
    if winner not in state.standing:
        return [ev.Entry(ended_at, _end(log, state, finished=False))]

    decided_at = next((event.timestamp for event in selections if event.agent_id == winner), state.updated_at)
    entries = [ev.Entry(decided_at, event) for event in _decision(state, winner)]
    final = _final(log, state.standing[winner].text, winner)
    if final.presented:
        shown = {winner: tuple(author for author in state.names if author in state.standing)}
        entries.append(ev.Entry(decided_at, ev.StepStarted(kind="present", round=state.steps[-1].round, shown=shown)))
    given_at = finals[-1].timestamp if finals else ended_at
    finished = bool(finals) or not final.note
    return [*entries, ev.Entry(given_at, final), ev.Entry(ended_at, _end(log, state, finished))]


def _end(log: _Log, state: RunState, finished: bool) -> ev.RunEnded:
    timeouts = [event.details.lower() for event in log.every("agent_timeout")]
    if log.status.finish_reason == "timeout" or any("time limit exceeded" in details for details in timeouts):
        return ev.RunEnded(status="timed_out", note="MassGen reached its time limit.")
    if finished:
        return ev.RunEnded(status="completed")
    if not state.standing and len(state.dropped) == len(state.names):
        return ev.RunEnded(status="failed", note="No agent gave an answer.")
    return ev.RunEnded(status="stopped", note="The log ends before the run did.")


def _decision(state: RunState, agent: str) -> list[ev.Event]:
    """The log's own winner, with a warning unless the recount has it alone in the lead."""
    last = state.steps[-1]
    winner = ev.WinnerDecided(
        agent=agent,
        version=state.standing[agent].version,
        decided_by="imported",
        counted_step=last.index if last.votes else None,
    )
    if doubt := _doubt(state, agent):
        return [ev.WarningRaised(text=doubt), winner]
    return [winner]


def _doubt(state: RunState, winner: str) -> str:
    last = state.steps[-1]
    if not last.votes:
        if len(state.standing) > 1:
            return f"No vote stood when MassGen chose {winner}."
    elif winner not in last.leaders:
        return f"MassGen chose {winner}, but a recount has {listed(last.leaders)} ahead, {score(last.tally.values())}."
    elif len(last.leaders) > 1:
        return f"The vote was tied {score(last.tally.values())}, and MassGen broke the tie for {winner}."
    return ""


def _final(log: _Log, winning: str, agent: str) -> ev.FinalAnswerGiven:
    path = f"final/{agent}/answer.txt"
    for snapshot in (log.snapshots or {}).values():
        if snapshot.type == "final_answer" and snapshot.agent_id == agent:
            path = snapshot.path
    text = log.files.text(path)
    settings = log.metadata.config.orchestrator
    reused = settings.skip_final_presentation or settings.final_answer_strategy == "winner_reuse"
    if text is None and reused:
        note = ""
    elif text is None:
        note = f"The log is missing {log.redactor.text(path)}."
    elif is_error(text) or not text.strip():
        note = f"The presentation failed. {log.redactor.error(text).removeprefix('❌ ')}".strip()
    else:
        text = log.redactor.passage(text, "the final answer").strip()
        return ev.FinalAnswerGiven(text=text, presented=text != winning)
    return ev.FinalAnswerGiven(text=winning, presented=False, note=note)
