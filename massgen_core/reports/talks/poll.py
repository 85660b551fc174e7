"""The slides of the room's polls, and of their results."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import NamedTuple

from massgen_core.analysis.hidden_names import with_statements_unnamed
from massgen_core.analysis.notes import FINAL, texts_of
from massgen_core.analysis.own_words import own_words
from massgen_core.analysis.polls import PollOption, poll_options
from massgen_core.analysis.votes import current_vote
from massgen_core.findings.finding import plain
from massgen_core.findings.run.phrases import names, quoted
from massgen_core.findings.run.room import SHOW_OF_HANDS, room
from massgen_core.protocol.inquiries import PollName
from massgen_core.protocol.orders import reshuffled
from massgen_core.protocol.state import RunState, Step
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.reports.talks.common import sentences, short_name
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.panels import MOST_LINE_CHARS, in_lines_alone, name_of, quoted_answer
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, Option, Panel, QuotedText, Slide
from massgen_core.text.formats import count, listed

FIRST_POLL = "poll-first"


class Contender(NamedTuple):
    """An answer that the room can pick."""

    choice: str
    name: str
    colour_index: int
    answer: QuotedText
    line: str = ""
    """What it concludes, in its author's own words, with no name in them."""
    in_a_title: str = ""
    """What a sentence calls it, if its name will not do."""
    picked_as: tuple[str, ...] = ()


def run_poll(run: ReportedRun, audience: Audience, name: PollName = "latest") -> list[Slide]:
    """Polls the room on the positions of the first answers, or of those that the agents chose from."""
    state, vote = run.state, current_vote(run.state) if name == "latest" else None
    points = vote.points if vote and _is_on_the_latest_answers(state, vote) else {}
    options = poll_options(state, run.reading, name)
    agents = {each.choice: sum(points.get(agent, 0) for agent in each.holders) for each in options}
    offered = sorted(options, key=lambda each: (not each.votes, -agents[each.choice], each.choice))[:MOST_PANELS]
    # Their order must not follow the agents' votes, or the letters would change under the room's hands.
    offered.sort(key=lambda each: (list(run.real.names).index(each.answer.agent), each.answer.version))
    by_choice = {each.choice: each for each in offered}
    unnamed, contenders = with_statements_unnamed(run.real), []
    for choice in reshuffled(state.start.seed, "poll", list(by_choice)):
        option = by_choice[choice]
        answer = unnamed.answer(option.answer.agent, option.answer.version)
        who = listed([name_of(run, agent) for agent in option.holders])
        who = who or f"{name_of(run, answer.agent)}, {'at first' if answer.version == 1 else 'earlier'}"
        line = own_words(unnamed, run.reading, answer.agent, answer.version).text
        contender = Contender(choice, who, run.colour(answer.agent), quoted_answer(run, answer), line)
        contenders.append(contender._replace(in_a_title=_in_a_title(run, option), picked_as=option.picked_as))
    votes = tuple(each.choice for each in offered for _ in range(each.votes))
    slides = poll_slides(contenders, replace(audience, votes=votes), agents)
    if name == "first":
        return [replace(slide, key=slide.key.replace("poll", FIRST_POLL)) for slide in slides]
    if slides and (found := room(state, run.reading)) and "first" in found.facts:
        poll, result = slides
        both = sentences(plain(found.headline), result.lead) if votes else result.lead
        slides = [replace(poll, title="And which would you choose now?"), replace(result, lead=both)]
    return slides


def final_line(run: ReportedRun) -> str:
    """Gives what a run's final answer concludes, in its own words and with no name in them, if that is known."""
    unnamed = with_statements_unnamed(run.real)
    return next((own_words(unnamed, run.reading, *t.key).text for t in texts_of(unnamed) if t.version == FINAL), "")


def _is_on_the_latest_answers(state: RunState, vote: Step) -> bool:
    """Says whether a vote is complete, and nobody has revised since. Its votes would else go to other positions."""
    return not vote.waiting_for and not any(step.answers for step in state.steps[vote.index + 1 :])


def _in_a_title(run: ReportedRun, option: PollOption) -> str:
    if not option.holders:
        return f"{name_of(run, option.answer.agent)}'s {'first' if option.answer.version == 1 else 'earlier'} position"
    return f"the position of {plain(names(run.state, option.holders))}" if len(option.holders) > 1 else ""


def poll_slides(contenders: Sequence[Contender], audience: Audience, agents: Mapping[str, float] = {}) -> list[Slide]:
    """Makes the poll, in the order of `contenders`, and its result. `agents` has what each got from the agents."""
    if len(contenders) < 2:
        return []
    last_letters = ascii_uppercase[-len(contenders) :]  # the first ones would be taken for initials, or for columns
    letters = dict(zip((each.choice for each in contenders), last_letters, strict=True))
    panels, lines = [], {each.line for each in contenders}
    are_told_by_lines = all(lines) and len(lines) > 1  # if only some had one, those would stand out
    for each in contenders:
        label = f"Answer {letters[each.choice]}"
        line = quoted(each.line, MOST_LINE_CHARS) if are_told_by_lines else ""
        panels.append(Panel(label, headline=line, quotation=replace(each.answer, label=label)))
    votes = Counter(choice for choice in audience.votes if choice in letters)
    poll = Slide(
        "poll",
        "Which answer would you choose?",
        "Read them on your phone, and pick one.",
        panels=in_lines_alone(panels),
        options=tuple(Option(each.choice, each.picked_as) for each in contenders),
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
        return Slide("poll-result", "Nobody has voted in this poll", lead, showing="shown" if has_phones else "hidden")
    called = {each.choice: each.in_a_title or short_name(each.name) for each in contenders}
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
    picks = [[called[choice] for choice in _leaders(tally, called)] for tally in tallies.values()]
    return Slide(
        "poll-result",
        _poll_title(*picks),
        f"{count(votes.total(), 'vote')} came from the room. {SHOW_OF_HANDS}",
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
