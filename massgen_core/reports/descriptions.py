"""The prose that a case study starts with, worked out from the log and its reading. It is plain text.

Whatever the reading does not know is said to be unknown. Shared wording never stands in for it.
"""

from massgen_core.analysis.agreement import agreement_by_round
from massgen_core.analysis.captions import has_chair, has_ranking
from massgen_core.analysis.fairness import fairness
from massgen_core.analysis.reading import Idea
from massgen_core.analysis.record import agent_errors
from massgen_core.analysis.votes import agreement, changed_mind, level_places
from massgen_core.config.schema import Agent
from massgen_core.findings.run.narration import line_of, narrate, plain
from massgen_core.protocol.state import RunState, Step
from massgen_core.reports.subject import Subject
from massgen_core.text.formats import basename, clipped, count, dollars, duration, in_words, listed

_MOST_NAMED = 3
_ONE_RUN = "One run shows how this team behaved. It does not show that the answer is right, or better than one model's."


def summary(run: Subject) -> str:
    models = list(dict.fromkeys(basename(agent.backend.model) for agent in run.team.agents))
    on = listed(models) if len(models) <= _MOST_NAMED + 1 else count(len(models), "different model")
    size = len(run.team.agents)
    if size == 1:
        who = f"One agent, on {on}, was given the task."
    else:
        who = f"{in_words(size).capitalize()} agents, on {on}, were given the same task."
    return _joined(who, journey(run), effort(run.state))


def journey(run: Subject) -> str:
    """How the team got to its answer, and who won."""
    return _joined(plain(run.banner.journey), plain(run.banner.result))


def who_read(run: Subject) -> str:
    notes, reading = run.notes, run.reading
    by_rule = "The positions were found by rule, with no model." if reading.positions else ""
    lacking = "its ideas are" if reading.positions else "its positions and ideas are"
    if notes is None:
        return _joined(by_rule, f"No analyst has read this run, so {lacking} not known.")
    analyst = basename(notes.analyst)
    if not notes.notes:
        deed = "has yet to read" if notes.is_under_way else "did not read"
        return _joined(by_rule, f"The analyst, {analyst}, {deed} this run, so {lacking} not known.")
    found = f"The analyst, {analyst}, read the answers and put their positions and ideas in its own words."
    if reading.positions and reading.positions_by_rule:
        found = f"{by_rule} The analyst, {analyst}, read the answers and put their ideas in its own words."
    unfinished = "" if notes.status == "done" else "It has not read them all."
    return _joined(found, unfinished, "It can be wrong. The sentences that are set apart are the agents' own.")


def effort(state: RunState) -> str:
    took, cost = f"The run took {duration(state.duration_s)}", state.spending.cost_usd
    if state.spending.calls:
        took += f" and {count(state.spending.calls, 'model call')}"
    if cost is None or not state.spending.calls:
        return f"{took}; its cost is unknown."
    return f"{took}, and cost {dollars(cost)}." if cost else f"{took}, at no cost."


def process(run: Subject) -> str:
    state = run.state
    lengths = [traced.words for traced in run.borrowing.answers.values() if traced.version == 1]
    if len(lengths) < 2:
        return "Only one agent answered, so there was nothing to compare." if lengths else "No agent gave an answer."
    alone = not any(step.shown[a.agent] for step in state.steps for a in step.answers if a.version == 1)
    span = count(max(lengths), "word")
    if min(lengths) < max(lengths):
        span = f"{min(lengths):,} to {span}"
    if alone:
        how = "each answered without seeing the others"
    else:
        how = "answered, the later ones with earlier answers in view"
    return _joined(f"{in_words(len(lengths)).capitalize()} agents {how}, in {span}.", _first_positions(run))


def _first_positions(run: Subject) -> str:
    camps = {}
    for position in run.reading.positions:
        if holders := [quote.agent for quote in position.held_by if quote.version == 1]:
            camps[position.label] = holders
    if not camps or len(camps) > _MOST_NAMED + 1:
        return ""
    told = [f"{_names(run, holders)} began from “{label}”" for label, holders in camps.items()]
    return f"{'; '.join(told)}."


