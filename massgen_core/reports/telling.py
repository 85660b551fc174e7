"""Lays out one run for the body of a case study, in the room that there is.

It notes what it has told, so that the appendix can give the rest and nothing is listed twice.
"""

from dataclasses import dataclass, field

from massgen_core.analysis.captions import has_chair, step_title
from massgen_core.analysis.evolution import evolution_of
from massgen_core.analysis.votes import current_vote, reason_text
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run import agents, ballots, ideas, turning
from massgen_core.findings.run.analyst import source_of_reading
from massgen_core.findings.run.caveats import faults, grave_doubts
from massgen_core.findings.run.charts import EVOLUTION_TITLE
from massgen_core.findings.run.notes import note_title
from massgen_core.findings.run.phrases import MOST_LISTED, as_quotation, quotation
from massgen_core.findings.run.positions import about_the_changes
from massgen_core.protocol.writes import writes_notice
from massgen_core.render.charts.evolution_plan import plan_of
from massgen_core.render.charts.style import LIGHT
from massgen_core.reports.document import Block, Items, Picture, Quoted, Statement, cited
from massgen_core.reports.openings import opening_of
from massgen_core.reports.reported_run import ReportedRun
from massgen_core.text.formats import clipped, count_in_words

_LEAST_CHART_PX, _AXIS_PX = 215, 50
_CHARS_FOR_A_GAP = 60
_MOST_HEADINGS = 6


@dataclass(frozen=True)
class Room:
    """How much of each thing the body of a case study has room for."""

    prompt_chars: int = 600
    answer_chars: int = 1100
    quotation_chars: int = 260
    agents: int = 12
    turns: int = 3
    ballots: int = 5
    has_roles: bool = True
    has_approaches: bool = True
    has_details: bool = True
    has_chart: bool = True


