"""Makes runs of every kind from a seed, with an analyst's notes in any state.

Each answer plainly states a number, or a plan and some ideas, or nothing, so that a test can tell what is true of it.
All, some or none of a run's answers come with an own line and a reason. An analyst's labels begin with `LANE`.
"""

import re
from dataclasses import replace
from random import Random

from massgen_core import events as ev
from massgen_core.analysis.notes import Note, Notes, Point, texts_of
from massgen_core.config.schema import NO_ANALYST
from massgen_core.protocol.labels import label
from massgen_core.protocol.reducer import fold
from massgen_core.store.readings import add_with_notes
from massgen_core.transfer.imports import import_path
from tests.support.table import FAULT, Table
from tests.transfer.logs import Log

AGENTS = ("ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine")
PLANS, IDEAS = ("Amber", "Blue", "Green", "Red", "White"), ("Ovens", "Leases", "Vans", "Wages", "Taxes")
LANE = "Camp"
_FILLER = ("river", "stone", "lamp", "field", "cloud", "bridge", "garden", "window", "harbour", "meadow", "tower")


def stored_random_run(store, seed):
    """Stores a run and returns its id. Every eighth is imported, and about a third of the rest are what-ifs."""
    chance = Random(seed)
    agents = AGENTS[: chance.choice([1, 2, 2, 3, 3, 3, 3, 4, 5, 6, 10])]
    writer = _Writer(chance, Random(f"tags {seed}"))
    if seed % 8 == 0:
        return _imported(store, chance, agents, writer, f"log-{seed}")
    rounds = chance.randint(1, 3)
    protocol = chance.choice(["vote", "debate", "majority", "council"])
    settings = {} if protocol == "council" else {"max_rounds": rounds, "min_rounds": chance.randint(1, rounds)}
    table = Table(agents, writer.prompt, seed, asks=True, protocol=protocol, analyst=NO_ANALYST, **settings)
    _play(table, chance, writer)
    if table.state.steps and chance.random() < 0.35:
        _branch_somehow(table, chance)
        _play(table, chance, writer)
    log = [replace(table.log[0], event=table.log[0].event.model_copy(update={"run_id": f"run-{seed}"})), *table.log[1:]]
    add_with_notes(store, log, None if writer.is_closed else _notes(table.state, chance))
    return f"run-{seed}"


class _Writer:
    def __init__(self, chance, tagging):
        self._tagging, self._tagged = tagging, tagging.choice([0, 0.6, 1, 1])
        self._chance, self.is_closed = chance, chance.random() < 0.4
        self._choices, self._unclear = chance.choice([1, 2, 3, 5]), chance.choice([0, 0, 0.25])
        self.prompt = "How many posts are there?" if self.is_closed else "How should my bakery grow?"

    def answer(self):
        chance = self._chance
        text = f"Think of the {' '.join(chance.sample(_FILLER, 6))} first."
        if chance.random() < self._unclear:
            return f"{text} Who can say?"
        if self.is_closed:
            return f"{text}\n\nANSWER: {20 + chance.randrange(self._choices)}"
        ideas = [f"Mind the {idea}." for idea in chance.sample(IDEAS, chance.randint(0, 3))]
        return " ".join([text, f"Follow plan {chance.choice(PLANS[: self._choices])} here.", *ideas])

    def with_tags(self, text):
        """Ends a reply with a line, which is often the bare answer if there is one, and with a reason."""
        chance, closed = self._tagging, re.search(r"ANSWER: (\d+)", text)
        line = (
            closed[1]
            if closed and chance.random() < 0.7
            else "Weigh the {} against the {} and decide".format(*chance.sample(_FILLER[:4], 2))
        )
        reason = f"I had forgotten the {' and the '.join(chance.sample(_FILLER, 3))}."
        tags = (f"<position>{line}</position>", f"<because>{reason}</because>")
        return "\n".join([text, *(tag for tag in tags if chance.random() < self._tagged)])


