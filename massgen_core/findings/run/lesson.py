"""What a run shows, and what can be learnt from it. Each is said of this run alone, and never of teams in general.

The first plot in `_PLOTS` that fits the run tells it. One that counts positions fits only where all of them are known.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from massgen_core.analysis.captions import has_chair, has_ranking
from massgen_core.analysis.contrast import is_unchosen
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.probes import causes, finished_probes, notes_before, step_of
from massgen_core.analysis.reading import Position
from massgen_core.analysis.what_if import swapped_models
from massgen_core.findings.finding import Line, joined, sentence_of
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.phrases import all_of, clause, name, names
from massgen_core.text.formats import in_words


class Marking(NamedTuple):
    """That the final answer is known to be right or wrong, which a run's own log never shows."""

    is_right: bool
    by: str
    """Who says so, such as "the author's check"."""
    right_at_first: tuple[str, ...] = ()
    """The agents whose first answers are known to have been right."""


class Lesson(NamedTuple):
    plot: str
    shows: Line
    """One or two sentences that can stand alone, as on a card."""
    teaches: Line
    limit: Line
    """What the run cannot be taken to show."""
    marked: str = ""
    """The sentence of `shows` that calls the final answer right or wrong, if any does."""


class _Plot(NamedTuple):
    kind: str
    shows: Line
    more: Line
    """A second sentence, which gives way to a marking."""
    teaches: Line
    advice: Line = ()
    """What a reader can do who does not know whether the answer is right."""


def lesson(run: Account, marking: Marking | None = None) -> Lesson:
    plot = next(filter(None, (each(run) for each in _PLOTS)))
    if not (marking and run.state.final):
        return Lesson(plot.kind, joined([plot.shows, plot.more]), joined([plot.teaches, plot.advice]), _limit(run))
    marked = f"By {marking.by}, the final answer is {'right' if marking.is_right else 'wrong'}."
    limit = [f"One run cannot show how often this {'team' if len(run.state.names) > 1 else 'agent'} is right."]
    teaches = plot.teaches if marking.is_right else _from_a_wrong_answer(run, marking) or plot.teaches
    return Lesson(plot.kind, joined([plot.shows, [marked]]), teaches, limit, marked)


def _limit(run: Account) -> Line:
    if not run.state.final:
        return []
    if len(run.state.names) == 1:
        return ["Nothing here shows that its answer is right."]
    return ["This is one run. It does not show that the answer is right, or that a team does better than one model."]


def _from_a_wrong_answer(run: Account, marking: Marking) -> Line:
    state, concluded = run.state, run.reading.conclusion
    if len(_present(run)) < 2:
        return []
    if right := [agent for agent in marking.right_at_first if agent in run.trajectories]:
        return [
            "Here the team had the right answer, and lost it: ",
            *names(state, right),
            " had given it at first.",
        ]
    if concluded and set(_lasts(run)) == {concluded}:
        return [
            "Here agreement was no sign of being right: every answer that stood at the end took the wrong position."
        ]
    return ["Here having several answers to choose from did not keep the final one from being wrong."]


def _no_answer(run: Account) -> _Plot | None:
    if run.state.final and run.state.winner:
        return None
    shows = "No agent gave an answer, so this is the record of a run that came to nothing."
    teaches = "There is no result to judge, and the run says nothing about the question itself."
    if run.trajectories:
        shows = f"{_team(run)} answered, but the run ended without a final answer."
        teaches = "There is no result to judge. What was written is unfinished work."
    return _Plot("no answer", [shows], [], [teaches])


def _alone(run: Account) -> _Plot | None:
    if len(run.state.names) > 1:
        return None
    shows = ["One agent answered alone, with no other to question it."]
    advice = ["Run the same prompt with a team to see what that adds."]
    return _Plot("alone", shows, [], ["With one agent, there was no teamwork to judge."], advice)


def _by_default(run: Account) -> _Plot | None:
    state, winner = run.state, run.state.winner
    assert winner
    who = name(state, winner.agent)
    if winner.decided_by == "fallback":
        shows: Line = ["The run was cut short before the team had decided, so ", who, "'s answer stands in."]
    elif winner.decided_by == "uncontested" or len(run.trajectories) < 2:
        shows = [f"Of a team of {in_words(len(state.names))}, only ", who, " had an answer standing at the end."]
    else:
        return None
    return _Plot("by default", shows, [], ["The team did not choose this answer, so take it as one agent's view."])


