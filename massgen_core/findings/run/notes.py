"""What people added: their notes, who moved after them, and whether the decision changed.

That a move came after a note is all that a run shows. Only a probe can show more.
"""

from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.positions import Trajectory, trajectories_of
from massgen_core.analysis.reading import Reading
from massgen_core.events import NoteGiven
from massgen_core.findings.finding import Finding, Line, joined, sentence_of
from massgen_core.findings.run.phrases import MOST_LISTED, as_quotation, clause, name, quoted
from massgen_core.protocol.state import RunState, TeamNote
from massgen_core.text.formats import count_in_words, listed

_MOST_NOTE_CHARS = 90


def notes(state: RunState, reading: Reading) -> Finding[list[TeamNote]] | None:
    given = [note for note in state.notes if note.has_a_round]
    if not given:
        return None
    them = f"the {count_in_words(len(given), 'note')}"
    if len(given) == 1:
        them = f"the note {quoted(given[0].given.text, _MOST_NOTE_CHARS)}"
    later = [note for note in given if note.step]
    headline: Line
    detail: Line
    if not later:
        headline, detail = [f"The agents had {them} before their first answers."], []
    else:
        headline, detail = _who_moved(state, reading, later[0].step, them)
    quotations = [as_quotation(note.given.text, [note_title(state, note.given)]) for note in given]
    return Finding("notes", "What people added", given, headline, detail, quotations)


def note_title(state: RunState, note: NoteGiven) -> str:
    """Says who sent a note to whom, and with which files."""
    to = f"{state.names[note.to]} alone" if note.to else "the team"
    files = f", with {listed([file.name for file in note.attachments])}" if note.attachments else ""
    return f"{'The room' if note.sender == 'room' else 'The presenter'}, to {to}{files}"


def _who_moved(state: RunState, reading: Reading, since: int, them: str) -> tuple[Line, Line]:
    steps = state.steps[since:]
    if not any(step.after_note and step.outcomes for step in steps):
        return [f"Nobody {'wrote' if state.has_ended else 'has yet written'} again after {them}."], []
    then = {agent: answer.version for agent, answer in steps[0].standing.items()}
    ways = [way for way in trajectories_of(state, reading).values() if max(way.positions) > then.get(way.agent, 10**6)]
    movers = [way for way in ways if any(move.old_version >= then[way.agent] for move in way.moves)]
    unclear = [way.agent for way in ways if way not in movers and _is_unclear(way, then[way.agent])]
    if movers:
        deed = clause(state, [way.agent for way in movers], "changed position")
    elif unclear:
        deed = clause(state, [way.agent for way in ways], "revised its answer", "revised their answers")
    else:
        deed = ["nobody changed position"]
    saying: dict[str, list[str]] = {}
    for way in movers:
        if way.last_words:
            saying.setdefault(quoted(way.last_words), []).append(way.agent)
    said = [clause(state, agents, f"now says {words}", f"now say {words}") for words, agents in saying.items()]
    doubt = clause(state, unclear, "changed position")
    detail = [sentence_of(said[:MOST_LISTED]), ["It is not known whether ", *doubt, "."] if doubt else []]
    return [f"After {them}, ", *deed, "."], joined([*detail, _decision(state, reading, since)])


def _is_unclear(way: Trajectory, since_version: int) -> bool:
    return any(position is None for version, position in way.positions.items() if version >= since_version)


def _decision(state: RunState, reading: Reading, since: int) -> Line:
    """Sets the result against the vote that was last held before the note."""
    if not (state.winner and state.final):
        return []
    vote = next((step for step in reversed(state.steps[:since]) if step.is_vote), None)
    if vote is None or len(vote.leaders) != 1:
        unled = "No answer was leading a vote when it came." if vote else "The team had not yet voted."
        return _most_had_held(state, reading, since) or [unled]
    led = vote.standing[vote.leaders[0]]
    position, leader = reading.position_of(led.agent, led.version), name(state, led.agent)
    if position and position is reading.conclusion:
        return ["The decision did not change: ", leader, " had led the vote with the final answer's position."]
    if position and reading.conclusion:
        words = quoted(own_words(state, reading, led.agent, led.version))
        return ["The decision changed: ", leader, f" had led the vote with {words}."]
    if led.agent == state.winner.agent:
        return [leader, " led the vote before, and won after."]
    return [leader, " led the vote before, and ", name(state, state.winner.agent), " won after."]


def _most_had_held(state: RunState, reading: Reading, since: int) -> Line:
    then = [reading.position_of(agent, answer.version) for agent, answer in state.steps[since].standing.items()]
    most = max(then, key=then.count)
    if most is None or reading.conclusion is None or 2 * then.count(most) <= len(then):
        return []
    which = "the final answer's position" if most is reading.conclusion else "another position than the final answer's"
    return [f"Before, most of the team had held {which}."]
