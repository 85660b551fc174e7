"""What happened in a finished run, for a card that invites someone to watch it.

By itself it tells only what the events show: who revised, whose vote moved, and the count. Whether anyone's position
changed cannot be known from those, and has to come from a reading.
"""

from massgen_core import events as ev
from massgen_core.analysis.captions import STATUS_WORDS, has_chair
from massgen_core.analysis.votes import agreement, changed_mind
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words, score


def gist(state: RunState, journey: str = "") -> str:
    """`journey` says who changed position, where that is known."""
    if state.status != "completed" or state.winner is None:
        return f"{STATUS_WORDS[state.status]}."
    sentences = [journey or _changes(state), _result(state, state.winner), _chair(state)]
    return " ".join(sentence for sentence in sentences if sentence)


def _changes(state: RunState) -> str:
    revisers = {answer.agent for answer in state.answers if answer.version > 1}
    switchers = {vote.agent for step in state.vote_steps for vote in step.votes if changed_mind(state, step, vote)}
    clauses = []
    if revisers:
        clauses.append(_those(state, revisers, "revised its answer", "revised their answers"))
    if switchers:
        clauses.append(_those(state, switchers, "changed its vote", "changed their votes"))
    if not clauses:
        return ""
    sentence = ", and ".join(clauses)
    if sentence.startswith(tuple(state.names.values())):
        return f"{sentence}."
    return f"{sentence[0].upper()}{sentence[1:]}."


def _those(state: RunState, agents: set[str], of_one: str, of_several: str) -> str:
    size = len(state.names)
    if len(agents) == 1:
        return f"{state.names[next(iter(agents))]} {of_one}"
    if len(agents) < size:
        return f"{in_words(len(agents))} of {in_words(size)} {of_several}"
    if size == 2:
        return f"both {of_several}"
    return f"all {in_words(size)} {of_several}"


def _result(state: RunState, winner: ev.WinnerDecided) -> str:
    name, counted = state.names[winner.agent], state.counted_step
    if winner.decided_by == "uncontested":
        return f"{name} gave the only answer."
    if winner.agreed:
        return agreement(state)
    if winner.decided_by == "draw":
        if counted and counted.votes:
            return f"It ended in a tie, and {name} was picked in a random draw."
        return f"{name} was picked in a random draw."
    if counted is None or counted.leaders != [winner.agent]:
        return f"{name} was named the winner."
    if counted.is_ranking:
        return f"They ranked each other's answers, and {name}'s came first."
    if counted.kind == "runoff":
        return f"After a tie, {name} won the run-off {score(counted.tally.values())}."
    result = f"{name} won the vote {score(counted.tally.values())}"
    if winner.version == 1:
        return f"{result} with its first answer."
    return f"{result}."


def _chair(state: RunState) -> str:
    if has_chair(state) and state.presenter and state.final and state.final.presented:
        return f"{state.names[state.presenter]} wrote the final answer as chair."
    return ""
