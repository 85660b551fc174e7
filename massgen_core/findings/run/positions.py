"""Where the agents began, who changed position, and who did not go along with the final answer.

Whatever stands in quotation marks here is the named agent's own words, and never a position's label. That two answers
take the same position, or different ones, is said only where the reading knows it, and never because of their lines.
"""

from massgen_core.analysis.captions import has_ranking
from massgen_core.analysis.own_words import OwnWords
from massgen_core.analysis.positions import PositionChange, Trajectory, trajectories_of
from massgen_core.analysis.probes import notes_before
from massgen_core.analysis.reading import Reading
from massgen_core.analysis.what_if import reused_answers, swapped_models
from massgen_core.findings.finding import Finding, Line, Quotation, Strong, joined, plain, sentence_of
from massgen_core.findings.run.phrases import MOST_LISTED, all_of, as_quotation, clause, name, names, quotation, quoted
from massgen_core.protocol.state import RunState
from massgen_core.text.formats import in_words

Trajectories = list[Trajectory]

_MOST_HEADLINE_CHARS = 190
"""A headline that its quotations would make longer goes without them."""
_MOST_REASON_CHARS = 240

_DISSENTS = {
    "held out": ("held out for {}", "held out"),
    "gave way": (
        "said {}, but backed the final answer's position",
        "said otherwise, but backed the final answer's position",
    ),
    "differs": ("said {}, unlike the final answer", "kept to another position than the final answer's"),
}
"""The words for each kind of dissent: with its position, and without where there are too many to name."""


