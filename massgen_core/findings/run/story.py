"""What happened in each finished step, in a sentence."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.votes import changed_mind, reason_text
from massgen_core.protocol.state import RunState, Step
from massgen_core.text.formats import points, score

Part = str | list[str]
"""Plain words, or a list of agent ids to be named."""

_QUOTED_CHARS = 140


def told(state: RunState, step: Step) -> list[Part]:
    """It uses nothing from later steps, so a replay gives nothing away."""
    return _vote(state, step) if step.is_vote else _writing(state, step)


def clause(agents: list[str], of_one: str, of_several: str = "") -> list[Part]:
    """The agents with what is said of them, or nothing if there are none."""
    if not agents:
        return []
    if len(agents) > 1 and of_several:
        return [agents, f" {of_several}"]
    return [agents, f" {of_one}"]


def sentence_of(clauses: list[list[Part]]) -> list[Part]:
    """One sentence of those clauses that say something."""
    parts: list[Part] = []
    for each in filter(None, clauses):
        if parts:
            parts.append("; ")
        parts += each
    return [*parts, "."] if parts else []


def lead(vote: Step) -> list[Part]:
    if vote.is_ranking:
        return _lead_in_ranking(vote)
    if not vote.votes:
        return ["Nobody cast a vote"]
    result = f"the {step_title(vote).lower()} {score(vote.tally.values())}"
    return clause(vote.leaders, f"led {result}", f"tied {result}")


def switch(vote: ev.VoteCast) -> list[Part]:
    if vote.choice == vote.agent:
        return [[vote.agent], " switched to its own answer"]
    return [[vote.agent], " switched to ", [vote.choice]]


def with_outcome(step: Step, kind: type[ev.Outcome]) -> list[str]:
    return [agent for agent, outcome in step.outcomes.items() if isinstance(outcome, kind)]


def difference(original: RunState, what_if: RunState) -> str:
    """Whether a what-if ended otherwise than the run it started from."""
    if not (original.winner and original.final and what_if.winner and what_if.final):
        return ""
    before, after = original.names[original.winner.agent], what_if.names[what_if.winner.agent]
    winner = f"{after} won both times" if before == after else f"The winner changed from {before} to {after}"
    if original.final.text == what_if.final.text:
        return f"{winner}, and the final answer is the same."
    return f"{winner}, and the final answer is different. Models vary from run to run, so chance may be the cause."


def _writing(state: RunState, step: Step) -> list[Part]:
    first = [answer.agent for answer in step.answers if answer.version == 1]
    revised = [answer.agent for answer in step.answers if answer.version > 1]
    kept = [outcome for outcome in step.outcomes.values() if isinstance(outcome, ev.RevisionDropped)]
    unchanged = [each.agent for each in kept if each.repeats == each.agent]
    copied = [each.agent for each in kept if not each.failure and each.agent not in unchanged]
    if any(step.shown.values()):
        answered = clause(first, "answered, with earlier answers in view")
    else:
        answered = clause(first, "answered on its own", "each answered on their own")
    clauses = [
        answered,
        clause(revised, "revised its answer", "revised their answers"),
        clause(unchanged, "kept its answer", "kept their answers"),
        clause(copied, "only repeated an existing answer"),
        clause([each.agent for each in kept if each.failure], "could not finish revising"),
        clause(with_outcome(step, ev.AgentDropped), "dropped out"),
    ]
    if step.kind == "revise" and not step.answers and state.steps[step.index - 1].is_vote:
        clauses.append(["the vote stands"])
    return sentence_of(clauses)


def _vote(state: RunState, step: Step) -> list[Part]:
    clauses = [lead(step), clause(with_outcome(step, ev.VoteWithheld), "abstained")]
    changed = [vote for vote in step.votes if changed_mind(state, step, vote)]
    if not changed:
        return sentence_of(clauses)
    if len(changed) > 1:
        clauses.append(clause([vote.agent for vote in changed], "changed their votes"))
    example = next((vote for vote in changed if vote.reason), changed[0])
    last = switch(example)
    if reason := reason_text(state, example):
        if len(reason) > _QUOTED_CHARS:
            reason = reason[:_QUOTED_CHARS].rsplit(" ", 1)[0] + "…"
        last.append(f", saying “{reason.rstrip('.')}”")
    return sentence_of([*clauses, last])


def _lead_in_ranking(ranking: Step) -> list[Part]:
    if not ranking.votes:
        return ["Nobody gave a ranking"]
    earned = ranking.points
    most = earned[ranking.leaders[0]]
    parts = clause(ranking.leaders, f"came first with {points(most)}", f"tied for first with {points(most)} each")
    behind = [each for each in earned.values() if each < most]
    if behind:
        second = [author for author in earned if earned[author] == behind[0]]
        parts += [", ahead of ", *clause(second, f"with {behind[0]:g}", f"with {behind[0]:g} each")]
    return parts
