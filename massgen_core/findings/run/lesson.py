"""What a run shows, and what can be learnt from it. Each is said of this run alone, and never of teams in general.

The first plot in `_PLOTS` that fits the run tells it. One that speaks of positions fits only where all are known.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from massgen_core.analysis.captions import has_chair, has_ranking
from massgen_core.analysis.contrast import is_unchosen
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.probes import causes, finished_probes, notes_before
from massgen_core.analysis.reading import Position
from massgen_core.analysis.what_if import swapped_models
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.phrases import all_of, clause, name, names
from massgen_core.text.formats import count_in_words, in_words


class Lesson(NamedTuple):
    plot: str
    shows: Line
    """One or two sentences that can stand alone, as on a card."""
    teaches: Line


def lesson(run: Account) -> Lesson:
    return next(filter(None, (plot(run) for plot in _PLOTS)))


def _no_answer(run: Account) -> Lesson | None:
    state = run.state
    if state.final:
        return None
    answered = len({answer.agent for answer in state.answers})
    shows = "No agent gave an answer, so this is the record of a run that came to nothing."
    teaches = "There is no result to judge, and the run says nothing about the question itself."
    if answered:
        shows = f"{count_in_words(answered, 'agent').capitalize()} answered, but the run ended without a final answer."
        teaches = "There is no result to judge. What was written is unfinished work, and not a final answer."
    return Lesson("no answer", [shows], [teaches])


def _alone(run: Account) -> Lesson | None:
    if len(run.state.names) > 1:
        return None
    teaches = "With one agent, there was no teamwork to judge. Compare it with a team to see what that adds."
    return Lesson("alone", ["One agent answered alone, with no other to question it."], [teaches])


def _by_default(run: Account) -> Lesson | None:
    state, winner = run.state, run.state.winner
    if not winner or winner.decided_by not in ("fallback", "uncontested"):
        return None
    who = name(state, winner.agent)
    shows: Line = ["The run was cut short before the team had decided, and ", who, "'s answer stands in for a result."]
    if winner.decided_by == "uncontested":
        shows = [f"Of a team of {in_words(len(state.names))}, only ", who, " had an answer standing at the end."]
    teaches = "The team did not choose this answer, so it carries the weight of one agent's opinion, and no more."
    return Lesson("by default", shows, [teaches])


def _drawn(run: Account) -> Lesson | None:
    state, winner = run.state, run.state.winner
    if not (winner and winner.drawn_among) or run.findings["conclusion"].facts.is_the_teams:
        return None
    who, counted = name(state, winner.agent), state.counted_step
    stuck = f"{_team(run)} {'could not agree on the best answer' if counted and counted.votes else 'cast no vote'}."
    if is_unchosen(state):
        teaches = "The team did not choose this answer. Read the others beside it: the choice is still yours to make."
        return Lesson("drawn", [f"{stuck} A random draw picked ", who, "'s."], [teaches])
    author = name(state, state.final_author or winner.agent)
    teaches = "No answer won, so the final answer is the chair's judgement, and not a decision of the team."
    return Lesson("drawn", [f"{stuck} As chair, ", author, " wrote the final one from all of theirs."], [teaches])


def _overruled(run: Account) -> Lesson | None:
    state, winner, concluded = run.state, run.state.winner, run.reading.conclusion
    if not (winner and concluded and state.final_author):
        return None
    if run.reading.position_of(winner.agent, winner.version) in (None, concluded):
        return None
    shows = ["The final answer, which ", name(state, state.final_author), " wrote last, departs from the one that won."]
    teaches = "Here the last step changed the conclusion, and nobody voted on that. Read the winning answer too."
    return Lesson("overruled", shows, [teaches])


def _after_a_note(run: Account) -> Lesson | None:
    state = run.state
    movers = [way.agent for way in run.trajectories.values() if _moved_after_a_note(run, way)]
    if not movers:
        return None
    shows: list[Line] = [[f"After a person sent a note, {_share(run, movers)} changed position."]]
    if _all_known(firsts := _firsts(run)) and run.reading.conclusion not in (None, *firsts):
        shows.append(["The final answer takes a position that none of them had begun with."])
    shown = {
        probe.agent
        for probe in finished_probes(state)
        if any(way.without == "note" for way in causes(probe.conditions))
    }
    teaches: Line = ["The change came after the note, but one run cannot show that the note was its cause."]
    if shown:
        teaches = [
            "Here a person's note made a difference: a test showed that it is what moved ",
            *names(state, shown),
            ".",
        ]
    return Lesson("after a note", joined(shows), joined([teaches, _left_unconvinced(run)]))


def _outnumbered(run: Account) -> Lesson | None:
    state, concluded, lasts = run.state, run.reading.conclusion, _lasts(run)
    if not (concluded and state.winner and _all_known(lasts)):
        return None
    most, size = Counter(lasts).most_common(1)[0]
    if most is concluded or 2 * size <= len(lasts):
        return None
    holders = [way.agent for way in _present(run) if way.now is most]
    shows = [f"{_share(run, holders).capitalize()} ended on one position, yet the final answer takes another."]
    teaches = ["Here the result is not what most of the agents wrote. Before relying on it, read the case made by "]
    return Lesson("outnumbered", shows, [*teaches, *names(state, holders), "."])


def _against_the_odds(run: Account) -> Lesson | None:
    concluded, firsts = run.reading.conclusion, _firsts(run)
    if not (concluded and _all_known(firsts)):
        return None
    most, size = Counter(firsts).most_common(1)[0]
    holders = [way.agent for way in run.trajectories.values() if way.first is concluded]
    if holders and (most is concluded or 2 * size <= len(firsts)):
        return None
    shows: Line = ["The final answer takes a position that no agent began with."]
    teaches = "Here none of the first answers would have given you this conclusion."
    if holders:
        shows = ["Only ", *names(run.state, holders), " began with the position that the final answer takes."]
        teaches = "Here, going by the majority of the first answers would have given a different conclusion."
    plot = "minority won" if holders else "new position"
    return Lesson(plot, joined([shows, _came_round(run)]), joined([[teaches], _left_unconvinced(run)]))


def _agreed(run: Account) -> Lesson | None:
    concluded, ways = run.reading.conclusion, run.trajectories.values()
    if not concluded or any(set(way.positions.values()) != {concluded} for way in ways):
        return None
    who = f"{all_of(len(ways))} agents" + " that answered" * (len(ways) < len(run.state.names))
    shows = f"{who} took the same position from the start, and none of them left it."
    teaches = "Here the team gave second opinions, and no debate: nobody made the case for another conclusion."
    return Lesson("agreed", [shows], [teaches])


def _moved(run: Account) -> Lesson | None:
    state, concluded = run.state, run.reading.conclusion
    movers = [way for way in run.trajectories.values() if way.moves]
    if not movers:
        return None
    if concluded and set(_lasts(run)) == {concluded} and (came_round := _came_round(run)):
        shows = joined([[f"{_team(run)} began by disagreeing, and ended on one position."], came_round])
        return Lesson("converged", shows, _what_the_winner_began_with(run))
    moved = [*clause(state, [way.agent for way in movers], "changed position"), f"{_after(run, movers)}"]
    is_split = len(set(_lasts(run)) - {None}) > 1
    shows = [*moved, ", but the team did not end in agreement." if is_split else "."]
    return Lesson("moved", shows, joined([_what_the_winner_began_with(run), _left_unconvinced(run)]))


def _held(run: Account) -> Lesson | None:
    ways = run.trajectories.values()
    if len(set(_lasts(run))) < 2 or any(None in way.positions.values() for way in ways):
        return None
    shows: Line = [f"{_team(run)} disagreed, and nobody changed position. ", *_prevailed(run)]
    teaches = "Here the disagreement was decided, and not resolved."
    return Lesson("held", shows, joined([[teaches], _left_unconvinced(run)]))


def _unread(run: Account) -> Lesson:
    """Tells of a run whose positions are not all known, by its revisions alone."""
    state, winner = run.state, run.state.winner
    revisers = [way for way in run.trajectories.values() if way.has_revised]
    who = clause(state, [way.agent for way in revisers], "revised its answer", "revised their answers")
    did: Line = [", and ", *who, _after(run, revisers)] if revisers else [", and none revised its answer"]
    shows = [f"{_team(run)} took on the same task", *did, ". ", *_prevailed(run)]
    if has_chair(state) and state.final and state.final.presented:
        teaches = "Here the final answer is one agent's synthesis, which the others never saw. Read theirs beside it."
    elif winner and winner.version > 1:
        teaches = "Here the answer that won was a revision, so stopping at the first answers would have missed it."
    else:
        teaches = "Here the answer that won was a first answer: what the team did was to pick it out."
    return Lesson("unread", shows, [teaches])


_PLOTS: tuple[Callable[[Account], Lesson | None], ...] = (
    _no_answer,
    _alone,
    _by_default,
    _drawn,
    _overruled,
    _after_a_note,
    _outnumbered,
    _against_the_odds,
    _agreed,
    _moved,
    _held,
    _unread,
)


def _present(run: Account) -> list[Trajectory]:
    return [way for agent, way in run.trajectories.items() if agent in run.state.standing]


def _firsts(run: Account) -> list[Position | None]:
    return [way.first for way in run.trajectories.values()]


def _lasts(run: Account) -> list[Position | None]:
    return [way.now for way in _present(run)]


def _all_known(positions: Collection[Position | None]) -> bool:
    return bool(positions) and None not in positions


def _team(run: Account) -> str:
    """Counts those who answered, as a sentence's subject."""
    return count_in_words(len(run.trajectories), "agent").capitalize()