@dataclass
class Telling:
    run: ReportedRun
    room: Room
    headlines: set[str] = field(default_factory=set)
    details: set[str] = field(default_factory=set)
    """The kinds of finding whose headlines, and whose details, have been told."""
    whole: list[object] = field(default_factory=list)
    """The texts, quotations and charts that have been given whole, and the answers whose own lines have."""
    ballots_told: dict[tuple[int, str], bool] = field(default_factory=dict)
    """By step and voter, whether a ballot that has been given was given whole."""

    def headline(self, *kinds: str) -> Line:
        self.headlines.update(kinds)
        return self.run.headlines(*kinds)

    def text(self, *kinds: str) -> Line:
        self.headlines.update(kinds)
        self.details.update(kinds)
        return self.run.text(*kinds)

    def as_room_allows(self, *kinds: str) -> Line:
        return self.text(*kinds) if self.room.has_details else self.headline(*kinds)

    def prompt(self, is_announced: bool = True) -> list[Block]:
        """Quotes the prompt, unless it has been given, as a short one is in the title."""
        prompt = self.run.state.start.prompt
        if prompt in self.whole:
            return []
        opening = self._opening(prompt, self.room.prompt_chars)
        lead = "The appendix has the whole prompt." + " It begins:" * bool(opening)
        if opening == prompt:
            lead = "The prompt:" * is_announced
        return [*said([lead], "aside"), *[Quoted(opening)] * bool(opening)]

    def _opening(self, text: str, most_chars: int) -> str:
        opening = opening_of(text, most_chars)
        self.whole += [text] * (opening == text)
        return opening

    def conclusion(self) -> list[Block]:
        notice = writes_notice(self.run.state)
        return [Statement(self.headline("conclusion"), "foremost"), *[Statement([notice], "warning")] * bool(notice)]

    def team(self) -> list[Block]:
        state, room = self.run.state, self.room
        if not (room.has_roles and len(state.names) <= room.agents):
            return [Statement(agents.introduction(state))]
        self.whole.append(state.team)
        return [Items([agents.with_model_and_role(state, each, room.quotation_chars) for each in state.team.agents])]

    def first_words(self, agent: str) -> Block:
        most_chars = self.room.quotation_chars
        way = self.run.trajectories.get(agent)
        if way and way.first_words.kind == "line" and len(way.first_words.text) <= most_chars:
            self.whole.append(self.run.state.answer(agent, 1))
        return Statement(agents.first_words(self.run, agent, most_chars), "voice")

    def paths(self) -> list[Block]:
        """Draws who held which position when, without the words that the text has. Then it says who read the run."""
        run, blocks = self.run, list[Block]()
        evolution = evolution_of(run.state, run.reading, run.borrowing)
        if self.room.has_chart and evolution.has_paths and len(run.trajectories) > 1 and len(evolution.taken) > 1:
            plan = plan_of(run.state, evolution, LIGHT, with_words=False)
            height_px = max(_LEAST_CHART_PX, int(sum(row.height for row in plan.rows) * plan.least_lane_px) + _AXIS_PX)
            blocks.append(Picture(f"{run.role}-evolution", EVOLUTION_TITLE, height_px))
            self.whole.append(EVOLUTION_TITLE)
        source = self.headline("analyst") if run.has_analyst else [source_of_reading(run.state, run.reading)]
        return [*blocks, *said(source, "aside")]

    def notes(self) -> list[Block]:
        """Quotes what people told the agents, since what the agents said next makes no sense without it."""
        state, most_chars = self.run.state, self.room.quotation_chars
        given = [note.given for note in state.notes if note.has_a_round][: self.room.turns]
        self.whole += [
            as_quotation(each.text, [note_title(state, each)]) for each in given if len(each.text) <= most_chars
        ]
        return cited([as_quotation(clipped(each.text, most_chars), [f"{note_title(state, each)}:"]) for each in given])

    def changes(self) -> Line:
        run = self.run
        return joined([self.headline("changes"), about_the_changes(run.state, run.reading, self.room.has_details)])

    def turns(self) -> list[Block]:
        """Quotes those who revised or held, and then says what a probe showed and who did not go along."""
        if "changes" not in self.run.findings:
            return []
        turns = turning.turns(self.run, self.room.quotation_chars)[: self.room.turns]
        passed_on = turning.taken_up(self.run) if self.room.has_details else []
        return [*cited(turns), *said(joined([passed_on, self.headline("probes", "dissent")]))]

    def result(self) -> list[Block]:
        state = self.run.state
        is_told_with_the_answer = has_chair(state) and state.final and state.final.presented
        return [Statement(self.headline("vote") if is_told_with_the_answer else self.text("vote"), "result")]

    def ballots(self) -> list[Block]:
        """Gives the voters' reasons in the vote that counted, the doubts about it, and what people made of it."""
        state, room, lines, untold = self.run.state, self.room, list[Line](), 0
        which: Line = []
        if step := current_vote(state):
            for vote in ballots.most_telling(state, step)[: room.ballots]:
                lines.append(ballots.in_brief(state, step, vote, room.quotation_chars))
                self.ballots_told[step.index, vote.agent] = (
                    len(reason_text(state, vote)) <= room.quotation_chars and len(vote.ranking) <= MOST_LISTED
                )
            if step is not state.counted_step:
                which = [f"These ballots, from the {step_title(step).lower()}, decided nothing."]
            untold = len(step.votes) - len(lines)
        rest = [f"The appendix has the other {count_in_words(untold, 'ballot').removeprefix('one ')}."] * bool(untold)
        people = self.text("seats", "room") if room.has_details else self.headline("seats")
        return [
            *(Statement(line, "voice") for line in lines),
            *said(joined([which, rest, grave_doubts(state)]), "aside"),
            *said(people),
        ]

    def faults(self) -> Line:
        found = " ".join(faults(self.run.state))
        self.whole.append(told := clipped(found, 2 * self.room.quotation_chars))
        return [told]

    def about_the_answer(self) -> Line:
        final = self.run.state.final
        if final is None:
            return joined([["There is none."], self.faults()])
        return joined([[clipped(final.note, self.room.quotation_chars)], self.run.detail("conclusion")])

    def answer(self) -> list[Block]:
        """Quotes the final answer whole, or some of its sentences, or its beginning and its chief sentence."""
        run, most_chars = self.run, self.room.answer_chars
        if not run.state.final:
            return []
        opening = self._opening(run.state.final.text, most_chars)
        if opening == run.state.final.text:
            return [Quoted(opening)]
        points = ideas.final_sentences(run, most_chars)
        if len(points) > 1 and len(run.state.final.text) > 3 * most_chars:  # its beginning is then a mere preamble
            lead = "The appendix has it whole. These are some of its own sentences:"
            return [Statement([lead], "aside"), Quoted("\n".join(f"- {each.text}" for each in points))]
        if later := self._chief_sentence_beyond(opening):
            opening = self._opening(run.state.final.text, most_chars - len(later) - _CHARS_FOR_A_GAP)
        parts = [each for each in (opening, later) if each]
        lead = "The appendix has it whole." + (" In part:" if later else " It begins:" * bool(opening))
        headings = agents.outline(run.state.final.text, _MOST_HEADINGS) if self.room.has_approaches else []
        return [*said(headings), Statement([lead], "aside"), *[Quoted("\n\n".join(parts))] * bool(parts)]

    def _chief_sentence_beyond(self, opening: str) -> str:
        """Gives the final answer's chief sentence, unless `opening` has it or there is no room for it."""
        chief = ideas.chief_sentence(self.run)
        text = quotation(self.run.state, chief, []).text if chief else ""
        fits = len(text) <= min(self.room.quotation_chars, self.room.answer_chars // 2)
        return text if fits and text not in opening else ""

    def teamwork(self) -> list[Block]:
        return said(self.as_room_allows("teamwork"))


def said(line: Line, tone: str = "") -> list[Block]:
    return [Statement(line, tone)] if any(line) else []
