"""Each kind of turn, which is one agent's part in a step. A function gives the calls still needed, or the outcome."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from massgen_core import events as ev
from massgen_core.protocol.ballot import Ballot, read_ballot, read_ranking, read_reason, read_yes_or_no
from massgen_core.protocol.labels import bare_answer, first_labels, phrases
from massgen_core.protocol.state import Call, RunState, Step
from massgen_core.text.sentences import to_last_full_sentence

MAX_CALLS_IN_A_TURN = 10

# MassGen's `answer_novelty_requirement`: the most words (Jaccard) a revision may share with a standing answer.
_MAX_OVERLAP = {"balanced": 0.70, "strict": 0.50}
_QUOTES = '"“”'  # small models put them around a copied answer
_EMPTY = ev.Failure(kind="empty", message="The reply held no answer. Try again, or choose another model.")
_UNREADABLE = ev.Failure(kind="unreadable", message="Its ballot could not be read, even when asked again.")
_NO_SCORE = ev.Failure(kind="unreadable", message="It replied neither yes nor no. Try “ballot: compare”.")
_ENDLESS = ev.Failure(
    kind="endless", message=f"It had not finished after {MAX_CALLS_IN_A_TURN} calls. Narrow the task, or run again."
)


@dataclass(frozen=True)
class Ask:
    """A call that the rules want made in the current step."""

    agent: str
    purpose: ev.Purpose
    about: str | None = None
    continues: int = 0
    """How many paused calls of the same turn it goes on from."""

    @property
    def call(self) -> str:
        """The call's id within its step. The length of the agent's id keeps two ids that hold a colon apart."""
        if self.about:
            return f"{self.purpose}:{self.agent}:{self.about}:{len(self.agent)}"
        if self.continues:
            return f"{self.purpose}+{self.continues}:{self.agent}"
        return f"{self.purpose}:{self.agent}"


Move = ev.Event | list[Ask]
"""An event to record now, or the calls that the run is waiting for."""


@dataclass(frozen=True)
class _Written:
    """The outcome of a writing turn: its text, or why it failed."""

    text: str = ""
    hit_length_limit: bool = False
    unknown_ending: str = ""
    failure: ev.Failure | None = None
    position: str = ""
    because: tuple[ev.Phrase, ...] = ()

    def submitted(self, agent: str, version: int) -> ev.AnswerSubmitted:
        return ev.AnswerSubmitted(
            agent=agent,
            version=version,
            text=self.text,
            hit_length_limit=self.hit_length_limit,
            unknown_ending=self.unknown_ending,
            position=self.position,
            because=self.because,
        )


def first_answer(state: RunState, step: Step, agent: str) -> Move:
    result = _write(state, step, agent, "answer")
    if isinstance(result, Ask):
        return [result]
    if result.failure:
        return ev.AgentDropped(agent=agent, failure=result.failure)
    result = _with_own_words(state, step, agent, result)
    return [result] if isinstance(result, Ask) else result.submitted(agent, 1)


def revision(state: RunState, step: Step, agent: str, may_copy: bool = False) -> Move:
    """An agent's turn to revise. A revision that repeats a standing answer is dropped.

    With `may_copy`, an agent can change its mind by taking over another's answer, so only repeating its own is dropped.
    """
    result = _write(state, step, agent, "revise")
    if isinstance(result, Ask):
        return [result]
    if result.failure:
        return ev.RevisionDropped(agent=agent, failure=result.failure)
    others = () if may_copy else (*step.standing.values(), *step.answers)
    if repeated := _repeated_author(state, result, [step.standing[agent], *others]):
        return ev.RevisionDropped(agent=agent, repeats=repeated, because=result.because if repeated == agent else ())
    result = _with_own_words(state, step, agent, result)
    return [result] if isinstance(result, Ask) else result.submitted(agent, step.standing[agent].version + 1)


def final_answer(state: RunState, step: Step, agent: str) -> Move:
    result = _write(state, step, agent, "present")
    if isinstance(result, Ask):
        return [result]
    if result.failure:
        note = f"The presentation failed. {result.failure.message}"
    elif result.hit_length_limit:
        note = "The presentation hit the length limit."
    else:
        result = _with_own_words(state, step, agent, result)
        if isinstance(result, Ask):
            return [result]
        return ev.FinalAnswerGiven(text=result.text, presented=True, position=result.position)
    assert state.winner
    return ev.FinalAnswerGiven(text=step.standing[state.winner.agent].text, presented=False, note=note)


def vote(state: RunState, step: Step, agent: str) -> Move:
    if state.team.ballot_of(state.team.agent(agent)) == "score":
        return _by_score(state, step, agent, _distinct_answers(state, step, agent))
    return _by_comparing(state, step, agent, read_ballot)


def ranking(state: RunState, step: Step, agent: str) -> Move:
    if state.team.ballot_of(state.team.agent(agent)) == "score":
        return _by_score(state, step, agent, step.shown[agent])
    return _by_comparing(state, step, agent, read_ranking)


def is_asked_afterwards(state: RunState, agent: str) -> bool:
    """Whether an agent gives its position in a call of its own, as a local model does."""
    return state.start.asks_for_positions and state.team.agent(agent).backend.type == "local"


def written(call: Call) -> str:
    """What a writing call has produced so far. Only one that was shown answers can have copied their tags."""
    return call.text.strip() if call.purpose == "answer" else bare_answer(call.text)


def _settled(step: Step, ask: Ask) -> Call | None:
    call = step.calls.get(ask.call)
    return call if call and call.settled else None


def _write(state: RunState, step: Step, agent: str, purpose: ev.Purpose) -> Ask | _Written:
    """Asks for one call after another, for as long as the model pauses."""
    for continues in range(MAX_CALLS_IN_A_TURN):
        ask = Ask(agent, purpose, continues=continues)
        call = _settled(step, ask)
        if call is None:
            return ask
        if call.reply is None:
            return _Written(failure=call.failure)
        if not call.reply.paused:
            return _finished(state, step, agent, call.reply)
    return _Written(failure=_ENDLESS)


def _finished(state: RunState, step: Step, agent: str, reply: ev.CallFinished) -> _Written:
    text = written(step.writing[agent])
    if not text:  # with nothing but tags, a reviser that holds has its answer already, and any other has only its line
        earlier = step.standing.get(agent)
        holds = earlier and (reply.position or reply.because) and reply.position in ("", earlier.position)
        text = earlier.text if earlier and holds else reply.position
    if not text:
        return _Written(failure=_EMPTY)
    if reply.hit_length_limit and state.team.agent(agent).backend.type == "local":
        text = to_last_full_sentence(text)
    return _with_tags_of(reply, state, step, agent, _Written(text, reply.hit_length_limit, reply.unknown_ending))


def _with_own_words(state: RunState, step: Step, agent: str, result: _Written) -> Ask | _Written:
    """Adds what a local model says of its answer in a second call. If that call fails, the answer goes without."""
    if not is_asked_afterwards(state, agent):
        return result
    ask = Ask(agent, "position")
    call = _settled(step, ask)
    if call is None:
        return ask
    return _with_tags_of(call.reply, state, step, agent, result) if call.reply else result


def _with_tags_of(reply: ev.CallFinished, state: RunState, step: Step, agent: str, result: _Written) -> _Written:
    has_a_reason = reply.because and step.kind == "revise"
    because = phrases(reply.because, step.shown[agent], _material(state, step)) if has_a_reason else ()
    return replace(result, position=reply.position, because=because)


def _repeated_author(state: RunState, new: _Written, answers: Sequence[ev.AnswerSubmitted]) -> str | None:
    text = new.text
    limit = _MAX_OVERLAP.get(state.team.orchestrator.answer_novelty_requirement)
    words = set(re.findall(r"\w+", text.casefold()))
    for other in answers:
        if text.strip(_QUOTES).split() == other.text.strip(_QUOTES).split():
            return other.agent
        # A revision that mends only its conclusion shares nearly all its words, and is no repeat.
        ends_otherwise = state.start.answer_form and _last_line(text) != _last_line(other.text)
        if limit is not None and not (ends_otherwise or _answers_otherwise(state, new.position, other.position)):
            theirs = set(re.findall(r"\w+", other.text.casefold()))
            if len(words & theirs) > limit * len(words | theirs):
                return other.agent
    return None


def _answers_otherwise(state: RunState, line: str, earlier: str) -> bool:
    from massgen_core.grading.stated import lines_differ  # slow to import, and a run must start without it

    return lines_differ(state.start.prompt, line, earlier)


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2].strip("*_ .").casefold()


def _by_comparing(state: RunState, step: Step, agent: str, read: Callable[[str, Sequence[str]], Ballot | None]) -> Move:
    shown = step.shown[agent]
    for ask in (Ask(agent, "ballot"), Ask(agent, "ballot_again")):
        call = _settled(step, ask)
        if call is None:
            return [ask]
        if call.failure:
            return ev.VoteWithheld(agent=agent, failure=call.failure)
        if ballot := read(call.text, first_labels(len(shown))):
            choice = shown[ballot.position]
            return ev.VoteCast(
                agent=agent,
                choice=choice,
                version=step.standing[choice].version,
                reason=phrases(ballot.reason, shown, _material(state, step)),
                wants_revision=step.offers_revision and ballot.improve,
                ranking=tuple(shown[position] for position in ballot.order),
            )
    return ev.VoteWithheld(agent=agent, failure=_UNREADABLE)


def _distinct_answers(state: RunState, step: Step, agent: str) -> list[str]:
    """The authors whose answers are to be scored. Identical answers count as the first, so agreement is no tie."""
    arrival = {answer.agent: number for number, answer in enumerate(state.answers)}
    first_author: dict[str, str] = {}
    for author in sorted(step.shown[agent], key=arrival.__getitem__):
        first_author.setdefault(step.standing[author].text, author)
    return [author for author in step.shown[agent] if author in first_author.values()]


def _by_score(state: RunState, step: Step, agent: str, candidates: Sequence[str]) -> Move:
    scores: dict[str, float] = {}
    due = []
    for author in candidates:
        ask = Ask(agent, "score", author)
        call = _about_same_answer(state, step, ask)
        if call is None:
            due.append(ask)
            continue
        score = _score(call)
        if score is None:
            return ev.VoteWithheld(agent=agent, failure=call.failure or _NO_SCORE)
        scores[author] = score
    if due:
        return due
    best_first = sorted(candidates, key=scores.__getitem__, reverse=True)
    choice = best_first[0]
    ask = Ask(agent, "reason", choice)
    call = _about_same_answer(state, step, ask)
    if call is None:
        return [ask]
    is_whole = call.reply is not None and not call.reply.hit_length_limit
    return ev.VoteCast(
        agent=agent,
        choice=choice,
        version=step.standing[choice].version,
        reason=phrases(read_reason(call.text), (choice,), _material(state, step)) if is_whole else (),
        wants_revision=step.offers_revision and step.standing[choice].text != step.standing[agent].text,
        scores=scores,
        ranking=tuple(best_first) if step.is_ranking else (),
    )


def _about_same_answer(state: RunState, step: Step, ask: Ask) -> Call | None:
    """The settled call for `ask`. An earlier vote's is reused, unless the answer is new or a note has come."""
    assert ask.about is not None
    since = max([state.reused_steps, *(note.step for note in state.notes_for(ask.agent))])
    for earlier in state.steps[since:-1]:
        call = earlier.calls.get(ask.call)
        if call and call.reply and earlier.standing[ask.about] == step.standing[ask.about]:
            return call
    return _settled(step, ask)


def _score(call: Call) -> float | None:
    if call.reply is None:
        return None
    if call.reply.yes_probability is not None:
        return call.reply.yes_probability
    is_yes = read_yes_or_no(call.text)
    return None if is_yes is None else float(is_yes)


def _material(state: RunState, step: Step) -> list[str]:
    notes = (note.given.text for note in state.notes)
    return [state.start.prompt, *notes, *(answer.text for answer in step.standing.values())]
