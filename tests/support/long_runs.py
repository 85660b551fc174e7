"""Runs with more to tell than two pages can hold. Every text is scripted."""

from dataclasses import replace
from itertools import count

from massgen_core.reports.reported_run import ReportedRun
from tests.support.hard_runs import ESSAY, TEN
from tests.support.high_street import tagged
from tests.support.table import Table
from tests.support.takeover import note

SMALL_TABLE = "| Option | Cost | Risk |\n|---|---|---|\n" + "\n".join(
    f"| Plan {n} | {n}0k | low |" for n in range(1, 6)
)
PROMPT = f"Should we buy the route-planning firm? Yes or no.\n\n{ESSAY[:2500]}"


def wordy(size):
    """Long formatted answers, roles, reasons and notes. Half of the agents change their minds."""
    agents, numbers = TEN[:size], count()

    def words(opening, length):
        return f"{opening} " + " ".join(f"point{next(numbers)}" if n % 5 == 0 else "on the" for n in range(length))

    def answer(agent, conclusion, is_revised=False):
        text = (
            f"## What {agent} makes of it\n\n{words('First,', 60)}.\n\n{SMALL_TABLE}\n\n{ESSAY}\n\nANSWER: {conclusion}"
        )
        return tagged(text, conclusion, f"{words('I had overlooked', 60)}." * is_revised)

    table = Table(agents, PROMPT, asks=True)
    table.say(**{agent: answer(agent, "No" if at % 2 else "Yes") for at, agent in enumerate(agents)})
    table.holds_between_steps = True
    table.vote(reason=words("Answer {label} covers", 50), **dict.fromkeys(agents, agents[0]))
    table.tell(*(note(words(f"{next(numbers)} more facts:", 80)) for _ in range(3)))
    table.say(**{agent: answer(agent, "No", True) for agent in agents})
    choices = dict.fromkeys(agents, agents[1]) | {agents[0]: agents[2]}
    table.vote(reason=words("Answer {label} weighs", 50), **choices).say(**{agents[1]: answer("the team", "No")})
    assert table.state.status == "completed"
    team = table.state.team
    roles = tuple(each.model_copy(update={"system_message": words("Attend to", 70)}) for each in team.agents)
    start = table.state.start.model_copy(update={"team": team.model_copy(update={"agents": roles})})
    table.log[0] = replace(table.log[0], event=start)
    return table


def with_inquiries_of(recorded: ReportedRun):
    """The recorded run that has a note, an interview and a probe, with a long final answer and prompt."""
    state = recorded.state
    final, start = state.final.model_copy(update={"text": ESSAY}), state.start.model_copy(update={"prompt": PROMPT})
    return replace(recorded, state=replace(state, final=final, start=start))
