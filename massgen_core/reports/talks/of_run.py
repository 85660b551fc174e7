"""The slides of a run that has ended, in the order in which it happened, so that none gives away a later one."""

from collections import Counter

from massgen_core import events as ev
from massgen_core.analysis import tool_use
from massgen_core.analysis.captions import has_chair, spent
from massgen_core.analysis.fairness import fairness, self_votes
from massgen_core.analysis.reading import Idea
from massgen_core.analysis.votes import changed_mind, current_vote, earned
from massgen_core.findings.run.banner import banner_of, teamwork_of
from massgen_core.findings.run.narration import narrate, plain, story
from massgen_core.protocol.state import Step
from massgen_core.render.html.outcome import outcome_of
from massgen_core.reports.talks import minds
from massgen_core.reports.talks.cast import Cast
from massgen_core.reports.talks.common import counted, sentences, title_and_lead
from massgen_core.reports.talks.layout import MOST_PANELS
from massgen_core.reports.talks.slides import Amount, Audience, BarChart, BarRow, QuotedText, Slide, Tabulation
from massgen_core.text.formats import clipped, count, dollars, duration

_MOST_REASONS = 3
_MOST_IDEAS = 7
_MOST_CELL_CHARS, _MOST_DEEDS_CHARS = 330, 170
_FATES = {"kept": "Kept", "new": "Only in the final answer", "left out": "Left out"}


def ended_slides(cast: Cast, audience: Audience) -> list[Slide]:
    """All that follow the question and the team."""
    slides = [
        _tools(cast),
        minds.first_answers(cast),
        minds.changes(cast),
        minds.paths(cast),
        *cast.poll(audience),
        _vote(cast),
        _answer(cast),
        _teamwork(cast),
        _effort(cast),
        _summary(cast),
    ]
    return [slide for slide in slides if slide]


def _tools(cast: Cast) -> Slide | None:
    """It has nothing of their results, which are not for a room."""
    uses = cast.state.tool_uses
    if not uses:
        return None
    users = [agent for agent in cast.colour_indexes if any(use.agent == agent for use in uses)]
    rows = tuple(
        (cast.name(agent), clipped(tool_use.summary(use for use in uses if use.agent == agent), _MOST_DEEDS_CHARS))
        for agent in users[:_MOST_IDEAS]
    )
    failed = sum(bool(tool_use.outcome(use)) and not use.may_have_written for use in uses)
    return Slide(
        "tools",
        f"{cast.names(users)} used tools {'once' if len(uses) == 1 else count(len(uses), 'time')}",
        f"{failed:,} did not succeed." if failed else "",
        figure=Tabulation((), rows),
        source=f"{len(rows)} of {len(users)} agents." if len(users) > len(rows) else "",
    )


def _vote(cast: Cast) -> Slide | None:
    state = cast.state
    if len(state.names) == 1 and state.status == "completed":
        return None
    title, lead = title_and_lead(plain(narrate(state)), state.names.values())
    step = current_vote(state)
    if step is None or not step.votes:
        return Slide("vote", title, lead)
    audit = fairness(state)
    reasons = [vote for vote in _most_telling(cast, step) if vote.reason]
    return Slide(
        "vote",
        title,
        lead or self_votes(state, step),
        figure=_tally(cast, step),
        panels=tuple(cast.ballot(vote) for vote in reasons[:_MOST_REASONS]),
        also=tuple(cast.reason(vote) for vote in reasons[_MOST_REASONS:]),
        source=audit.warnings[0]
        if audit and audit.warnings
        else "The agents judged the answers with the names hidden.",
        notes=sentences(self_votes(state, step), *(audit.warnings if audit else ())),
    )


def _tally(cast: Cast, step: Step) -> BarChart:
    standing = sorted(step.standing, key=lambda agent: (-step.points.get(agent, 0), cast.colour_indexes[agent]))
    rows = []
    for agent in standing[:MOST_PANELS]:
        text = earned(step, agent)
        if cast.state.winner and cast.state.winner.agent == agent:
            text += " ★"
        rows.append(BarRow(cast.name(agent), cast.colour_indexes[agent], (Amount(step.points.get(agent, 0), text),)))
    return BarChart(("Points from the rankings" if step.is_ranking else "Votes received",), tuple(rows))


def _most_telling(cast: Cast, step: Step) -> list[ev.VoteCast]:
    """First one for the leader from another agent, then one against it, then those that changed."""

    def interest(vote: ev.VoteCast) -> tuple[bool, bool, int]:
        return vote.choice == vote.agent, not changed_mind(cast.state, step, vote), cast.colour_indexes[vote.agent]

    votes = sorted(step.votes, key=interest)
    backers = [vote for vote in votes if vote.choice in step.leaders]
    others = [vote for vote in votes if vote not in backers]
    opening = backers[:1] + others[:1]
    return opening + [vote for vote in votes if vote not in opening]


