"""Says in plain words where a run stands. Names are kept apart from the words, so a page can colour them."""

from massgen_core import events as ev
from massgen_core.analysis.captions import has_chair, has_ranking, step_title
from massgen_core.analysis.votes import agreement, changed_mind, earlier_choice, earned
from massgen_core.findings.run.story import Part, clause, lead, sentence_of, switch, told, with_outcome
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.text.formats import score

Line = list[ev.Phrase]

_MOST_NAMED, _MOST_IN_A_SCORE = 4, 3
_ENDED_EARLY = {"stopped": "The run was stopped", "timed_out": "Time ran out", "over_budget": "The budget ran out"}
_DRAWN = " was picked in a random draw."


def narrate(state: RunState) -> Line:
    """One or two sentences on the run as it stands."""
    return line_of(state, _now(state))


def result(state: RunState) -> Line:
    """Who won, or why nobody did. Unlike `narrate`, it leaves out how each agent voted."""
    if state.status != "completed" or state.winner is None:
        return narrate(state)
    parts = [*_decision(state, state.winner), *_presenting(state, state.winner)]
    if dropped := sentence_of([clause(list(state.dropped), "dropped out")]):
        parts += [" ", *dropped]
    return line_of(state, parts)


def story(state: RunState) -> list[tuple[str, Line]]:
    """Each finished step's title and sentence, and how the run ended."""
    lines = [_chapter(state, step) for step in state.steps if not step.presents and not step.waiting_for]
    if state.status != "running":
        lines.append(("Result", narrate(state)))
    return lines


def plain(line: Line) -> str:
    return "".join(phrase.text for phrase in line)


@per_step
def _chapter(state: RunState, step: Step) -> tuple[str, Line]:
    return step_title(step), line_of(state, told(state, step))


def line_of(state: RunState, parts: list[Part]) -> Line:
    line = []
    for part in parts:
        if isinstance(part, str):
            line.append(ev.Phrase(text=part))
        else:
            line += _named(state, part)
    return line


def _named(state: RunState, agents: list[str]) -> Line:
    if len(agents) > _MOST_NAMED:
        return [ev.Phrase(text=f"{len(agents)} agents")]
    names = [ev.Phrase(text=name, agent=agent) for agent, name in state.roster if agent in agents]
    line = names[:1]
    for name in names[1:]:
        line += [ev.Phrase(text=" and " if name is names[-1] else ", "), name]
    return line


def _now(state: RunState) -> list[Part]:
    if state.status == "interrupted":
        return ["The run was interrupted before it finished. What had been written is kept."]
    if state.status == "failed":
        cause = "The run failed" if state.answers else "No agent gave an answer"
        return [f"{cause}, so there is no winner."]
    if state.status in _ENDED_EARLY:
        return _ended_early(state, _ENDED_EARLY[state.status])
    if state.winner and state.winner.decided_by == "fallback":  # a replay can stop just before the run's last event
        return _ended_early(state, "The run was cut short")
    if state.winner:
        parts = [*_decision(state, state.winner), *_presenting(state, state.winner)]
        if state.final and (voters := _voters(state, state.winner)):
            parts += [" ", *voters]
        return parts
    if not state.steps:
        return ["Getting the team ready."]
    step = state.steps[-1]
    return _under_way(state, step) if step.waiting_for else told(state, step)


def _under_way(state: RunState, step: Step) -> list[Part]:
    agents, done = list(step.shown), len(step.outcomes)
    progress = f" {done} of {len(agents)} done." if done else ""
    match step.kind:
        case "answer" if len(agents) == 1 or step.ordinal > 1 or len(agents) < len(state.names):
            return [*clause(agents, "is answering.", "are answering."), progress]
        case "answer":
            return [f"All {len(agents)} agents are answering at once, without seeing each other.{progress}"]
        case "revise":
            before = state.steps[step.index - 1]
            opening = [*lead(before), ". Now "] if before.is_vote else []
            revising = clause(agents, "is revising its answer", "are revising their answers")
            return [*opening, *revising, ", with the others in view."]
        case "runoff":
            tied = state.vote_steps[-2].leaders
            return [tied, f" tied. In the run-off, nobody may vote for their own answer.{progress}"]
        case "rank":
            return [f"Each agent is ranking the others' answers, with the names hidden.{progress}"]
    written = state.steps[step.index - 1].answers
    if step.ordinal == 1 or not written:
        return [f"The agents are reading the answers, with the names hidden, and voting.{progress}"]
    verb = "revised" if all(answer.version > 1 for answer in written) else "answered"
    writers = [answer.agent for answer in written]
    return [writers, f" {verb}, so the earlier votes no longer count and everyone votes again.{progress}"]