def _share(run: Account, agents: Collection[str]) -> str:
    size = len(run.trajectories)
    if len(agents) == size:
        return f"{all_of(size).lower()} agents"
    return f"{in_words(len(agents))} of the {in_words(size)} agents"


def _moved_after_a_note(run: Account, way: Trajectory) -> bool:
    """Tells whether a note came between the two answers of a move. One that came before both is part of the task."""
    return any(notes_before(run.state, way.agent, move.old_version + 1) for move in way.moves)


def _after(run: Account, ways: Iterable[Trajectory]) -> str:
    """Says that the agents had read other answers by then, unless people had also changed something."""
    state = run.state
    if state.notes or swapped_models(state):
        return ""
    answers = [state.answer(way.agent, way.moves[-1].old_version + 1 if way.moves else 2) for way in ways]
    seen = [
        set(step.shown[each.agent]) - {each.agent} for step in state.steps for each in step.answers if each in answers
    ]
    return " after reading other answers" * all(seen)


def _came_round(run: Account) -> Line:
    ways = [way for way in run.trajectories.values() if way.came_round]
    return [*names(run.state, [way.agent for way in ways]), f" came round{_after(run, ways)}."] if ways else []


def _prevailed(run: Account) -> Line:
    state, winner = run.state, run.state.winner
    if winner is None:
        return ["The log names no winner."]
    who = name(state, winner.agent)
    if winner.agreed:
        return ["The answer that most of them gave was taken, with no vote."]
    if winner.drawn_among:
        return ["A random draw picked ", who, "'s answer."]
    if winner.decided_by == "imported":
        return [who, "'s answer was named the winner."]
    return [who, f"'s answer {'was ranked first' if has_ranking(state) else 'won the vote'}."]


def _what_the_winner_began_with(run: Account) -> Line:
    state, winner, concluded = run.state, run.state.winner, run.reading.conclusion
    first = run.reading.position_of(winner.agent, 1) if winner else None
    if not (winner and concluded and first):
        return ["Here a first answer was not every agent's last word."]
    who = name(state, winner.agent)
    if first is concluded:
        return ["Here minds changed, but the conclusion was not new: ", who, " had reached it in its first answer."]
    return ["Here even the winner changed its mind: ", who, "'s first answer would have given you another conclusion."]


def _left_unconvinced(run: Account) -> Line:
    others = [way.agent for way in _present(run) if way.dissent and way.agent != run.state.final_author]
    whose = clause(
        run.state,
        others,
        "ended on another position, so read that answer too",
        "ended elsewhere, so read those answers too",
    )
    return [*whose, "."] if whose else []