def _answer(cast: Cast) -> Slide | None:
    state, conclusion = cast.state, cast.reading.conclusion
    if not (state.final and state.final_author):
        return None
    label, author = outcome_of(state, cast.reading).label, cast.name(state.final_author)
    if len(state.names) == 1:
        lead = f"{author} wrote it alone, and no other agent checked it."
    elif not state.final.presented:
        lead = f"It is {author}'s answer, as it was written."
    elif has_chair(state):
        lead = f"{author} wrote it as chair, from all the answers. Nobody voted on this text."
    else:
        lead = f"{author} wrote it after the vote. Nobody voted on this text."
    if state.writes_notice:
        lead = clipped(state.writes_notice, _MOST_CELL_CHARS)
    quotation = QuotedText("final", "The final answer", state.final.text)
    if conclusion is None or conclusion.final is None:
        return Slide("answer", f"{label}: this is what {author} wrote", lead, prose=quotation)
    quotation = QuotedText("final", quotation.label, quotation.markdown, (conclusion.final.start, conclusion.final.end))
    return Slide("answer", f"{label}: {conclusion.label}", lead, prose=quotation, source=cast.byline)


def _teamwork(cast: Cast) -> Slide | None:
    teamwork = teamwork_of(cast.state, cast.reading)
    if teamwork is None:
        return None
    if teamwork.added:
        title = f"Working together added {counted(len(teamwork.added), 'idea')}"
    elif teamwork.doubted or not any(idea.final for idea in cast.reading.ideas):
        title = "It is not clear whether working together added an idea"
    else:
        title = "Working together added no new idea"
    if teamwork.lost:
        title += f"; {counted(len(teamwork.lost), 'idea')} got lost"
    effects = {"Added": teamwork.added, "Lost": teamwork.lost}
    ideas = [*teamwork.added, *teamwork.lost]
    ideas += sorted((idea for idea in cast.reading.ideas if idea not in ideas), key=lambda idea: not idea.final)
    rows = []
    for idea in ideas[:_MOST_IDEAS]:
        effect = next((word for word, those in effects.items() if idea in those), "")
        rows.append((idea.text, _raisers(cast, idea), _FATES.get(idea.fate, "Not known"), effect or "–"))
    part = f"{len(rows)} of the {len(ideas)} ideas that were found." if len(ideas) > len(rows) else ""
    return Slide(
        "teamwork",
        title,
        f"The final answer is set against {cast.name(teamwork.winner)}'s first. More ideas is not a better answer.",
        figure=Tabulation(("Idea", "Raised by", "In the final answer", "By teamwork"), tuple(rows)),
        source=sentences(part, cast.byline),
        notes=plain(banner_of(cast.state, cast.reading).added),
    )


def _raisers(cast: Cast, idea: Idea) -> str:
    if idea.fate == "new":
        return "Whoever wrote the final answer"
    return cast.names(idea.raised_by) or "Not known"


def _effort(cast: Cast) -> Slide:
    state = cast.state
    calls = Counter(call.agent for step in state.steps for call in step.calls.values())
    rows = [
        BarRow(cast.name(agent), cast.colour_indexes[agent], (Amount(times, count(times, "call")),))
        for agent, times in calls.most_common(MOST_PANELS)
    ]
    cost_usd = state.spending.cost_usd
    if cost_usd is None:
        lead = "Its cost is not known."
    elif cost_usd:
        lead = f"It cost {'about ' * state.spending.estimated}{dollars(cost_usd)}."
    else:
        lead = "Nothing was paid for it."
    return Slide(
        "effort",
        f"The run took {duration(state.duration_s)}",
        sentences(lead, "A call is one request to a model." if rows else ""),
        figure=BarChart(("Calls",), tuple(rows)) if rows else None,
        showing="spare",
    )


def _summary(cast: Cast) -> Slide:
    state = cast.state
    outcome = outcome_of(state, cast.reading)
    facts = {
        "How they got there": plain(outcome.journey),
        "The result": plain(outcome.result),
        "What teamwork added": plain(outcome.added) or outcome.not_added,
        "What it took": spent(state),
        "What it changed": state.writes_notice,
    }
    rows = tuple((label, clipped(text, _MOST_CELL_CHARS)) for label, text in facts.items() if text)
    conclusion = cast.reading.conclusion
    if conclusion:
        title = f"In short, {outcome.label[0].lower()}{outcome.label[1:]}: {conclusion.label}"
    else:
        title = f"In short: {title_and_lead(plain(outcome.result), state.names.values())[0]}"
    return Slide(
        "summary",
        title,
        cast.caution if state.final else "",
        figure=Tabulation((), rows),
        source=cast.byline,
        notes="\n".join(f"{step}: {plain(line)}" for step, line in story(state)),
    )
