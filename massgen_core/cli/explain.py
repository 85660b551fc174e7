"""`massgen explain`: what the agents of a stored run thought."""

from massgen_core.analysis.reading import Idea, Position, Reading
from massgen_core.api.readings import read_run
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result, say, stop_on_kill
from massgen_core.config.schema import Agent, Team
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import run_findings
from massgen_core.findings.run.analyst import reading_cost
from massgen_core.findings.run.record import reading_record
from massgen_core.findings.run.teamwork import FATES
from massgen_core.models.warmup import load_in_own_process
from massgen_core.protocol.state import RunState
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.text.formats import listed


def explain(run_id: str, analyst: str | None, no_analyst: bool, as_json: bool) -> int:
    state, reading = read_run(run_id, analyst, no_analyst, lambda text: say(f"Warning: {text}"), _announce)
    notes = reading.notes
    if notes and notes.status == "declined":
        say(notes.trouble)
    elif notes and notes.trouble:
        say(f"Warning: the reading did not finish. {notes.trouble}")
    if as_json:
        print_json(reading_record(state, reading).model_dump(mode="json"))
    else:
        result(_in_words(state, reading))
    return 0


def _announce(analyst: Agent) -> None:
    for sentence in downloads_ahead([Team(agents=(analyst,))]):
        say(sentence)
    say(f"{analyst.backend.model} is reading the run.")
    stop_on_kill()
    load_in_own_process()


def _in_words(state: RunState, reading: Reading) -> str:
    parts = ["\n".join(plain(finding.text) for finding in run_findings(state, reading).values())]
    if reading.positions:
        parts.append("\n".join(["== Positions ==", *(_position(state, each) for each in reading.positions)]))
    if reading.ideas:
        parts.append("\n".join(["== Ideas ==", *(_idea(state, each) for each in reading.ideas)]))
    if reading.notes and reading.notes.usage.calls:
        parts.append(reading_cost(reading.notes.usage))
    elif state.answers and not reading.positions:
        parts.append("An analyst can find the positions and the ideas: --analyst FILE")
    return "\n\n".join(parts)


def _position(state: RunState, position: Position) -> str:
    holders = [f"{state.names[quote.agent]} (version {quote.version})" for quote in position.held_by]
    if position.final:
        holders.append("the final answer")
    return f"{position.label}: {listed(holders)}"


def _idea(state: RunState, idea: Idea) -> str:
    facts = [f"{state.names[agent]} {role}" for agent, (role, _) in idea.roles.items()]
    return f"{idea.text}: {'; '.join(filter(None, [*facts, FATES[idea.fate]]))}"