def approach(run: Subject, agent: Agent) -> str:
    role = f"Its role: “{clipped(agent.system_message, 220)}”" if agent.system_message else ""
    if (agent.id, 1) not in run.borrowing.answers:
        return _joined(role, "It gave no answer.", agent_errors(run.state).get(agent.id, ""))
    length = f"Its first answer ran to {count(run.borrowing.answers[agent.id, 1].words, 'word')}."
    return _joined(role, length, _first_position(run, agent.id), _first_ideas(run, agent.id))


def _first_position(run: Subject, agent: str) -> str:
    position = run.reading.position_of(agent, 1)
    if position is None:
        return ""
    others = [answer.agent for answer in run.state.answers if answer.version == 1 and answer.agent != agent]
    theirs = {other: run.reading.position_of(other, 1) for other in others}
    if allies := [other for other in others if theirs[other] is position]:
        whom = _names(run, allies) if len(allies) <= _MOST_NAMED else f"{in_words(len(allies))} others"
        return f"Its position was “{position.label}”, which it shared with {whom}."
    if others and None not in theirs.values():
        return f"It was the only one to begin from “{position.label}”."
    return f"Its position was “{position.label}”."


def _first_ideas(run: Subject, agent: str) -> str:
    own = [idea for idea in run.reading.ideas if idea.is_in((agent, 1))]
    if not own or len(run.state.names) == 1:
        return ""
    sentences = []
    raised = [idea for idea in own if agent in idea.raised_by]
    if takers := {taker for idea in raised for taker in idea.agents_who("took up")}:
        taken = [idea for idea in raised if idea.agents_who("took up")]
        sentences.append(f"What others took up from it: {_quoted(taken)} ({_names(run, list(takers))}).")
    fates = {idea.fate for idea in own}
    kept = sum(idea.fate == "kept" for idea in own)
    if len(own) == 1 and fates <= {"kept", "left out"}:
        sentences.append(f"The final answer {'kept' if kept else 'left out'} its one idea.")
    elif fates == {"kept"}:
        sentences.append(f"The final answer kept {'both' if kept == 2 else f'all {in_words(kept)}'} of its ideas.")
    elif fates == {"left out"}:
        sentences.append("The final answer left its ideas out.")
    elif fates <= {"kept", "left out"}:
        sentences.append(f"The final answer kept {in_words(kept)} of its {in_words(len(own))} ideas.")
    return _joined(*sentences)


def changes(run: Subject) -> str:
    state = run.state
    revisers = list(dict.fromkeys(answer.agent for answer in state.answers if answer.version > 1))
    if not revisers:
        why = ", since a council has no step for that" if has_ranking(state) else ""
        return f"No answer was revised{why}."
    stands = [run.stands[agent] for agent in revisers if agent in run.stands]
    changed = [stand.agent for stand in stands if len(set(stand.path) - {None}) > 1]
    steady = [stand.agent for stand in stands if stand.is_unchanged]
    unknown = [agent for agent in revisers if agent not in (*changed, *steady)]
    sentences = [f"After reading the others, {_names(run, revisers)} revised."]
    if len(unknown) == len(revisers):
        return _joined(*sentences, "It is not known whether that changed a position.")
    if changed:
        sentences.append(f"{_names(run, changed)} changed position.")
    if steady:
        sentences.append(f"{_names(run, steady)} kept to the same position.")
    if unknown:
        sentences.append(f"Of {_names(run, unknown)}, that is not known.")
    return _joined(*sentences)


