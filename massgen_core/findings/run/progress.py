"""Says where a run stands, and what happened in each of its steps. Nothing here draws on a later moment."""

from massgen_core import events as ev
from massgen_core.analysis.captions import step_title
from massgen_core.analysis.votes import changed_mind, names_were_hidden, reason_text, with_outcome
from massgen_core.findings.finding import Line, sentence_of
from massgen_core.findings.run.pause import paused
from massgen_core.findings.run.phrases import clause, names
from massgen_core.findings.run.vote import standings, switch, vote
from massgen_core.protocol.state import RunState, Step, per_step
from massgen_core.text.formats import clipped

_QUOTED_CHARS = 140


def narrate(state: RunState) -> Line:
    """Says in a sentence or two what the team is doing or, once it has decided, what the result is."""
    if result := vote(state):
        return result.text
    if state.pause and not (state.is_between_steps and state.steps):
        return [f"{paused(state)}."]
    if not state.steps:
        return ["Getting the team ready."]
    step = state.steps[-1]
    return _under_way(state, step) if step.waiting_for else step_summary(state, step)


def story(state: RunState) -> list[tuple[str, Line]]:
    """Gives each finished step's title and sentence, and then how the run ended."""
    done = [step for step in state.steps if not step.presents and not step.waiting_for]
    lines = [(step_title(step), step_summary(state, step)) for step in done]
    return lines if state.status == "running" else [*lines, ("Result", narrate(state))]


@per_step
def step_summary(state: RunState, step: Step) -> Line:
    return sentence_of(_voted(state, step) if step.is_vote else _wrote(state, step))


def _under_way(state: RunState, step: Step) -> Line:
    agents, done = list(step.shown), len(step.outcomes)
    progress = f" {done} of {len(agents)} done." if done else ""
    hidden = ", with the names hidden" * names_were_hidden(state)
    match step.kind:
        case "answer" if len(agents) == 1 or step.ordinal > 1 or len(agents) < len(state.names):
            return [*clause(state, agents, "is answering.", "are answering."), progress]
        case "answer":
            return [f"All {len(agents)} agents are answering at once, without seeing each other.{progress}"]
        case "revise" if step.after_note:
            return [*clause(state, agents, "is weighing the note.", "are weighing the note."), progress]
        case "revise":
            before = state.steps[step.index - 1]
            opening = [*standings(state, before), ". Now "] if before.is_vote else []
            revising = clause(state, agents, "is revising its answer", "are revising their answers")
            return [*opening, *revising, ", with the others in view."]
        case "runoff":
            tied = names(state, state.vote_steps[-2].leaders)
            return [*tied, f" tied. In the run-off, nobody may vote for their own answer.{progress}"]
        case "rank":
            return [f"Each agent is ranking the others' answers{hidden}.{progress}"]
    if step.ordinal > 1 and state.steps[step.index - 1].after_note:
        return [f"After the note, the earlier votes no longer count and everyone votes again.{progress}"]
    written = state.steps[step.index - 1].answers
    if step.ordinal == 1 or not written:
        return [f"The agents are reading the answers{hidden}{',' * bool(hidden)} and voting.{progress}"]
    verb = "revised" if all(answer.version > 1 for answer in written) else "answered"
    writers = names(state, [answer.agent for answer in written])
    return [*writers, f" {verb}, so the earlier votes no longer count and everyone votes again.{progress}"]


def _wrote(state: RunState, step: Step) -> list[Line]:
    first = [answer.agent for answer in step.answers if answer.version == 1]
    revised = [answer.agent for answer in step.answers if answer.version > 1]
    kept = [outcome for outcome in step.outcomes.values() if isinstance(outcome, ev.RevisionDropped)]
    unchanged = [each.agent for each in kept if each.repeats == each.agent]
    copied = [each.agent for each in kept if not each.failure and each.agent not in unchanged]
    if any(step.shown.values()):
        answered = clause(state, first, "answered, with earlier answers in view")
    else:
        answered = clause(state, first, "answered on its own", "each answered on their own")
    vote_stands = (
        step.kind == "revise" and not (step.answers or step.after_note) and state.steps[step.index - 1].is_vote
    )
    return [
        answered,
        clause(state, revised, "revised its answer", "revised their answers"),
        clause(state, unchanged, "kept its answer", "kept their answers"),
        clause(state, copied, "only repeated an existing answer"),
        clause(state, [each.agent for each in kept if each.failure], "could not finish revising"),
        clause(state, with_outcome(step, ev.AgentDropped), "dropped out"),
        ["the vote stands"] * vote_stands,
    ]


def _voted(state: RunState, step: Step) -> list[Line]:
    clauses = [standings(state, step), clause(state, with_outcome(step, ev.VoteWithheld), "abstained")]
    changed = [each for each in step.votes if changed_mind(state, step, each)]
    if len(changed) > 1:
        clauses.append(clause(state, [each.agent for each in changed], "changed their votes"))
    if changed:
        example = next((each for each in changed if each.reason), changed[0])
        reason = clipped(reason_text(state, example), _QUOTED_CHARS).rstrip(".")
        clauses.append([*switch(state, example), f", saying “{reason}”" * bool(reason)])
    return clauses
