"""The slides and the wording that talks of every kind share."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Literal, NamedTuple

from massgen_core import events as ev
from massgen_core.config.schema import Team
from massgen_core.reports.talks.paragraphs import width_of
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, Option, Panel, QuotedText, Slide
from massgen_core.text.formats import basename, clipped, count, in_words, listed

_MOST_TITLE_WIDTH = 150
_MOST_NAME_CHARS = 48
_MOST_MODELS_NAMED = 5
_WORTH_A_MULTIPLE = 1.5
_EXPENSES = {
    "time": ("was quickest", "the slowest took {:.1f} times as long"),
    "cost": ("cost least", "the dearest cost {:.1f} times as much"),
}


class Contender(NamedTuple):
    """An answer that the room can pick."""

    choice: str
    name: str
    colour_index: int
    answer: QuotedText


def counted(number: int, noun: str) -> str:
    """For example "three agents"."""
    return f"{in_words(number)} {noun}{'' if number == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def short_name(name: str) -> str:
    return clipped(name, _MOST_NAME_CHARS)


def title_and_lead(statement: str, names: Iterable[str] = ()) -> tuple[str, str]:
    """A statement up to its first stop or colon that is in no name or quotation, and the rest of it."""
    whole = [*map(re.escape, sorted(names, key=len, reverse=True)), "“[^”]*”"]
    for match in re.finditer("|".join([*whole, r"(?P<stop>[.:] )"]), statement):
        if match["stop"]:
            rest = statement[match.end() :]
            opens_with_a_name = rest.startswith(tuple(names))
            return statement[: match.start()], rest if opens_with_a_name else capitalised(rest)
    return statement.removesuffix("."), ""


def sentences(*each: str) -> str:
    return " ".join(filter(None, each))


def models_of(team: Team) -> str:
    """For example "2 × gpt-5 and claude-opus"."""
    models = Counter(short_name(basename(agent.backend.model)) for agent in team.agents)
    named = [model if times == 1 else f"{times} × {model}" for model, times in models.items()]
    if len(named) > _MOST_MODELS_NAMED:
        named[_MOST_MODELS_NAMED - 1 :] = [count(len(named) - _MOST_MODELS_NAMED + 1, "more model")]
    return listed(named)


def question_slide(start: ev.RunStarted, asked: str, source: str = "") -> Slide:
    """`asked` is like "Three AI agents were asked"."""
    more = []
    if start.history:
        more.append("It follows an earlier question.")
    if start.attachments:
        more.append(f"It came with {counted(len(start.attachments), 'file')}.")
    prompt = start.prompt.strip()
    if width_of(prompt) <= _MOST_TITLE_WIDTH and "\n" not in prompt:
        return Slide("question", prompt, sentences(f"{asked} this.", *more), source=source)
    question = QuotedText("prompt", "The question", prompt)
    return Slide("question", f"{asked} one question", sentences(*more), prose=question, source=source)


def poll_slides(contenders: Sequence[Contender], audience: Audience, agents: Mapping[str, float] = {}) -> list[Slide]:
    """The poll, in the order of `contenders`, and its result. `agents` has what each got from the agents, if any."""
    if len(contenders) < 2:
        return []
    last_letters = ascii_uppercase[-len(contenders) :]  # the first ones would be taken for initials, or for columns
    letters = dict(zip((each.choice for each in contenders), last_letters, strict=True))
    panels = []
    for each in contenders:
        label = f"Answer {letters[each.choice]}"
        panels.append(Panel(label, quotation=QuotedText(each.answer.key, label, each.answer.markdown)))
    votes = Counter(choice for choice in audience.votes if choice in letters)
    poll = Slide(
        "poll",
        "Which answer would you choose?",
        "They are unnamed and shuffled. Read them on your phone, and pick one.",
        panels=tuple(panels),
        options=tuple(Option(letter, choice) for choice, letter in letters.items()),
        source=f"{count(votes.total(), 'vote')} so far",
        notes="The poll is open while this slide is shown. The next slide has the result.",
        showing="shown" if audience.has_phones else "hidden",
    )
    return [poll, _poll_result(contenders, letters, votes, agents, audience.has_phones)]


def _poll_result(
    contenders: Sequence[Contender],
    letters: dict[str, str],
    votes: Counter[str],
    agents: Mapping[str, float],
    has_phones: bool,
) -> Slide:
    if not votes:
        lead = "Go back to the poll to let them."
        return Slide("poll-result", "Nobody in the room has voted", lead, showing="shown" if has_phones else "hidden")
    names = {each.choice: each.name for each in contenders}
    tallies: dict[str, Mapping[str, float]] = {"The room": votes}
    if any(agents.values()):
        tallies["The agents"] = agents
    rows = [
        BarRow(
            f"{letters[each.choice]} · {short_name(each.name)}",
            each.colour_index,
            tuple(_share(tally, each.choice) for tally in tallies.values()),
        )
        for each in contenders
    ]
    picks = [[short_name(names[choice]) for choice in _leaders(tally, names)] for tally in tallies.values()]
    return Slide(
        "poll-result",
        _poll_title(*picks),
        f"{count(votes.total(), 'vote')} came from the room. It is a show of hands, not a survey.",
        figure=BarChart(tuple(tallies), tuple(rows), is_share=True),
    )


def _share(tally: Mapping[str, float], choice: str) -> Amount:
    got, total = tally.get(choice, 0), sum(tally.values())
    return Amount(got / total, f"{got:g} of {total:g}")


def _leaders(tally: Mapping[str, float], choices: Iterable[str]) -> list[str]:
    most = max(tally.get(choice, 0) for choice in choices)
    return [choice for choice in choices if tally.get(choice, 0) == most]


def _poll_title(room: list[str], agents: list[str] | None = None) -> str:
    if len(room) == 1 and room == agents:
        return f"The room and the agents both chose {room[0]}"
    title = f"The room chose {room[0]}" if len(room) == 1 else "The room was split"
    if agents is None:
        return title
    return f"{title}; the agents chose {agents[0]}" if len(agents) == 1 else f"{title}; the agents were split"


def least_slide(
    key: Literal["time", "cost"], amounts: dict[str, Amount], colour_indexes: dict[str, int], lead: str
) -> Slide:
    """`amounts` are by name, for those of `colour_indexes` whose figure is known."""
    praise, multiple = _EXPENSES[key]
    least = min(amounts.values(), key=lambda amount: amount.value)
    best = [name for name, amount in amounts.items() if amount.text == least.text]
    most = max(amount.value for amount in amounts.values())
    title = f"{best[0]} {praise}"
    if len(best) > 1:
        title = f"{capitalised(counted(len(best), 'team'))} were level on {key}"
    elif least.value and most / least.value >= _WORTH_A_MULTIPLE:
        title += f"; {multiple.format(most / least.value)}"
    left_out = [name for name in colour_indexes if name not in amounts]
    rows = tuple(BarRow(name, colour_indexes[name], (amount,)) for name, amount in amounts.items())
    source = f"Left out, with no such figure: {listed(left_out)}." if left_out else ""
    return Slide(key, title, lead, figure=BarChart((key.capitalize(),), rows), source=source)
