"""How the agents voted, in all and one by one. `vote.py` says who won."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.reading import Position
from massgen_core.analysis.votes import changed_mind, earlier_choice, names_were_hidden
from massgen_core.findings.finding import Line, joined, sentence_of
from massgen_core.findings.run.account import Account
from massgen_core.findings.run.charts import missing_rankings, no_votes
from massgen_core.findings.run.phrases import MOST_LISTED, clause, name, quoted
from massgen_core.findings.run.vote import choice
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import count, plural, score


def secrecy(state: RunState) -> str:
    """Says that the voters saw no names, where that is known."""
    return "The agents judged the answers with the names hidden." * names_were_hidden(state)


def voting_pattern(run: Account) -> Line:
    """Counts the votes, and says who backed which position in the end."""
    state = run.state
    votes = [(step, vote) for step in state.vote_steps for vote in step.votes]
    if not votes:
        return [no_votes(state)]
    latest = state.vote_steps[-1]
    if latest.is_ranking:
        who = f"{count(len(latest.votes), 'agent')} ranked the others' answers."
        how = "An answer got a point for each one ranked below it."
        return joined([[secrecy(state)], [who], [how], [missing_rankings(latest)], _backing(run, latest)])
    selves = sum(vote.choice == vote.agent for _, vote in votes)
    switches = sum(changed_mind(state, step, vote) for step, vote in votes)
    switched = f", and {switches or 'none'} changed that voter's earlier choice" * (len(state.vote_steps) > 1)
    counted = (
        f"They cast {count(len(votes), 'vote')} in {count(len(state.vote_steps), 'round')} of voting. "
        f"{selves or 'None'} {plural(selves or 1, 'was a self-vote', 'were self-votes')}{switched}."
    )
    return joined([[secrecy(state)], [counted], _backing(run, state.counted_step) if state.counted_step else []])


def _backing(run: Account, step: Step) -> Line:
    """Says who backed which position in a step, if each is known."""
    backers: dict[Position, list[ev.VoteCast]] = {}
    for vote in step.votes:
        position = run.reading.position_of(vote.choice, vote.version)
        if position is None:
            return []
        backers.setdefault(position, []).append(vote)
    if not backers or len(backers) > MOST_LISTED + 1:
        return []
    if not _positions_differ(run, step):
        return ["By then every answer took the same position, so the choice was between ways of putting it."]
    deed = "put first" if step.is_ranking else "backed"
    voters: dict[str, list[str]] = {}
    for vote in (vote for camp in backers.values() for vote in camp):
        voters.setdefault(_words_of_choice(run, vote), []).append(vote.agent)
    camps = (clause(run.state, agents, f"{deed} an answer that said {words}") for words, agents in voters.items())
    return ["In the end, ", *sentence_of(camps)]


def _words_of_choice(run: Account, vote: ev.VoteCast) -> str:
    return quoted(run.trajectories[vote.choice].words[vote.version])


def _positions_differ(run: Account, step: Step) -> bool:
    return len({run.reading.position_of(author, answer.version) for author, answer in step.standing.items()}) > 1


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
        if backed and _positions_differ(run, step):
            line.append(f" ({_words_of_choice(run, outcome)})")
        before = earlier_choice(state, step, voter)
        if before and changed_mind(state, step, outcome):
            line += [", changing from ", "its own" if before == voter else name(state, before)]
    reason: list[Line] = [
        [name(state, each.agent), "'s answer"] if each.agent else [each.text] for each in outcome.reason
    ]
    return [*line, ": “", *joined(reason, ""), "”"] if reason else [*line, ", and gave no reason."]