def _decision(state: RunState, winner: ev.WinnerDecided) -> list[Part]:
    who, counted = [winner.agent], state.counted_step
    if winner.decided_by == "uncontested":
        how = "answered alone" if len(state.team.agents) == 1 else "gave the only answer"
        return [who, f" {how}, so there was no vote."]
    if winner.agreed:
        return [f"{agreement(state)} It is given in ", who, "'s words."]
    if winner.decided_by == "imported" and (counted is None or counted.leaders != who):
        votes = f"The votes were {score(counted.tally.values())}" if counted and counted.votes else "No vote counted"
        return [f"{votes}, and the log names ", who, " as the winner."]
    if counted is None and has_ranking(state):
        return ["Two answers cannot be ranked when nobody may rank its own, so ", who, _DRAWN]
    if counted is None:
        return ["Nobody cast a vote, so ", who, _DRAWN]
    if counted.is_ranking and not winner.drawn_among:
        return [*lead(counted), "."]
    if counted.is_ranking or not counted.votes:
        return [*lead(counted), ", so ", who, _DRAWN]
    return _tie(state, winner, counted) if winner.drawn_among else _victory(winner, counted)


def _tie(state: RunState, winner: ev.WinnerDecided, counted: Step) -> list[Part]:
    what = "The run-off" if counted.kind == "runoff" else "The vote"
    tie = f"{what} was tied {score(counted.tally.values())}"
    if counted.kind != "runoff" and state.vote_steps[-1].kind == "runoff":
        tie += " and nobody could vote in the run-off"
    return [f"{tie}, so ", [winner.agent], _DRAWN]


def _victory(winner: ev.WinnerDecided, counted: Step) -> list[Part]:
    result = score(counted.tally.values())
    if counted.kind == "runoff":
        result = f"the run-off {result}"
    elif len(counted.tally) > _MOST_IN_A_SCORE:
        result = f"{counted.tally[winner.agent]} of {len(counted.votes)} votes"
    how = "after revising its answer" if winner.version > 1 else "with its first answer"
    return [[winner.agent], f" won {result} {how}."]


def _presenting(state: RunState, winner: ev.WinnerDecided) -> list[Part]:
    """Who writes the final answer, where that needs saying."""
    if not has_chair(state):
        return [] if state.final or winner.agreed else [" It is writing the final answer."]
    if state.presenter is None:
        return []
    if state.final is None:
        deed = "is writing the final answer from all of them."
    elif state.final.presented:
        deed = "wrote the final answer."
    else:
        deed = "could not finish, so the winning answer stands."
    chosen = state.team.orchestrator.chair
    if chosen in state.names and chosen != state.presenter:
        return [" As chair in place of ", [chosen], ", ", [state.presenter], f" {deed}"]
    return [" As chair, ", [state.presenter], f" {deed}"]


def _voters(state: RunState, winner: ev.WinnerDecided) -> list[Part]:
    """Who changed their vote, who backed themselves against the winner, and who had no say."""
    clauses: list[list[Part]] = []
    if counted := state.counted_step:
        changed = [vote for vote in counted.votes if changed_mind(state, counted, vote)]
        clauses.append(_changes_of_vote(changed, winner))
        if not winner.drawn_among:
            unchanged = [vote for vote in counted.votes if vote not in changed]
            clauses.append(_holding_out(state, counted, unchanged, winner))
        clauses.append(clause(with_outcome(counted, ev.VoteWithheld), "abstained"))
    clauses.append(clause(list(state.dropped), "dropped out"))
    return sentence_of(clauses)


def _changes_of_vote(changed: list[ev.VoteCast], winner: ev.WinnerDecided) -> list[Part]:
    if len(changed) == 1:
        vote = changed[0]
        came_round = vote.choice == winner.agent and vote.choice != vote.agent
        if not came_round:
            return switch(vote)
    return clause([vote.agent for vote in changed], "changed its vote", "changed their votes")


def _holding_out(state: RunState, counted: Step, votes: list[ev.VoteCast], winner: ev.WinnerDecided) -> list[Part]:
    selves = [vote.agent for vote in votes if vote.choice == vote.agent and vote.agent != winner.agent]
    all_did_before = all(earlier_choice(state, counted, agent) == agent for agent in selves)
    verb = "kept voting for" if all_did_before else "voted for"
    return clause(selves, f"{verb} itself", f"{verb} themselves")


def _ended_early(state: RunState, cause: str) -> list[Part]:
    winner, counted = state.winner, state.counted_step
    if winner is None:
        before = "the team decided" if state.answers else "any answer was finished"
        return [f"{cause} before {before}."]
    if winner.decided_by != "fallback":
        before = "the chair had finished" if has_chair(state) else "it could present"
        return [*_decision(state, winner), f" {cause} before {before}."]
    if counted is None:
        why = "picked in a random draw" if winner.drawn_among else "the only one finished"
    elif winner.drawn_among:
        why = f"picked in a random draw among those with {earned(counted, winner.agent)}"
    else:
        why = f"which led with {earned(counted, winner.agent)}"
    return [f"{cause} before the team decided. The fallback is ", [winner.agent], f"'s answer, {why}."]
