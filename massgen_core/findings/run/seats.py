"""What a person in the team is asked to do and, at the end, who they were and how the agents took them."""

from massgen_core.analysis.reading import Reading
from massgen_core.findings.finding import Finding
from massgen_core.findings.run.phrases import clause
from massgen_core.protocol.seat import Seat
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import count


def seats(state: RunState, _: Reading) -> Finding[list[str]] | None:
    """Reveals the people, once the run has ended. Its facts are their ids."""
    people = [agent.id for agent in state.team.agents if agent.is_person]
    if not people or state.status == "running":
        return None
    headline = [*clause(state, people, "was a person", "were people"), ", which no agent was told."]
    counted = state.counted_step
    votes = [vote for vote in counted.votes if vote.agent not in people] if counted else []
    detail = []
    if counted and votes:
        got, cast = sum(vote.choice in people for vote in votes), "first place" if counted.is_ranking else "vote"
        detail = [f"Of the models' {count(len(votes), cast)} at the end, {got or 'none'} went to a person's answer."]
    return Finding("seats", "Who was the person", people, headline, detail)


def seat_task(seat: Seat) -> str:
    """Tells a person what to do in their turn."""
    if seat.step.is_ranking:
        return "Rank the others' answers, from best to worst."
    if seat.step.is_vote:
        return "Vote for the answer that best does the task."
    if seat.step.kind == "answer":
        return "Write your own answer. You see the others' once all are in."
    return f"{'Weigh the note, and revise' if seat.step.after_note else 'Revise'} your answer, or keep it."