def voting(run: Subject) -> str:
    state = run.state
    votes = [(step, vote) for step in state.vote_steps for vote in step.votes]
    if state.winner and state.winner.agreed:
        return agreement(state)
    if not votes:
        return "Nobody gave a ranking." if has_ranking(state) else "Nobody voted."
    latest = state.vote_steps[-1]
    if latest.is_ranking:
        how = (
            f"{count(len(latest.votes), 'agent')} ranked the others' answers, with the names hidden. An answer got a "
            "point for each one ranked below it."
        )
        return _joined(how, level_places(latest), _backing(run, latest))
    selves = sum(vote.choice == vote.agent for _, vote in votes)
    switches = sum(changed_mind(state, step, vote) for step, vote in votes)
    hidden = "" if state.start.imported_from else "The agents voted with the names hidden."
    counted = (
        f"They cast {count(len(votes), 'vote')} in {count(len(state.vote_steps), 'round')} of voting. "
        f"{selves or 'None'} {'was a self-vote' if selves <= 1 else 'were self-votes'}, and "
        f"{switches or 'none'} went to another answer than that voter's last."
    )
    return _joined(hidden, counted, _backing(run, state.counted_step) if state.counted_step else "")


def _backing(run: Subject, step: Step) -> str:
    """Who backed which position in that step, if each is known."""
    backers: dict[str, list[str]] = {}
    for vote in step.votes:
        position = run.reading.position_of(vote.choice, vote.version)
        if position is None:
            return ""
        backers.setdefault(position.label, []).append(vote.agent)
    on_offer = {run.reading.position_of(author, answer.version) for author, answer in step.standing.items()}
    if backers and len(on_offer) == 1:
        return "By then every answer took the same position, so the choice was between ways of putting it."
    if not backers or len(backers) > _MOST_NAMED + 1:
        return ""
    deed = "put first" if step.is_ranking else "backed"
    told = [f"{_names(run, voters)} {deed} an answer that said “{label}”" for label, voters in backers.items()]
    return f"In the end, {'; '.join(told)}."


def ideas(run: Subject) -> str:
    """Empty without a reading."""
    found = run.reading.ideas
    if not found:
        return ""
    sentences = [f"The analyst found {_several(len(found), 'idea')}."]
    kept = [idea for idea in found if idea.final]
    if kept:
        at_least = "at least " if any(idea.fate == "unknown" for idea in found) else ""
        sentences.append(f"The final answer has {at_least}{in_words(len(kept))}.")
    if opposed := [idea for idea in found if idea.agents_who("argued against")]:
        sentences.append(f"There was argument over {_quoted(opposed)}.")
    return _joined(*sentences, "An agent raised an idea if it stated it before being shown it, which several can do.")


def final(run: Subject) -> str:
    state, traced = run.state, run.borrowing.final
    if not (state.final and state.winner and traced):
        return "The run ended without a final answer."
    winner, writer = state.names[state.winner.agent], state.names[traced.agent]
    length = count(traced.words, "word")
    if not state.final.presented:
        how = _joined(state.final.note, f"The final answer is {winner}'s, as it was written.")
    elif has_chair(state):
        how = f"As chair, {writer} wrote the final answer, in {length}."
    else:
        how = f"{writer} presented the final answer, in {length}."
    return _joined(how, _sources(run))


def _sources(run: Subject) -> str:
    if len(run.state.names) == 1:
        return ""
    sentences = []
    if raisers := {agent for idea in run.reading.ideas if idea.final for agent in idea.raised_by}:
        sentences.append(f"It has ideas that {_names(run, list(raisers))} raised.")
    if new := [idea for idea in run.reading.ideas if idea.fate == "new"]:
        sentences.append(f"Nobody voted on {_quoted(new)}, which only the final answer has.")
    return _joined(*sentences)


def teamwork_unread(run: Subject) -> str:
    """What can be said of the teamwork without knowing the ideas."""
    state = run.state
    assert state.final and state.winner
    name = state.names[state.winner.agent]
    if state.final.text.split() == state.answer(state.winner.agent, 1).text.split():
        return f"Nothing was added: {name}'s first answer stood, word for word."
    return f"It is not known which ideas the final answer gained or lost against {name}'s first answer."


def conclusion(run: Subject) -> str:
    state = run.state
    if not (state.final and state.winner):
        return f"{plain(narrate(state))} There is no result to judge."
    if len(state.names) == 1:
        return "With one agent, there was no teamwork to judge. Compare it with a team to see what that adds."
    was_merged = has_chair(state) and state.final.presented
    if not was_merged and state.winner.decided_by in ("draw", "fallback", "uncontested"):
        return f"{plain(narrate(state))} The team did not choose this answer, so the run says little about teamwork."
    audit = fairness(state)
    doubts = [audit.self_votes, *audit.warnings] if audit else []
    return _joined(_accord(run), _gain(run), *doubts, _ONE_RUN)


