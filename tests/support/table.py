"""Plays the rules against a script, with no I/O: the quickest way to a run in any state."""

from massgen_core import events as ev
from massgen_core.config.loading import load_config
from massgen_core.protocol.labels import label
from massgen_core.protocol.prompts import compose
from massgen_core.protocol.reducer import apply
from massgen_core.protocol.rules import cut_short, next_move
from massgen_core.runtime.untagged import Untagged
from tests.support import scenes

FAULT = ev.Failure(kind="server", message="The server had a fault.")


class Table:
    def __init__(
        self, agents="abc", prompt="Say something.", seed=1, backend=None, asks=False, person="", **orchestrator
    ):
        listed = [{"id": a, "name": a.title(), "backend": {"model": f"openai/model-{i}"}} for i, a in enumerate(agents)]
        if backend:
            listed = [agent | {"backend": backend} for agent in listed]
        listed = [agent | {"backend": {"type": "person"}} if agent["id"] == person else agent for agent in listed]
        self.holds_between_steps = False
        team = load_config({"agents": listed, "orchestrator": orchestrator}).team
        self.state, self.log = None, []
        self.record(ev.RunStarted(run_id="table", prompt=prompt, team=team, seed=seed, asks_for_positions=asks))

    @property
    def step(self):
        return self.state.steps[-1]

    def record(self, event):
        self.log.append(ev.Entry(float(len(self.log)), event))
        self.state = apply(self.state, self.log[-1])

    def due(self):
        """Applies the rules until they wait for calls, and returns those."""
        while self.state.status == "running" and not self.state.pause:
            if self.holds_between_steps and self.state.is_between_steps:
                break
            move = next_move(self.state)
            if isinstance(move, list):
                return move
            self.record(move)
        return []

    def tell(self, *notes):
        """Enters notes where the table is held between two steps, and lets it go on."""
        for note in notes:
            self.record(note)
        self.holds_between_steps = False
        self.due()
        return self

    def reply(self, ask, reply, streamed_by=0, **fields):
        messages = compose(self.state, ask).messages
        started = ev.CallStarted(call=ask.call, messages=messages, **vars(ask))
        self.record(started)
        if isinstance(reply, ev.Failure):
            self.record(
                ev.CallFailed(call=ask.call, agent=ask.agent, purpose=ask.purpose, failure=reply, usage=ev.Usage())
            )
        else:
            untagged = Untagged(self.record) if self.state.start.asks_for_positions else None
            for at in range(0, len(reply), streamed_by) if streamed_by else ():
                piece = ev.TextStreamed(call=ask.call, text=reply[at : at + streamed_by])
                untagged.stream(piece) if untagged else self.record(piece)
            finished = ev.CallFinished(call=ask.call, text=reply, **fields)
            self.record(untagged.finished(finished) if untagged else finished)

    def say(self, **replies):
        """Each named agent's reply to its one due call."""
        for agent, reply in replies.items():
            self.reply(next(ask for ask in self.due() if ask.agent == agent), reply)
        self.due()
        return self

    def answer(self):
        return self.say(
            **{ask.agent: f"Text number {i} in step {self.step.index}." for i, ask in enumerate(self.due())}
        )

    def vote(self, improve=(), reason="It is best.", **choices):
        """Each named agent's vote. `{label}` in the reason becomes the voter's label for its choice."""
        self.due()
        ballots = {}
        for agent, choice in choices.items():
            letter = label(self.step.shown[agent].index(choice))
            wish = "yes" if agent in improve else "no"
            ballots[agent] = f"REASON: {reason.format(label=letter)}\nVOTE: {letter}\nIMPROVE: {wish}"
        return self.say(**ballots)

    def rank(self, **orders):
        """Each named agent's ranking of the others, best first."""
        self.due()
        ballots = {}
        for agent, order in orders.items():
            letters = [label(self.step.shown[agent].index(author)) for author in order]
            ballots[agent] = f"REASON: Answer {letters[0]} is best.\nRANK: {', '.join(letters)}"
        return self.say(**ballots)

    def stop(self, status="stopped"):
        for event in cut_short(self.state, status, "Ended."):
            self.record(event)
        return self

    def prompts(self, purpose):
        calls = [call for step in self.state.steps for call in step.calls.values() if call.purpose == purpose]
        return [call.messages[-1].content for call in calls]


def crowded_table():
    """Four agents borrow from each other over four rounds. A fifth fails to vote or revise, and a sixth drops out."""
    table, agents = Table("abcdef", min_rounds=4, max_rounds=4), "abcde"
    line = {a: f"The {a * 4} heron waits beside {a * 5} water until {a * 6} light." for a in agents}
    table.say(f=FAULT, **line)
    for number in range(1, 4):
        table.say(e=FAULT).vote(**{a: agents[(number + index) % 5] for index, a in enumerate("abcd")})
        texts = {a: " ".join([*(line[b] for b in agents if b != a), f"Round {a} 🎵 " * number]) for a in "abcd"}
        table.say(**texts, e=FAULT)
    return table.vote(a="b", b="b", c="b", d="a", e="a").say(b=" ".join(line.values()))


def split_table():
    """The run that `scenes.split` gives."""
    table = Table(scenes.STORIES).say(**scenes.STORIES).vote(ash="ash", birch="birch", cedar="birch", improve=["cedar"])
    return table.say(cedar=scenes.REVISED).vote(ash="cedar", birch="birch", cedar="birch").say(birch=scenes.FINAL)
