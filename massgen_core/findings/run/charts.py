"""The sentence above each of a run's charts. Where there is nothing to draw, it says why."""

from massgen_core.analysis.agreement import agreement_by_round
from massgen_core.analysis.captions import has_ranking, step_ends, step_title
from massgen_core.analysis.evolution import Evolution, Stop
from massgen_core.analysis.reading import Position, Reading
from massgen_core.analysis.votes import current_vote
from massgen_core.findings.finding import plain
from massgen_core.findings.run.fairness import self_votes
from massgen_core.findings.run.phrases import names
from massgen_core.findings.run.vote import agreement
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import count_in_words, duration, in_words, listed, plural

EVOLUTION_TITLE = "How the answers evolved"
THE_ROOM = "The room"

_MOST_TITLED_COLUMNS = 6


def column_titles(evolution: Evolution) -> list[str]:
    if len(evolution.steps) <= _MOST_TITLED_COLUMNS:
        return [step_title(step) for step in evolution.steps]
    return ["Start", *(str(number) for number in range(2, len(evolution.steps) + 1))]


def note_labels(evolution: Evolution) -> dict[int, str]:
    """Gives the label of the mark before each column that a note came before."""
    return {column: plural(len(notes), "Note", "Notes") for column, notes in evolution.notes.items()}


def lane_label(position: Position | None) -> str:
    return position.label if position else "Not grouped"


def evolution_sentence(state: RunState, reading: Reading, evolution: Evolution) -> str:
    """Says what became of the positions if the chart has paths, and otherwise who took most wording from another."""
    if not evolution.stops:
        return (
            "Each answer appears here once it is finished." if state.status == "running" else "No answer was finished."
        )
    if evolution.has_paths:
        corrected = " A diamond was placed by a person's correction." * any(
            stop.is_regrouped for stop in evolution.every_stop
        )
        return _what_became_of_positions(state, reading, evolution) + corrected
    stops = [stop for stop in evolution.every_stop if stop.is_new]
    return _largest_loan(state, stops) or "Each box has its author's own words."


def paths_description(state: RunState, reading: Reading, evolution: Evolution) -> str:
    """Stands for the small picture of the paths, which has no words and shows no wording that was reused."""
    if evolution.has_paths:
        return f"The agents' paths. {_what_became_of_positions(state, reading, evolution)}"
    if not evolution.stops:
        return "No answer to draw."
    answers = count_in_words(sum(stop.is_new for path in evolution.stops.values() for stop in path), "answer")
    return f"{answers.capitalize()} by {count_in_words(len(evolution.stops), 'agent')}, not grouped by position."


def _what_became_of_positions(state: RunState, reading: Reading, evolution: Evolution) -> str:
    firsts, lasts = evolution.firsts, evolution.lasts(state.removed)
    taken = count_in_words(len(evolution.taken), "position").capitalize()
    if None in firsts or None in lasts:
        if reading.notes and reading.notes.is_under_way and not reading.positions_by_rule:
            return f"{taken} so far. Some answers have yet to be read."
        return f"{taken} could be made out. Some answers could not be grouped."
    at_first, after = count_in_words(len(set(firsts)), "position").capitalize(), len(set(lasts))
    if len(set(firsts)) != after:
        return f"{at_first} became {in_words(after)}."
    paths = evolution.stops.values()
    if moved := sum(len({stop.position for stop in path} - {None}) > 1 for path in paths):
        return f"{at_first} at first and at the end, but {count_in_words(moved, 'agent')} moved."
    among = f"{at_first} among {in_words(len(firsts))} agents"
    stops = [stop for path in paths for stop in path]
    has_revised = any(stop.version > 1 for stop in stops) and all(stop.position for stop in stops)
    return f"{among}, and no revision changed one." if has_revised else f"{among}."


def rooms_path(state: RunState, evolution: Evolution) -> str:
    """Says how the room's choice moved between its two polls, if it made one in both."""
    if len(evolution.room) < 2:
        return ""
    first, last = (evolution.room[column] for column in sorted(evolution.room))
    if first is last:
        return "The room chose the same position both times."
    alike = [agent for agent, way in evolution.stops.items() if (way[0].position, way[-1].position) == (first, last)]
    return f"The room moved the same way as {plain(names(state, alike))}." if alike else "The room changed its choice."


def _largest_loan(state: RunState, stops: list[Stop]) -> str:
    """Says who took most wording from another agent."""
    is_presented = bool(state.final and state.final.presented)
    later = [stop for stop in stops if stop.column and (stop.version or is_presented)]
    if not later:
        return "The final answer is a first answer, unchanged." if state.final and len(state.names) > 1 else ""
    loans = [
        (loan, stop) for stop in later for loan in stop.loans[:2] if loan.agent != stop.agent
    ]  # one may be its own
    if not loans:
        return "Hardly any wording passed from one agent to another." * (len(state.names) > 1)
    loan, stop = max(loans, key=lambda each: each[0].share)
    what = {0: "the final answer", 1: "its answer"}.get(stop.version, "its revision")
    share = f"{loan.share:.0%} of the words of {what}"
    return f"A band is reused wording: {state.names[stop.agent]} took {share} from {state.names[loan.agent]}."


def stop_title(state: RunState, stop: Stop) -> str:
    """Names the answer that a mark of the chart stands for."""
    which = {0: "the final answer", 1: "first answer"}.get(stop.version, f"version {stop.version}")
    return (
        f"{state.names[stop.agent]}, {which}{', kept' * (not stop.is_new)}{' (position corrected)' * stop.is_regrouped}"
    )


def loans_sentence(state: RunState, stop: Stop) -> str:
    parts = [
        f"{loan.share:.0%} from {'its own answer' if loan.agent == stop.agent else state.names[loan.agent]}"
        for loan in stop.loans
    ]
    return f"Wording: {listed(parts)}." if parts else ""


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
    step = current_vote(state)
    return self_votes(state, step) if step else ""


def missing_rankings(ranking: Step) -> str:
    """Explains any points that nobody gave."""
    return "A missing ranking counts as putting all its answers level." * (len(ranking.votes) < len(ranking.shown))


def shared_wording(state: RunState) -> str:
    rounds = agreement_by_round(state)
    if not rounds:
        return "Shared wording can be measured once there are two answers."
    change = f" at first and {rounds[-1].mean:.0%} later" if len(rounds) > 1 else ""
    return f"On average, two answers shared {rounds[0].mean:.0%} of their wording{change}. It does not show who agrees."


def longest_step(state: RunState) -> str:
    if any(step.calls for step in state.steps):
        took_s, index = max((end - step.started_at, step.index) for step, end in step_ends(state))
        return f"The longest step: {step_title(state.steps[index]).lower()}, {duration(took_s)}."
    if state.start.imported_from:
        return "The imported log does not record when each agent was working."
    return "Each agent's work appears here once it starts." if state.status == "running" else "Nobody started."
