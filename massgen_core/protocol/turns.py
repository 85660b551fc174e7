"""One agent's part in a step: the calls it still needs, or what its replies amount to."""

import re
from dataclasses import dataclass

from massgen_core import events as ev
from massgen_core.protocol.ballot import read_ballot
from massgen_core.protocol.labels import bare_answer, label, phrases
from massgen_core.protocol.state import Call, RunState, Step

# MassGen's `answer_novelty_requirement`: the most words (Jaccard) a revision may share with a standing answer.
_MAX_OVERLAP = {"balanced": 0.70, "strict": 0.50}
_QUOTES = '"“”'  # small models put them around a copied answer
_EMPTY = ev.Failure(kind="empty", message="The reply held no answer. Try again, or choose another model.")
_UNREADABLE = ev.Failure(kind="unreadable", message="Its ballot could not be read, even when asked again.")


@dataclass(frozen=True)
class Ask:
    """A call that the rules want made in the current step."""

    agent: str
    purpose: ev.Purpose
    about: str | None = None

    @property
    def call(self) -> str:
        """Its id within the step. The length keeps any two agent ids apart."""
        return f"{self.purpose}:{self.agent}" + (f":{self.about}:{len(self.agent)}" if self.about else "")


def turn(state: RunState, step: Step, agent: str) -> ev.Event | list[Ask]:
    """The event that ends this agent's turn, or the calls it is waiting for."""
    if step.is_vote:
        scores = state.team.ballot_of(state.team.agent(agent)) == "score"
        return _vote_by_score(state, step, agent) if scores else _vote_by_comparing(state, step, agent)
    assert step.kind != "vote" and step.kind != "runoff"
    ask = Ask(agent, step.kind)
    call = _settled(step, ask)
    if call is None:
        return [ask]
    text = written(call) if call.reply else ""
    failure = None if text else call.failure or _EMPTY
    cut = call.reply is not None and call.reply.hit_length_limit
    if step.kind == "present":
        return _final_answer(step.standing[agent].text, text, failure, cut)
    if step.kind == "answer":
        if failure:
            return ev.AgentDropped(agent=agent, failure=failure)
        return ev.AnswerSubmitted(agent=agent, version=1, text=text, hit_length_limit=cut)
    if failure or (repeats := _repeated_author(state, step, agent, text)):
        return ev.RevisionDropped(agent=agent, failure=failure, repeats=None if failure else repeats)
    return ev.AnswerSubmitted(agent=agent, version=step.standing[agent].version + 1, text=text, hit_length_limit=cut)


def written(call: Call) -> str:
    """What a writing call has produced so far. Only one that was shown answers can have copied their tags."""
    return call.text.strip() if call.purpose == "answer" else bare_answer(call.text)


def _settled(step: Step, ask: Ask) -> Call | None:
    call = step.calls.get(ask.call)
    return call if call and call.settled else None


def _final_answer(winning: str, text: str, failure: ev.Failure | None, cut: bool) -> ev.FinalAnswerGiven:
    if failure or cut:
        note = f"The presentation failed. {failure.message}" if failure else "The presentation hit the length limit."
        return ev.FinalAnswerGiven(text=winning, presented=False, note=note)
    return ev.FinalAnswerGiven(text=text, presented=True)


def _repeated_author(state: RunState, step: Step, agent: str, text: str) -> str | None:
    limit = _MAX_OVERLAP.get(state.team.orchestrator.answer_novelty_requirement)
    words = set(re.findall(r"\w+", text.casefold()))
    for other in (step.standing[agent], *step.standing.values(), *step.answers):
        if text.strip(_QUOTES).split() == other.text.strip(_QUOTES).split():
            return other.agent
        if limit is not None:
            theirs = set(re.findall(r"\w+", other.text.casefold()))
            if len(words & theirs) > limit * len(words | theirs):
                return other.agent
    return None


def _vote_by_comparing(state: RunState, step: Step, agent: str) -> ev.Event | list[Ask]:
    shown = step.shown[agent]
    for ask in (Ask(agent, "ballot"), Ask(agent, "ballot_again")):
        call = _settled(step, ask)
        if call is None:
            return [ask]
        if call.failure:
            return ev.VoteWithheld(agent=agent, failure=call.failure)
        if ballot := read_ballot(call.text, [label(i) for i in range(len(shown))]):
            choice = shown[ballot.position]
            return ev.VoteCast(
                agent=agent,
                choice=choice,
                version=step.standing[choice].version,
                reason=phrases(ballot.reason, shown, _material(state, step)),
                wants_revision=step.offers_revision and ballot.improve,
            )
    return ev.VoteWithheld(agent=agent, failure=_UNREADABLE)


def _vote_by_score(state: RunState, step: Step, agent: str) -> ev.Event | list[Ask]:
    # Of identical answers, the first written stands for them all, so that agreement is not counted as a tie.
    arrival = {answer.agent: i for i, answer in enumerate(state.answers)}
    first = {step.standing[a].text: a for a in sorted(step.shown[agent], key=arrival.__getitem__, reverse=True)}
    candidates = [author for author in step.shown[agent] if first[step.standing[author].text] == author]
    scores: dict[str, float] = {}
    due = []
    for author in candidates:
        ask = Ask(agent, "score", author)
        call = _about_same_answer(state, step, ask)
        if call is None:
            due.append(ask)
        elif call.reply is None or (score := _score(call.reply)) is None:
            return ev.VoteWithheld(agent=agent, failure=call.failure or _NO_SCORE)
        else:
            scores[author] = score
    if due:
        return due
    choice = max(candidates, key=scores.__getitem__)
    ask = Ask(agent, "reason", choice)
    call = _about_same_answer(state, step, ask)
    if call is None:
        return [ask]
    return ev.VoteCast(
        agent=agent,
        choice=choice,
        version=step.standing[choice].version,
        reason=phrases(call.text, (choice,), _material(state, step)) if call.reply else (),
        wants_revision=step.offers_revision and step.standing[choice].text != step.standing[agent].text,
        scores=scores,
    )


_NO_SCORE = ev.Failure(kind="unreadable", message="It replied neither yes nor no. Try “ballot: compare”.")


def _about_same_answer(state: RunState, step: Step, ask: Ask) -> Call | None:
    """An answer judged alone needs no second look, so an earlier vote's reply about that version is reused."""
    assert ask.about is not None
    for earlier in state.steps[state.reused_steps : -1]:
        call = earlier.calls.get(ask.call)
        if call and call.reply and earlier.standing[ask.about] == step.standing[ask.about]:
            return call
    return _settled(step, ask)


def _score(reply: ev.CallFinished) -> float | None:
    if reply.yes_probability is not None:
        return reply.yes_probability
    word = re.match(r"\W*(yes|no)\b", reply.text, re.IGNORECASE)
    return float(word[1].lower() == "yes") if word else None


def _material(state: RunState, step: Step) -> list[str]:
    return [state.start.prompt, *(answer.text for answer in step.standing.values())]