def _play(table, chance, writer):
    failing, calls_left = chance.choice([0, 0, 0, 0.15, 0.6]), chance.choice([-1, -1, -1, chance.randrange(14)])
    price, is_estimated = chance.choice([None, 0, 0.00001, 0.02]), chance.random() < 0.3
    usage = ev.Usage(input_tokens=9, output_tokens=9, cost_usd=price, estimated=is_estimated)
    while due := table.due():
        if calls_left == 0:
            if ending := chance.choice(["stopped", "timed_out", "over_budget", None]):  # or else it is interrupted
                table.stop(ending)
            return
        calls_left -= 1
        ask = chance.choice(due)
        reply = FAULT if chance.random() < failing else _reply(table, ask, chance, writer)
        table.reply(ask, reply, usage=usage)


def _reply(table, ask, chance, writer):
    if not table.step.is_vote:
        standing = table.state.standing
        repeats = standing and chance.random() < 0.1
        return writer.with_tags(chance.choice(list(standing.values())).text if repeats else writer.answer())
    letters = [label(place) for place in range(len(table.step.shown[ask.agent]))]
    chance.shuffle(letters)
    improve = chance.choice(["yes", "no"])
    return f"REASON: It is fine.\nVOTE: {letters[0]}\nRANK: {', '.join(letters)}\nIMPROVE: {improve}"


def _branch_somehow(table, chance):
    step = chance.choice(table.state.steps)
    present = list(step.standing or table.state.names)
    agent = table.state.team.agent(chance.choice(present))
    changes = {
        "the team is told “Rents fell.”": {"note": "Rents fell."},
        f"{agent.name} uses openai/other instead of {agent.backend.model}": {"swapped": agent.id},
    }
    if len(present) > 1:
        changes[f"{agent.name} is removed"] = {"removed": (agent.id,)}
    words = chance.choice(list(changes))
    branch(table, step.index, words, **changes[words])


def branch(table, step, words, swapped=None, **change):
    """Turns the table's run into a what-if that has yet to go on from that step."""
    start = table.state.start.model_copy(update={"branch": ev.Branch(run_id="original", step=step, changes=(words,))})
    cut = [at for at, entry in enumerate(table.log) if isinstance(entry.event, ev.StepStarted)][step]
    reused = [entry for entry in table.log[1:cut] if not isinstance(entry.event, ev.WinnerDecided)]
    table.log = [replace(table.log[0], event=start), *reused]
    table.state = fold(table.log)
    other = {"backend": start.team.agents[0].backend.model_copy(update={"model": "openai/other"})}
    agents = tuple(each.model_copy(update=other) if each.id == swapped else each for each in start.team.agents)
    table.record(ev.TeamChanged(team=start.team.model_copy(update={"agents": agents}), **change))


def _imported(store, chance, agents, writer, folder):
    log, answered = Log(agents=agents, query=writer.prompt), []
    for agent in [*agents, *chance.choices(agents, k=chance.randint(0, 3))]:
        if answered and chance.random() < 0.5:
            log.sees(agent, *answered)
        log.answer(agent, writer.answer())
        answered = list(dict.fromkeys([*answered, agent]))
    for agent in agents:
        log.vote(agent, chance.choice(agents))
    if chance.random() < 0.8:
        log.win(chance.choice(agents), writer.answer())
    if chance.random() < 0.5:
        log.files["status.json"] = '{"costs": {"total_estimated_cost": 0.42, "total_input_tokens": 900}}'
    (state,) = import_path(store, log.write(folder))
    return state.start.run_id


def _notes(state, chance):
    """Gives what an analyst that made no mistake would note, as far as it got."""
    status = chance.choice([None, "done", "done", "done", "done", "failed", "stopped"])
    if status is None:
        return None
    texts = texts_of(state)
    notes = []
    for text in texts if status == "done" else texts[: chance.randint(0, len(texts))]:
        plan = re.search(r"Follow plan (\w+) here\.", text.text)
        ideas = re.finditer(r"Mind the (\w+)\.", text.text)
        points = [Point(idea=IDEAS.index(idea[1]), stance="for", span=idea.span()) for idea in ideas]
        position = {"position": PLANS.index(plan[1]), "span": plan.span()} if plan else {}
        notes.append(Note(agent=text.agent, version=text.version, points=points, **position))
    labels = [f"{LANE} {plan}" for plan in PLANS]
    return Notes(analyst="wise-owl", status=status, positions=labels, ideas=IDEAS, notes=notes, unseen=())