def beginning(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Counts the first answers' positions. Its facts are the trajectories of all who answered."""
    everyone = list(trajectories_of(state, reading).values())
    if len(everyone) < 2:
        return None
    camps: dict[str, list[str]] = {}
    for each in everyone:
        if each.first_words:
            camps.setdefault(quoted(each.first_words), []).append(each.agent)
    clauses = [clause(state, agents, f"began from {words}") for words, agents in camps.items()]
    detail = sentence_of(clauses) if len(camps) <= MOST_LISTED + 1 else []
    quotations = [_in_own_words(state, each, 1, [name(state, each.agent)]) for each in everyone if each.first_words]
    return Finding("beginning", "Where they began", everyone, [_began(state, everyone)], detail, quotations)


def _in_own_words(state: RunState, way: Trajectory, version: int, source: Line) -> Quotation:
    """Quotes the sentence that gives a version's position or, if none is known, its own line."""
    if position := way.positions[version]:
        return quotation(state, position.quote_in(way.agent, version), source)
    return as_quotation(way.words[version].text, source)


def _began(state: RunState, everyone: Trajectories) -> str:
    firsts, size = [each.first for each in everyone], len(everyone)
    different = len(set(firsts) - {None})
    they, all_of_them = "They", all_of(size)
    if size < len(state.names):
        they = all_of_them = f"The {in_words(size)} that answered"
    if len({answer.text for answer in state.answers if answer.version == 1}) == 1:
        return f"{all_of_them} began with the same answer, word for word."
    if different > 1:
        return f"{they} began with {'at least ' * (None in firsts)}{in_words(different)} different positions."
    if None in firsts:
        return f"{in_words(size).capitalize()} agents gave a first answer."
    return f"{all_of_them} began with the same position."


def changes(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Says who moved and why it says it did. Its facts are the trajectories of all who revised or gave a reason."""
    everyone = trajectories_of(state, reading).values()
    if len(everyone) < 2:
        return None
    active = sorted((each for each in everyone if each.has_revised or each.held), key=lambda each: not each.moves)
    revisers = [each for each in active if each.has_revised]
    movers = [each for each in revisers if each.moves]
    unclear = [each for each in revisers if not (each.moves or each.is_unchanged)]
    detail = [about_the_changes(state, reading)]
    in_headline: Trajectories = []
    if movers:
        headline = _fitting(sentence_of(_moves(state, movers, True)), who_moved(state, movers))
    elif unclear:
        headline, in_headline = _revised(state, revisers)
    elif revisers:
        headline = ["Nobody changed position."]
    else:
        headline = ["No answer was revised."]
    speakers = [each for each in active if reason_of(each) or (each in unclear and each.last_words)]
    detail += [_reason(state, each) if each in in_headline else told(state, each) for each in speakers[:MOST_LISTED]]
    quotations = [
        _in_own_words(state, each, move.new_version, went(state, each, move)) for each in movers for move in each.moves
    ]
    quotations += [
        as_quotation(reason_of(each), [*_deed(state, each), ". Its reason"])
        for each in speakers[MOST_LISTED:]
        if reason_of(each)
    ]
    return Finding("changes", "Who changed their mind", active, headline, joined(detail), quotations)


def who_moved(state: RunState, movers: Trajectories) -> Line:
    """Says who changed position, without their words, for a surface that shows those beside it."""
    return sentence_of(_moves(state, movers, False))


def about_the_changes(state: RunState, reading: Reading, in_full: bool = True) -> Line:
    """Says what is not known of the changes and, `in_full`, what the movers had read and who stayed put."""
    revisers = [each for each in trajectories_of(state, reading).values() if each.has_revised]
    if not revisers:
        return ["A council has no step for that."] * (has_ranking(state) and not state.notes)
    sentences: list[Line] = []
    if movers := [each for each in revisers if each.moves]:
        wordless = [each.agent for each in revisers if not (each.moves or each.is_unchanged or each.last_words)]
        lost = [each.agent for each in movers if not each.last_words]
        sentences = [
            _had_read(state, reading, movers) if in_full else [],
            _not_known("whether ", clause(state, wordless, "moved")),
            _not_known("where ", clause(state, lost, "stands now", "stand now")),
        ]
    steady = [each.agent for each in revisers if each.is_unchanged and in_full]
    kept = clause(state, steady, "revised, but kept its position", "revised, but kept their positions")
    return joined([*sentences, sentence_of([kept])])


def _fitting(whole: Line, brief: Line) -> Line:
    return whole if _fits(whole) else brief


def _fits(headline: Line) -> bool:
    return len(plain(headline)) <= _MOST_HEADLINE_CHARS


def _revised(state: RunState, revisers: Trajectories) -> tuple[Line, Trajectories]:
    """Tells of revisions of which none is known to be a change of position. It also gives those that it quotes."""
    brief = clause(state, [each.agent for each in revisers], "revised its answer", "revised their answers")
    if len(revisers) == len(state.names) > MOST_LISTED + 1:
        brief = [f"{all_of(len(revisers))} revised their answers"]
    if not any(each.last_words or each.reasons for each in revisers):
        return sentence_of([brief, ["whether a position changed is not known"]]), []
    whole = sentence_of(_deed(state, each) for each in revisers)
    if len(revisers) <= MOST_LISTED and all(each.last_words for each in revisers) and _fits(whole):
        return whole, revisers
    return sentence_of([brief]), []


def told(state: RunState, way: Trajectory) -> Line:
    """Tells how an agent revised or kept its answer, with its own lines and its own reason."""
    if not (way.has_revised or way.held):
        return []
    reason = reason_of(way)
    return [*_deed(state, way), f", giving as its reason: {quoted(reason, _MOST_REASON_CHARS)}." if reason else "."]


def reason_of(way: Trajectory) -> str:
    """Gives an agent's own reason for the revision that `told` tells of, or for keeping its first answer."""
    return way.reasons.get(way.turn, "") if way.has_revised else way.held.get(1, "")


def _deed(state: RunState, way: Trajectory) -> Line:
    who = name(state, way.agent)
    if not way.has_revised:
        return [who, " kept its answer"]
    turn = way.turn
    before, after = way.words[turn - 1], way.words[turn]
    if not after:
        return [who, " revised its answer"]
    if before.repeats(after):
        return [who, f" revised its answer, and again said {quoted(after)}"]
    return [who, f" revised its answer{f' from {quoted(before)}' * bool(before)} to {quoted(after)}"]


def _reason(state: RunState, way: Trajectory) -> Line:
    reason = reason_of(way)
    return [name(state, way.agent), f" gave as its reason: {quoted(reason, _MOST_REASON_CHARS)}."] if reason else []


def went(state: RunState, way: Trajectory, move: PositionChange) -> Line:
    """Tells of one change of position."""
    old, new = way.words[move.old_version], way.words[move.new_version]
    if old.repeats(new):
        return [name(state, way.agent), " changed position."]
    return [name(state, way.agent), f" went from {quoted(old)} to ", Strong(quoted(new)), "."]


def _not_known(question: str, about: Line) -> Line:
    return [f"It is not known {question}", *about, "."] if about else []


def _moves(state: RunState, movers: Trajectories, with_words: bool) -> list[Line]:
    """Gives a clause for each way in which agents moved."""

    def said(link: str, words: OwnWords) -> str:
        return f" {link} {quoted(words)}" if with_words else ""

    deeds: dict[str, list[str]] = {}
    for each in sorted(movers, key=lambda each: not each.came_round):
        move = each.moves[-1]
        if each.came_round:
            deed = "came round" + said("from", each.first_words) * (not each.first_words.repeats(each.last_words))
        elif each.now and each.now is each.first:
            deed = "changed position, then changed back"
        elif not with_words:
            deed = "changed position"
        elif each.now:
            deed = f"changed{said('to', each.last_words)}"
        else:
            deed = f"changed{said('from', each.words[move.old_version])}{said('to', each.words[move.new_version])}"
        deeds.setdefault(deed + _after_the_change(state, each), []).append(each.agent)
    return [clause(state, agents, deed) for deed, agents in deeds.items()]


def _after_the_change(state: RunState, mover: Trajectory) -> str:
    """Names what people brought in between the two answers, which a reader would otherwise put down to the team."""
    version, reused = mover.moves[-1].old_version, reused_answers(state)
    is_swapped = mover.agent in swapped_models(state) and (mover.agent, version) in reused
    causes = ["the note"] * bool(notes_before(state, mover.agent, version + 1))
    causes += ["a change of model"] * (is_swapped and (mover.agent, version + 1) not in reused)
    return f" after {' and '.join(causes)}" if causes else ""


def _had_read(state: RunState, reading: Reading, movers: Trajectories) -> Line:
    """Says whose answers already held the position that the movers took, if that is the same for them all."""
    if state.notes or swapped_models(state):
        return []
    holders = {_holders_seen(state, reading, each.agent, each.moves[-1]) for each in movers}
    if len(holders) > 1 or not (seen := holders.pop()):
        return []
    who, whom = ("It", "it") if len(movers) == 1 else ("They", "them")
    caution = f", who held that position, though the run cannot show what persuaded {whom}."
    return [f"{who} did so after reading ", *names(state, seen), caution]


def _holders_seen(state: RunState, reading: Reading, agent: str, move: PositionChange) -> frozenset[str]:
    answer = state.answer(agent, move.old_version + 1)  # if its position is not known, it may hold the new one
    step = next(step for step in state.steps if step.outcomes.get(agent) is answer)
    seen = [step.standing[author] for author in step.shown.get(agent, ()) if author in step.standing]
    holders = frozenset(each.agent for each in seen if reading.position_of(each.agent, each.version) is move.new)
    return holders - {agent}


def dissent(state: RunState, reading: Reading) -> Finding[Trajectories] | None:
    """Says who kept to another position than the final answer's. `changes` tells of those who moved to one."""
    everyone = trajectories_of(state, reading).values()
    dissenters = [each for each in everyone if each.dissent and not each.moves and each.agent != state.final_author]
    if len(everyone) < 2 or not dissenters:
        return None
    in_order = sorted(dissenters, key=lambda each: list(_DISSENTS).index(each.dissent or ""))
    named: dict[str, list[str]] = {}
    brief: dict[str, list[str]] = {}
    quotations = []
    for each in in_order:
        assert each.dissent
        with_words, without = _DISSENTS[each.dissent]
        deed = with_words.format(quoted(each.last_words))
        named.setdefault(deed, []).append(each.agent)
        brief.setdefault(without, []).append(each.agent)
        quotations.append(_in_own_words(state, each, max(each.words), [name(state, each.agent), f" {without}."]))
    whole, short = (
        sentence_of(clause(state, agents, deed) for deed, agents in deeds.items()) for deeds in (named, brief)
    )
    return Finding("dissent", "Who said otherwise", dissenters, _fitting(whole, short), quotations=quotations)
