"""How the agents voted, in all and one by one. `vote.py` says who won."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.reading import Position
from massgen_core.analysis.votes import changed_mind, earlier_choice, names_were_hidden, reason_text
from massgen_core.findings.finding import Line, joined
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.charts import missing_rankings
from massgen_core.findings.run.phrases import MOST_LISTED, clause, name, quoted
from massgen_core.findings.run.vote import choice
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import clipped, in_words, score

_MOST_REMINDER_CHARS = 30


def secrecy(state: RunState) -> str:
    """Says that the voters saw no names, where that is known."""
    return "The agents judged the answers with the names hidden." * names_were_hidden(state)


def voting_pattern(run: Account, in_full: bool = True) -> Line:
    """Says how the votes were cast and, `in_full`, counts them. Without votes it is empty: the result says why."""
    state = run.state
    votes = [(step, vote) for step in state.vote_steps for vote in step.votes]
    if not votes:
        return []
    latest, counted = state.vote_steps[-1], state.counted_step
    sentences: list[Line] = [[secrecy(state)]]
    if latest.is_ranking:
        sentences.append(["Each ranked the others' answers, and an answer got a point for each one below it."])
        sentences.append([missing_rankings(latest)])
    elif len(state.vote_steps) > 1 and in_full:
        switchers = {vote.agent for step, vote in votes if changed_mind(state, step, vote)}
        switched = clause(state, switchers, "changed its vote", "changed their votes") or [
            "no voter changed its choice"
        ]
        more = [", and ", *switched] if run.reading.positions else []  # or else the result has named them
        sentences.append([f"There were {in_words(len(state.vote_steps))} rounds of voting", *more, "."])
    if counted and in_full and _positions_in(run, counted) - {None} and not _positions_differ(run, counted):
        sentences.append(["By then every answer took the same position, so the choice was between ways of putting it."])
    return joined(sentences)


def most_telling(state: RunState, step: Step) -> list[ev.VoteCast]:
    """Orders a step's votes for a page that may have room for few: one for each answer first, the leader's foremost."""
    in_order = sorted(
        step.votes,
        key=lambda vote: (
            vote.choice not in step.leaders,
            not vote.reason,
            not changed_mind(state, step, vote),
            vote.choice == vote.agent,
            list(state.names).index(vote.agent),
        ),
    )
    return sorted(in_order, key=lambda vote: [each for each in in_order if each.choice == vote.choice].index(vote))


def in_brief(state: RunState, step: Step, vote: ev.VoteCast, most_chars: int) -> Line:
    """Tells how one agent voted, with as much of its reason as there is room for."""
    line = [name(state, vote.agent), " ", *choice(state, vote, MOST_LISTED), *_change(state, step, vote)]
    reason = clipped(reason_text(state, vote), most_chars)
    return [*line, f": “{reason}”" if reason else ", and gave no reason."]


def uncut(run: Account, step: Step, vote: ev.VoteCast) -> Line:
    """Gives what `in_brief` had to cut."""
    if len(vote.ranking) > MOST_LISTED:
        return ballot(run, step, vote)
    return [name(run.state, vote.agent), f"'s reason in full: “{reason_text(run.state, vote)}”"]


def _change(state: RunState, step: Step, vote: ev.VoteCast) -> Line:
    before = earlier_choice(state, step, vote.agent)
    if vote.ranking or not (before and changed_mind(state, step, vote)):
        return []
    return [", changing from ", "its own" if before == vote.agent else name(state, before)]


def _positions_in(run: Account, step: Step) -> set[Position | None]:
    return {run.reading.position_of(author, answer.version) for author, answer in step.standing.items()}


def _positions_differ(run: Account, step: Step) -> bool:
    return len(_positions_in(run, step)) > 1


def vote_title(state: RunState, step: Step) -> str:
    """Names a vote with its score, and says whether it decided the run."""
    title = step_title(step)
    if step.votes and not step.is_ranking:
        title += f": {score(step.tally.values())}"
    if step is state.counted_step:
        return f"{title} (decisive)"
    return f"{title} (replaced)" if state.is_replaced(step) else title


def ballot(run: Account, step: Step, outcome: ev.Outcome) -> Line:
    """Tells how one agent voted and why, or why it did not."""
    state, voter = run.state, outcome.agent
    if isinstance(outcome, ev.VoteWithheld):
        return [name(state, voter), f" abstained. {outcome.failure.message}"]
    if not isinstance(outcome, ev.VoteCast):
        return [name(state, voter), " dropped out."]
    line = [name(state, voter), " ", *choice(state, outcome)]
    if not outcome.ranking:
        backed = run.reading.position_of(outcome.choice, outcome.version)
        words = run.trajectories[outcome.choice].words[outcome.version]
        if backed and _positions_differ(run, step) and len(words.text) <= _MOST_REMINDER_CHARS:
            line.append(f" ({quoted(words)})")
        line += _change(state, step, outcome)
    later = (each for after in state.steps[step.index + 1 :] for each in after.votes if each.agent == voter)
    if outcome.reason and any(reason_text(state, each) == reason_text(state, outcome) for each in later):
        return [*line, ", for a reason that it gave again later."]
    reason: list[Line] = [
        [name(state, each.agent), "'s answer"] if each.agent else [each.text] for each in outcome.reason
    ]
    return [*line, ": “", *joined(reason, ""), "”"] if reason else [*line, ", and gave no reason."]
