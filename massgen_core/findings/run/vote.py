"""Who won and how, or why nobody did."""

from collections.abc import Iterator

from massgen_core import events as ev
from massgen_core.analysis.captions import has_chair, has_ranking, step_title
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.votes import changed_mind, current_vote, earlier_choice, reason_text, with_outcome
from massgen_core.findings.finding import Finding, Line, Strong, joined, plain, sentence_of
from massgen_core.findings.run.phrases import all_of, clause, name
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import count, in_words, points, score

_MOST_IN_A_SCORE = 3
_ENDED_EARLY = {"stopped": "The run was stopped", "timed_out": "Time ran out", "over_budget": "The budget ran out"}
_DRAWN = " was picked in a random draw."


def vote(state: RunState, reading: Reading | None = None) -> Finding[Step | None] | None:
    """Says who won, once the run is decided or has ended. Its facts are the vote that counted, or else the latest."""
    if state.status == "running" and not state.winner:
        return None
    headline, *detail = _result(state, has_positions=bool(reading and reading.positions))
    return Finding("vote", "The result", current_vote(state), headline, joined(detail))


def _result(state: RunState, has_positions: bool) -> Iterator[Line]:
    winner = state.winner
    if state.status == "interrupted":
        yield ["The run was interrupted before it finished."]
        yield ["What had been written is kept."]
    elif state.status == "failed":
        yield [f"{'The run failed' if state.answers else 'No agent gave an answer'}, so there is no winner."]
    elif state.status in _ENDED_EARLY or winner is None or winner.decided_by == "fallback":
        # A replay can stop just before the run's last event, when the cause is not yet known.
        yield from _ended_early(state, _ENDED_EARLY.get(state.status, "The run was cut short"))
    else:
        yield _decision(state, winner)
        yield _presenting(state, winner)
        if state.final:
            # Who changed position says more than who changed their vote, so that is told only in its place.
            voters = [] if has_positions else _voters(state, winner)
            silent = with_outcome(state.counted_step, ev.VoteWithheld) if state.counted_step else []
            abstained = clause(state, [agent for agent in silent if agent not in state.dropped], "abstained")
            yield sentence_of([*voters, abstained, clause(state, state.dropped, "dropped out")])


def _ended_early(state: RunState, cause: str) -> Iterator[Line]:
    winner, counted = state.winner, state.counted_step
    if winner is None:
        yield [f"{cause} before {'the team decided' if state.answers else 'any answer was finished'}."]
    elif winner.decided_by != "fallback":
        yield _decision(state, winner)
        yield [f"{cause} before {'the chair had finished' if has_chair(state) else 'it could present'}."]
    else:
        why = "picked in a random draw" if winner.drawn_among else "the only one finished"
        if counted:
            why = f"{why} among those with" if winner.drawn_among else "which led with"
            why += f" {earned(counted, winner.agent)}"
        yield [f"{cause} before the team decided."]
        yield ["The fallback is ", name(state, winner.agent), f"'s answer, {why}."]


def _decision(state: RunState, winner: ev.WinnerDecided) -> Line:
    who, counted = name(state, winner.agent), state.counted_step
    if winner.decided_by == "uncontested":
        how = "gave the only answer left" if len(state.answers) > winner.version else "gave the only answer"
        return [who, f" {'answered alone' if len(state.names) == 1 else how}, so there was no vote."]
    if winner.agreed:
        return [agreement(state, winner)]
    if winner.decided_by == "imported" and (counted is None or counted.leaders != [winner.agent]):
        votes = f"The votes were {score(counted.tally.values())}" if counted and counted.votes else "No vote counted"
        return [f"{votes}, and the log names ", who, " as the winner."]
    if counted is None and has_ranking(state):
        return ["Two answers cannot be ranked when nobody may rank its own, so ", who, _DRAWN]
    if counted is None:
        return ["Nobody cast a vote, so ", who, _DRAWN]
    if counted.is_ranking and not winner.drawn_among:
        return [*standings(state, counted), "."]
    if counted.is_ranking or not counted.votes:
        return [*standings(state, counted), ", so ", who, _DRAWN]
    result, is_runoff = score(counted.tally.values()), counted.kind == "runoff"
    if winner.drawn_among:
        tie = f"{'The run-off' if is_runoff else 'The vote'} was tied {result}"
        if not is_runoff and state.vote_steps[-1].kind == "runoff":
            tie += " and nobody could vote in the run-off"
        return [f"{tie}, so ", who, _DRAWN]
    if is_runoff:
        result = f"the run-off {result}"
    elif len(counted.tally) > _MOST_IN_A_SCORE:
        result = f"{counted.tally[winner.agent]} of {len(counted.votes)} votes"
    return [who, f" won {result} {'after revising its answer' if winner.version > 1 else 'with its first answer'}."]


