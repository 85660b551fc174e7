"""What came of asking an agent, and of probing its change of position."""

from massgen_core.analysis.duration import expected_probe_duration
from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.probes import (
    DEFAULT_REPEATS,
    Move,
    causes,
    conditions_for,
    expected_usage,
    finished_probes,
    is_told_by_rule,
    notes_before,
)
from massgen_core.analysis.reading import Reading
from massgen_core.events import TotalUsage
from massgen_core.findings.finding import Finding, Quotation, joined
from massgen_core.findings.run.cost import price
from massgen_core.findings.run.phrases import name, names, quoted
from massgen_core.models.local.files import on_disk
from massgen_core.protocol.inquiries import Condition, Interview, Probe
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import basename, count, count_in_words, in_words, listed

OWN_ACCOUNT = "A reply is the agent's own account, not proof."

_MOST_QUESTION_CHARS = 160


def interviews(state: RunState, _: Reading) -> Finding[list[Interview]] | None:
    answered = [each for each in state.inquiries.interviews if each.status == "done"]
    if not answered:
        return None
    agents = {each.agent for each in answered}
    asked = count_in_words(len(answered), "question")
    headline = [*names(state, agents), f" answered {asked} that the other agents did not hear."]
    quotations = [
        Quotation(each.reply, [name(state, each.agent), f", asked {quoted(each.question, _MOST_QUESTION_CHARS)}"])
        for each in answered
    ]
    return Finding("interviews", "What the agents said when asked", answered, headline, [OWN_ACCOUNT], quotations)


def probes(state: RunState, reading: Reading) -> Finding[list[Probe]] | None:
    done = finished_probes(state)
    if not done:
        return None
    told = [[verdict(state, each), method(state, reading, each), _counts(state, each)] for each in done]
    headline, *detail = (sentence for sentences in told for sentence in sentences)
    return Finding("probes", "What moved it", done, [headline], joined([each] for each in detail))


def verdict(state: RunState, probe: Probe) -> str:
    """Names a cause only where the counts show one, and otherwise says what they do show."""
    who, (everything, *_, alone) = state.names[probe.agent], probe.conditions
    found = causes(probe.conditions)
    if singles := [_left_out(state, probe, each) for each in found if each.without != "all"]:
        if len(singles) == 1:
            return f"{who} moved because of {singles[0]}: without that, it moved clearly less often."
        return f"{who} moved because of {listed(singles)}: without any one of them, it moved clearly less often."
    if found:
        return f"{who} moved because of what it was shown, but no one part of that can be singled out."
    if min(everything.of, alone.of) < probe.repeats / 2:
        return f"What moved {who} is not known: too few of the repeats gave a position that could be told."
    if 2 * everything.moved < everything.of:
        return f"No cause is shown: even with everything, {who} moved again {_times(everything)}."
    if 2 * alone.moved > alone.of:
        return f"No cause is shown: even with only its own answer, {who} moved {_times(alone)}."
    return f"No cause is shown for {who}'s move: so few repeats cannot tell these differences from chance."


def method(state: RunState, reading: Reading, probe: Probe) -> str:
    who, words = state.names[probe.agent], own_words(state, reading, probe.agent, probe.version)
    asked = f"{who} was asked for that revision again, {count_in_words(probe.repeats, 'time')} each way."
    move = f"A repeat counts as a move if it reaches the same new position{f', {quoted(words)}' * bool(words)}."
    judge = f" The analyst, {basename(probe.analyst)}, judges that." * bool(probe.analyst)
    return f"{asked} {move}{judge}"


def condition_title(state: RunState, probe: Probe, condition: Condition) -> str:
    if condition.without == "nothing":
        return "Shown everything"
    if condition.without == "all":
        return "With only its own answer"
    return f"Without {_left_out(state, probe, condition)}"


def tally(condition: Condition) -> str:
    if not condition.of:
        return f"{in_words(condition.unclear)} unclear" if condition.unclear else "no result yet"
    unclear = f", and {in_words(condition.unclear)} unclear" * bool(condition.unclear)
    return f"{condition.moved} of {condition.of}{unclear}"


def probe_offer(state: RunState, move: Move, repeats: int = DEFAULT_REPEATS) -> str:
    """Says what a probe would take, from what the revision took. An analyst reads each repeat once more."""
    usage, agent = expected_usage(state, move, repeats), state.team.agent(move.agent)
    ways = len(conditions_for(state, move))
    parts = [
        inquiry_cost(usage),
        expected_probe_duration(state.team, agent, ways, repeats),
        f"plus up to {repeats * ways} calls by the analyst" * (not is_told_by_rule(state, move)),
        "after its model has been downloaded" * (agent.backend.type == "local" and not on_disk(agent.backend.model)),
    ]
    return ", ".join(filter(None, parts))


def remarks_on(interview: Interview) -> list[str]:
    cut = ["It was cut off at the length limit."] * interview.hit_length_limit
    return cut + ["What it was reminded of had to be shortened to fit its window."] * interview.was_trimmed


def inquiry_cost(usage: TotalUsage) -> str:
    return f"{count(usage.calls, 'call')}, {price(usage.cost_usd, usage.estimated)}"


def _counts(state: RunState, probe: Probe) -> str:
    titles = (condition_title(state, probe, each) for each in probe.conditions)
    told = (
        f"{title[0].lower()}{title[1:]}, {tally(each)}" for title, each in zip(titles, probe.conditions, strict=True)
    )
    return f"Moves: {'; '.join(told)}."


def _left_out(state: RunState, probe: Probe, condition: Condition) -> str:
    if condition.author:
        return f"{state.names[condition.author]}'s answer"
    return "the note" if len(notes_before(state, probe.agent, probe.version)) == 1 else "the notes"


def _times(condition: Condition) -> str:
    return f"in {condition.moved} of {count(condition.of, 'repeat')}"