def _drawn(run: Account) -> _Plot | None:
    state, winner = run.state, run.state.winner
    if not (winner and winner.drawn_among) or run.findings["conclusion"].facts.is_the_teams:
        return None
    counted = state.counted_step
    how = "could not agree on the best answer" if counted and counted.votes else "answered, but no vote decided"
    shows = [f"{_team(run)} {how}."]
    if is_unchosen(state):
        drawn: Line = ["A random draw picked ", name(state, winner.agent), "'s answer."]
        advice = ["Read the others beside it: the choice is still yours to make."]
        return _Plot("drawn", shows, drawn, ["The team did not choose this answer."], advice)
    chaired: Line = ["It was left to ", name(state, state.final_author or winner.agent), " to write the final one."]
    teaches = "Here no answer won, so the final one is the chair's judgement, and not a decision of the team."
    return _Plot("drawn", shows, chaired, [teaches])


def _overruled(run: Account) -> _Plot | None:
    state, winner, concluded = run.state, run.state.winner, run.reading.conclusion
    if not (winner and concluded and state.final_author):
        return None
    if run.reading.position_of(winner.agent, winner.version) in (None, concluded):
        return None
    shows: Line = ["The final answer, by ", name(state, state.final_author), ", departs from the answer that had won."]
    teaches = "Here the last step changed the conclusion, and nobody voted on that."
    return _Plot("overruled", shows, [], [teaches], ["Read the winning answer too."])


def _after_a_note(run: Account) -> _Plot | None:
    state, firsts = run.state, _firsts(run)
    movers = [
        way.agent
        for way in run.trajectories.values()
        if any(notes_before(state, way.agent, move.old_version + 1) for move in way.moves)
    ]
    if not movers:
        return None
    shows = [f"After a person sent a note, {_share(run, movers, run.trajectories)} changed position."]
    is_new = None not in firsts and run.reading.conclusion not in (None, *firsts)
    more = ["The final answer takes a position that none of them had begun with."] * is_new
    teaches: Line = ["Here minds changed after a person stepped in, though that does not show that the note did it."]
    probed = finished_probes(state)
    if moved := {each.agent for each in probed if any(way.without == "note" for way in causes(each.conditions))}:
        tested = "Here a person's note made a difference: repeats with and without it showed that it moved "
        teaches = [tested, *names(state, moved), "."]
    return _Plot("after a note", shows, more, teaches, _read_the_dissent(run))


def _against_the_odds(run: Account) -> _Plot | None:
    state, concluded, firsts = run.state, run.reading.conclusion, _firsts(run)
    if concluded is None or None in firsts:
        return None
    holders = [way for way in run.trajectories.values() if way.first is concluded]
    if not holders:
        shows: Line = [f"{_team(run)} answered, and the final answer takes a position that none of them began with."]
        teaches = "Here none of the first answers would have given you this conclusion."
        return _Plot("new position", shows, sentence_of([_came_round(run)]), [teaches], _read_the_dissent(run))
    if _majority(firsts) in (None, concluded):
        return None
    only: Line = [f"Of {_team(run, False)}, only ", *names(state, [way.agent for way in holders])]
    shows = [*only, " began with the position that the final answer takes."]
    left = clause(state, [way.agent for way in holders if way.now not in (None, concluded)], "gave it up")
    more = sentence_of([joined([_came_round(run), left], ", while ")])
    teaches = "Here, going by the majority of the first answers would have given a different conclusion."
    return _Plot("minority won", shows, more, [teaches], _read_the_dissent(run))


def _outnumbered(run: Account) -> _Plot | None:
    state, concluded, present = run.state, run.reading.conclusion, _present(run)
    most = _majority(_lasts(run))
    if concluded is None or most in (None, concluded):
        return None
    holders = [way for way in present if way.now is most]
    share = _share(run, holders, present)
    shows = [f"{share[0].upper()}{share[1:]} ended on one position, yet the final answer takes another."]
    yielded = [way.agent for way in holders if way.dissent == "gave way"]
    more = sentence_of([clause(state, yielded, "argued for the one, but voted for the other")])
    teaches = (
        "Here the result is not what most of the last answers said, which the final answer alone would not tell you."
    )
    return _Plot("outnumbered", shows, more, [teaches], _read_the_dissent(run))


def _agreed(run: Account) -> _Plot | None:
    concluded, ways = run.reading.conclusion, run.trajectories.values()
    if not concluded or any(set(way.positions.values()) != {concluded} for way in ways):
        return None
    who = f"{all_of(len(ways))} {_members(run)}" + " that answered" * (len(ways) < len(run.state.names))
    shows = f"{who} took the same position from the start, and none of them left it."
    teaches = "Here the team gave second opinions, and no debate: no answer came to another conclusion."
    return _Plot("agreed", [shows], [], [teaches])


