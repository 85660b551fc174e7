"""The slides of several runs that were put side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from massgen_core.analysis.captions import spent, team_title
from massgen_core.analysis.contrast import Contrast, contrast_of
from massgen_core.analysis.notes import Notes
from massgen_core.findings.run.narration import plain
from massgen_core.protocol.interface import protocol_of
from massgen_core.protocol.orders import reshuffled
from massgen_core.render.html.outcome import outcome_of
from massgen_core.reports.talks import common
from massgen_core.reports.talks.cast import Cast
from massgen_core.reports.talks.common import Contender, capitalised, counted, sentences, short_name, title_and_lead
from massgen_core.reports.talks.slides import Amount, Audience, Panel, QuotedText, Slide, Tabulation
from massgen_core.text.formats import basename, clipped, dollars, duration, in_words

_MOST_IDEAS = 7
_MOST_CELL_CHARS = 260


@dataclass(frozen=True)
class _Side:
    cast: Cast
    colour_index: int
    name: str
    real_name: str

    @property
    def run_id(self) -> str:
        return self.cast.real.start.run_id


def comparison_slides(casts: Sequence[Cast], notes: Notes | None, audience: Audience) -> list[Slide]:
    """`notes` are those of an analyst that read the final answers together."""
    sides = _sides(casts, audience.is_blind)
    contrast = contrast_of([side.cast.state for side in sides], notes)
    byline = ""
    if contrast.notes and (contrast.ideas or not contrast.by_rule):
        analyst = "an analyst" if audience.is_blind else basename(contrast.notes.analyst)
        byline = f"Compared by {analyst}, which can be wrong."
    slides = [
        _question(sides),
        None if audience.is_blind else _teams(sides, "teams", f"{capitalised(counted(len(sides), 'team'))} took part"),
        *_poll(sides, casts, audience),
        _conclusions(sides, contrast, byline),
        _ideas(sides, contrast, byline),
        _journeys(sides),
        _time(sides),
        _cost(sides),
        _summary(sides, contrast, byline),
        _teams(sides, "names", "Which was which") if audience.is_blind else None,
    ]
    return [slide for slide in slides if slide]


def _sides(casts: Sequence[Cast], is_blind: bool) -> list[_Side]:
    by_id = {cast.real.start.run_id: cast for cast in casts}
    lettered = zip(by_id.items(), ascii_uppercase, strict=False)
    titles = {run_id: f"{short_name(team_title(cast.real.team))} ({letter})" for (run_id, cast), letter in lettered}
    if not is_blind:
        return [
            _Side(by_id[run_id], colour_index, title, title)
            for colour_index, (run_id, title) in enumerate(titles.items())
        ]
    order = reshuffled(casts[0].real.start.seed, "disguise", list(by_id))
    return [
        _Side(by_id[run_id], colour_index, f"Team {colour_index + 1}", titles[run_id])
        for colour_index, run_id in enumerate(order)
    ]


def _question(sides: list[_Side]) -> Slide:
    asked = f"{capitalised(counted(len(sides), 'AI team'))} were asked"
    prompts = [side.cast.state.start.prompt for side in sides]
    if len(set(prompts)) == 1:
        return common.question_slide(sides[0].cast.state.start, asked)
    panels = [
        Panel(side.name, side.colour_index, quotation=QuotedText(side.run_id, f"The question to {side.name}", prompt))
        for side, prompt in zip(sides, prompts, strict=True)
    ]
    return Slide("question", f"{asked} different questions", panels=tuple(panels))


def _teams(sides: list[_Side], key: str, title: str) -> Slide:
    panels = []
    for side in sides:
        team = side.cast.real.team
        detail = f"was {side.real_name}" if side.name != side.real_name else "one agent alone"
        if side.name == side.real_name and len(team.agents) > 1:
            detail = f"{counted(len(team.agents), 'agent')}; {protocol_of(team).label.lower()}"
        panels.append(Panel(side.name, side.colour_index, detail, common.models_of(team)))
    return Slide(key, title, "Each worked by itself, and saw nothing of the others.", panels=tuple(panels))


def _final(side: _Side, contrast: Contrast | None = None) -> QuotedText | None:
    final = side.cast.state.final
    if final is None:
        return None
    conclusion = contrast.conclusion_of(side.run_id) if contrast else None
    quote = conclusion.quotes[side.run_id] if conclusion else None
    focus = (quote.start, quote.end) if quote else (0, 0)
    return QuotedText(side.run_id, f"The answer of {side.name}", final.text, focus)


def _poll(sides: list[_Side], casts: Sequence[Cast], audience: Audience) -> list[Slide]:
    contenders = {
        side.run_id: Contender(side.run_id, side.name, side.colour_index, final)
        for side in sides
        if (final := _final(side))
    }
    answered = [cast.real.start.run_id for cast in casts if cast.real.start.run_id in contenders]
    order = reshuffled(casts[0].real.start.seed, "poll", answered)
    return common.poll_slides([contenders[run_id] for run_id in order], audience)


def _verdict(sides: list[_Side], contrast: Contrast) -> tuple[str, str]:
    names = {side.run_id: side.name for side in sides}
    return title_and_lead(contrast.verdict(names), names.values())


def _conclusion(side: _Side, contrast: Contrast) -> str:
    conclusion = contrast.conclusion_of(side.run_id)
    if conclusion:
        return conclusion.label
    return "" if side.cast.state.final else "No final answer"


def _conclusions(sides: list[_Side], contrast: Contrast, byline: str) -> Slide:
    panels = [
        Panel(side.name, side.colour_index, "", _conclusion(side, contrast), _final(side, contrast)) for side in sides
    ]
    title, lead = _verdict(sides, contrast)
    return Slide("conclusions", title, lead or "These are their final answers.", panels=tuple(panels), source=byline)


def _ideas(sides: list[_Side], contrast: Contrast, byline: str) -> Slide | None:
    if not contrast.ideas:
        return None
    own = [idea for side in sides for idea in contrast.only_in(side.run_id)]
    if own:
        title = f"{capitalised(counted(len(own), 'idea'))} came from one team alone"
    else:
        title = "No idea is known to have come from one team alone"
    ideas = [*own, *(idea for idea in contrast.ideas if idea not in own)]
    rows = []
    for idea in ideas[:_MOST_IDEAS]:
        marks = dict.fromkeys(idea.doubted_in, "Not known")
        marks |= dict.fromkeys(idea.opposed, "Against") | dict.fromkeys(idea.stated, "Has it")
        rows.append((idea.text, *(marks.get(side.run_id, "–") for side in sides)))
    part = f"{len(rows)} of the {len(ideas)} ideas that were found." if len(ideas) > len(rows) else ""
    table = Tabulation(("Idea", *(side.name for side in sides)), tuple(rows))
    return Slide("ideas", title, "More ideas is not a better answer.", figure=table, source=sentences(part, byline))


def _journeys(sides: list[_Side]) -> Slide:
    rows = []
    for side in sides:
        outcome = outcome_of(side.cast.state, side.cast.reading)
        rows.append((side.name, clipped(sentences(plain(outcome.journey), plain(outcome.result)), _MOST_CELL_CHARS)))
    revised = sum(any(answer.version > 1 for answer in side.cast.state.answers) for side in sides)
    if not revised:
        title = "No agent revised its answer"
    elif revised == len(sides):
        title = "In each team, an agent revised its answer"
    else:
        title = f"In {in_words(revised)} of the {in_words(len(sides))} teams, an agent revised its answer"
    bylines = dict.fromkeys(side.cast.byline for side in sides)
    lead = "This is how each reached its answer."
    return Slide("journeys", title, lead, figure=Tabulation((), tuple(rows)), source=sentences(*bylines))


def _time(sides: list[_Side]) -> Slide:
    """A run that ended early would look quick."""
    amounts = {
        side.name: Amount(side.cast.state.duration_s, duration(side.cast.state.duration_s))
        for side in sides
        if side.cast.state.status == "completed"
    }
    if len(amounts) < 2:
        return Slide("time", "Too few of them finished for their times to be compared")
    lead = "This is one run of each, and times vary from run to run."
    return common.least_slide("time", amounts, {side.name: side.colour_index for side in sides}, lead)


def _cost(sides: list[_Side]) -> Slide | None:
    finished = [side for side in sides if side.cast.state.status == "completed"]
    costs = {side.name: cost for side in finished if (cost := side.cast.state.spending.cost_usd) is not None}
    if len(costs) < 2 or not any(costs.values()):
        return None
    amounts = {name: Amount(1000 * cost, dollars(1000 * cost)) for name, cost in costs.items()}
    lead = "This is what 1,000 such questions would cost."
    return common.least_slide("cost", amounts, {side.name: side.colour_index for side in sides}, lead)


def _summary(sides: list[_Side], contrast: Contrast, byline: str) -> Slide:
    rows = tuple((side.name, _conclusion(side, contrast) or "Not known", spent(side.cast.state)) for side in sides)
    title = _verdict(sides, contrast)[0]
    lead = "One question cannot show which team is better. A study of many can."
    table = Tabulation(("Team", "Conclusion", "What it took"), rows)
    return Slide("summary", f"In short: {title}", lead, figure=table, source=byline)