def _accord(run: Subject) -> str:
    concluded = run.reading.conclusion
    if concluded is None:
        return plain(run.banner.result)
    stands = list(run.stands.values())
    said = f"The team's answer was “{concluded.label}”"
    agreeing = sum(stand.now is concluded for stand in stands)
    if any(stand.now is None for stand in stands):
        return f"{said}."
    if agreeing < len(stands):
        return f"{said}, which {in_words(agreeing)} of the {in_words(len(stands))} agents' own last answers said too."
    if all(set(stand.path) == {concluded} for stand in stands):
        return f"{said}, which every agent had said from the start."
    return f"{said}, and every agent ended there."


def _gain(run: Subject) -> str:
    teamwork = run.teamwork
    if teamwork is None:
        return teamwork_unread(run)
    first = f"{run.state.names[teamwork.winner]}'s first answer"
    lost = f", and lost {_several(len(teamwork.lost), 'idea')}" if teamwork.lost else ""
    if teamwork.added:
        added = _several(len(teamwork.added), "idea")
        return f"Against {first}, the final one gained {added}{lost}. More ideas is not better quality."
    if teamwork.doubted or not any(idea.final for idea in run.reading.ideas):
        return f"It is not clear whether the final answer gained any idea against {first}."
    return f"Against {first}, the final one gained no idea{lost}."


def wording(run: Subject) -> str:
    """For a run with several answers."""
    rounds = agreement_by_round(run.state)
    sentences = []
    if rounds:
        first, last = f"{rounds[0].mean:.0%}", f"{rounds[-1].mean:.0%}"
        after = f", and {last} after revising" if first != last else ""
        sentences.append(f"On average, two answers shared {first} of their wording{after}.")
    shares = run.credits.shares if run.credits else {}
    named = [f"{run.state.names[agent]} ({share:.0%})" for agent, share in shares.items() if share >= 0.02]
    if named:
        sentences.append(f"The final answer repeats wording from {listed(named[:_MOST_NAMED])}.")
    return _joined(*sentences)


def shortcomings(run: Subject) -> str:
    """What the log shows to have gone wrong."""
    state, audit = run.state, fairness(run.state)
    faults = [f"{state.names[agent]} failed: {error}" for agent, error in agent_errors(state).items()]
    faults += [
        f"{state.names[a.agent]}'s answer was cut off at the length limit."
        for a in state.standing.values()
        if a.hit_length_limit
    ]
    faults += [
        f"{state.names[a.agent]}'s answer ended with “{a.unknown_ending}”, and may be incomplete."
        for a in state.standing.values()
        if a.unknown_ending
    ]
    if state.ending_note:
        faults.append(state.ending_note)
    if state.final and state.final.note:
        faults.append(state.final.note)
    if audit:
        faults += audit.warnings
    found = faults[:6] or ["The log shows no failed call, cut-off answer or suspect vote."]
    concluded = f"Its answer was “{run.banner.conclusion}”." if run.banner.conclusion else ""
    lost = ""
    if run.teamwork and run.teamwork.lost:
        lost = f"The final answer lost {_quoted(list(run.teamwork.lost))} from the winner's first."
    return _joined(concluded, journey(run), lost, effort(state), *found)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _names(run: Subject, agents: list[str]) -> str:
    """In the team's order. Many are only counted."""
    return plain(line_of(run.state, [agents]))


def _several(number: int, noun: str) -> str:
    return f"one {noun}" if number == 1 else f"{in_words(number)} {noun}s"


def _quoted(some: list[Idea]) -> str:
    named = [f"“{idea.text}”" for idea in some[:_MOST_NAMED]]
    if len(some) > len(named):
        named.append(f"{in_words(len(some) - len(named))} more")
    return listed(named)
