"""The sentence above each of a run's charts. Where there is nothing to draw, it says why."""

from massgen_core.analysis.agreement import agreement_by_round
from massgen_core.analysis.borrowing import Borrowing
from massgen_core.analysis.captions import has_ranking, step_ends, step_title
from massgen_core.analysis.positions import Paths
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.votes import current_vote, tally_without_self_votes
from massgen_core.findings.run.fairness import self_votes
from massgen_core.findings.run.vote import agreement
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import count, count_in_words, duration, in_words

UNKNOWN_POSITION = "Not known"

_MOST_TITLED_COLUMNS = 6


def column_titles(paths: Paths) -> list[str]:
    if len(paths.steps) <= _MOST_TITLED_COLUMNS:
        return [step_title(step) for step in paths.steps]
    return ["Start", *(str(number) for number in range(2, len(paths.steps) + 1))]


def paths_sentence(state: RunState, reading: Reading, paths: Paths) -> str:
    if not paths.taken:
        return _why_no_positions(state, reading)
    firsts, lasts = paths.firsts, paths.lasts(state.removed)
    taken = count_in_words(len(paths.taken), "position").capitalize()
    drawn = {(agent, stop.version) for agent, path in paths.stops.items() for stop in path}
    if any((answer.agent, answer.version) not in drawn for answer in state.answers):
        return f"{taken} so far. Some answers have yet to be read."
    if None in firsts or None in lasts:
        return f"{taken} could be made out. Some answers' positions are not known."
    at_first, after = count_in_words(len(set(firsts)), "position").capitalize(), len(set(lasts))
    if len(set(firsts)) != after:
        return f"{at_first} became {in_words(after)}."
    if moved := sum(len({stop.position for stop in path} - {None}) > 1 for path in paths.stops.values()):
        return f"{at_first} at first and at the end, but {count_in_words(moved, 'agent')} moved."
    among = f"{at_first} among {in_words(len(firsts))} agents" if len(firsts) > 1 else "One agent, one position"
    has_revised = any(version > 1 for _, version in drawn)
    return f"{among}, and no revision changed one." if has_revised and None not in paths.rows else f"{among}."


def _why_no_positions(state: RunState, reading: Reading) -> str:
    if not state.answers and state.status == "running":
        return "Each answer's position appears here once it is known."
    if not state.answers:
        return "No agent answered, so there are no positions."
    if reading.notes is None or reading.notes.status == "declined":
        return "These answers' positions are not known until an analyst has read them."
    if reading.notes.is_under_way:
        return "The positions appear here as the analyst reads the answers."
    if reading.notes.status == "done":
        return "The analyst found no position that it was sure of."
    return "These answers' positions are not known, since the reading did not finish."


def no_votes(state: RunState) -> str:
    if len(state.names) == 1 or (state.winner and state.winner.decided_by == "uncontested"):
        return "With only one answer, there is nothing to vote on."
    if state.winner and state.winner.agreed:
        return agreement(state, state.winner)
    if state.status == "running" and not state.winner:
        return f"{'Rankings' if has_ranking(state) else 'Votes'} appear here as they are made."
    if not has_ranking(state):
        return "Nobody voted."
    if state.winner and not state.vote_steps and state.winner.decided_by == "draw":
        return "Of two answers, each agent could only have put the other's first, so there is no ranking."
    return "Nobody ranked."


def rounds_sentence(state: RunState) -> str:
    """Says what self-votes did to the vote that counts, and which vote that is if there were several."""
    step = current_vote(state)
    if step is None:
        return ""
    effect = self_votes(state, step)
    if len(state.vote_steps) > 1 and step.kind == "vote" and not step.waiting_for:
        return f"In the {step_title(step).lower()}, {effect[0].lower()}{effect[1:]}"
    return effect


def backing_sentence(step: Step) -> str:
    others, votes = tally_without_self_votes(step).total(), count(len(step.votes), "vote")
    return f"In the {step_title(step).lower()}, {others} of {votes} went to another agent's answer."


def missing_rankings(ranking: Step) -> str:
    """Explains any points that nobody gave."""
    return "A missing ranking counts as putting all its answers level." * (len(ranking.votes) < len(ranking.shown))


def shared_wording(state: RunState) -> str:
    rounds = agreement_by_round(state)
    if not rounds:
        return "Shared wording can be measured once there are two answers."
    change = f" at first and {rounds[-1].mean:.0%} later" if len(rounds) > 1 else ""
    return f"On average, two answers shared {rounds[0].mean:.0%} of their wording{change}. It does not show who agrees."


def largest_loan(state: RunState, borrowing: Borrowing) -> str:
    """Says who took most wording from another agent."""
    if not borrowing.answers:
        return (
            "Each answer appears here once it is finished." if state.status == "running" else "No answer was finished."
        )
    later = [traced for traced in borrowing.answers.values() if traced.step]
    if borrowing.final and state.final and state.final.presented:
        later.append(borrowing.final)
    if not later:
        return "The final answer is a first answer, unchanged." if state.final else ""
    borrower = max(later, key=lambda traced: traced.largest_loan[1])
    lender, words = borrower.largest_loan
    if not words:
        return "Nobody took wording from another agent."
    what = {0: "the final answer", 1: "its answer"}.get(borrower.version, "its revision")
    share = f"{words / borrower.words:.0%} of the words of {what}"
    return f"{state.names[borrower.agent]} took {share} from {state.names[lender]}."


def longest_step(state: RunState) -> str:
    if any(step.calls for step in state.steps):
        took_s, index = max((end - step.started_at, step.index) for step, end in step_ends(state))
        return f"The longest step: {step_title(state.steps[index]).lower()}, {duration(took_s)}."
    if state.start.imported_from:
        return "The imported log does not record when each agent was working."
    return "Each agent's work appears here once it starts." if state.status == "running" else "Nobody started."