def _presenting(state: RunState, winner: ev.WinnerDecided) -> Line:
    """Says who writes the final answer, where that needs saying."""
    if winner.agreed:
        return ["It is given in ", name(state, winner.agent), "'s words."]
    if not has_chair(state):
        return ["It is writing the final answer."] if state.presenter and not state.final else []
    if state.presenter is None:
        return []
    if state.final is None:
        deed = "is writing the final answer from all of them."
    else:
        deed = "wrote the final answer." if state.final.presented else "could not finish, so the winning answer stands."
    chosen = state.team.orchestrator.chair
    if chosen in state.names and chosen != state.presenter:
        return ["As chair in place of ", name(state, chosen), ", ", name(state, state.presenter), f" {deed}"]
    return ["As chair, ", name(state, state.presenter), f" {deed}"]


def _voters(state: RunState, winner: ev.WinnerDecided) -> list[Line]:
    """Says who changed their vote, and who backed themselves against the winner."""
    clauses: list[Line] = []
    if counted := state.counted_step:
        changed = [each for each in counted.votes if changed_mind(state, counted, each)]
        if len(changed) == 1 and (changed[0].choice != winner.agent or changed[0].agent == winner.agent):
            clauses.append(switch(state, changed[0]))
        else:
            clauses.append(clause(state, [each.agent for each in changed], "changed its vote", "changed their votes"))
        if not winner.drawn_among:
            others = [each for each in counted.votes if each not in changed and each.agent != winner.agent]
            selves = [each.agent for each in others if each.choice == each.agent]
            all_did_before = all(earlier_choice(state, counted, agent) == agent for agent in selves)
            verb = "kept voting for" if all_did_before else "voted for"
            clauses.append(clause(state, selves, f"{verb} itself", f"{verb} themselves"))
    return clauses


def agreement(state: RunState, winner: ev.WinnerDecided) -> str:
    """Tells of a run that needed no vote, because enough first answers agreed."""
    agreed, size = len(winner.agreed), len(state.names) - len(state.removed)
    who = f"{in_words(agreed).capitalize()} of the {in_words(size)}" if agreed < size else all_of(size)
    return f"{who} {'remaining ' * bool(state.removed)}agents gave the same answer, so no vote was needed."


def standings(state: RunState, step: Step) -> Line:
    """Gives a clause on who led a vote or a ranking."""
    if not step.votes:
        return ["Nobody gave a ranking" if step.is_ranking else "Nobody cast a vote"]
    if not step.is_ranking:
        result = f"the {step_title(step).lower()} {score(step.tally.values())}"
        return clause(state, step.leaders, f"led {result}", f"tied {result}")
    most = step.points[step.leaders[0]]
    first = clause(state, step.leaders, f"came first with {points(most)}", f"tied for first with {points(most)} each")
    next_most = max((each for each in step.points.values() if each < most), default=0)
    second = [author for author, each in step.points.items() if each == next_most < most]
    return joined([first, clause(state, second, f"with {next_most:g}", f"with {next_most:g} each")], ", ahead of ")


def choice(state: RunState, ballot: ev.VoteCast, most_ranked: int | None = None) -> Line:
    """Gives a clause on one vote, such as "voted for Ash" or "ranked Ash first, then Birch"."""
    if not ballot.ranking:
        return ["voted for ", whom(state, ballot)]
    first, *others = ([name(state, author)] for author in ballot.ranking[:most_ranked])
    more = len(ballot.ranking) - len(others) - 1
    return [*joined([["ranked ", *first, " first"], joined(others, ", ")], ", then "), f" and {more} more" * bool(more)]


def whom(state: RunState, ballot: ev.VoteCast) -> Strong:
    chosen = name(state, ballot.choice)
    return Strong("its own answer", chosen.colour) if ballot.choice == ballot.agent else chosen


def switch(state: RunState, ballot: ev.VoteCast) -> Line:
    return [name(state, ballot.agent), " switched to ", whom(state, ballot)]


def ballot_text(state: RunState, ballot: ev.VoteCast, most_ranked: int | None = None) -> str:
    """Tells of one vote with its reason, as plain text."""
    reason = reason_text(state, ballot)
    told = f"{state.names[ballot.agent]} {plain(choice(state, ballot, most_ranked))}"
    return f"{told}: “{reason}”" if reason else f"{told}."


def earned(step: Step, author: str) -> str:
    """Gives what an answer got in a step, such as "2 votes" or, in a ranking, "3 points"."""
    return points(step.points[author]) if step.is_ranking else count(step.tally[author], "vote")
