"""How much wording each pair of standing answers shares, after each step that changed them."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from statistics import fmean

from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.text.sentences import words_of


@dataclass(frozen=True)
class Agreement:
    step: Step
    shares: dict[tuple[str, str], float]
    """The Dice overlap of word pairs, from 0 to 1, for each pair of agents in the team's order."""

    @property
    def mean(self) -> float:
        return fmean(self.shares.values())


def agreement_by_round(state: RunState) -> list[Agreement]:
    rounds = (Agreement(step, _shares(state, step)) for step in state.steps)
    return [agreement for agreement in rounds if agreement.shares]


@per_step
def _shares(state: RunState, step: Step) -> dict[tuple[str, str], float]:
    if not step.answers:
        return {}
    standing = step.standing | {answer.agent: answer for answer in step.answers}
    texts = {agent: standing[agent].text for agent in state.names if agent in standing}
    return {(a, b): _dice(texts[a], texts[b]) for a, b in combinations(texts, 2)}


@lru_cache(maxsize=4096)
def _dice(one: str, other: str) -> float:
    pairs = _word_pairs(one)
    other_pairs = _word_pairs(other)
    return 2 * len(pairs & other_pairs) / (len(pairs) + len(other_pairs))


@lru_cache(maxsize=128)
def _word_pairs(text: str) -> set[tuple[str, ...]]:
    """Gives a text's pairs of words. One too short for a pair counts as one, so that two can still be alike."""
    words = words_of(text)
    if len(words) > 1:
        return set(pairwise(words))
    return {words} if words else {(text,)}