def _moved(run: Account) -> _Plot | None:
    state, concluded, ways = run.state, run.reading.conclusion, run.trajectories.values()
    movers = [way for way in ways if way.moves]
    if not movers:
        return None
    teaches = _what_the_winner_began_with(run)
    if concluded and all(way.now is concluded for way in ways) and len(set(_firsts(run)) - {None}) > 1:
        shows: Line = [f"{_team(run)} began by disagreeing, and ended on one position."]
        return _Plot("converged", shows, sentence_of([_came_round(run)]), teaches)
    shows = [*clause(state, [way.agent for way in movers], "changed position"), _after_reading(run, movers)]
    is_split = len(set(_lasts(run)) - {None}) > 1
    shows = [*shows, ", but the team did not end in agreement." if is_split else "."]
    return _Plot("moved", shows, _prevailed(run), teaches, _read_the_dissent(run))


def _held(run: Account) -> _Plot | None:
    if len(set(_lasts(run))) < 2 or any(None in way.positions.values() for way in run.trajectories.values()):
        return None
    shows = [f"{_team(run)} did not all agree, and none of them changed position."]
    teaches = "Here picking a winner ended the run, but not the disagreement."
    return _Plot("held", shows, _prevailed(run), [teaches], _read_the_dissent(run))


def _unread(run: Account) -> _Plot:
    """Tells of a run whose positions are not all known, by its revisions alone."""
    state, winner = run.state, run.state.winner
    assert winner and state.final
    revisers = [way for way in run.trajectories.values() if way.has_revised]
    who = clause(state, [way.agent for way in revisers], "revised its answer", "revised their answers")
    did: Line = [*who, _after_reading(run, revisers)] if revisers else ["none revised its answer"]
    shows = [f"{_team(run)} took on the same task, and ", *did, "."]
    teaches = "Here the answer that won was a first answer: the team's part was to pick it out."
    if has_chair(state) and state.final.presented:
        teaches = "Here the final answer is the chair's summing-up, which the others had no chance to correct."
    elif winner.version > 1:
        teaches = "Here the answer that won was a revision, which was not among the first answers."
    return _Plot("unread", shows, _prevailed(run), [teaches], _read_the_dissent(run))


_PLOTS: tuple[Callable[[Account], _Plot | None], ...] = (
    _no_answer,
    _alone,
    _by_default,
    _drawn,
    _overruled,
    _after_a_note,
    _against_the_odds,
    _outnumbered,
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


def _majority(positions: Collection[Position | None]) -> Position | None:
    return next((each for each, size in Counter(positions).items() if 2 * size > len(positions)), None)


def _members(run: Account, size: int = 2) -> str:
    has_a_person = any(agent.is_person for agent in run.state.team.agents)
    return ("team member" if has_a_person else "AI agent") + "s" * (size != 1)


def _team(run: Account, opens_the_sentence: bool = True) -> str:
    """Counts those who answered."""
    size = len(run.trajectories)
    return f"{in_words(size).capitalize() if opens_the_sentence else in_words(size)} {_members(run, size)}"


def _share(run: Account, some: Collection[object], among: Collection[object]) -> str:
    members = "remaining " * (len(among) < len(run.trajectories)) + _members(run)
    if len(some) == len(among) > 1:
        return f"{all_of(len(among)).lower()} {members}"
    return f"{in_words(len(some))} of {in_words(len(among))} {members}"


def _after_reading(run: Account, ways: Iterable[Trajectory]) -> str:
    """Says that the agents had read other answers by then, unless people had also changed something."""
    state = run.state
    if state.notes or swapped_models(state):
        return ""
    versions = {way.agent: way.moves[-1].old_version + 1 if way.moves else 2 for way in ways}
    has_read = all(set(step_of(state, agent, version).shown[agent]) - {agent} for agent, version in versions.items())
    return " after reading other answers" * has_read


def _came_round(run: Account) -> Line:
    ways = [way for way in run.trajectories.values() if way.came_round]
    return clause(run.state, [way.agent for way in ways], f"came round{_after_reading(run, ways)}")


def _prevailed(run: Account) -> Line:
    state, winner = run.state, run.state.winner
    assert winner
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
    assert winner
    who, first = name(state, winner.agent), run.reading.position_of(winner.agent, 1)
    if not (concluded and first):
        return ["Here a first answer was not every agent's last word."]
    if first is concluded:
        return ["Here a mind changed, but the conclusion was not new: ", who, " had reached it in its first answer."]
    return ["Here even the winner began elsewhere: ", who, "'s first answer would have given you another conclusion."]


def _read_the_dissent(run: Account) -> Line:
    others = [way.agent for way in _present(run) if way.dissent and way.agent != run.state.final_author]
    who = clause(run.state, others, "concluded otherwise")
    return ["Before you rely on the answer, read why ", *who, "."] if who else []
