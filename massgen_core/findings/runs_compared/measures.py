"""What can be measured of a run, such as its time and its cost, and which of several runs did best."""

from collections.abc import Callable
from typing import NamedTuple

from massgen_core.analysis.summary import known_cost
from massgen_core.findings.finding import Finding
from massgen_core.findings.least import multiple, took_least
from massgen_core.findings.run.cost import price
from massgen_core.findings.run.phrases import all_of
from massgen_core.findings.runs_compared.compared import ComparedRuns, sentences
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import count, duration, in_words, listed

_QUESTIONS_PRICED = 1000


class Measurement(NamedTuple):
    value: float
    text: str


class RunMeasure(NamedTuple):
    title: str
    of: Callable[[RunState], Measurement | None]
    more_is_better: bool = False
    noise: float = 0

    def differ(self, one: Measurement, other: Measurement) -> bool:
        """Tells whether two measurements read differently, and lie further apart than `noise` and than a tenth."""
        least, most = sorted([one.value, other.value])
        return one.text != other.text and most - least > max(self.noise, least / 10)


def _rounds(state: RunState) -> Measurement:
    rounds = max((step.round for step in state.steps), default=0)
    return Measurement(rounds, count(rounds, "round"))


def _cost(state: RunState, times: int = 1) -> Measurement | None:
    """Gives nothing for a what-if that reused steps, which would look cheap because another run paid for them."""
    cost_usd = known_cost(state)
    if cost_usd is None or state.reused_steps:
        return None
    return Measurement(times * cost_usd, price(times * cost_usd, state.spending.estimated))


def _time(state: RunState) -> Measurement:
    return Measurement(state.duration_s, duration(state.duration_s))


def _agreement(state: RunState) -> Measurement | None:
    """Measures the winner's share of the last vote that was open to every answer, since a run-off hides the split."""
    open_votes = [step for step in state.steps if step.is_open_vote and step.votes]
    if not (open_votes and state.winner):
        return None
    step, winner = open_votes[-1], state.winner.agent
    # In a ranking, the winner cannot back itself.
    voters = sum(not (step.is_ranking and vote.agent == winner) for vote in step.votes)
    if not voters:
        return None
    percent = round(100 * step.tally[winner] / voters)
    return Measurement(percent, f"{percent}%")


MEASURES: dict[str, RunMeasure] = {
    "rounds": RunMeasure("Rounds", _rounds),
    "cost": RunMeasure("Cost", _cost),
    "time": RunMeasure("Time", _time, noise=1),
    "agreement": RunMeasure("Votes for the winner", _agreement, more_is_better=True),
}


def revisions(runs: ComparedRuns) -> Finding[int] | None:
    """Counts the teams in which an answer was revised."""
    if not runs.can_be_measured:
        return None
    revised = sum(any(answer.version > 1 for answer in state.answers) for state in runs.by_id.values())
    size = len(runs.by_id)
    where = "each team" if revised == size else f"{in_words(revised)} of the {in_words(size)} teams"
    headline = f"In {where}, an agent revised its answer." if revised else "No agent revised its answer."
    return Finding("revisions", "How they got there", revised, [headline])


def time(runs: ComparedRuns) -> Finding[dict[str, Measurement]] | None:
    if not runs.can_be_measured:
        return None
    if len(_completed(runs)) < 2:
        return Finding("time", "Time", {}, ["Too few of them finished for their times to be compared."])
    # The time of a what-if's reused steps is its original's.
    times = {name: _time(state) for name, state in _completed(runs).items() if not state.reused_steps}
    if len(times) < 2:
        return None
    return _least(runs, "time", times, "This is one run of each, and times vary from run to run.")


def cost(runs: ComparedRuns) -> Finding[dict[str, Measurement]] | None:
    costs = {name: each for name, state in _completed(runs).items() if (each := _cost(state, _QUESTIONS_PRICED))}
    if not runs.can_be_measured or len(costs) < 2 or not any(each.value for each in costs.values()):
        return None
    figures = listed([f"{each.text} for {name}" for name, each in costs.items()])
    return _least(runs, "cost", costs, f"For {_QUESTIONS_PRICED:,} such questions: {figures}.")


def _completed(runs: ComparedRuns) -> dict[str, RunState]:
    """Gives the runs that completed, by name. One that ended early would look quick and cheap."""
    return {runs.names[run_id]: state for run_id, state in runs.by_id.items() if state.status == "completed"}


def _least(
    runs: ComparedRuns, kind: str, measured: dict[str, Measurement], detail: str
) -> Finding[dict[str, Measurement]]:
    """Says which team took least. `measured` are by name, for those that have such a figure."""
    measure = MEASURES[kind]
    lowest, highest = min(measured.values()), max(measured.values())
    best = [name for name, each in measured.items() if not measure.differ(each, lowest)]
    headline = f"{best[0]} {took_least(kind)}"
    if len(best) > 1:
        headline = f"{all_of(len(best)) if len(best) == len(runs.names) else listed(best)} were level on {kind}"
    elif times := multiple(kind, lowest.value, highest.value):
        headline += f"; {times.lower().removesuffix('.')}"
    if not runs.share_a_prompt:
        headline = f"On different prompts, {headline}"
    left_out = [name for name in runs.names.values() if name not in measured]
    if left_out:
        headline = f"Of the {in_words(len(measured))} that can be compared, {headline}"
    lacking = f"Left out, with no such figure: {listed(left_out)}." if left_out else ""
    return Finding(kind, measure.title, measured, sentences(f"{headline}."), sentences(detail, lacking))
