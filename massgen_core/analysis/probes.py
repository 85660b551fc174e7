"""Which changes of position can be probed, in which ways, and what the counts of a probe show.

Leaving something out is taken for a cause only if the agent then moves less often than chance explains. Each way is
set against the one with everything by Fisher's exact test. The level for that is worked out so that, whatever an
agent's rate of moving, the chance of naming any cause where there is none is at most `MOST_FALSE_CAUSES`.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, prod
from typing import NamedTuple

from massgen_core.analysis.positions import trajectories_of
from massgen_core.analysis.reading import Reading, reading_of
from massgen_core.events import TotalUsage
from massgen_core.protocol.inquiries import Condition, Probe
from massgen_core.protocol.state import RunState, Step, TeamNote

DEFAULT_REPEATS = 8
MOST_FALSE_CAUSES = 0.05

_RATES = [step / 50 for step in range(1, 50)]


class Move(NamedTuple):
    """A revision in which an agent is known to have changed position."""

    agent: str
    version: int
    step: Step


def moves_to_probe(state: RunState, reading: Reading) -> dict[str, Move]:
    """Gives each model's latest change of position, if it was made in one revision under our own prompts."""
    moves = {}
    for agent, way in trajectories_of(state, reading).items():
        versions = [move.new_version for move in way.moves if move.new_version == move.old_version + 1]
        if versions and not (state.is_veiled or state.team.agent(agent).is_person):
            step = step_of(state, agent, versions[-1])
            if not state.start.imported_from or (state.change and step.index >= state.reused_steps):
                moves[agent] = Move(agent, versions[-1], step)
    return moves


def step_of(state: RunState, agent: str, version: int) -> Step:
    return next(step for step in state.steps for each in step.answers if (each.agent, each.version) == (agent, version))


def notes_before(state: RunState, agent: str, version: int) -> list[TeamNote]:
    """Lists the notes that the agent had for that version of its answer, and not for the one before."""
    since, until = (step_of(state, agent, each).index for each in (version - 1, version))
    return [note for note in state.notes_for(agent) if since < note.step <= until]


def conditions_for(state: RunState, move: Move) -> tuple[Condition, ...]:
    """Lists the ways of asking again. Where one thing was all that the agent had, leaving it out is the last way."""
    shown = move.step.shown[move.agent]
    singles = [Condition(without="answer", author=each) for each in state.names if each in shown and each != move.agent]
    singles += [Condition(without="note")] * bool(notes_before(state, move.agent, move.version))
    return (Condition(without="nothing"), *singles, *[Condition(without="all")] * (len(singles) > 1))


def is_told_by_rule(state: RunState, move: Move) -> bool:
    """Says whether the rules read both versions and find them to differ, so that a probe needs no analyst."""
    by_rule = reading_of(state)
    old, new = (by_rule.position_of(move.agent, version) for version in (move.version - 1, move.version))
    return old is not None and new is not None and old is not new


def expected_usage(state: RunState, move: Move, repeats: int) -> TotalUsage:
    """Estimates a probe's calls and cost from the revision's own. A repeat has no tools, and so no paused call."""
    replies = [call.reply for call in move.step.calls.values() if call.agent == move.agent and call.reply]
    costs = [reply.usage.cost_usd for reply in replies if not reply.paused]
    times = repeats * len(conditions_for(state, move))
    cost_usd = None if None in costs else times * sum(cost or 0 for cost in costs)
    return TotalUsage(calls=times * len(costs), cost_usd=cost_usd, estimated=True)


def causes(conditions: Sequence[Condition]) -> list[Condition]:
    """Lists the ways in which the agent moved less often than with everything, by more than chance explains."""
    everything, *others = conditions
    level = _level(everything.of, tuple(each.of for each in others))
    return [each for each in others if _fisher(everything.moved, everything.of, each.moved, each.of) <= level]


def finished_probes(state: RunState) -> list[Probe]:
    """Gives the latest finished probe of each revision."""
    return list({(each.agent, each.version): each for each in state.inquiries.probes if each.status == "done"}.values())


@lru_cache(maxsize=4096)
def _fisher(moved: int, of: int, moved_without: int, of_without: int) -> float:
    """The chance that at least so many of all the moves fall to the first way, if the two ways are alike."""
    moves = moved + moved_without
    ways = sum(comb(of, some) * comb(of_without, moves - some) for some in range(moved, min(of, moves) + 1))
    return ways / comb(of + of_without, moves)


@lru_cache(maxsize=64)
def _level(of: int, others: tuple[int, ...]) -> float:
    """The most lenient level that keeps to `MOST_FALSE_CAUSES`. No single test is more lenient than that itself."""
    possible = {_fisher(moved, of, less, n) for n in set(others) for moved in range(of + 1) for less in range(n + 1)}
    level = 0.0
    for candidate in sorted(each for each in possible if each <= MOST_FALSE_CAUSES):
        if any(_false_causes(of, others, candidate, rate) > MOST_FALSE_CAUSES for rate in _RATES):
            break
        level = candidate
    return level


def _false_causes(of: int, others: tuple[int, ...], level: float, rate: float) -> float:
    """The chance of naming a cause for an agent that moves at one rate whatever it is shown."""
    chances = {n: [comb(n, k) * rate**k * (1 - rate) ** (n - k) for k in range(n + 1)] for n in {of, *others}}
    total = 0.0
    for moved, chance in enumerate(chances[of]):
        cleared = {n: sum(p for k, p in enumerate(chances[n]) if _fisher(moved, of, k, n) > level) for n in set(others)}
        total += chance * (1 - prod(cleared[n] for n in others))
    return total
