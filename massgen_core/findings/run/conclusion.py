"""What a run concluded, and whose words its final answer is."""

from dataclasses import dataclass

from massgen_core.analysis.captions import has_chair
from massgen_core.analysis.positions import trajectories_of
from massgen_core.analysis.reading import Position, Reading
from massgen_core.findings.finding import Finding, Line, Strong
from massgen_core.findings.run.phrases import name, quotation
from massgen_core.protocol.state import RunState


@dataclass(frozen=True)
class Conclusion:
    label: str
    """What the final answer is, such as "The team's answer". A draw or a fallback is never passed off as that."""
    position: Position | None


def conclusion(state: RunState, reading: Reading) -> Finding[Conclusion] | None:
    if state.status == "running":
        return None
    label, position = _label(state, reading), reading.conclusion
    headline: Line = [f"{label}."]
    quotations = []
    if position and position.final:
        headline = [f"{label}: ", Strong(position.label), "."]
        quotations.append(quotation(state, position.final, ["The final answer"]))
    return Finding("conclusion", "The conclusion", Conclusion(label, position), headline, _author(state), quotations)


def _label(state: RunState, reading: Reading) -> str:
    winner = state.winner
    if state.final is None or winner is None:
        return "No final answer"
    if winner.decided_by == "fallback":
        return "A fallback, not the team's choice"
    if len(state.names) == 1:
        return "One agent's answer"
    if winner.decided_by == "uncontested":
        return "The only answer"
    held = {each.now for agent, each in trajectories_of(state, reading).items() if agent in state.standing}
    is_unanimous = reading.conclusion is not None and held == {reading.conclusion}
    return "No clear winner" if winner.drawn_among and not is_unanimous else "The team's answer"


def _author(state: RunState) -> Line:
    if not (state.final and state.final_author):
        return []
    author = name(state, state.final_author)
    if len(state.names) == 1:
        return [author, " wrote it alone, and no other agent checked it."]
    if not state.final.presented:
        return ["The final answer is ", author, "'s, as it was written."]
    if has_chair(state):
        return [author, " wrote the final answer as chair, from all the answers. Nobody voted on this text."]
    return [author, " presented the final answer. Nobody voted on this text."]
