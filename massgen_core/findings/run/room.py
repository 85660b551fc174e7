"""How the room voted, on the first answers and on the latest."""

from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.polls import PollOption, poll_options, rooms_choice
from massgen_core.analysis.reading import Reading
from massgen_core.findings.finding import Finding
from massgen_core.findings.run.phrases import quoted
from massgen_core.protocol.inquiries import PollName
from massgen_core.protocol.state import RunState

SHOW_OF_HANDS = "It is a show of hands, not a survey."

Polls = dict[PollName, list[PollOption]]


def room(state: RunState, reading: Reading) -> Finding[Polls] | None:
    """Its facts are the polls in which anybody voted."""
    every = {name: poll_options(state, reading, name) for name in sorted(state.inquiries.polls)}
    polls = {name: options for name, options in every.items() if any(option.votes for option in options)}
    if not polls:
        return None
    told = {name: _result(state, reading, options) for name, options in polls.items()}
    if len(told) == 1:
        [(name, result)] = told.items()
        headline = f"On the {name} answers, the room {result}."
    else:
        headline = f"At first the room {told['first']}; later it {told['latest']}."
    return Finding("room", "How the room voted", polls, [headline], [SHOW_OF_HANDS])


def option_title(state: RunState, reading: Reading, option: PollOption) -> str:
    """Names an option by the answer that stands for it, in its author's own words if it has any."""
    agent, version = option.answer.agent, option.answer.version
    words = own_words(state, reading, agent, version)
    return f"{state.names[agent]}'s {quoted(words, 80) if words else 'answer'}"


def _result(state: RunState, reading: Reading, options: list[PollOption]) -> str:
    total = sum(option.votes for option in options)
    if chosen := rooms_choice(options):
        return f"chose {option_title(state, reading, chosen)} ({chosen.votes} of {total})"
    return "was split"
