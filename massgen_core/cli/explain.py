"""`massgen explain`: what the agents of a stored run thought."""

from massgen_core.analysis.reading import Position, Reading
from massgen_core.api.readings import read_run
from massgen_core.cli.output import print_json
from massgen_core.cli.terminal import result, say, stop_on_kill
from massgen_core.config.schema import Agent, Team
from massgen_core.findings.finding import plain
from massgen_core.findings.run.account import run_findings
from massgen_core.findings.run.analyst import reading_cost
from massgen_core.findings.run.credit import idea_in_words
from massgen_core.findings.run.developments import in_own_words
from massgen_core.findings.run.record import reading_record
from massgen_core.models.warmup import load_in_own_process
from massgen_core.protocol.state import RunState
from massgen_core.teams.requirements import downloads_ahead
from massgen_core.text.formats import listed


def explain(run_id: str, analyst: str | None, no_analyst: bool, as_json: bool) -> int:
    state, reading = read_run(run_id, analyst, no_analyst, lambda text: say(f"Warning: {text}"), _announce)
    notes = reading.notes
    if notes and notes.trouble and notes.status != "declined":
        say(f"Warning: the reading did not finish. {notes.trouble}")
    if as_json:
        print_json(reading_record(state, reading).model_dump(mode="json"))
    else:
        result(_in_words(state, reading))
    return 0


def _announce(analyst: Agent) -> None:
    for sentence in downloads_ahead([Team(agents=(analyst,))]):
        say(sentence)
    say(f"Asking {analyst.backend.model} to read the run.")
    stop_on_kill()
    load_in_own_process()


def _in_words(state: RunState, reading: Reading) -> str:
    parts = ["\n".join(plain(finding.text) for finding in run_findings(state, reading).values())]
    if said := in_own_words(state):
        parts.append("\n".join(["== In their own words ==", *said]))
    if reading.positions:
        parts.append("\n".join(["== Positions ==", *(_position(state, each) for each in reading.positions)]))
    if reading.ideas:
        parts.append("\n".join(["== Ideas ==", *(idea_in_words(state, each) for each in reading.ideas)]))
    if reading.notes and reading.notes.usage.calls:
        parts.append(reading_cost(reading.notes.usage))
    if state.answers and (reading.notes is None or reading.notes.status == "declined"):
        parts.append("To choose an analyst: --analyst FILE")
    return "\n\n".join(parts)


def _position(state: RunState, position: Position) -> str:
    holders = [f"{state.names[quote.agent]} (version {quote.version})" for quote in position.held_by]
    if position.final:
        holders.append("the final answer")
    return f"{position.label}: {listed(holders)}"
