"""The turning point of a run, in the words of those who revised their answers or held to them."""

from dataclasses import replace

from massgen_core.analysis.excerpts import closing_sentence
from massgen_core.analysis.positions import Trajectory
from massgen_core.analysis.reading import Quote
from massgen_core.findings.finding import Line, Quotation, Strong, plain
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.phrases import as_quotation, name, names, quotation, quoted
from massgen_core.findings.run.positions import reason_of
from massgen_core.text.formats import clipped
from massgen_core.text.sentences import sentences_of


def turning_title(run: Account) -> str:
    has_none = all(way.is_unchanged or not way.has_revised for way in run.trajectories.values())
    return "No Turning Point" if has_none else "The Turning Point"


def turns(run: Account, most_chars: int) -> list[Quotation]:
    """Quotes each agent on its revision, without repeating a headline. Those that matter most come first."""
    found, winner = run.findings["changes"], run.state.winner

    def matters(way: Trajectory) -> tuple[bool, ...]:
        return bool(way.moves), way.has_revised, bool(reason_of(way)), bool(winner and winner.agent == way.agent)

    ways = sorted(found.facts, key=matters, reverse=True)
    return list(filter(None, (_turn(run, way, _headlines(run), most_chars) for way in ways)))


def _headlines(run: Account) -> str:
    return " ".join(plain(run.findings[kind].headline) for kind in ("changes", "dissent") if kind in run.findings)


def _turn(run: Account, way: Trajectory, told: str, most_chars: int) -> Quotation | None:
    who, reason = name(run.state, way.agent), clipped(reason_of(way), most_chars)
    if not way.has_revised:
        return as_quotation(reason, [who, " kept its answer, and gave this reason:"])
    before, after = way.words[way.turn - 1], way.words[way.turn]
    is_told = quoted(after) in told and not way.came_round and len(after.text) > 1
    now: Line = [] if not after or is_told or before.repeats(after) else [" now said ", Strong(quoted(after))]
    if reason:
        return as_quotation(reason, [who, *now, f"{', and' if now else ''} gave this reason for revising:"])
    sentence = _new_sentence(run, way)
    if sentence and after.kind != "sentence" and len(sentence.text) <= most_chars:
        return quotation(run.state, sentence, [who, *now, f"{', and' if now else ''} wrote in its revision:"])
    return Quotation("", [who, *now, "."]) if now else None


def _new_sentence(run: Account, way: Trajectory) -> Quote | None:
    """Finds the last whole sentence that is new in a revision."""
    old, new = (run.state.answer(way.agent, version).text for version in (way.turn - 1, way.turn))
    found = closing_sentence(new, without={each.words for each in sentences_of(old)})
    return replace(found, agent=way.agent, version=way.turn) if found else None


def taken_up(run: Account) -> Line:
    """Names an idea that passed from one agent to another, for choice one that reached the final answer."""
    passed = [idea for idea in run.reading.ideas if idea.raised_by and idea.agents_who("took up")]
    idea = max(passed, key=lambda idea: (bool(idea.final_from), len(idea.agents_who("took up"))), default=None)
    if idea is None:
        return []
    takers, raisers = names(run.state, idea.agents_who("took up")), names(run.state, idea.raised_by)
    deed = "had raised" if idea.is_checked else "said first"
    return [*takers, " took up an idea that ", *raisers, f" {deed}: “{idea.text}”."]
