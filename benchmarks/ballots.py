"""Comparing against scoring ballots, on the default team's own first answers, in every order.

python -m benchmarks.ballots FILE [SETS]

FILE holds questions with keys. A question counts if the team's three answers include a right one and a wrong one. One
agent on each model then votes on them, with the prompts and settings of a real run. The totals are printed after each
set, which takes about six minutes on two cores.
"""

import asyncio
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

from massgen_core import events as ev
from massgen_core.config.loading import load_config
from massgen_core.config.schema import BallotForm, Team
from massgen_core.grading.marks import answer_form, grade
from massgen_core.models.adapter import call_model
from massgen_core.models.exchange import Request
from massgen_core.models.local.pool import LocalPool
from massgen_core.models.routing import route
from massgen_core.protocol.interface import type_of
from massgen_core.protocol.prompts import compose
from massgen_core.protocol.reducer import fold
from massgen_core.protocol.state import RunState
from massgen_core.questions.sets import Question, read_questions

FORMS: tuple[BallotForm, ...] = ("compare", "score")
Order = tuple[str, ...]


@dataclass
class Tally:
    """Of one model with one form of ballot."""

    sets: int = 0
    ballots: int = 0
    right: int = 0
    right_by_chance: float = 0
    same_in_every_order: int = 0
    places: Counter[int | None] = field(default_factory=Counter)
    """`None` for a ballot that could not be read."""
    seconds: float = 0

    def add(self, choices: dict[Order, str | None], right: set[str]) -> None:
        self.sets += 1
        self.same_in_every_order += len(set(choices.values())) == 1
        for order, choice in choices.items():
            self.ballots += 1
            self.right += choice in right
            self.right_by_chance += len(right) / len(order)
            self.places[order.index(choice) if choice else None] += 1

    def __str__(self) -> str:
        places = ", ".join(str(self.places[place]) for place in range(3))
        return (
            f"right in {self.right} of {self.ballots} (by chance {self.right_by_chance:.0f}); first, second, third "
            f"shown: {places}; unreadable {self.places[None]}; same choice in every order in "
            f"{self.same_in_every_order} of {self.sets} sets; {self.seconds / self.sets:.0f} s a set"
        )


def state_after(events: list[ev.Event], earlier: RunState | None = None) -> RunState:
    return fold([ev.Entry(0, event) for event in events], earlier)


async def take_turn(pool: LocalPool, state: RunState, agent: str, replies: dict[object, ev.CallFinished]) -> ev.Event:
    """A prompt that is in `replies` is not sent again. A score ballot's prompts are the same in every order."""
    backend = state.team.agent(agent).backend
    async with pool.use(backend) as server:
        await server.ready(lambda _: None)
        where = replace(route(backend), base_url=server.url, model="local")
        while isinstance(move := type_of(state.steps[-1]).turn(state, state.steps[-1], agent), list):
            ask = move[0]
            messages = compose(state, ask).messages
            if messages not in replies:
                request = Request(ask.call, ask.purpose, backend, where, messages, server.key, seed=len(replies))
                replies[messages] = await call_model(request, lambda _: None, print)
            started = ev.CallStarted(
                call=ask.call, agent=agent, purpose=ask.purpose, about=ask.about, messages=messages
            )
            state = state_after([started, replies[messages]], state)
    return move


async def first_answers(pool: LocalPool, team: Team, question: Question) -> list[ev.Event]:
    """The events of the first step."""
    form = answer_form(question.text)
    start = ev.RunStarted(run_id="ballots", prompt=question.text, team=team, seed=0, answer_form=form)
    step = ev.StepStarted(kind="answer", round=1, shown={agent.id: () for agent in team.agents})
    state = state_after([start, step])
    return [step, *await asyncio.gather(*(take_turn(pool, state, agent.id, {}) for agent in team.agents))]


async def choices_in_every_order(pool: LocalPool, answered: RunState, voter: str) -> dict[Order, str | None]:
    replies: dict[object, ev.CallFinished] = {}
    choices = {}
    for order in permutations(answered.standing):
        step = ev.StepStarted(kind="vote", round=1, shown={voter: order}, offers_revision=True)
        vote = await take_turn(pool, state_after([step], answered), voter, replies)
        choices[order] = vote.choice if isinstance(vote, ev.VoteCast) else None
    return choices


async def measure(pool: LocalPool, questions: list[Question], sets: int) -> None:
    team = load_config("@examples/local/two_makers").team
    voters = {agent.backend.model: agent.id for agent in reversed(team.agents)}
    tallies: defaultdict[tuple[str, BallotForm], Tally] = defaultdict(Tally)

    async def vote(model: str, question: Question, step: list[ev.Event], right: set[str]) -> None:
        for form in FORMS:
            start = ev.RunStarted(run_id="ballots", prompt=question.text, team=team.with_settings(ballot=form), seed=0)
            began = time.monotonic()
            choices = await choices_in_every_order(pool, state_after([start, *step]), voters[model])
            tallies[model, form].seconds += time.monotonic() - began
            tallies[model, form].add(choices, right)

    for number, question in enumerate(questions, 1):
        step = await first_answers(pool, team, question)
        answers = [event for event in step if isinstance(event, ev.AnswerSubmitted)]
        marks = {one.agent: grade(one.text, question.key, question.text, one.hit_length_limit) for one in answers}
        right = {agent for agent, mark in marks.items() if mark.right}
        words = [len(answer.text.split()) for answer in answers]
        print(f"Question {number}: {sorted(right)} right, in {words} words", flush=True)
        if len(answers) < len(team.agents) or len(right) in (0, len(answers)):
            continue
        if any(mark.unclear for mark in marks.values()):
            continue
        await asyncio.gather(*(vote(model, question, step, right) for model in voters))
        for (model, form), tally in sorted(tallies.items()):
            print(f"  {model}, {form}: {tally}", flush=True)
        if all(tally.sets == sets for tally in tallies.values()):
            return


async def main(file: Path, sets: int) -> None:
    pool = LocalPool()
    try:
        await measure(pool, read_questions(file).questions, sets)
    finally:
        await pool.close()


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 8))
